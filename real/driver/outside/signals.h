/* What the shards tell the outside balancer of their load: counters from `serverStatus` and `top`,
 * and a sample of the operations from each one's profiler. Errors go to the link. */
#pragma once

#include "real/driver/outside/mirror.h"

/* Requests of each kind to one collection on one shard. */
struct requests {
    int64_t counted[OPERATION_KINDS];   /* by the shard so far, without the balancer's own */
    int64_t unsampled[OPERATION_KINDS]; /* of those, how many no sample stands for yet */
    double keyless[OPERATION_KINDS]; /* the share of the latest samples that went to every shard */
    int64_t batches;                 /* of inserts, whose documents have yet to be counted */
    int64_t time_us;
};

/* A shard's counters at one time. */
struct counters_read {
    int64_t at_ns;
    double cpu_ns;
    struct shardsim_meters meters;
};

struct shard_signals {
    bool started;
    int64_t read_ns;
    int64_t cpu_us, inserted;            /* as the server counts them */
    int64_t unclaimed;                   /* inserted documents that no collection has counted yet */
    struct counters_read before, latest; /* since the first phase began */
    double sample_rate;                  /* its profiler's */
    int64_t *profiled_ms;      /* for each database, the time of the latest entry that was read */
    struct requests *requests; /* for each collection */
};

struct signals {
    struct link *link;
    struct mirror *mirrors;
    struct shard_signals *shards;
    int64_t counting_since_ns; /* -1 until an operation has counted for a chunk */
    struct arena arena;
};

void signals_init(struct signals *signals, struct link *link, struct mirror *mirrors);
void signals_finish(struct signals *signals);

/* Adds what has happened since the last call to the mirrors' load, as of this time. While chunks
 * are `moving`, the count of inserts may include some of their documents. */
void signals_read(struct signals *signals, int64_t now_ns, bool moving);

/* A busy shard answers late, so its counters are taken back to that time, between two readings. The
 * CPU time is that of its mean core, or of its limit. */
struct counters_read signals_counters(const struct signals *signals, int32_t shard, int64_t at_ns);
