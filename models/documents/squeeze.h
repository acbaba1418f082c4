/* Fits the places of a key's field into fewer bits, for a key that is too long to pack whole.
 *
 * Dropping low bits would merge the very values that most documents have, such as the first
 * million of a counter that may reach a billion. So the places are cut into cells at the values of
 * documents of every age, and only neighbours within a cell merge. The order is kept. */
#pragma once

#include "base/memory.h"
#include "models/documents/documents.h"
#include "sim/random.h"

struct squeeze {
    const uint128 *cuts; /* where each cell starts, and the last ends */
    size_t cell_count;
    int inner_bits; /* for the places within a cell */
};

/* Code c has the place (c + 1) << gap_bits. `bound` is the most documents that there may be. */
struct squeeze squeeze_make(const struct field *field, int gap_bits, int bits, int64_t bound,
                            struct arena *arena);

uint128 squeeze_place(const struct squeeze *squeeze, uint128 place);

/* The lowest place that is squeezed to this or more. */
uint128 squeeze_undo(const struct squeeze *squeeze, uint128 squeezed);
