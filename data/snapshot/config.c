/* Reads the documents of the config database. */
#include "base/format.h"
#include "base/numbers.h"
#include "data/catalog/bounds.h"
#include "data/catalog/owners.h"
#include "data/snapshot/names.h"
#include "data/snapshot/snapshot.h"

#include <stdlib.h>

static bool has(const bson_iter_t *document, const char *path)
{
    bson_iter_t member;
    return element_find(document, path, &member);
}

/* Also moves the snapshot's own time on. 0 unless the member is a date. */
static int64_t time_of(struct snapshot *snapshot, const bson_iter_t *document, const char *path)
{
    bson_iter_t date;
    int64_t time_ms = element_find(document, path, &date) && BSON_ITER_HOLDS_DATE_TIME(&date)
                          ? max64(0, bson_iter_date_time(&date))
                          : 0;
    snapshot->taken_ms = max64(snapshot->taken_ms, time_ms);
    return time_ms;
}

/* NULL unless the member is a string of UTF-8 with something in it. */
static const char *keep_name(struct snapshot *snapshot, const bson_iter_t *document,
                             const char *path)
{
    const char *text = element_text(document, path);
    return *text && bson_utf8_validate(text, strlen(text), false) ? pool_text(&snapshot->pool, text)
                                                                  : NULL;
}

static const struct value *bound_at(struct snapshot *snapshot, const struct seen_collection *owner,
                                    const bson_iter_t *document, const char *path)
{
    bson_iter_t bound;
    return element_find(document, path, &bound)
               ? bound_from_bson(&bound, &owner->key, &snapshot->pool)
               : NULL;
}

static bool read_shard(void *context, const bson_iter_t *document, struct error *error)
{
    struct snapshot *snapshot = context;
    struct seen_shard shard = {.name = keep_name(snapshot, document, "_id"),
                               .hosts = keep_name(snapshot, document, "host"),
                               .draining = element_integer(document, "draining", 0)};
    if (!shard.name || !shard.hosts || snapshot_shard(snapshot, shard.name) >= 0) {
        return error_input(error, "expected config.shards, where each has a host and its own _id");
    }
    if (snapshot->shard_count == SHARDS_MAX) {
        return error_input(error, "there are over %d shards", SHARDS_MAX);
    }
    bson_iter_t tags, tag;
    if (element_find(document, "tags", &tags) && element_enter(&tags, &tag)) {
        shard.zones = arena_allocate(&snapshot->arena, element_count(&tags), sizeof *shard.zones);
        while (bson_iter_next(&tag) && BSON_ITER_HOLDS_UTF8(&tag)) {
            shard.zones[shard.zone_count++] =
                pool_text(&snapshot->pool, bson_iter_utf8(&tag, NULL));
        }
    }
    snapshot->marks |= has(document, "replSetConfigVersion") ? MARK_SET_VERSION : 0;
    names_put(&snapshot->shards_by_name, shard.name, (intptr_t)snapshot->shard_count,
              &snapshot->pool);
    *APPEND(snapshot, shards, shard) = shard;
    return true;
}

static bool find_shard(const struct snapshot *snapshot, const bson_iter_t *document,
                       const char *path, int32_t *shard, struct error *error)
{
    *shard = snapshot_shard(snapshot, element_text(document, path));
    return *shard >= 0 ||
           error_input(error,
                       "its %s, \"%.100s\", is not in config.shards; dump the whole config "
                       "database at once",
                       path, element_text(document, path));
}

static bool read_database(void *context, const bson_iter_t *document, struct error *error)
{
    struct snapshot *snapshot = context;
    struct seen_database database = {.name = keep_name(snapshot, document, "_id")};
    if (!database.name || !strcmp(database.name, "config") || !strcmp(database.name, "admin")) {
        return database.name || error_input(error, "a database needs an _id");
    }
    if (!find_shard(snapshot, document, "primary", &database.primary, error)) {
        return false;
    }
    names_put(&snapshot->primaries, database.name, database.primary, &snapshot->pool);
    *APPEND(snapshot, databases, database) = database;
    return true;
}

static bool read_collection(void *context, const bson_iter_t *document, struct error *error)
{
    struct snapshot *snapshot = context;
    struct key_pattern pattern;
    bson_iter_t key;
    if (element_integer(document, "dropped", 0)) {
        return true;
    }
    if (!element_find(document, "key", &key) ||
        !pattern_from_bson(&key, &snapshot->pool, &pattern)) {
        return error_input(error, "expected config.collections, where each has a shard key");
    }
    const char *namespace = element_text(document, "_id");
    if (snapshot_collection(snapshot, namespace)) {
        return error_input(error, "it lists %.255s twice", namespace);
    }
    struct seen_collection *collection = snapshot_add_collection(snapshot, namespace);
    if (collection) {
        collection->id = catalog_owner_id(document, &snapshot->pool);
        collection->key = pattern;
        collection->key.unique = element_integer(document, "unique", 0);
        collection->tracked = element_integer(document, "unsplittable", 0);
        collection->sharded = !collection->tracked;
        collection->collated = *element_text(document, "defaultCollation.locale");
        collection->no_balance = element_integer(document, "noBalance", 0) ||
                                 !element_integer(document, "permitMigrations", 1);
        collection->chunk_size_bytes =
            min64(TIB, max64(0, element_integer(document, "maxChunkSizeBytes", 0)));
        names_put(&snapshot->by_id, collection->id, (intptr_t)snapshot->collection_count - 1,
                  &snapshot->pool);
    }
    snapshot->marks |= has(document, "distributionMode") ? MARK_DISTRIBUTION_MODE : 0;
    return true;
}

static struct seen_collection *owner_of(struct snapshot *snapshot, const bson_iter_t *chunk)
{
    const char *namespace = element_text(chunk, "ns");
    if (*namespace) {
        return snapshot_collection(snapshot, namespace);
    }
    snapshot->marks |= MARK_CHUNKS_BY_UUID;
    intptr_t number = names_get(&snapshot->by_id, catalog_owner_id(chunk, &snapshot->pool), -1);
    return number < 0 ? NULL : snapshot->collections[number];
}

static bool read_chunk(void *context, const bson_iter_t *document, struct error *error)
{
    struct snapshot *snapshot = context;
    struct seen_collection *owner = owner_of(snapshot, document);
    if (!owner) {
        return true;
    }
    struct seen_chunk chunk = {bound_at(snapshot, owner, document, "min"),
                               bound_at(snapshot, owner, document, "max"),
                               .jumbo = element_integer(document, "jumbo", 0)};
    if (!chunk.min || !chunk.max) {
        return error_input(error,
                           "a chunk of %s does not have the fields of its shard key; take "
                           "the snapshot again when no key is being changed",
                           owner->namespace);
    }
    if (++snapshot->chunk_count > CHUNKS_MAX) {
        return error_input(error, "there are over %s chunks", format_count(CHUNKS_MAX).text);
    }
    if (!find_shard(snapshot, document, "shard", &chunk.shard, error)) {
        return false;
    }
    if (!(snapshot->marks & MARK_OWNED_SINCE) && has(document, "onCurrentShardSince")) {
        snapshot->marks |= MARK_OWNED_SINCE;
    }
    owner->portions[chunk.shard].chunks++;
    *APPEND(owner, chunks, chunk) = chunk;
    return true;
}

static bool read_zone(void *context, const bson_iter_t *document, struct error *error)
{
    struct snapshot *snapshot = context;
    struct seen_collection *owner = snapshot_collection(snapshot, element_text(document, "ns"));
    if (!owner || !owner->sharded) {
        return true;
    }
    struct seen_zone zone = {keep_name(snapshot, document, "tag"),
                             bound_at(snapshot, owner, document, "min"),
                             bound_at(snapshot, owner, document, "max")};
    if (!zone.name || !zone.min || !zone.max) {
        return error_input(error,
                           "a zone's range in %s needs a tag, and bounds with the fields of "
                           "the shard key",
                           owner->namespace);
    }
    *APPEND(owner, zones, zone) = zone;
    return true;
}

static bool read_setting(void *context, const bson_iter_t *document, struct error *error)
{
    (void)error;
    struct snapshot *snapshot = context;
    const char *name = element_text(document, "_id");
    if (!strcmp(name, "chunksize")) {
        snapshot->chunk_size_bytes =
            min64(KIB, max64(0, element_integer(document, "value", 0))) * MIB;
    } else if (!strcmp(name, "autosplit")) {
        snapshot->auto_split_stopped = !element_integer(document, "enabled", 1);
    } else if (!strcmp(name, "balancer")) {
        const char *mode = element_text(document, "mode");
        snapshot->balancer_stopped =
            element_integer(document, "stopped", 0) || (*mode && strcmp(mode, "full") != 0);
        snapshot->window_stop = keep_name(snapshot, document, "activeWindow.stop");
        snapshot->window_start =
            snapshot->window_stop ? keep_name(snapshot, document, "activeWindow.start") : NULL;
    }
    return true;
}

/* A router that has gone leaves its entry behind, so the latest to report gives the version. */
static bool read_router(void *context, const bson_iter_t *document, struct error *error)
{
    (void)error;
    struct snapshot *snapshot = context;
    int64_t ping_ms = time_of(snapshot, document, "ping");
    if (ping_ms == snapshot->taken_ms && *element_text(document, "mongoVersion")) {
        snapshot->version = keep_name(snapshot, document, "mongoVersion");
    }
    *APPEND(snapshot, router_pings_ms, router) = ping_ms;
    return true;
}

static void read_commit(struct snapshot *snapshot, const bson_iter_t *document, int32_t donor,
                        int64_t time_ms)
{
    snapshot->shards[donor].committed_bytes =
        element_integer(document, "details.counts.clonedBytes", 0);
    struct seen_collection *owner = snapshot_collection(snapshot, element_text(document, "ns"));
    if (!owner) {
        return;
    }
    owner->portions[donor].donated_ms = max64(owner->portions[donor].donated_ms, time_ms);
    struct seen_move move = {bound_at(snapshot, owner, document, "details.min"),
                             bound_at(snapshot, owner, document, "details.max"),
                             element_integer(document, "details.counts.cloned", -1),
                             owner->move_count};
    if (move.min && move.max && move.documents >= 0 && move.documents <= DOCUMENTS_MAX) {
        *APPEND(owner, moves, move) = move;
    }
}

/* A donor logs a move's size as it commits, and then the times of its steps. The fourth is the
 * copy. */
static bool read_change(void *context, const bson_iter_t *document, struct error *error)
{
    (void)error;
    struct snapshot *snapshot = context;
    const char *what = element_text(document, "what");
    int64_t time_ms = time_of(snapshot, document, "time");
    int32_t donor = snapshot_shard(snapshot, element_text(document, "details.from"));
    if (donor >= 0 && !strcmp(what, "moveChunk.commit")) {
        read_commit(snapshot, document, donor, time_ms);
    } else if (donor >= 0 && !strcmp(what, "moveChunk.from")) {
        struct seen_copy copy = {snapshot->shards[donor].committed_bytes,
                                 element_integer(document, "details.step 4 of 6", 0)};
        if (copy.bytes > 0 && copy.milliseconds > 0) {
            *APPEND(snapshot, copies, copy) = copy;
        }
        snapshot->shards[donor].committed_bytes = 0;
    }
    return true;
}

const struct config_reader config_readers[] = {
    {"shards", read_shard, true},
    {"databases", read_database, true},
    {"settings", read_setting, false},
    {"mongos", read_router, false},
    {"collections", read_collection, true},
    {"tags", read_zone, false},
    {"changelog", read_change, false},
    {"chunks", read_chunk, true}, /* last, and so closest in time to the sizes */
    {0},
};

static int compare_chunks(const void *a, const void *b, void *key)
{
    return bounds_compare(((const struct seen_chunk *)a)->min, ((const struct seen_chunk *)b)->min,
                          ((const struct key_pattern *)key)->field_count);
}

static bool chunks_tile(const struct seen_collection *collection)
{
    const struct seen_chunk *chunks = collection->chunks;
    size_t count = collection->chunk_count, fields = collection->key.field_count;
    bool tiles = count && bound_is_all(chunks->min, fields, VALUE_MIN_KEY) &&
                 bound_is_all(chunks[count - 1].max, fields, VALUE_MAX_KEY);
    for (size_t i = 0; tiles && i < count; i++) {
        tiles = bounds_compare(chunks[i].min, chunks[i].max, fields) < 0 &&
                (!i || !bounds_compare(chunks[i - 1].max, chunks[i].min, fields));
    }
    return tiles;
}

bool snapshot_check_chunks(struct snapshot *snapshot, struct error *error)
{
    for (size_t i = 0; i < snapshot->collection_count; i++) {
        struct seen_collection *collection = snapshot->collections[i];
        if (collection->chunk_count) {
            qsort_r(collection->chunks, collection->chunk_count, sizeof *collection->chunks,
                    compare_chunks, &collection->key);
        }
        if (collection->id && !chunks_tile(collection)) {
            return error_input(error,
                               "the chunks of %s leave gaps or overlap, as when they change while "
                               "they are read; try again, with the balancer stopped if need be",
                               collection->namespace);
        }
    }
    return snapshot->shard_count || error_input(error, "the cluster has no shards");
}
