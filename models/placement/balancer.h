/* The balancer's rounds: it asks each collection's policy for moves, runs them, and pauses. */
#pragma once

#include "models/placement/planner.h"

struct balancer {
    struct executor *executor;
    struct cluster *cluster;
    const struct balancer_spec *spec;
    bool enabled;
    struct planner *planners; /* one for each collection */
    struct planner **due;     /* scratch: those that a round has yet to ask */
    size_t planner_count;
    struct random random; /* decides their order */

    struct timer round_timer, start_timer, merge_timer;
    struct plan plan;
    bool *in_round; /* for each shard, whether it is in one of the round's running moves */
    int64_t running;
    int64_t next_moves_ns; /* the end of the pause after the last moves */
    bool progressed;       /* one of the round's moves did */
};

/* All collections exist by now. */
void balancer_init(struct balancer *balancer, struct executor *executor);
void balancer_finish(struct balancer *balancer);

void balancer_enable(struct balancer *balancer, bool enabled);

/* Whether it is on, within its hours, and able to change the tables. */
bool balancer_is_active(const struct balancer *balancer);

/* When its active hours next begin; now if they have. */
int64_t balancer_opens_ns(const struct balancer *balancer);

/* What the policies of all collections would do now, even if the balancer is not active. */
struct wishes balancer_rehearse(struct balancer *balancer);

/* Offers the policy an end chunk that an auto-split has just made. */
void balancer_offer_top_chunk(struct balancer *balancer, struct collection *collection,
                              struct chunk *chunk);

/* The collection has a new layout, so its policy starts afresh and its queued moves are dropped. */
void balancer_forget(struct balancer *balancer, struct collection *collection);
