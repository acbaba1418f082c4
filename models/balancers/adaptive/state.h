/* What `adaptive` remembers of one collection. */
#pragma once

#include "models/balancers/adaptive/relief.h"

#include <math.h>

/* Standard errors by which a load must be above the level. */
#define CONFIDENCE 3

struct donor {
    struct transfer transfer;
    int64_t received_ns; /* its samples from before say nothing of what it then got */
    int64_t sampling_ns; /* when it began to take samples; 0 while it takes none */
    /* Of all operations: its share before it began to give, and what it should have given since. */
    double first_share, given_share;
    int64_t retry_ns, delay_ns; /* after it had nothing worth moving */
};

struct adaptive {
    double busy, relaxed, tolerance, calm_share, haste, size_limit;
    int64_t slow_ns;

    struct gauges gauges;
    struct donor *donors;
    int64_t *excused_bytes; /* what each shard has gained by moves for load */
    int32_t shard_count;

    bool is_strained;   /* clients have queued for a shard, and the loads are not yet even */
    double peak_rate;   /* since then; 0 if they queue for something other than its cores */
    double moved_bytes; /* for load */
    double credit_ns;   /* for moves while it is calm */
};

static inline double grain_of(const struct adaptive *self)
{
    return fmax(self->tolerance * self->gauges.mean_load, CONFIDENCE * self->gauges.error);
}

/* What to bring the shards down to. It follows the rate, so a lull is used to prepare for the next
 * peak. */
static inline double level_of(const struct adaptive *self)
{
    bool has_peak = self->is_strained && self->peak_rate > 0;
    return fmax(self->gauges.mean_load,
                has_peak ? self->relaxed * self->gauges.rate / self->peak_rate : 0);
}

/* Asks for the round's moves for load. Returns whether any transfer is open. */
bool donors_relieve(struct adaptive *self, struct shardsim_cluster *cluster);
