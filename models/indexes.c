#include "models/indexes.h"

#include <string.h>

static const struct key_field id_field = {.name = "_id"};
const struct key_pattern id_index = {&id_field, 1, true};

static bool same_fields(const struct key_pattern *a, const struct key_pattern *b)
{
    bool same = a->field_count == b->field_count;
    for (size_t i = 0; same && i < a->field_count; i++) {
        same = a->fields[i].hashed == b->fields[i].hashed &&
               strcmp(a->fields[i].name, b->fields[i].name) == 0;
    }
    return same;
}

static void add(struct index_list *list, const struct key_pattern *pattern)
{
    for (size_t i = 0; i < list->count; i++) {
        if (same_fields(&list->each[i], pattern)) {
            list->each[i].unique = list->each[i].unique || pattern->unique;
            return;
        }
    }
    list->each[list->count++] = *pattern;
}

struct index_list indexes_of(const struct collection_spec *collection)
{
    struct index_list list = {memory_allocate(2 + collection->index_count, sizeof *list.each), 0};
    add(&list, &id_index);
    add(&list, &collection->shard_key);
    for (size_t i = 0; i < collection->index_count; i++) {
        add(&list, &collection->indexes[i]);
    }
    return list;
}
