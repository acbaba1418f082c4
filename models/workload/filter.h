/* A scenario's `match`, `range` and `sort`, applied to a picked document: which keys the router
 * must ask for, and how many documents the shards are likely to find. */
#pragma once

#include "models/workload/operation.h"
#include "models/workload/picker.h"

struct filter {
    const struct operation_spec *spec;
    const struct shard_key *shard_key;
    struct access access;
    const struct field *fields[FILTER_FIELDS_MAX]; /* those matched, then that of the range */
    size_t field_count;
    enum targeting targeting;
    size_t fixed_parts;    /* leading fields of the shard key that are matched */
    bool ranges_next_part; /* the range is on the shard key's field after those */
    bool counts_matter;    /* otherwise the first index entry is the answer */
};

void filter_init(struct filter *filter, const struct operation_spec *spec,
                 const struct collection_spec *collection, const struct documents *documents,
                 const struct shard_key *shard_key);

/* Whether filter_describe has anything to add. */
static inline bool filter_is_plain(const struct filter *filter)
{
    return !filter->counts_matter && filter->targeting != TARGET_RANGE;
}

/* Sets the range and the counts of an operation whose document and key are known. Fields are taken
 * to be independent, unless they rise or fall with time. */
void filter_describe(const struct filter *filter, struct population *population,
                     struct operation *operation);
