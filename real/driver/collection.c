#include "real/driver/collection.h"

#include "models/indexes.h"
#include "real/driver/encode.h"
#include "real/driver/placement.h"

#include <stdio.h>
#include <stdlib.h>

static bool create_index(mongoc_client_t *router, const char *database, const char *collection,
                         const char *name, const struct key_pattern *pattern, struct error *error)
{
    bson_t *index = BCON_NEW("name", BCON_UTF8(name));
    encode_pattern(index, "key", pattern);
    if (pattern->unique) {
        BSON_APPEND_BOOL(index, "unique", true);
    }
    bson_t *command =
        BCON_NEW("createIndexes", BCON_UTF8(collection), "indexes", "[", BCON_DOCUMENT(index), "]");
    bson_destroy(index);
    return mongo_run(router, database, command, NULL, error);
}

bool collection_create(mongoc_client_t *router, const char *database, const char *collection,
                       const struct collection_spec *spec, struct error *error)
{
    struct index_list indexes = indexes_of(spec);
    bool ok = mongo_run(router, database, BCON_NEW("create", BCON_UTF8(collection)), NULL, error);
    for (size_t i = 1; ok && i < indexes.count; i++) { /* the server makes the first */
        char name[32];
        snprintf(name, sizeof name, "index%zu", i);
        ok = create_index(router, database, collection, name, &indexes.each[i], error);
    }
    free(indexes.each);
    return ok;
}

bool collection_shard_plainly(mongoc_client_t *router, const char *database, const char *collection,
                              const struct collection_spec *spec, struct error *error)
{
    char namespace[128];
    snprintf(namespace, sizeof namespace, "%s.%s", database, collection);
    bson_t *command = BCON_NEW("shardCollection", BCON_UTF8(namespace), "unique",
                               BCON_BOOL(spec->shard_key.unique));
    encode_pattern(command, "key", &spec->shard_key);
    if (spec->initial_chunk_count) {
        BSON_APPEND_INT32(command, "numInitialChunks", (int32_t)spec->initial_chunk_count);
    }
    return mongo_admin(router, command, error);
}

static bool add_zone_ranges(struct local_cluster *cluster, struct error *error)
{
    const struct collection_spec *spec = &cluster->scenario->collections[0];
    bool ok = true;
    for (size_t i = 0; ok && i < spec->zone_range_count; i++) {
        const struct zone_range *range = &spec->zone_ranges[i];
        bson_t *command =
            BCON_NEW("updateZoneKeyRange", LOCAL_NAMESPACE, "zone",
                     BCON_UTF8(cluster->scenario->cluster.zone_names[range->zone - 1]));
        encode_key(command, "min", &spec->shard_key, range->min);
        encode_key(command, "max", &spec->shard_key, range->max);
        ok = mongo_admin(cluster->router, command, error);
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

static bool read_table(struct local_cluster *cluster, struct arena *arena, struct placement *table,
                       struct error *error)
{
    return placement_read_table(cluster, arena, table, error) &&
           (table->chunk_count || error_input(error, "the collection is not sharded yet"));
}

bool collection_split(struct local_cluster *cluster, const struct key_literal *keys, size_t count,
                      struct error *error)
{
    const struct key_pattern *pattern = &cluster->scenario->collections[0].shard_key;
    struct arena arena = {0};
    struct placement table;
    bool ok = read_table(cluster, &arena, &table, error);
    for (size_t i = 0; ok && i < count; i++) {
        struct key_literal min = table.chunks[chunk_holding(pattern, &table, keys[i])].min;
        if (compare_keys(pattern, min, keys[i])) {
            bson_t *command = BCON_NEW("split", LOCAL_NAMESPACE);
            encode_key(command, "middle", pattern, keys[i]);
            ok = mongo_admin(cluster->router, command, error);
        }
    }
    arena_finish(&arena);
    return ok;
}

/* By its bounds, as the server would hash a key that it is to find. */
static bool move_chunk(struct local_cluster *cluster, const struct placement *table, size_t chunk,
                       int64_t shard, bool wait_for_delete, struct error *error)
{
    if (table->chunks[chunk].shard == shard) {
        return true;
    }
    bson_t *command =
        BCON_NEW("moveChunk", LOCAL_NAMESPACE, "to", BCON_UTF8(cluster->shards[shard].name),
                 "_waitForDelete", BCON_BOOL(wait_for_delete));
    bson_t bounds;
    BSON_APPEND_ARRAY_BEGIN(command, "bounds", &bounds);
    placement_encode_bounds(&bounds, "0", "1", &cluster->scenario->collections[0].shard_key, table,
                            chunk);
    bson_append_array_end(command, &bounds);
    return mongo_admin(cluster->router, command, error);
}

bool collection_move(struct local_cluster *cluster, struct key_literal key, int64_t shard,
                     struct error *error)
{
    const struct key_pattern *pattern = &cluster->scenario->collections[0].shard_key;
    struct arena arena = {0};
    struct placement table;
    bool ok = read_table(cluster, &arena, &table, error) &&
              move_chunk(cluster, &table, chunk_holding(pattern, &table, key), shard, false, error);
    arena_finish(&arena);
    return ok;
}

static bool flag_jumbo(struct local_cluster *cluster, struct key_literal min, struct error *error)
{
    bson_t filter = BSON_INITIALIZER;
    encode_key(&filter, "min", &cluster->scenario->collections[0].shard_key, min);
    bson_t *command = BCON_NEW("update", "chunks", "updates", "[", "{", "q", BCON_DOCUMENT(&filter),
                               "u", "{", "$set", "{", "jumbo", BCON_BOOL(true), "}", "}", "}", "]");
    bson_destroy(&filter);
    return mongo_run(cluster->router, "config", command, NULL, error);
}

static bool arrange_chunks(struct local_cluster *cluster, struct error *error)
{
    const struct collection_spec *spec = &cluster->scenario->collections[0];
    struct arena arena = {0};
    struct key_literal *keys = arena_allocate(&arena, spec->chunk_count, sizeof *keys);
    for (size_t i = 0; i < spec->chunk_count; i++) {
        keys[i] = spec->chunks[i].min;
    }
    struct placement table;
    bool ok = collection_split(cluster, keys, spec->chunk_count, error) &&
              read_table(cluster, &arena, &table, error);
    /* Sharding a loaded collection may have cut it in more places than the scenario does. */
    for (size_t i = 0, wanted = 0; ok && i < table.chunk_count; i++) {
        struct key_literal min = table.chunks[i].min;
        wanted += wanted + 1 < spec->chunk_count &&
                  compare_keys(&spec->shard_key, keys[wanted + 1], min) == 0;
        ok = move_chunk(cluster, &table, i, spec->chunks[wanted].shard, true, error) &&
             (!spec->chunks[wanted].jumbo || flag_jumbo(cluster, min, error));
    }
    arena_finish(&arena);
    return ok;
}

/* Every release makes one chunk of a small collection, but may cut up an empty one. */
static bool shard_as_one_chunk(struct local_cluster *cluster, struct error *error)
{
    const struct collection_spec *spec = &cluster->scenario->collections[0];
    bson_t filler = BSON_INITIALIZER;
    for (size_t i = 0; i < spec->shard_key.field_count; i++) {
        BSON_APPEND_INT32(&filler, spec->shard_key.fields[i].name, 0);
    }
    bson_t *update = BCON_NEW("update", COLLECTION_NAME, "updates", "[", "{", "q",
                              BCON_DOCUMENT(&filler), "u", "{", "$set", "{", COUNTER_FIELD,
                              BCON_INT32(0), "}", "}", "upsert", BCON_BOOL(true), "}", "]");
    bson_destroy(&filler);
    return mongo_run(cluster->router, LOCAL_DATABASE, update, NULL, error) &&
           collection_shard_plainly(cluster->router, LOCAL_DATABASE, COLLECTION_NAME, spec,
                                    error) &&
           mongo_run(cluster->router, LOCAL_DATABASE,
                     BCON_NEW("delete", COLLECTION_NAME, "deletes", "[", "{", "q", "{", "}",
                              "limit", BCON_INT32(0), "}", "]"),
                     NULL, error);
}

bool collection_shard(struct local_cluster *cluster, bool empty, struct error *error)
{
    const struct collection_spec *spec = &cluster->scenario->collections[0];
    if (!spec->chunk_count) {
        return add_zone_ranges(cluster, error) &&
               collection_shard_plainly(cluster->router, LOCAL_DATABASE, COLLECTION_NAME, spec,
                                        error);
    }
    return (empty ? shard_as_one_chunk(cluster, error)
                  : collection_shard_plainly(cluster->router, LOCAL_DATABASE, COLLECTION_NAME, spec,
                                             error)) &&
           arrange_chunks(cluster, error) && add_zone_ranges(cluster, error);
}
