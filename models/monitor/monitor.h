/* Watches the cluster: it reads the meters every interval, keeps the series, and works out each
 * phase's figures. It changes nothing that a request or a balancer could notice. */
#pragma once

#include "models/collection/catalog.h"
#include "models/monitor/key_space.h"
#include "models/monitor/series.h"

/* The running totals at one moment. */
struct reading {
    int64_t at_ns;
    struct counters counters;
    struct shard_tally *tallies;
};

/* A collection at the end of the last phase. */
struct collection_reading {
    struct counters counters;
    struct result_shard *shards; /* in the result */
    size_t shard_count;
};

/* Sums over intervals, each weighted by its operations. */
struct imbalance {
    double weight, load, floor, shards;
};

struct monitor {
    struct cluster *cluster;
    struct catalog *catalog;
    struct timer tick_timer, warm_timer;
    int64_t *interval_operations; /* each shard's total when the interval began */
    double *interval_work_ns;     /* the same of its work */
    double most_work, mean_work;  /* over the shards, summed over the intervals since the warm-up */
    struct reading point, phase;  /* when each began */
    int64_t warm_ns, warm_operations;
    struct work work; /* when the phase began */
    struct collection_reading *collections;
    int64_t *portion_operations; /* of each collection on each shard, when the phase began */
    struct result_shard *rows;   /* scratch, one for each shard */
    struct imbalance point_imbalance, phase_imbalance;
    struct histogram latency[2], both; /* of the phase, and scratch */
    struct series series;
    struct key_space key_space;
};

struct monitor *monitor_create(struct catalog *catalog);
void monitor_destroy(struct monitor *monitor);

void monitor_start_phase(struct monitor *monitor, int64_t warmup_ns);

/* Sets every figure but the scores and `settled`; `duration_ns` is the time on the clock. */
void monitor_end_phase(struct monitor *monitor, struct result_phase *phase, struct arena *arena);

/* Sets the three latencies from histograms of reads and of writes. */
void monitor_describe_latency(struct monitor *monitor, const struct histogram latency[2],
                              struct result_phase *phase);

/* Adds the series and the key space, once the last phase has ended. */
void monitor_publish(struct monitor *monitor, struct result *result);
