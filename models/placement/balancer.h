/* The simulated cluster as the back end of the balancer's rounds, and the auto-merger beside them.
 */
#pragma once

#include "models/balancing/rounds.h"
#include "models/placement/lookups.h"
#include "models/placement/migration.h"

struct balancer {
    struct rounds rounds;
    struct executor *executor;
    struct cluster *cluster;
    struct lookups *lookups;
    struct timer merge_timer;
    int64_t *merged_stamps; /* of each table, when the auto-merger last had nothing left to do */
};

/* All collections exist by now. */
void balancer_init(struct balancer *balancer, struct executor *executor);
void balancer_finish(struct balancer *balancer);

void balancer_enable(struct balancer *balancer, bool enabled);

/* Offers the policy an end chunk that an auto-split has just made. */
void balancer_offer_top_chunk(struct balancer *balancer, struct collection *collection,
                              struct chunk *chunk);

/* The collection has a new layout. */
void balancer_forget(struct balancer *balancer, struct collection *collection);
