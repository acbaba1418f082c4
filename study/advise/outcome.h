/* What the simulation shows of one key, from one start. Figures are scaled up to full size. */
#pragma once

#include "study/advise/subject.h"

enum { GROWTH_STEPS = 20 };

struct outcome {
    int64_t loaded_bytes;
    json_t *scenario; /* owned */

    /* Shares are the busiest shard's. */
    double insert_shares[GROWTH_STEPS]; /* in equal steps of growth */
    double insert_share;                /* over the second half of them */
    double query_share;                 /* of the operations with a filter; NAN if there are none */
    double shards_asked;                /* by one of those, on average */
    double work_imbalance;              /* how busy that shard is, over the mean shard */
    double size_imbalance, moved_bytes, throughput, p99_ms;

    /* Of balancing what the collection held when it was sharded. */
    double balance_bytes;
    double balance_seconds; /* NAN if the balancer gave up */
};

/* Reads the result of plan_trial(). */
void outcome_read(struct outcome *outcome, const struct subject *subject, const json_t *result);

/* Adds the time for the bytes that the model's small chunks left out, at the pace that the phases
 * of plan_copy() show. A loaded collection has one donor, so its migrations follow each other. */
void outcome_add_copying(struct outcome *outcome, const struct subject *subject,
                         const json_t *phases);
