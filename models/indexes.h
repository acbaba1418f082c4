/* The indexes that a collection has: `_id`'s first, then the shard key's and those that it lists.
 * Patterns with the same fields are one index, which is unique if any of them is. */
#pragma once

#include "base/memory.h"
#include "models/scenario.h"

extern const struct key_pattern id_index;

struct index_list {
    struct key_pattern *each; /* released with free() */
    size_t count;
};

struct index_list indexes_of(const struct collection_spec *collection);
