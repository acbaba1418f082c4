/* Picks the wanted fields out of documents, in one walk over each, into columns. */
#pragma once

#include "data/columns/column.h"
#include "data/formats/records.h"

struct column_set {
    struct column **columns; /* `_id` is the first */
    size_t column_count;
    int32_t *sizes; /* of each document, with the `_id` that it may have been given */
    size_t row_count, size_capacity;
    int64_t total_bytes;
    struct path_node *paths;
    struct arena arena;
};

void column_set_init(struct column_set *set, const char *const *fields, size_t field_count);
void column_set_finish(struct column_set *set);

void column_set_add(struct column_set *set, const struct record *record);

/* NULL if the set was not given that field. */
struct column *column_set_find(const struct column_set *set, const char *field);

/* The `_id` of a document that has none: a thousand a second, from the start of 2024. */
bson_oid_t column_set_made_up_id(size_t row);
