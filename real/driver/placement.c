#include "real/driver/placement.h"

#include "base/numbers.h"
#include "real/driver/encode.h"
#include "real/driver/history.h"

#include <stdlib.h>

struct table_reader {
    bson_t owners; /* ways in which a chunk may name its collection */
    const struct local_cluster *cluster;
    struct arena *arena;
    struct result_chunk *chunks;
    size_t count, capacity;
};

/* From 5.0 on, a chunk has the collection's UUID in place of its name. */
static void read_collection(void *context, const bson_t *collection)
{
    struct table_reader *reader = context;
    bson_iter_t uuid;
    if (bson_iter_init_find(&uuid, collection, "uuid")) {
        BCON_APPEND(&reader->owners, "1", "{", "uuid", BCON_ITER(&uuid), "}");
    }
}

static void read_chunk(void *context, const bson_t *chunk)
{
    struct table_reader *reader = context;
    reader->chunks = memory_reserve(reader->chunks, &reader->capacity, reader->count + 1,
                                    sizeof *reader->chunks);
    reader->chunks[reader->count++] = (struct result_chunk){
        .min = decode_key(chunk, "min", reader->arena),
        .shard = local_shard_named(reader->cluster, member_text(chunk, "shard")),
        .jumbo = member_number(chunk, "jumbo"),
    };
}

bool placement_read_table(struct local_cluster *cluster, struct arena *arena,
                          struct placement *placement, struct error *error)
{
    struct table_reader reader = {.cluster = cluster, .arena = arena, .owners = BSON_INITIALIZER};
    BCON_APPEND(&reader.owners, "0", "{", "ns", LOCAL_NAMESPACE, "}");
    bool ok =
        mongo_each_config(cluster->router, "collections", BCON_NEW("_id", LOCAL_NAMESPACE), "_id",
                          read_collection, &reader, error) &&
        mongo_each_config(cluster->router, "chunks", BCON_NEW("$or", BCON_ARRAY(&reader.owners)),
                          "min", read_chunk, &reader, error);
    *placement = (struct placement){
        .chunks = arena_allocate(arena, reader.count, sizeof *reader.chunks),
        .chunk_count = reader.count,
        .shards = arena_allocate(arena, cluster->shards_added, sizeof *placement->shards),
    };
    for (size_t i = 0; i < reader.count; i++) {
        placement->chunks[i] = reader.chunks[i];
    }
    free(reader.chunks);
    bson_destroy(&reader.owners);
    return ok;
}

void placement_encode_bounds(bson_t *out, const char *min_name, const char *max_name,
                             const struct key_pattern *key, const struct placement *placement,
                             size_t chunk)
{
    struct value ends[KEY_FIELDS_MAX];
    for (size_t i = 0; i < key->field_count; i++) {
        ends[i] = (struct value){.type = VALUE_MAX_KEY};
    }
    bool last = chunk + 1 == placement->chunk_count;
    encode_key(out, min_name, key, placement->chunks[chunk].min);
    encode_key(out, max_name, key,
               last ? (struct key_literal){ends} : placement->chunks[chunk + 1].min);
}

static bool count_chunk(struct local_cluster *cluster, struct placement *placement, size_t index,
                        struct error *error)
{
    const struct key_pattern *key = &cluster->scenario->collections[0].shard_key;
    struct result_chunk *chunk = &placement->chunks[index];
    bson_t *command = BCON_NEW("dataSize", LOCAL_NAMESPACE);
    encode_pattern(command, "keyPattern", key);
    placement_encode_bounds(command, "min", "max", key, placement, index);
    bson_t reply;
    bool ok =
        mongo_run(cluster->shards[chunk->shard].client, LOCAL_DATABASE, command, &reply, error);
    chunk->documents = member_number(&reply, "numObjects");
    chunk->bytes = member_number(&reply, "size");
    bson_destroy(&reply);

    struct result_shard *shard = &placement->shards[chunk->shard];
    shard->documents += chunk->documents;
    shard->data_bytes += chunk->bytes;
    shard->chunks++;
    shard->jumbo += chunk->jumbo;
    return ok;
}

/* A shard that never had the collection answers with zeros or with an error, by its release. */
static void read_storage(struct local_cluster *cluster, struct placement *placement, size_t index)
{
    struct result_shard *shard = &placement->shards[index];
    bson_t reply;
    struct error absent;
    mongo_run(cluster->shards[index].client, LOCAL_DATABASE, BCON_NEW("collStats", COLLECTION_NAME),
              &reply, &absent);
    if (!placement->chunk_count) {
        shard->documents = member_number(&reply, "count");
        shard->data_bytes = member_number(&reply, "size");
    }
    shard->orphans = max64(member_number(&reply, "count") - shard->documents, 0);
    shard->allocated_bytes =
        member_number(&reply, "storageSize") + member_number(&reply, "totalIndexSize");
    bson_destroy(&reply);
}

static bool count_chunks(struct local_cluster *cluster, struct placement *placement,
                         int64_t *documents, struct error *error)
{
    *documents = 0;
    for (size_t i = 0; i < placement->chunk_count; i++) {
        if (!count_chunk(cluster, placement, i, error)) {
            return false;
        }
        *documents += placement->chunks[i].documents;
    }
    for (size_t i = 0, below = 0; i < placement->chunk_count; i++) {
        placement->chunks[i].position = (double)below / (double)max64(*documents, 1);
        below += (size_t)placement->chunks[i].documents;
    }
    for (size_t i = 0; i < cluster->shards_added; i++) {
        read_storage(cluster, placement, i);
    }
    return true;
}

bool placement_read(struct local_cluster *cluster, struct arena *arena, struct placement *placement,
                    struct error *error)
{
    /* A chunk that moves after the table was read still counts on its donor, but only until that
     * deletes its copies. So a count holds if nothing moved meanwhile, or if the last one agrees.
     */
    enum { TRIES = 30 };
    int64_t documents = -1;
    for (int attempt = 0; attempt < TRIES; attempt++) {
        int64_t before, after, last_documents = documents;
        if (!history_count(cluster, &before, error) ||
            !placement_read_table(cluster, arena, placement, error)) {
            return false;
        }
        struct error failure;
        bool counted = count_chunks(cluster, placement, &documents, &failure);
        if (!history_count(cluster, &after, error)) {
            return false;
        }
        if (before == after && !counted) {
            *error = failure;
            return false;
        }
        if (counted && (before == after || documents == last_documents)) {
            return true;
        }
    }
    return error_system(error, "chunks keep moving while they are counted; raise "
                               "cluster.orphan_cleanup_delay");
}
