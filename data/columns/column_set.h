/* Picks the wanted fields out of documents, in one walk over each, into columns. */
#pragma once

#include "data/columns/column.h"
#include "data/formats/records.h"

struct column_set {
    struct column **columns; /* `_id` is the first */
    size_t column_count, column_capacity;
    size_t named_count; /* the first columns, which the set was made for */
    size_t made_up_ids;
    int32_t *sizes; /* of each document, with the `_id` that it may have been given */
    size_t row_count, size_capacity;
    int64_t total_bytes;
    struct path_node *paths;
    struct arena arena;
};

void column_set_init(struct column_set *set, const char *const *fields, size_t field_count);
void column_set_finish(struct column_set *set);

/* Keeps one more field, before any document is added, and returns its column. */
struct column *column_set_keep(struct column_set *set, const char *field);

void column_set_add(struct column_set *set, const struct record *record);

/* column_count if the set does not keep that field. */
size_t column_set_index(const struct column_set *set, const char *field);

/* The `_id` of a document that has none: a thousand a second, from the start of 2024. */
bson_oid_t column_set_made_up_id(size_t row);
