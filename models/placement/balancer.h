/* The balancer's rounds: it asks the policy for a plan, runs the moves, and pauses. balancer.c has
 * the rounds, and policy_calls.c the functions of <shardsim/balancer.h> that a policy calls. */
#pragma once

#include "models/placement/migration.h"

/* What had happened by the last plan, to tell whether another is worth making. */
struct plan_memory {
    bool asked; /* for a move, or to stay awake */
    int64_t at_ns, stamp, upheavals;
    int64_t operations[2];
    double recent_operations[2]; /* roughly, within the window */
    int64_t traffic_ns;          /* when a plan last saw new operations */
};

/* What a policy did in one plan. */
struct wishes {
    bool changes;     /* it asked for a split, a merge or a move */
    bool met_orphans; /* it was told that orphans are in the way of a move */
    bool stays_awake;
};

struct balancer {
    struct shardsim_cluster view; /* first, so that a policy's pointer leads back here */
    struct executor *executor;
    struct cluster *cluster;
    const struct balancer_spec *spec;
    void *state;
    struct random random;
    bool enabled;

    struct timer round_timer, start_timer, merge_timer;
    struct move *queue; /* moves that have not started */
    size_t queued, queue_capacity;
    bool *in_round; /* for each shard, whether it is in one of the round's running moves */
    int64_t plans;  /* made so far, which marks the chunks that the current one has queued */
    int64_t running;
    int64_t next_moves_ns; /* the end of the pause after the last moves */
    int64_t merged_stamp;  /* of the table, when the auto-merger last had nothing left to do */
    bool progressed;       /* one of the round's moves did */
    struct plan_memory last;
    struct wishes wishes;
    bool rehearsing; /* the policy's requests are noted, and none is carried out */
};

void balancer_init(struct balancer *balancer, struct executor *executor);
void balancer_finish(struct balancer *balancer);

void balancer_enable(struct balancer *balancer, bool enabled);

/* Whether it is on, within its hours, and able to change the table. */
bool balancer_is_active(const struct balancer *balancer);

/* When its active hours next begin; now if they have. */
int64_t balancer_opens_ns(const struct balancer *balancer);

/* Asks the policy what it would do now, even if the balancer is not active, and does none of it.
 * No move may be running or queued. */
struct wishes balancer_rehearse(struct balancer *balancer);

/* Offers the policy an end chunk that an auto-split has just made. */
void balancer_offer_top_chunk(struct balancer *balancer, struct chunk *chunk);
