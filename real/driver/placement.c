#include "real/driver/placement.h"

#include "base/numbers.h"
#include "real/driver/encode.h"
#include "real/driver/history.h"

#include <stdlib.h>

struct table_reader {
    const struct local_cluster *cluster;
    struct arena *arena;
    struct result_chunk *chunks;
    size_t count, capacity;
};

static void copy_entry(void *copy, const bson_t *entry)
{
    bson_concat(copy, entry);
}

/* From 5.0 on, a chunk has the collection's UUID in place of its name. */
bool placement_select_chunks(const struct handle *handle, bson_t *filter, bool *unsplittable,
                             struct error *error)
{
    const char *namespace = handle->names->namespace;
    bson_t entry = BSON_INITIALIZER;
    bool ok =
        mongo_each_config(handle->router, "collections", BCON_NEW("_id", BCON_UTF8(namespace)),
                          "_id", copy_entry, &entry, error);
    *unsplittable = member_number(&entry, "unsplittable");
    bson_iter_t uuid;
    if (bson_iter_init_find(&uuid, &entry, "uuid")) {
        BCON_APPEND(filter, "$or", "[", "{", "ns", BCON_UTF8(namespace), "}", "{", "uuid",
                    BCON_ITER(&uuid), "}", "]");
    } else {
        BSON_APPEND_UTF8(filter, "ns", namespace);
    }
    bson_destroy(&entry);
    return ok;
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

bool placement_read_table(const struct handle *handle, struct arena *arena,
                          struct placement *placement, struct error *error)
{
    struct table_reader reader = {.cluster = handle->cluster, .arena = arena};
    bson_t filter = BSON_INITIALIZER;
    bool unsplittable;
    bool ok = placement_select_chunks(handle, &filter, &unsplittable, error) &&
              mongo_each_config(handle->router, "chunks", bson_copy(&filter), "min", read_chunk,
                                &reader, error);
    *placement = (struct placement){
        .chunks = arena_allocate(arena, reader.count, sizeof *reader.chunks),
        .chunk_count = unsplittable ? 0 : reader.count,
        .shards = arena_allocate(arena, (size_t)handle->cluster->scenario->cluster.shard_total,
                                 sizeof *placement->shards),
        .pinned_to = unsplittable && reader.count ? reader.chunks[0].shard : -1,
    };
    for (size_t i = 0; i < reader.count; i++) {
        placement->chunks[i] = reader.chunks[i];
    }
    free(reader.chunks);
    bson_destroy(&filter);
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

static bool count_chunk(const struct handle *handle, struct placement *placement, size_t index,
                        struct error *error)
{
    const struct key_pattern *key = &handle->spec->shard_key;
    struct result_chunk *chunk = &placement->chunks[index];
    bson_t *command = BCON_NEW("dataSize", BCON_UTF8(handle->names->namespace));
    encode_pattern(command, "keyPattern", key);
    placement_encode_bounds(command, "min", "max", key, placement, index);
    bson_t reply;
    bool ok = mongo_run(handle->cluster->shards[chunk->shard].clients[0], handle->names->database,
                        command, &reply, error);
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
static void read_storage(const struct handle *handle, struct placement *placement, size_t index)
{
    struct result_shard *shard = &placement->shards[index];
    bson_t reply;
    struct error absent;
    mongo_run(handle->cluster->shards[index].clients[0], handle->names->database,
              BCON_NEW("collStats", BCON_UTF8(handle->names->name)), &reply, &absent);
    if (!placement->chunk_count) {
        shard->documents = member_number(&reply, "count");
        shard->data_bytes = member_number(&reply, "size");
    }
    shard->orphans = max64(member_number(&reply, "count") - shard->documents, 0);
    shard->allocated_bytes =
        member_number(&reply, "storageSize") + member_number(&reply, "totalIndexSize");
    bson_destroy(&reply);
}

static bool count_chunks(const struct handle *handle, struct placement *placement,
                         int64_t *documents, struct error *error)
{
    *documents = 0;
    for (size_t i = 0; i < placement->chunk_count; i++) {
        if (!count_chunk(handle, placement, i, error)) {
            return false;
        }
        *documents += placement->chunks[i].documents;
    }
    for (size_t i = 0, below = 0; i < placement->chunk_count; i++) {
        placement->chunks[i].position = (double)below / (double)max64(*documents, 1);
        below += (size_t)placement->chunks[i].documents;
    }
    for (size_t i = 0; i < handle->cluster->shards_added; i++) {
        read_storage(handle, placement, i);
    }
    return true;
}

bool placement_read(const struct handle *handle, struct arena *arena, struct placement *placement,
                    struct error *error)
{
    /* A chunk that moves after the table was read still counts on its donor, but only until that
     * deletes its copies. So a count holds if nothing moved meanwhile, or if the last one agrees.
     */
    enum { TRIES = 30 };
    int64_t documents = -1;
    for (int attempt = 0; attempt < TRIES; attempt++) {
        int64_t before, after, last_documents = documents;
        if (!history_count(handle->router, handle->names->namespace, &before, error) ||
            !placement_read_table(handle, arena, placement, error)) {
            return false;
        }
        struct error failure;
        bool counted = count_chunks(handle, placement, &documents, &failure);
        if (!history_count(handle->router, handle->names->namespace, &after, error)) {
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
