/* One key: what was found about it, and how it is judged. */
#pragma once

#include "study/advise/traits.h"
#include "study/advise/usage.h"

enum { GROWTH_STEPS = 20 };

enum finding {
    FINDING_UNIQUE_INDEX,
    FINDING_LOW_CARDINALITY,
    FINDING_JUMBO,
    FINDING_MONOTONIC,
    FINDING_HOT_SHARD,
    FINDING_SCATTER,
    FINDINGS,
};

struct candidate {
    struct key_pattern key;
    const char *text; /* of the key */
    size_t number;
    json_t *scenario; /* owned */
    struct key_traits traits;
    struct reach_counts reach;
    const struct key_pattern *forbidding_index; /* or NULL */

    /* From the simulation. Shares are the busiest shard's. */
    double insert_shares[GROWTH_STEPS]; /* in equal steps of growth */
    double insert_share;                /* over the second half of them */
    double query_share;                 /* of the operations with a filter; NAN if there are none */
    double shards_asked;                /* by one of those, on average */
    double size_imbalance, moved_bytes, throughput, p99_ms;

    bool findings[FINDINGS];
    double cost;
};

/* Fills in all but the first four members. */
void candidate_judge(struct candidate *candidate, const struct subject *subject,
                     const json_t *result);

/* For qsort: the better one first. */
int candidate_compare(const void *left, const void *right);

/* An entry of the result's `keys`. */
json_t *candidate_json(const struct candidate *candidate, const struct subject *subject,
                       struct arena *arena);
