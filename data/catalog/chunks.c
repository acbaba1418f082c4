#include "data/catalog/chunks.h"

#include "data/catalog/visit.h"

#include <stdlib.h>

struct exported_chunk {
    const struct value *min, *max;
    const char *shard;
    bool jumbo;
};

struct chunk_reading {
    const struct key_pattern *key;
    struct pool pool;
    struct value collection; /* its uuid or, before 5.0, its name */
    struct exported_chunk *chunks;
    size_t count, capacity;
};

/* NULL unless the bound has exactly the key's fields. */
static const struct value *read_bound(struct chunk_reading *reading, const bson_iter_t *bound)
{
    const struct key_pattern *key = reading->key;
    struct value *values = pool_allocate(&reading->pool, key->field_count * sizeof *values);
    bson_iter_t member;
    if (!element_enter(bound, &member)) {
        return NULL;
    }
    for (size_t i = 0; i < key->field_count; i++) {
        if (!bson_iter_next(&member) || strcmp(bson_iter_key(&member), key->fields[i].name) != 0 ||
            !value_from_bson(&member, &reading->pool, &values[i])) {
            return NULL;
        }
        enum value_type type = values[i].type;
        if (key->fields[i].hashed && type != VALUE_INTEGER && type != VALUE_MIN_KEY &&
            type != VALUE_MAX_KEY) {
            return NULL;
        }
        values[i] = value_keep(values[i], &reading->pool);
    }
    return bson_iter_next(&member) ? NULL : values;
}

static bool visit_chunk(void *context, const bson_iter_t *document, struct error *error)
{
    struct chunk_reading *reading = context;
    bson_iter_t min, max, name;
    const char *shard = element_text(document, "shard");
    if (!element_find(document, "min", &min) || !element_find(document, "max", &max) || !*shard) {
        return error_input(error, "a chunk needs min, max and shard; is this config.chunks?");
    }
    struct exported_chunk chunk = {read_bound(reading, &min), read_bound(reading, &max),
                                   pool_text(&reading->pool, shard),
                                   element_integer(document, "jumbo", 0)};
    /* Every cluster shards config.system.sessions by _id, which is a document there. */
    bool of_sessions =
        element_find(document, "min._id.id", &name) || element_find(document, "max._id.id", &name);
    if (!chunk.min || !chunk.max || of_sessions) {
        return true;
    }
    struct value collection = {0};
    if (element_find(document, "uuid", &name) || element_find(document, "ns", &name)) {
        value_from_bson(&name, &reading->pool, &collection);
    }
    if (!reading->count) {
        reading->collection = value_keep(collection, &reading->pool);
    } else if (value_compare(&collection, &reading->collection)) {
        return error_input(error, "several collections here have this shard key; export one, with "
                                  "a --query on its uuid (or its ns before 5.0)");
    }
    if (reading->count == CHUNKS_MAX) {
        return error_input(error, "there are over %d chunks", CHUNKS_MAX);
    }
    reading->chunks =
        memory_reserve(reading->chunks, &reading->capacity, reading->count + 1, sizeof chunk);
    reading->chunks[reading->count++] = chunk;
    return true;
}

static int compare_bounds(const struct value *a, const struct value *b, size_t count)
{
    int order = 0;
    for (size_t i = 0; !order && i < count; i++) {
        order = value_compare(&a[i], &b[i]);
    }
    return order;
}

static int compare_chunks(const void *a, const void *b, void *context)
{
    const struct chunk_reading *reading = context;
    return compare_bounds(((const struct exported_chunk *)a)->min,
                          ((const struct exported_chunk *)b)->min, reading->key->field_count);
}

static bool check_tiling(const struct chunk_reading *reading, struct error *error)
{
    const struct exported_chunk *chunks = reading->chunks;
    size_t fields = reading->key->field_count;
    bool tiles = true;
    for (size_t i = 0; i < fields; i++) {
        tiles = tiles && chunks[0].min[i].type == VALUE_MIN_KEY &&
                chunks[reading->count - 1].max[i].type == VALUE_MAX_KEY;
    }
    for (size_t i = 0; i < reading->count; i++) {
        tiles = tiles && compare_bounds(chunks[i].min, chunks[i].max, fields) < 0 &&
                (!i || !compare_bounds(chunks[i - 1].max, chunks[i].min, fields));
    }
    return tiles ||
           error_input(error, "the chunks leave gaps or overlap between MinKey and MaxKey; "
                              "export all of them, with the balancer stopped");
}

static int compare_names(const void *a, const void *b)
{
    return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

static void number_shards(const struct chunk_reading *reading, struct arena *arena,
                          struct exported_chunks *exported)
{
    const char **names = arena_allocate(arena, reading->count, sizeof *names);
    for (size_t i = 0; i < reading->count; i++) {
        names[i] = reading->chunks[i].shard;
    }
    qsort(names, reading->count, sizeof *names, compare_names);
    size_t count = 0;
    for (size_t i = 0; i < reading->count; i++) {
        if (!count || compare_names(&names[i], &names[count - 1])) {
            names[count++] = names[i];
        }
    }
    struct initial_chunk *chunks = arena_allocate(arena, reading->count, sizeof *chunks);
    for (size_t i = 0; i < reading->count; i++) {
        const struct exported_chunk *chunk = &reading->chunks[i];
        const char **name = bsearch(&chunk->shard, names, count, sizeof *names, compare_names);
        chunks[i] = (struct initial_chunk){{chunk->min}, (int32_t)(name - names), chunk->jumbo};
    }
    *exported = (struct exported_chunks){chunks, reading->count, names, count};
}

bool catalog_read_chunks(const char *path, const struct key_pattern *shard_key, struct arena *arena,
                         struct exported_chunks *chunks, struct error *error)
{
    struct chunk_reading reading = {.key = shard_key, .pool.arena = arena};
    bool ok = visit_records(path, visit_chunk, &reading, error);
    if (ok && reading.count) {
        qsort_r(reading.chunks, reading.count, sizeof *reading.chunks, compare_chunks, &reading);
        ok = check_tiling(&reading, error);
        number_shards(&reading, arena, chunks);
    } else if (ok) {
        ok = error_input(error, "no chunk here has the fields of the scenario's shard key; give "
                                "the key that the real collection has");
    }
    free(reading.chunks);
    return ok || error_in_file(error, path);
}
