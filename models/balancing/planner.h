/* One collection's policy: its state, its view of the cluster, and whether it is worth asking
 * again. policy_calls.c has the functions of <shardsim/balancer.h> that the policy calls. */
#pragma once

#include "models/balancing/backend.h"

/* What had happened by the last plan, to tell whether another is worth making. */
struct plan_memory {
    bool asked; /* for a move, or to stay awake */
    int64_t at_ns, stamp, upheavals;
    int64_t operations[2];
    double recent_operations[2]; /* roughly, within the window */
    int64_t traffic_ns;          /* when a plan last saw new operations */
    int64_t rested_ns;           /* it is not asked before this */
};

/* What a policy did in one plan. */
struct wishes {
    bool changes;     /* it asked for a split, a merge or a move */
    bool met_orphans; /* it was told that orphans are in the way of a move */
    bool stays_awake;
};

/* What the planners of all collections share. */
struct plan {
    struct planned_move *moves; /* that have not started */
    size_t count, capacity;
    bool *taken; /* for each shard, whether an earlier collection of this round has a move on it */
    int64_t number;    /* of the policy's present call, which marks the chunks that it has queued */
    int64_t held_back; /* the collections of this round that found their shards taken */
    bool moved_last_round;
};

enum { AWAITED_MAX = 32 };

/* The load of a shard's chunks, for the log. */
struct shard_load {
    int64_t summed_in; /* a plan's number, plus 1 */
    double load;
};

struct planner {
    struct shardsim_cluster view; /* first, so that a policy's pointer leads back here */
    size_t collection;
    struct chunk_table *table;
    int32_t shard_count; /* as in the view, which a policy could overwrite */
    struct plan_memory last;
    const struct balancing_backend *backend;
    struct plan *plan;
    int64_t news_ns; /* as of the last planner_review */
    size_t awaited_count;
    /* The first moves that it would make if other collections had not taken their shards. */
    struct {
        int16_t donor, recipient;
    } awaited[AWAITED_MAX];
    const struct balancer_spec *spec;
    void *state;
    struct random random;
    struct wishes wishes;
    struct shard_load *shard_loads; /* NULL until they are needed */
    int64_t chunks_read;            /* in the present call, by walking the table */
    struct chunk *last_read;        /* which is known to be the table's own */
    bool rehearsing;                /* the policy's requests are noted, and none is carried out */
};

void planner_init(struct planner *planner, const struct balancing_backend *backend,
                  size_t collection, struct plan *plan);
void planner_finish(struct planner *planner);

static inline struct standing planner_standing(const struct planner *planner)
{
    return planner->backend->calls->standing(planner->backend->self, planner->collection);
}

static inline bool planner_may_move(const struct planner *planner)
{
    return planner_standing(planner).may_move;
}

/* When the policy may have something to ask for, unless more happens: 0 for now. */
int64_t planner_review(struct planner *planner);

/* Drops the planners to which nothing is new, and whose last wishes all need shards that this round
 * has taken. Returns how many are left. */
size_t planners_pass_over(const struct plan *plan, int64_t now_ns, struct planner **planners,
                          size_t count);

/* Adds the policy's moves to the plan. It has been reviewed since its collection last changed. */
void planner_plan(struct planner *planner);

/* Asks the policy what it would do with all shards to itself, and does none of it. */
struct wishes planner_rehearse(struct planner *planner);

/* Offers the policy an end chunk that an auto-split has just made, and starts any move at once. */
void planner_offer_top_chunk(struct planner *planner, struct chunk *chunk);

/* Whether any chunk is on a draining shard, or outside its zone. */
bool planner_sees_strays(struct planner *planner);
