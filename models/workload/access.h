/* How a shard finds the documents for a filter, and what becomes of them: a small query planner
 * that knows only which fields are constrained, and how. */
#pragma once

#include "models/workload/replay_popularity.h"
#include "models/workload/write_rules.h"

enum { FILTER_FIELDS_MAX = 64 };

struct filter_field {
    const char *name;
    bool equality; /* one value or a list of them, as opposed to a range */
};

struct access {
    bool by_id;            /* one _id and nothing else, which skips planning */
    bool indexed;          /* otherwise the shard scans its whole collection */
    bool sorts;            /* no index gives the order, so every match is read and sorted */
    bool races;            /* but another index gives it, and the shard may prefer that one */
    bool clustered;        /* the matches lie together in shard key order */
    bool sequential;       /* the index has its documents in the order in which they were stored */
    bool on_secondary;     /* a read that prefers one */
    uint64_t bound_fields; /* bit i is set if the index narrows the scan by the filter's field i */

    /* What a cache needs to know. */
    const struct key_field *index; /* its fields, which tell it from the others */
    bool ranges;                   /* it reads a range of the index, not the entries of one value */
    bool in_key_order;             /* the index starts as the shard key does */
    struct logged_popularity popularity; /* zero unless it is replayed */

    /* A logged read may make its results from all its matches, as a count does. */
    float results;   /* how many it then makes; otherwise 0 */
    bool summarizes; /* each shard makes its own, and sends no documents */

    /* For a write of one document. */
    bool broadcasts;  /* it names an _id, so every shard can be sent it as it is */
    bool changes_key; /* of the document */

    /* For a logged write, as in `struct write_verdict`. */
    enum write_refusal refusal : 8, refusal_on_one_shard : 8;
};

/* `sort` may be NULL. */
struct access access_plan(const struct collection_spec *collection,
                          const struct documents *documents, const struct filter_field *fields,
                          size_t field_count, const char *sort);
