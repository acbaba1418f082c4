/* A value of a compressed column, which gives most values as a difference from the one before.
 * Each type has its own way to count as an integer. */
#pragma once

#include <bson/bson.h>

enum { DELTA_BYTES = 16, DELTA_SCALES = 6 };

struct delta_value {
    bson_value_t value; /* borrows from the literal, or from `bytes`, so the struct must not move */
    unsigned __int128 count;
    uint64_t pace; /* dates, timestamps and ObjectIds give a difference of differences */
    double scale;  /* a double counts in these fractions, or by its bits if this is 0 */
    char bytes[DELTA_BYTES + 1];
};

/* Starts again from a value that the column has in full. */
void delta_value_reset(struct delta_value *last, const bson_value_t *literal);

/* Each group of differences says which of the DELTA_SCALES its doubles have. */
void delta_value_rescale(struct delta_value *last, int scale_index);

/* The difference has its sign in the lowest bit. False if the type has no differences. */
bool delta_value_advance(struct delta_value *last, unsigned __int128 difference);
