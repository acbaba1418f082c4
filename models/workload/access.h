/* How a shard finds the documents for a filter: a small query planner that knows only which fields
 * are constrained, and how. */
#pragma once

#include "models/scenario.h"

enum { FILTER_FIELDS_MAX = 64 };

struct filter_field {
    const char *name;
    bool equality; /* one value or a list of them, as opposed to a range */
};

struct access {
    bool by_id;            /* one _id and nothing else, which skips planning */
    bool indexed;          /* otherwise the shard scans its whole collection */
    bool sorts;            /* no index gives the order, so every match is read and sorted */
    bool clustered;        /* the matches lie together in shard key order */
    bool sequential;       /* the index has its documents in the order in which they were stored */
    uint64_t bound_fields; /* bit i is set if the index narrows the scan by the filter's field i */
};

/* `sort` may be NULL. */
struct access access_plan(const struct collection_spec *collection,
                          const struct documents *documents, const struct filter_field *fields,
                          size_t field_count, const char *sort);
