/* The values that lie between two others. A line numbers values of one type in their order, so that
 * a value can be made up at any point between two known ones, or a little beyond them. */
#pragma once

#include "models/values/value.h"

enum { LINE_BYTES_MAX = 256 };

struct line {
    uint64_t low, high; /* the points of the two values; those strictly between are free */
    uint64_t last;      /* the line's highest point */
    struct value start; /* gives the type, and the bytes that all points share */
    uint32_t shared, digits;
    const char *alphabet; /* of a string */
    double unit;          /* of a real: from one point to the next */
};

/* `low` is not above `high`. False if nothing can be made up: the two differ in type, or are
 * objects, say. The line borrows from `low`. */
bool line_through(const struct value *low, const struct value *high, struct line *line);

/* `bytes` has room for LINE_BYTES_MAX, and the value borrows it. */
struct value line_value(const struct line *line, uint64_t point, char *bytes);
