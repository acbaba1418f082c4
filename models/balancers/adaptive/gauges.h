/* How loaded each shard is, read from its counters. It costs time in proportion to the shards.
 *
 * A shard's load is its operations times the work that one takes there, as a share of its cores.
 * Its busy time alone would count the balancer's own moves as load. */
#pragma once

#include <shardsim/balancer.h>

/* Sums in which the past fades. */
struct tally {
    double operations, own_operations; /* on all collections, and on this one */
    double requests, request_ns, busy_ns;
};

struct gauge {
    struct tally counters; /* at the last look */
    struct tally recent;   /* over a few hundred requests, to notice a change */
    struct tally steady;   /* since the last change, to measure closely */
    struct tally unpriced; /* since `cost_ns` was last revised */
    double cost_ns;        /* of an operation; 0 if it is not known */

    double rate, own_rate; /* operations a second */
    double load;
    double use;         /* of its cores in the last seconds, by clients and moves alike */
    double concurrency; /* requests that it had at a time in those seconds */
    double request_ns;  /* how long one takes */
    bool is_queueing;   /* they take far longer for their work than on another shard */
};

struct gauges {
    struct gauge *shards;
    int32_t shard_count;
    double recent_seconds, steady_seconds;
    int64_t looked_ns, priced_ns;
    int64_t steady_since_ns; /* when the shards' shares last changed, other than by a move */
    bool is_stale;           /* the last look found that the shares were not what it thought */
    bool was_disturbed;      /* by a move or by sampling, since the costs were revised */
    double shifted;          /* the share of the operations that recent moves were to shift */

    double rate, mean_load;
    double error; /* the standard error of a load near the mean */
};

void gauges_update(struct gauges *gauges, const struct shardsim_cluster *cluster);
void gauges_finish(struct gauges *gauges);

/* A move has taken this share of all operations to another shard. The past is then counted as if
 * it had always been so. */
void gauges_shift(struct gauges *gauges, const struct shardsim_cluster *cluster, int32_t donor,
                  int32_t recipient, double share);

/* Whether there are too few operations to judge by. */
bool gauges_are_idle(const struct gauges *gauges);
