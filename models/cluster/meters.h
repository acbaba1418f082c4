/* What the cluster counts as it works. The monitor reads and drains these. */
#pragma once

#include "base/numbers.h"
#include "models/result.h"
#include "sim/histogram.h"

#include <shardsim/balancer.h>

/* Core time spent since the run began. Each shard tallies its own. */
struct work {
    double clients_ns, routers_ns, config_ns;
};

struct key_sample {
    shardsim_key key;
    int64_t weight;
    int32_t shard; /* that owned the key at that moment */
};

/* Samples the keys of operations: all of the first few, then ever fewer, each standing for those
 * that were passed over. So n operations leave about 8 * sqrt(n) samples. */
struct key_meter {
    int64_t gap, left; /* operations between two samples, and how many of them are still to come */
    struct key_sample *samples;
    size_t count, capacity;
    const struct chunk_table *table;
};

struct meters {
    struct work work;
    struct histogram latency[2]; /* reads, writes */
};

void key_meter_take(struct key_meter *meter, const shardsim_key *key);

/* Drops the samples. The next operation is sampled. */
void key_meter_clear(struct key_meter *meter);

static inline void key_meter_see(struct key_meter *meter, const shardsim_key *key)
{
    if (RARELY(--meter->left < 0)) {
        key_meter_take(meter, key);
    }
}
