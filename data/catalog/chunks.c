#include "data/catalog/chunks.h"

#include "data/catalog/bounds.h"
#include "data/catalog/owners.h"
#include "data/catalog/visit.h"

#include <stdlib.h>

struct exported_chunk {
    const struct value *min, *max;
    const char *owner, *shard;
    bool jumbo;
};

struct chunk_reading {
    const struct key_pattern *key;
    struct pool pool;
    bool saw_chunks, saw_sessions;
    struct exported_chunk *chunks;
    size_t count, capacity;
};

static bool is_session_id(const bson_iter_t *chunk, const char *path)
{
    bson_iter_t id;
    return element_find(chunk, path, &id) && BSON_ITER_HOLDS_BINARY(&id);
}

static bool visit_chunk(void *context, const bson_iter_t *document, struct error *error)
{
    struct chunk_reading *reading = context;
    bson_iter_t min, max;
    const char *shard = element_text(document, "shard");
    if (!element_find(document, "min", &min) || !element_find(document, "max", &max) || !*shard) {
        return error_input(error, "a chunk needs min, max and shard; export the chunks with "
                                  "mongoexport --db config --collection chunks");
    }
    reading->saw_chunks = true;
    if (is_session_id(document, "min._id.id") || is_session_id(document, "max._id.id") ||
        !strcmp(element_text(document, "ns"), SESSIONS_NAMESPACE)) {
        reading->saw_sessions = true;
        return true;
    }
    struct exported_chunk chunk = {bound_from_bson(&min, reading->key, &reading->pool),
                                   bound_from_bson(&max, reading->key, &reading->pool),
                                   catalog_owner_id(document, &reading->pool),
                                   pool_text(&reading->pool, shard),
                                   element_integer(document, "jumbo", 0)};
    if (!chunk.min || !chunk.max) {
        return true;
    }
    if (reading->count == CHUNKS_MAX) {
        return error_input(error, "there are over %d chunks", CHUNKS_MAX);
    }
    reading->chunks =
        memory_reserve(reading->chunks, &reading->capacity, reading->count + 1, sizeof chunk);
    reading->chunks[reading->count++] = chunk;
    return true;
}

static int compare_chunks(const void *a, const void *b, void *context)
{
    const struct chunk_reading *reading = context;
    const struct exported_chunk *x = a, *y = b;
    int order = strcmp(x->owner, y->owner);
    return order ? order : bounds_compare(x->min, y->min, reading->key->field_count);
}

/* Leaves the chunks of one collection, in key order. */
static bool keep_one_collection(struct chunk_reading *reading, const char *path,
                                const char *source_path, struct error *error)
{
    struct exported_chunk *chunks = reading->chunks;
    const struct key_pattern *key = reading->key;
    qsort_r(chunks, reading->count, sizeof *chunks, compare_chunks, reading);
    struct owner_search search = {
        .owners = memory_allocate(reading->count, sizeof *search.owners),
        .may_hold_sessions =
            !reading->saw_sessions && key->field_count == 1 && !strcmp(key->fields[0].name, "_id"),
        .chunks_path = path,
        .source_path = source_path,
    };
    for (size_t i = 0; i < reading->count; i++) {
        if (!i || strcmp(chunks[i].owner, chunks[i - 1].owner) != 0) {
            search.owners[search.count++] =
                (struct chunk_owner){.id = chunks[i].owner, .first_chunk = i};
        }
        search.owners[search.count - 1].chunk_count++;
    }
    const struct chunk_owner *owner = catalog_choose_owner(&search, reading->pool.arena, error);
    bool chosen = owner;
    if (chosen) {
        reading->count = owner->chunk_count;
        memmove(chunks, chunks + owner->first_chunk, reading->count * sizeof *chunks);
    }
    free(search.owners);
    return chosen;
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
        tiles = tiles && bounds_compare(chunks[i].min, chunks[i].max, fields) < 0 &&
                (!i || !bounds_compare(chunks[i - 1].max, chunks[i].min, fields));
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

bool catalog_read_chunks_of(const char *path, const char *source_path,
                            const struct key_pattern *shard_key, struct arena *arena,
                            struct exported_chunks *chunks, struct error *error)
{
    struct chunk_reading reading = {.key = shard_key, .pool.arena = arena};
    bool ok = visit_records(path, visit_chunk, &reading, error);
    if (ok && reading.count) {
        ok = keep_one_collection(&reading, path, source_path, error) &&
             check_tiling(&reading, error);
        number_shards(&reading, arena, chunks);
    } else if (ok && !reading.saw_chunks) {
        ok = error_input(error,
                         "it is empty: it holds no chunks; export config.chunks through a mongos");
    } else if (ok) {
        ok = error_input(error, "no chunk here has the fields of the scenario's shard key; give "
                                "the key that the real collection has");
    }
    free(reading.chunks);
    return ok || error_in_file(error, path);
}
