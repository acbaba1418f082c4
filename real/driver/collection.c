#include "real/driver/collection.h"

#include "base/numbers.h"
#include "models/indexes.h"
#include "real/driver/encode.h"
#include "real/driver/interrupt.h"
#include "real/scenario_facts.h"

#include <stdlib.h>
#include <string.h>

static const struct ttl_index *ttl_of(const struct collection_spec *spec,
                                      const struct key_pattern *pattern)
{
    for (size_t i = 0; pattern->field_count == 1 && i < spec->ttl_index_count; i++) {
        if (!pattern->fields[0].hashed &&
            strcmp(pattern->fields[0].name, spec->ttl_indexes[i].field) == 0) {
            return &spec->ttl_indexes[i];
        }
    }
    return NULL;
}

/* It gets the name that MongoDB gives to an index of its own making, so asking for one that exists
 * is no error. */
bool collection_add_index(const struct handle *handle, const struct key_pattern *pattern,
                          struct error *error)
{
    struct arena arena = {0};
    const char *name = "";
    for (size_t i = 0; i < pattern->field_count; i++) {
        name = arena_format(&arena, "%s%s%s_%s", name, i ? "_" : "", pattern->fields[i].name,
                            pattern->fields[i].hashed ? "hashed" : "1");
    }
    bson_t *index = BCON_NEW("name", BCON_UTF8(name));
    arena_finish(&arena);
    encode_pattern(index, "key", pattern);
    if (pattern->unique) {
        BSON_APPEND_BOOL(index, "unique", true);
    }
    if (ttl_of(handle->spec, pattern)) {
        /* For now, nothing dated after 1970 expires. Older releases allow no more than that. */
        BSON_APPEND_INT32(index, "expireAfterSeconds",
                          (int32_t)min64(wall_clock_ms() / 1000 - 3600, INT32_MAX));
    }
    bson_t *command = BCON_NEW("createIndexes", BCON_UTF8(handle->names->name), "indexes", "[",
                               BCON_DOCUMENT(index), "]");
    bson_destroy(index);
    return mongo_run(handle->router, handle->names->database, command, NULL, error);
}

bool collection_create(const struct handle *handle, struct error *error)
{
    struct index_list indexes = indexes_of(handle->spec);
    bool ok = mongo_run(handle->router, handle->names->database,
                        BCON_NEW("create", BCON_UTF8(handle->names->name)), NULL, error);
    for (size_t i = 1; ok && i < indexes.count; i++) { /* the server makes the first */
        ok = collection_add_index(handle, &indexes.each[i], error);
    }
    free(indexes.each);
    return ok;
}

bool collection_start_expiry(const struct handle *handle, int64_t start_s, struct error *error)
{
    bool ok = true;
    for (size_t i = 0; ok && i < handle->spec->ttl_index_count; i++) {
        const struct ttl_index *ttl = &handle->spec->ttl_indexes[i];
        int64_t first_ms = clock_field_named(handle->spec, ttl->field)->start;
        int64_t seconds = ttl->expire_after_ns / SECOND_NS + start_s - first_ms / 1000;
        ok = mongo_run(handle->router, handle->names->database,
                       BCON_NEW("collMod", BCON_UTF8(handle->names->name), "index", "{",
                                "keyPattern", "{", ttl->field, BCON_INT32(1), "}",
                                "expireAfterSeconds", BCON_INT32((int32_t)seconds), "}"),
                       NULL, error);
    }
    return ok;
}

bool collection_shard_plainly(const struct handle *handle, struct error *error)
{
    const struct collection_spec *spec = handle->spec;
    bson_t *command = BCON_NEW("shardCollection", BCON_UTF8(handle->names->namespace), "unique",
                               BCON_BOOL(spec->shard_key.unique));
    encode_pattern(command, "key", &spec->shard_key);
    if (spec->initial_chunk_count) {
        BSON_APPEND_INT32(command, "numInitialChunks", (int32_t)spec->initial_chunk_count);
    }
    return mongo_admin(handle->router, command, error);
}

static bool add_zone_ranges(const struct handle *handle, struct error *error)
{
    const struct collection_spec *spec = handle->spec;
    bool ok = true;
    for (size_t i = 0; ok && i < spec->zone_range_count; i++) {
        const struct zone_range *range = &spec->zone_ranges[i];
        bson_t *command =
            BCON_NEW("updateZoneKeyRange", BCON_UTF8(handle->names->namespace), "zone",
                     BCON_UTF8(handle->cluster->scenario->cluster.zone_names[range->zone - 1]));
        encode_key(command, "min", &spec->shard_key, range->min);
        encode_key(command, "max", &spec->shard_key, range->max);
        ok = mongo_admin(handle->router, command, error);
    }
    return ok;
}

static int compare_keys(const struct key_pattern *pattern, struct key_literal a,
                        struct key_literal b)
{
    int order = 0;
    for (size_t i = 0; !order && i < pattern->field_count; i++) {
        order = value_compare(&a.values[i], &b.values[i]);
    }
    return order;
}

static size_t chunk_holding(const struct key_pattern *pattern, const struct placement *table,
                            struct key_literal key)
{
    size_t low = 0, high = table->chunk_count;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        *(compare_keys(pattern, table->chunks[middle].min, key) <= 0 ? &low : &high) = middle;
    }
    return low;
}

static bool read_table(const struct handle *handle, struct arena *arena, struct placement *table,
                       struct error *error)
{
    return placement_read_table(handle, arena, table, error) &&
           (table->chunk_count || error_input(error, "the collection is not sharded yet"));
}

bool collection_split(const struct handle *handle, const struct key_literal *keys, size_t count,
                      struct error *error)
{
    const struct key_pattern *pattern = &handle->spec->shard_key;
    struct arena arena = {0};
    struct placement table;
    bool ok = read_table(handle, &arena, &table, error);
    for (size_t i = 0; ok && i < count; i++) {
        struct key_literal min = table.chunks[chunk_holding(pattern, &table, keys[i])].min;
        if (compare_keys(pattern, min, keys[i])) {
            bson_t *command = BCON_NEW("split", BCON_UTF8(handle->names->namespace));
            encode_key(command, "middle", pattern, keys[i]);
            ok = mongo_admin(handle->router, command, error);
        }
    }
    arena_finish(&arena);
    return ok;
}

/* By its bounds, as the server would hash a key that it is to find. */
static bool move_chunk(const struct handle *handle, const struct placement *table, size_t chunk,
                       int64_t shard, bool wait_for_delete, struct error *error)
{
    if (table->chunks[chunk].shard == shard) {
        return true;
    }
    bson_t *command = BCON_NEW("moveChunk", BCON_UTF8(handle->names->namespace), "to",
                               BCON_UTF8(handle->cluster->shards[shard].name), "_waitForDelete",
                               BCON_BOOL(wait_for_delete));
    bson_t bounds;
    BSON_APPEND_ARRAY_BEGIN(command, "bounds", &bounds);
    placement_encode_bounds(&bounds, "0", "1", &handle->spec->shard_key, table, chunk);
    bson_append_array_end(command, &bounds);
    return mongo_admin(handle->router, command, error);
}

bool collection_move(const struct handle *handle, struct key_literal key, int64_t shard,
                     struct error *error)
{
    const struct key_pattern *pattern = &handle->spec->shard_key;
    struct arena arena = {0};
    struct placement table;
    bool ok = read_table(handle, &arena, &table, error) &&
              move_chunk(handle, &table, chunk_holding(pattern, &table, key), shard, false, error);
    arena_finish(&arena);
    return ok;
}

bool collection_flag_jumbo(const struct handle *handle, bson_t *filter, struct error *error)
{
    bool unsplittable;
    bool ok =
        placement_select_chunks(handle, filter, &unsplittable, error) &&
        mongo_run(handle->router, "config",
                  BCON_NEW("update", "chunks", "updates", "[", "{", "q", BCON_DOCUMENT(filter), "u",
                           "{", "$set", "{", "jumbo", BCON_BOOL(true), "}", "}", "}", "]"),
                  NULL, error);
    return ok;
}

static bool flag_jumbo(const struct handle *handle, struct key_literal min, struct error *error)
{
    bson_t filter = BSON_INITIALIZER;
    encode_key(&filter, "min", &handle->spec->shard_key, min);
    bool ok = collection_flag_jumbo(handle, &filter, error);
    bson_destroy(&filter);
    return ok;
}

static bool arrange_chunks(const struct handle *handle, struct error *error)
{
    const struct collection_spec *spec = handle->spec;
    struct arena arena = {0};
    struct key_literal *keys = arena_allocate(&arena, spec->chunk_count, sizeof *keys);
    for (size_t i = 0; i < spec->chunk_count; i++) {
        keys[i] = spec->chunks[i].min;
    }
    struct placement table;
    bool ok = collection_split(handle, keys, spec->chunk_count, error) &&
              read_table(handle, &arena, &table, error);
    /* Sharding a loaded collection may have cut it in more places than the scenario does. */
    for (size_t i = 0, wanted = 0; ok && i < table.chunk_count; i++) {
        struct key_literal min = table.chunks[i].min;
        wanted += wanted + 1 < spec->chunk_count &&
                  compare_keys(&spec->shard_key, keys[wanted + 1], min) == 0;
        ok = move_chunk(handle, &table, i, spec->chunks[wanted].shard, true, error) &&
             (!spec->chunks[wanted].jumbo || flag_jumbo(handle, min, error));
    }
    arena_finish(&arena);
    return ok;
}

/* Every release makes one chunk of a small collection, but may cut up an empty one. */
static bool shard_as_one_chunk(const struct handle *handle, struct error *error)
{
    const struct collection_spec *spec = handle->spec;
    int64_t documents;
    if (!mongo_number(handle->router, handle->names->database,
                      BCON_NEW("count", BCON_UTF8(handle->names->name)), "n", &documents, error)) {
        return false;
    }
    if (documents) {
        return collection_shard_plainly(handle, error);
    }
    bson_t filler = BSON_INITIALIZER;
    for (size_t i = 0; i < spec->shard_key.field_count; i++) {
        BSON_APPEND_INT32(&filler, spec->shard_key.fields[i].name, 0);
    }
    bson_t *update = BCON_NEW("update", BCON_UTF8(handle->names->name), "updates", "[", "{", "q",
                              BCON_DOCUMENT(&filler), "u", "{", "$set", "{", COUNTER_FIELD,
                              BCON_INT32(-1), "}", "}", "upsert", BCON_BOOL(true), "}", "]");
    bson_destroy(&filler);
    return mongo_run(handle->router, handle->names->database, update, NULL, error) &&
           collection_shard_plainly(handle, error) &&
           mongo_run(handle->router, handle->names->database,
                     BCON_NEW("delete", BCON_UTF8(handle->names->name), "deletes", "[", "{", "q",
                              "{", COUNTER_FIELD, BCON_INT32(-1), "}", "limit", BCON_INT32(0), "}",
                              "]"),
                     NULL, error);
}

static bool configure_balancing(const struct handle *handle, struct error *error)
{
    const struct collection_spec *spec = handle->spec;
    return (!spec->no_balance ||
            mongo_run(handle->router, "config",
                      BCON_NEW("update", "collections", "updates", "[", "{", "q", "{", "_id",
                               BCON_UTF8(handle->names->namespace), "}", "u", "{", "$set", "{",
                               "noBalance", BCON_BOOL(true), "}", "}", "}", "]"),
                      NULL, error)) &&
           (!spec->chunk_size_bytes ||
            mongo_admin(handle->router,
                        BCON_NEW("configureCollectionBalancing",
                                 BCON_UTF8(handle->names->namespace), "chunkSize",
                                 BCON_INT32((int32_t)(spec->chunk_size_bytes / MIB))),
                        error));
}

bool collection_shard(const struct handle *handle, struct error *error)
{
    if (!handle->spec->chunk_count) {
        return add_zone_ranges(handle, error) && collection_shard_plainly(handle, error) &&
               configure_balancing(handle, error);
    }
    return shard_as_one_chunk(handle, error) && configure_balancing(handle, error) &&
           arrange_chunks(handle, error) && add_zone_ranges(handle, error);
}
