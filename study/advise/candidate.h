/* One key, and what was found about it. */
#pragma once

#include "study/advise/outcome.h"
#include "study/advise/traits.h"
#include "study/advise/writes.h"
#include "study/usage.h"

/* Up to FINDING_JUMBO they are flaws that no throughput makes up for, the worst first. */
enum finding {
    FINDING_REFUSED,
    FINDING_LOW_CARDINALITY,
    FINDING_BREAKS_WRITES,
    FINDING_JUMBO,
    FINDING_UNIQUE_INDEX,
    FINDING_CHANGES,
    FINDING_MONOTONIC,
    FINDING_HOT_SHARD,
    FINDING_SCATTER,
    FINDINGS,
};

struct candidate {
    struct key_pattern key;
    const char *text; /* of the key */
    size_t number;

    /* From the documents, the catalog and the log. */
    struct key_traits traits, lead; /* of the key, and of its first field alone */
    struct key_refusal refusal;
    struct reach_counts reach;
    struct write_effects writes;
    /* Of the operations with a filter, those that bound the first field but not the second. It is 0
     * unless a value of the first field will outgrow a chunk. */
    double loose_share;

    /* From the simulation. */
    struct outcome starts[STARTS_MAX];
    size_t slowest;      /* the start with the least throughput, by which the key is ranked */
    double insert_share; /* the worst of the starts */
    double moved_bytes;  /* the same */

    bool findings[FINDINGS];

    /* From ranking.h. */
    size_t rank; /* from 1; keys that tie share it */
    double cost;
};

/* Fills in what needs no simulation. */
void candidate_study(struct candidate *candidate, const struct subject *subject);

/* Draws the findings, once every start has its outcome. */
void candidate_conclude(struct candidate *candidate, const struct subject *subject);

static inline const struct outcome *candidate_outcome(const struct candidate *candidate)
{
    return &candidate->starts[candidate->slowest];
}

bool candidate_is_flawed(const struct candidate *candidate);

/* An entry of the result's `keys`. */
json_t *candidate_json(const struct candidate *candidate, const struct subject *subject,
                       struct arena *arena);
