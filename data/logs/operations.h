/* Turns a log's entries into the operations on some of its collections. */
#pragma once

#include "data/logs/entry.h"
#include "data/queries/filter.h"

enum { OPERATIONS_MAX = 20000000 };

/* The operations on one collection, whose `list` this is. */
struct operation_list {
    struct operation_lists *all;
    struct filter_reader *filters;
    struct replay_operation *items; /* `at_ns` holds the log's milliseconds */
    size_t count, capacity;
    int64_t joined, through_views; /* of those operations */
    int64_t lost[LOSSES];
};

/* The caller frees `order` and each list's items. */
struct operation_lists {
    struct log_collections *collections;
    struct operation_list *each;
    uint32_t *order; /* the list of each operation in turn */
    size_t total, capacity;
    int64_t first_ms, last_ms;
    int64_t elsewhere; /* entries that reach no list */
};

/* Adds what the entry does to the collections that have a list, which may be nothing. Past
 * OPERATIONS_MAX in all, operations are only counted. */
void operations_add(struct operation_lists *lists, const struct query_entry *entry);
