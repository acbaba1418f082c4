/* Places in the key space: zones, and the chunks to start from. */
#include "base/format.h"
#include "data/catalog/chunks.h"
#include "study/json/extended.h"
#include "study/json/nearest.h"
#include "study/load/loader.h"

#include <stdlib.h>
#include <string.h>

/* clang-format off */
const struct section zone_section = {
    "zone",
    "An entry of a collection's or a resharding's `zones`. A zone may have several ranges.",
    (const struct param[]){
        {"name", FORMS(FORM_TEXT), .required = true, .help = "The zone, as its shards name it."},
        {"min", FORMS(FORM_OBJECT), .required = true, .help = "The range's first key."},
        {"max", FORMS(FORM_OBJECT), .required = true, .help = "The first key past the range."},
        {0},
    },
};

const struct section chunk_section = {
    "chunk",
    "An entry of a collection's `chunks`, in key order from MinKey. The `chunks` of a result fit here.",
    (const struct param[]){
        {"min", FORMS(FORM_OBJECT), .required = true, .help = "Its first key."},
        {"shard", FORMS(FORM_TEXT), .required = true, .help = "Its owner, such as \"shard02\"."},
        {"jumbo", FLAG_AT(struct initial_chunk, jumbo), .preset = "false",
         .help = "Whether it is flagged as too big to move."},
        {"documents", FORMS(FORM_NUMBER), .help = "Written by a result, for readers."},
        {"bytes", FORMS(FORM_NUMBER), .help = "Written by a result, for readers."},
        {"position", FORMS(FORM_NUMBER), .help = "Written by a result, for readers."},
        {0},
    },
};
/* clang-format on */

/* A bound of another type would sort outside all the documents, which is never what was meant. */
static bool check_type(struct loader *loader, const struct key_field *field,
                       const struct value *value)
{
    if (!field->hashed) {
        return field_type_check(loader, field->name, value);
    }
    return value->type == VALUE_INTEGER || value->type == VALUE_MIN_KEY ||
           value->type == VALUE_MAX_KEY ||
           error_input(loader->error,
                       "a hashed field is bounded by its hash; write a whole number");
}

static bool check_key_field(struct loader *loader, const char *name)
{
    const struct key_pattern *pattern = &loader->collection->shard_key;
    for (size_t i = 0; i < pattern->field_count; i++) {
        if (strcmp(name, pattern->fields[i].name) == 0) {
            return true;
        }
    }
    struct nearest nearest = {.typed = name};
    for (size_t i = 0; i < pattern->field_count; i++) {
        nearest_offer(&nearest, pattern->fields[i].name);
    }
    return nearest_fail(&nearest, "shard key field", loader->error);
}

/* Fields left off the end are MinKey, as in MongoDB's zone ranges. */
bool key_load(struct loader *loader, json_t *json, struct key_literal *key)
{
    const struct key_pattern *pattern = &loader->collection->shard_key;
    const char *name;
    json_t *given;
    json_object_foreach(json, name, given)
    {
        if (!check_key_field(loader, name)) {
            return false;
        }
    }
    struct value *values = arena_allocate(loader->arena, pattern->field_count, sizeof *values);
    key->values = values;
    for (size_t i = 0; i == 0 || i < json_object_size(json); i++) {
        const struct key_field *field = &pattern->fields[i];
        given = json_object_get(json, field->name);
        if (!given) {
            return loader_fail(loader, field->name,
                               "missing; give the shard key's fields from the first on");
        }
        if (!value_from_json(given, loader->arena, &values[i], loader->error) ||
            !check_type(loader, field, &values[i])) {
            return loader_within(loader, field->name);
        }
    }
    json_object_clear(json);
    json_object_update_new(json, key_json(pattern, *key));
    return true;
}

int key_compare(const struct loader *loader, struct key_literal a, struct key_literal b)
{
    int order = 0;
    for (size_t i = 0; !order && i < loader->collection->shard_key.field_count; i++) {
        order = value_compare(&a.values[i], &b.values[i]);
    }
    return order;
}

bool key_is_all(const struct loader *loader, struct key_literal key, enum value_type type)
{
    for (size_t i = 0; i < loader->collection->shard_key.field_count; i++) {
        if (key.values[i].type != type) {
            return false;
        }
    }
    return true;
}

bool zone_find(struct loader *loader, const char *name, int32_t *zone)
{
    struct cluster_spec *cluster = &loader->scenario->cluster;
    size_t index = 0;
    while (index < cluster->zone_count && strcasecmp(loader->zone_names[index], name) != 0) {
        index++;
    }
    if (index == ZONES_MAX) {
        return error_input(loader->error, "too many zones; use at most %d", ZONES_MAX);
    }
    if (index == cluster->zone_count) {
        loader->zone_names[cluster->zone_count++] = name;
    }
    *zone = (int32_t)index + 1;
    return strcmp(loader->zone_names[index], name) == 0 ||
           error_input(
               loader->error,
               "zones \"%.100s\" and \"%.100s\" differ only in letter case; spell them alike",
               loader->zone_names[index], name);
}

static bool zone_load(struct loader *loader, json_t *json, struct zone_range *range)
{
    return params_read(zone_section.params, json, NULL, loader->error) &&
           zone_find(loader, json_string_value(json_object_get(json, "name")), &range->zone) &&
           (key_load(loader, json_object_get(json, "min"), &range->min) ||
            loader_within(loader, "min")) &&
           (key_load(loader, json_object_get(json, "max"), &range->max) ||
            loader_within(loader, "max")) &&
           (key_compare(loader, range->min, range->max) < 0 ||
            loader_fail(loader, "max", "the range is empty; give a key above \"min\""));
}

static int compare_ranges(const void *a, const void *b, void *loader)
{
    return key_compare(loader, ((const struct zone_range *)a)->min,
                       ((const struct zone_range *)b)->min);
}

bool zones_load(struct loader *loader, const json_t *list)
{
    size_t count = json_array_size(list);
    struct zone_range *ranges = arena_allocate(loader->arena, count, sizeof *ranges);
    loader->collection->zone_ranges = ranges;
    loader->collection->zone_range_count = count;
    for (size_t i = 0; i < count; i++) {
        if (!zone_load(loader, json_array_get(list, i), &ranges[i])) {
            return loader_within_list(loader, "zones", i);
        }
    }
    qsort_r(ranges, count, sizeof *ranges, compare_ranges, loader);
    for (size_t i = 1; i < count; i++) {
        if (key_compare(loader, ranges[i - 1].max, ranges[i].min) > 0) {
            return loader_fail(
                loader, "zones",
                "ranges of \"%.100s\" and \"%.100s\" overlap; end one where the other starts",
                loader->zone_names[ranges[i - 1].zone - 1], loader->zone_names[ranges[i].zone - 1]);
        }
    }
    return true;
}

static bool chunk_load(struct loader *loader, json_t *json, struct initial_chunk *chunks,
                       size_t index)
{
    struct initial_chunk *chunk = &chunks[index];
    int64_t shard;
    if (!params_read(chunk_section.params, json, chunk, loader->error) ||
        !shard_find(loader, json, "shard", &shard)) {
        return false;
    }
    chunk->shard = (int32_t)shard;
    json_object_del(json, "documents");
    json_object_del(json, "bytes");
    json_object_del(json, "position");
    if (!key_load(loader, json_object_get(json, "min"), &chunk->min)) {
        return loader_within(loader, "min");
    }
    if (index == 0) {
        return key_is_all(loader, chunk->min, VALUE_MIN_KEY) ||
               loader_fail(loader, "min",
                           "the first chunk starts at the lowest key; write {\"$minKey\": 1} for "
                           "each field");
    }
    return (key_compare(loader, chunks[index - 1].min, chunk->min) < 0 &&
            !key_is_all(loader, chunk->min, VALUE_MAX_KEY)) ||
           loader_fail(loader, "min", "out of order; list the chunks by rising key, below MaxKey");
}

static bool chunks_load(struct loader *loader, const json_t *list)
{
    size_t count = json_array_size(list);
    struct initial_chunk *chunks = arena_allocate(loader->arena, count, sizeof *chunks);
    loader->collection->chunks = chunks;
    loader->collection->chunk_count = count;
    for (size_t i = 0; i < count; i++) {
        if (!chunk_load(loader, json_array_get(list, i), chunks, i)) {
            return loader_within_list(loader, "chunks", i);
        }
    }
    return true;
}

static bool chunks_import(struct loader *loader, json_t *collection)
{
    struct collection_spec *spec = loader->collection;
    struct exported_chunks *exported = &loader->reading->exported;
    const char *path = loader_file(loader, collection, "chunks");
    const char *named_like = spec->namespace
                                 ? arena_format(loader->arena, "%s.bson", spec->namespace)
                                 : loader->reading->source_path;
    if (!path || !catalog_read_chunks_of(path, named_like, &spec->shard_key, loader->arena,
                                         exported, loader->error)) {
        return false;
    }
    return exported->chunk_count <= CHUNKS_MAX ||
           loader_fail(loader, "chunks", "too many; give at most %s",
                       format_count(CHUNKS_MAX).text);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* The shards that any collection's exported chunks name, sorted. */
static const char **exported_shard_names(struct loader *loader, size_t *count)
{
    const struct collection_reading *end = loader->readings + loader->scenario->collection_count;
    size_t total = 0;
    for (const struct collection_reading *reading = loader->readings; reading < end; reading++) {
        total += reading->exported.shard_count;
    }
    const char **names = arena_allocate(loader->arena, total, sizeof *names), **next = names;
    for (const struct collection_reading *reading = loader->readings; reading < end; reading++) {
        for (size_t i = 0; i < reading->exported.shard_count; i++) {
            *next++ = reading->exported.shard_names[i];
        }
    }
    qsort(names, total, sizeof *names, compare_names);
    *count = 0;
    for (size_t i = 0; i < total; i++) {
        if (i == 0 || strcmp(names[i], names[*count - 1]) != 0) {
            names[(*count)++] = names[i];
        }
    }
    return names;
}

void exported_shards_number(struct loader *loader)
{
    enum { NAMED_MAX = 12 };
    size_t count;
    const char **names = exported_shard_names(loader, &count);
    if (count == 0) {
        return;
    }
    loader->shards_exported = (int64_t)count;
    for (size_t i = 0; i < loader->scenario->collection_count; i++) {
        const struct exported_chunks *exported = &loader->readings[i].exported;
        struct initial_chunk *chunks =
            arena_allocate(loader->arena, exported->chunk_count, sizeof *chunks);
        for (size_t j = 0; j < exported->chunk_count; j++) {
            chunks[j] = exported->chunks[j];
            const char **name = bsearch(&exported->shard_names[chunks[j].shard], names, count,
                                        sizeof *names, compare_names);
            chunks[j].shard = (int32_t)(name - names);
        }
        loader->readings[i].spec->chunks = chunks;
        loader->readings[i].spec->chunk_count = exported->chunk_count;
    }
    const char *note = "The exported shards are numbered in the order of their names";
    for (size_t i = 0; i < count && i < NAMED_MAX; i++) {
        note = arena_format(loader->arena, "%s%s %s is %s", note, i ? "," : ":", names[i],
                            format_shard((int64_t)i).text);
    }
    json_array_append_new(loader->loaded->notes,
                          json_sprintf("%s%s.", note, count > NAMED_MAX ? ", and so on" : ""));
}

bool layout_import(struct loader *loader, json_t *collection)
{
    return !json_is_string(json_object_get(collection, "chunks")) ||
           chunks_import(loader, collection);
}

bool layout_load(struct loader *loader, json_t *collection)
{
    const json_t *chunks = json_object_get(collection, "chunks");
    if (chunks && loader->collection->initial_chunk_count) {
        return loader_fail(loader, "initial_chunks",
                           "\"chunks\" gives the table already; remove one of the two keys");
    }
    return zones_load(loader, json_object_get(collection, "zones")) &&
           (!json_is_array(chunks) || chunks_load(loader, chunks));
}
