/* Sizes and keys from a shard's index on the shard key. A scan costs the shard time for each key
 * that it passes, so counts are remembered, and later scans start from the nearest. Errors go to
 * the link.
 */
#pragma once

#include "real/driver/outside/keys.h"
#include "real/driver/outside/link.h"

enum { INDEX_COUNTS_MAX = 256 };

/* A stretch of keys is a `struct shardsim_chunk` of which only the bounds and the shard are read.
 */
struct index {
    struct link *link;
    const struct target_collection *names;
    const struct keys *keys;
    int64_t *finds; /* for each shard, the queries sent from here; they are no client's load */
    struct shardsim_chunk *counts; /* a ring of counted stretches */
    size_t count_total;
};

void index_init(struct index *index, struct link *link, const struct target_collection *names,
                const struct keys *keys);
void index_finish(struct index *index);

/* The stretch with its `documents` and `bytes`. */
struct shardsim_chunk index_count(struct index *index, struct shardsim_chunk stretch);

/* The key of the stretch's document number `rank`; `max` past the last one. */
shardsim_key index_key_at(struct index *index, struct shardsim_chunk stretch, int64_t rank);

/* A chunk has been cut after this counted stretch, so later scans start at its end. */
void index_note_cut(struct index *index, struct shardsim_chunk lower);

/* Documents may have come or gone. */
static inline void index_forget(struct index *index)
{
    index->count_total = 0;
}
