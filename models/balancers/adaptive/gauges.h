/* How loaded each shard is, read from its counters. It costs time in proportion to the shards.
 *
 * A shard's load is its operations times the work that one takes there, as a share of its cores.
 * Its busy time alone would count the balancer's own moves as load.
 *
 * A long memory is exact, and a short one is quick to see a change. So there are several, and a
 * memory that a shorter one contradicts beyond chance starts again from that one. */
#pragma once

#include <shardsim/balancer.h>

enum { MEMORIES = 6, LONGEST = MEMORIES - 1 };

/* From this use on, a shard's clients wait for its cores and not for its disk. */
#define FULL_USE 0.9

struct tally {
    double operations, own_operations; /* on all collections, and on this one */
    double requests, request_ns, busy_ns;
};

struct gauge {
    struct tally counters;           /* at the last look */
    struct tally memories[MEMORIES]; /* sums in which the past fades, shortest first */
    struct tally unpriced;           /* since `cost_ns` was last revised */
    int64_t priced_ns;               /* when that was */
    bool was_disturbed;              /* since then, by a move or by hurried sampling */
    double cost_ns;                  /* of an operation; 0 if it is not known */
    double cores, detour_ns;         /* as its meters give them */

    double usual_share; /* of all operations; it follows a change only slowly */
    bool is_arriving;   /* the last look saw the load come here, and perhaps not all of it */

    double rate, own_rate; /* operations a second */
    double load;
    double use;         /* of its cores since the last look, by clients and moves alike */
    double extra_use;   /* the part that was not its clients' */
    double concurrency; /* requests that it had at a time */
    double request_ns;  /* how long one takes */
    bool is_queueing;   /* they take far longer for their work than on another shard */
};

struct gauges {
    struct gauge *shards;
    int32_t shard_count;
    double seconds[MEMORIES];
    int64_t looked_ns;
    struct tally step;       /* of all shards, between the last two looks */
    int64_t steady_since_ns; /* when the load last went elsewhere, other than by a move */
    double moving_share;     /* of the requests between those looks, which found a move at work */
    double shifted;          /* the share of the operations that recent moves were to shift */

    bool is_unsure; /* another collection has just moved, and may have shifted load */
    bool is_idle;   /* there are too few operations to judge by */
    double rate, own_rate, mean_load;
    /* Of the most loaded shard: its cores, a request's work on one of them, and its `cost_ns`. */
    double cores, work_ns, cost_ns;
    double peak_rate; /* the highest of the steady load; it fades */
    double error;     /* the standard error of a load near the mean */
};

/* `has_asked` is whether this collection asked for moves at the last look. */
void gauges_update(struct gauges *gauges, const struct shardsim_cluster *cluster, bool has_asked);
void gauges_finish(struct gauges *gauges);

/* A move has taken this share of all operations to another shard. The past is then counted as if
 * it had always been so. */
void gauges_shift(struct gauges *gauges, const struct shardsim_cluster *cluster, int32_t donor,
                  int32_t recipient, double share);
