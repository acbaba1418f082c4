/* What a twin knows of a real collection: its census, its orphans and its shard. */
#include "study/load/inputs.h"
#include "study/load/loader.h"

#include <string.h>

const struct field_spec *census_field(struct loader *loader, const char *name)
{
    const json_t *json = loader->reading->json;
    if (!json_object_get(json, "census") ||
        !json_object_get(json_object_get(json, "shard_key"), name)) {
        return NULL;
    }
    /* As with a composed field, nothing can be made of it or drawn in its place. */
    struct field_spec *field = arena_allocate(loader->arena, 1, sizeof *field);
    *field = (struct field_spec){name, GENERATOR_COMPOSE, .prefix = "", .separator = ""};
    const struct collection_spec *spec = loader->reading->spec;
    for (size_t i = 0; spec->census_count && i < spec->shard_key.field_count; i++) {
        if (!strcmp(spec->shard_key.fields[i].name, name) &&
            spec->census[spec->census_count - 1].min.values[i].type == VALUE_DATE) {
            field->type = GENERATED_DATE;
        }
    }
    return field;
}

static bool fits_key(const struct census_collection *census, const struct key_pattern *key)
{
    bool fits = census->key.field_count == key->field_count;
    for (size_t i = 0; fits && i < key->field_count; i++) {
        fits = !strcmp(census->key.fields[i].name, key->fields[i].name);
        for (size_t row = 0; key->fields[i].hashed && row < census->row_count; row++) {
            enum value_type type = census->rows[row].min.values[i].type;
            fits &= type == VALUE_INTEGER || type == VALUE_MIN_KEY || type == VALUE_MAX_KEY;
        }
    }
    return fits;
}

static bool adopt(struct loader *loader, const struct census_collection *census)
{
    struct collection_spec *spec = loader->collection;
    if (!census) {
        return error_input(loader->error, "the file has no row of this collection");
    }
    if (!fits_key(census, &spec->shard_key)) {
        return error_input(loader->error,
                           "it was taken under another shard key; to try a new key, "
                           "keep the old one here and add a reshard_collection phase");
    }
    struct initial_chunk *chunks =
        arena_allocate(loader->arena, census->chunk_count, sizeof *chunks);
    for (size_t i = 0; i < census->chunk_count; i++) {
        const struct census_chunk *chunk = &census->chunks[i];
        int64_t shard;
        if (!shard_find_named(loader, chunk->shard, &shard)) {
            return false;
        }
        chunks[i] =
            (struct initial_chunk){census->rows[chunk->row].min, (int32_t)shard, chunk->jumbo};
    }
    spec->chunks = chunks;
    spec->chunk_count = census->chunk_count;
    spec->census = census->rows;
    spec->census_count = census->row_count;
    return true;
}

/* `preloaded` may stand beside the census, as it does in a result, but only with the same count. */
static bool count_documents(struct loader *loader, json_t *collection)
{
    struct collection_spec *spec = loader->collection;
    int64_t documents = 0;
    for (size_t i = 0; i < spec->census_count; i++) {
        documents += spec->census[i].documents;
    }
    params_preset(collection, "preloaded", json_integer(documents));
    spec->preloaded_documents = documents;
    return json_integer_value(json_object_get(collection, "preloaded")) == documents ||
           loader_fail(loader, "preloaded",
                       "the census counts %lld documents; remove this, and let the collection "
                       "grow in an insert phase",
                       (long long)documents);
}

static bool check_company(struct loader *loader, const json_t *collection)
{
    const struct key_pattern *key = &loader->collection->shard_key;
    const char *clash = json_object_get(collection, "chunks")           ? "chunks"
                        : json_object_get(collection, "initial_chunks") ? "initial_chunks"
                                                                        : NULL;
    for (size_t i = 0; i < key->field_count; i++) {
        if (strcmp(key->fields[i].name, "_id") != 0 &&
            json_object_get(json_object_get(collection, "fields"), key->fields[i].name)) {
            clash = arena_format(loader->arena, "fields.%s", key->fields[i].name);
        }
    }
    if (loader->collection->rising && key->fields->hashed) {
        return loader_fail(loader, "rising", "hashes do not rise; remove this");
    }
    return !clash || loader_fail(loader, clash, "the \"census\" gives this already; remove it");
}

static bool rows_load(struct loader *loader, json_t *collection)
{
    if (!json_object_get(collection, "census")) {
        const char *idle = json_object_get(collection, "rising")          ? "rising"
                           : json_object_get(collection, "census_values") ? "census_values"
                                                                          : NULL;
        return !idle || loader_fail(loader, idle, "it describes a \"census\"; remove it");
    }
    const char *namespace = loader->collection->namespace;
    const char *path = loader_file(loader, collection, "census");
    if (!path || !check_company(loader, collection)) {
        return false;
    }
    const struct census_file *file = inputs_census(loader->inputs, path, loader->error);
    if (!file || !adopt(loader, census_file_find(file, namespace ? namespace : ""))) {
        return loader_within(loader, "census");
    }
    return count_documents(loader, collection);
}

static bool orphans_load(struct loader *loader, json_t *counts)
{
    int64_t *orphans = arena_allocate(loader->arena, (size_t)loader->scenario->cluster.shard_count,
                                      sizeof *orphans);
    loader->collection->orphans = orphans;
    for (void *entry = json_object_iter(counts); entry;
         entry = json_object_iter_next(counts, entry)) {
        const struct param count = {json_object_iter_key(entry), .type = PARAM_COUNT, .min = "0",
                                    .max = "1e11"};
        int64_t shard;
        if (!shard_find_named(loader, count.key, &shard) ||
            !param_read(&count, counts, &orphans[shard], loader->error)) {
            return loader_within(loader, "orphans");
        }
    }
    return true;
}

bool census_load(struct loader *loader, json_t *collection)
{
    struct collection_spec *spec = loader->collection;
    json_t *orphans = json_object_get(collection, "orphans");
    spec->placed = json_object_get(collection, "shard");
    return rows_load(loader, collection) && (!orphans || orphans_load(loader, orphans)) &&
           (!spec->placed || shard_find(loader, collection, "shard", &spec->shard));
}
