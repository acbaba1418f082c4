/* Turns a log's entries into the operations on one collection. */
#pragma once

#include "data/logs/entry.h"
#include "data/queries/filter.h"

enum { OPERATIONS_MAX = 20000000 };

struct operation_list {
    struct log_collections *collections;
    const struct log_collection *target;
    struct filter_reader *filters;
    struct replay_operation *items; /* the caller frees them */
    size_t count, capacity;
    int64_t joined, through_views; /* of those operations */
    int64_t elsewhere;             /* entries that do not reach the target */
    int64_t lost[LOSSES];
};

/* Adds what the entry does to the target, which may be nothing. It does not set `at_ns`. Past
 * OPERATIONS_MAX, operations are only counted. */
void operations_add(struct operation_list *list, const struct query_entry *entry);
