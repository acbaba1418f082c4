/* One shard's copies of ranges that it does not own, and the task that deletes them: one range at
 * a time, each once its delay has passed, competing with clients for the cores. */
#pragma once

#include "models/cluster/cluster.h"

struct orphan_range {
    shardsim_key min, max;
    int64_t documents, bytes;
    int64_t ready_ns;
};

struct orphans {
    struct cluster *cluster;
    struct shard *shard;
    struct timer timer;
    struct orphan_range *ranges; /* by ready_ns */
    size_t count, capacity;
};

void orphans_init(struct orphans *orphans, struct cluster *cluster, int32_t shard);
void orphans_finish(struct orphans *orphans);

/* The shard's stored totals include these documents already. */
void orphans_add(struct orphans *orphans, const struct shardsim_chunk *range, int64_t delay_ns);

/* The last pending deletion that would hold up a move of this range to the shard, or NULL. */
const struct orphan_range *orphans_in_the_way(const struct orphans *orphans, shardsim_key min,
                                              shardsim_key max);
