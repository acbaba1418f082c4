/* What the cluster counts as it works. The monitor reads and drains these. */
#pragma once

#include "base/numbers.h"
#include "sim/histogram.h"

#include <shardsim/balancer.h>

/* Running totals since the run began. Each collection has its own. */
struct counters {
    int64_t operations[2]; /* that clients completed: reads, writes */
    int64_t deletions, failed_operations, retries, refreshes;
    int64_t single_shard, multi_shard, scatter_gather;
    int64_t migrations, moved_bytes, refusals, splits, merges;
};

/* Core time spent since the run began. Each shard tallies its own. */
struct work {
    double clients_ns, routers_ns, config_ns;
};

struct key_sample {
    shardsim_key key;
    int64_t weight;
};

/* Samples the keys of operations: all of the first few, then ever fewer, each standing for those
 * that were passed over. So n operations leave about 8 * sqrt(n) samples. */
struct key_meter {
    int64_t passed, stride;
    struct key_sample *samples;
    size_t count, capacity;
};

struct meters {
    struct work work;
    struct histogram latency[2]; /* reads, writes */
};

void key_meter_take(struct key_meter *meter, shardsim_key key);

static inline void key_meter_see(struct key_meter *meter, shardsim_key key)
{
    if (RARELY(++meter->passed >= meter->stride)) {
        key_meter_take(meter, key);
    }
}
