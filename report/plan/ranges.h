/* The difference between a collection's first and last routing table in a result. */
#pragma once

#include "base/memory.h"

#include <jansson.h>

/* The keys between two neighbouring bounds of either table. It borrows from the result. */
struct plan_range {
    const json_t *min;
    const char *on, *to;
    bool was_cut, is_cut; /* a chunk starts here in the first table, and in the last */
};

struct plan_ranges {
    struct plan_range *items; /* in the arena */
    size_t count;
    size_t splits, moves;
};

/* Both are lists of chunks in key order, from MinKey. */
struct plan_ranges plan_ranges_between(const json_t *first, const json_t *last,
                                       struct arena *arena);
