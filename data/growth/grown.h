/* What the two kinds of grown field share. */
#pragma once

#include "data/growth/outlook.h"
#include "data/growth/passes.h"

/* The index of the last of these rising numbers that is not above `number`. The first is 0. */
static inline size_t last_not_above(const uint64_t *numbers, size_t count, uint64_t number)
{
    size_t low = 0;
    for (; count > 1; count -= count / 2) {
        low += numbers[low + count / 2] <= number ? count / 2 : 0;
    }
    return low;
}

/* The codes' hashes. `own_value` gives the file's value, or NULL for one that was made up. */
void grown_hashes(const struct field *field,
                  const struct value *(*own_value)(const struct field *, uint64_t code),
                  const uint64_t *codes, size_t count, int64_t *hashes);
