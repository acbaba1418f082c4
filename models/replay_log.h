/* A log of real operations as plain data, which knows no shard key. data/logs/query_log.h reads
 * one. */
#pragma once

#include "models/scenario.h"

/* Both ends are inclusive, as they are for a router. */
struct replay_interval {
    struct value low, high;
};

/* The field's value lies in one of the intervals, of which there is at least one. */
struct replay_condition {
    uint32_t field;                          /* an index into the log's fields */
    bool equality;                           /* every interval is a point */
    const struct replay_interval *intervals; /* in order, not overlapping */
    size_t interval_count;
};

/* All its conditions hold; each is on another field. With none, everything matches. */
struct replay_clause {
    const struct replay_condition *conditions;
    size_t condition_count;
};

struct replay_operation {
    enum operation_kind kind;
    int32_t count;    /* documents inserted; otherwise 1 */
    int64_t at_ns;    /* since the first operation */
    int64_t limit;    /* with the skip; 0 for none */
    int64_t returned; /* documents that it returned or changed; negative if the log does not say */
    const char *sort; /* the first field; may be NULL */
    const struct replay_clause *clauses; /* the filter holds if any does; perhaps none */
    size_t clause_count;
};

struct replay {
    const char *namespace;
    const struct replay_operation *operations;
    size_t operation_count;
    int64_t total;    /* of one pass, as a load counts: inserted documents and other operations */
    int64_t inserted; /* documents in one pass */
    int64_t span_ns;  /* that one pass takes; 0 if the log gives no rate */
    const char *const *fields; /* that filters constrain: the source should keep them */
    size_t field_count;
    int64_t unusable; /* operations on the collection that could not be replayed */
    const char *note; /* for the user: what was kept, and what was left out and why */
};
