/* One shard's copies of ranges that it does not own, and the job that deletes them: one range at
 * a time over all collections, each once its delay has passed, competing with clients for the
 * cores. The job lasts as long as the run. */
#pragma once

#include "models/collection/collection.h"

struct orphan_range {
    shardsim_key min, max;
    struct collection *collection;
    int64_t documents, bytes;
    int64_t ready_ns;
};

struct orphans {
    struct job job;
    int32_t shard;
    struct orphan_range *ranges; /* by ready_ns */
    size_t count;
    struct orphan_range *storage; /* deleted ranges, and then `ranges` */
    size_t capacity;
};

struct orphans *orphans_create(struct cluster *cluster, int32_t shard);

/* The shard's portion includes these documents already. */
void orphans_add(struct orphans *orphans, struct collection *collection,
                 const struct shardsim_chunk *range, int64_t delay_ns);

/* The collection's orphans go at once, with the files that they are in. */
void orphans_drop(struct orphans *orphans, struct collection *collection);

/* The last pending deletion that would hold up a move of this range to the shard, or NULL. */
const struct orphan_range *orphans_in_the_way(const struct orphans *orphans,
                                              const struct collection *collection, shardsim_key min,
                                              shardsim_key max);
