/* One path that a search varies. A range becomes a list of round values too, so that every point of
 * a search is a list of indexes, and its answer is a value that somebody would type. */
#pragma once

#include "base/error.h"

#include <jansson.h>

enum { AXES_MAX = 16 };

struct axis {
    char *path;
    json_t *values;
    bool is_range;
    bool is_ordered;         /* numbers, sizes or durations, which are then in rising order */
    bool may_take_fractions; /* a range between whole numbers, which the key has yet to decide */
};

/* Reads `PATH=LOW..HIGH` or `PATH=[...]`. The axis starts zeroed, and is finished either way. */
bool axis_parse(struct axis *axis, const char *text, struct error *error);
/* Fills a range between whole numbers with fractions as well. */
void axis_use_fractions(struct axis *axis);
void axis_finish(struct axis *axis);

static inline int axis_size(const struct axis *axis)
{
    return (int)json_array_size(axis->values);
}

/* Between an index and its place from 0 to 1. A place outside that goes to the nearer end. */
double axis_place(const struct axis *axis, int index);
int axis_index(const struct axis *axis, double place);
