#include "real/driver/commands.h"

#include "models/indexes.h"
#include "models/key_rules.h"
#include "real/driver/collection.h"
#include "real/driver/encode.h"

#include <stdlib.h>
#include <string.h>

struct real_command {
    struct handle handle;
    struct target *target;
    const struct phase_spec *phase;
    const char *filter;
    pthread_t thread;
    bool has_thread;

    /* The thread's own until it has ended. */
    struct result_command figures;
    struct error error;
    bool ok;
    _Atomic bool ended;
};

/* A reply that has a code comes from a server that is well, and has said no. */
static bool ask(struct real_command *command, const char *database, bson_t *request)
{
    bson_t reply;
    bool ok = mongo_run(command->handle.router, database, request, &reply, &command->error);
    command->figures.refused =
        !ok && (member_number(&reply, "code") || member_number(&reply, "writeErrors.0.code"));
    command->figures.documents += member_number(&reply, "n");
    bson_destroy(&reply);
    return ok || command->figures.refused;
}

static const char *destination(const struct real_command *command)
{
    return command->handle.cluster->shards[command->phase->shard].name;
}

static bool shard(struct real_command *command)
{
    return collection_shard(&command->handle, &command->error);
}

static bool split(struct real_command *command)
{
    return collection_split(&command->handle, command->phase->keys, command->phase->key_count,
                            &command->error);
}

static bool move(struct real_command *command)
{
    return collection_move(&command->handle, command->phase->keys[0], command->phase->shard,
                           &command->error);
}

static void add_zones(bson_t *request, const struct cluster_spec *cluster,
                      const struct collection_spec *spec)
{
    bson_t zones, zone;
    BSON_APPEND_ARRAY_BEGIN(request, "zones", &zones);
    for (size_t i = 0; i < spec->zone_range_count; i++) {
        const struct zone_range *range = &spec->zone_ranges[i];
        char digits[16];
        const char *index;
        bson_uint32_to_string((uint32_t)i, &index, digits, sizeof digits);
        BSON_APPEND_DOCUMENT_BEGIN(&zones, index, &zone);
        BSON_APPEND_UTF8(&zone, "zone", cluster->zone_names[range->zone - 1]);
        encode_key(&zone, "min", &spec->shard_key, range->min);
        encode_key(&zone, "max", &spec->shard_key, range->max);
        bson_append_document_end(&zones, &zone);
    }
    bson_append_array_end(request, &zones);
}

static bool reshard(struct real_command *command)
{
    const struct handle *handle = &command->handle;
    const struct collection_spec *next = command->phase->keyed_as;
    bson_t *request = BCON_NEW("reshardCollection", BCON_UTF8(handle->names->namespace));
    encode_pattern(request, "key", &next->shard_key);
    if (next->initial_chunk_count) {
        BSON_APPEND_INT32(request, "numInitialChunks", (int32_t)next->initial_chunk_count);
    }
    if (next->zone_range_count || handle->spec->zone_range_count) {
        add_zones(request, &handle->cluster->scenario->cluster, next);
    }
    if (next->shard_key.field_count == handle->spec->shard_key.field_count &&
        index_starts_with_key(&(struct index_spec){.pattern = next->shard_key},
                              &handle->spec->shard_key)) {
        BSON_APPEND_BOOL(request, "forceRedistribution", true);
    }
    return ask(command, "admin", request);
}

static bool refine(struct real_command *command)
{
    const struct collection_spec *next = command->phase->keyed_as;
    struct index_list indexes = indexes_of(next);
    bool ok = collection_add_index(&command->handle, &indexes.each[1], &command->error);
    free(indexes.each);
    if (!ok) {
        return false;
    }
    bson_t *request =
        BCON_NEW("refineCollectionShardKey", BCON_UTF8(command->handle.names->namespace));
    encode_pattern(request, "key", &next->shard_key);
    return ask(command, "admin", request);
}

static bool move_collection(struct real_command *command)
{
    return ask(command, "admin",
               BCON_NEW("moveCollection", BCON_UTF8(command->handle.names->namespace), "toShard",
                        BCON_UTF8(destination(command))));
}

static bool move_primary(struct real_command *command)
{
    const char *database =
        command->handle.cluster->scenario->databases[command->phase->database].name;
    return ask(command, "admin",
               BCON_NEW("movePrimary", BCON_UTF8(database), "to", BCON_UTF8(destination(command))));
}

static bool write_many(struct real_command *command)
{
    bson_error_t failure;
    bson_t *filter = bson_new_from_json((const uint8_t *)command->filter, -1, &failure);
    if (!filter) {
        error_input(&command->error, "the driver cannot read it: %s", failure.message);
        return error_prepend_key(&command->error, "filter");
    }
    const struct target *target = command->target;
    const struct phase_spec *phase = command->phase;
    bool deletes = phase->kind == PHASE_DELETE_MANY;
    bson_t *statement = BCON_NEW("q", BCON_DOCUMENT(filter));
    if (deletes) {
        BSON_APPEND_INT32(statement, "limit", 0);
    } else {
        bson_t *change = encode_change(phase->grow_bytes, target->padding);
        (phase->grow_bytes ? bson_append_array : bson_append_document)(statement, "u", -1, change);
        BSON_APPEND_BOOL(statement, "multi", true);
        bson_destroy(change);
    }
    bson_t *request =
        BCON_NEW(deletes ? "delete" : "update", BCON_UTF8(command->handle.names->name),
                 deletes ? "deletes" : "updates", "[", BCON_DOCUMENT(statement), "]");
    if (target->write_concern == WRITE_CONCERN_MAJORITY) {
        BCON_APPEND(request, "writeConcern", "{", "w", "majority", "}");
    } else {
        BCON_APPEND(request, "writeConcern", "{", "w", BCON_INT32(1), "}");
    }
    bson_destroy(statement);
    bson_destroy(filter);
    return ask(command, command->handle.names->database, request);
}

static bool (*const bodies[PHASE_KINDS])(struct real_command *) = {
    [PHASE_SHARD_COLLECTION] = shard,
    [PHASE_SPLIT] = split,
    [PHASE_MOVE] = move,
    [PHASE_RESHARD_COLLECTION] = reshard,
    [PHASE_REFINE_SHARD_KEY] = refine,
    [PHASE_MOVE_COLLECTION] = move_collection,
    [PHASE_MOVE_PRIMARY] = move_primary,
    [PHASE_DELETE_MANY] = write_many,
    [PHASE_UPDATE_MANY] = write_many,
};

static void *command_main(void *argument)
{
    struct real_command *command = argument;
    command->ok = bodies[command->phase->kind](command);
    pthread_mutex_lock(&command->target->lock);
    command->ended = true;
    target_note_ending(command->target);
    pthread_mutex_unlock(&command->target->lock);
    return NULL;
}

struct real_command *real_command_start(const struct local_cluster *cluster, struct target *target,
                                        const struct phase_spec *phase,
                                        const struct collection_spec *spec, const char *filter)
{
    struct real_command *command = memory_allocate(1, sizeof *command);
    command->handle = (struct handle){
        .cluster = cluster,
        .router = mongo_connect(cluster->routers[0]->port, cluster->request_limit_ns),
        .names = &target->collections[spec->number],
        .spec = spec,
    };
    command->target = target;
    command->phase = phase;
    command->filter = filter;
    int failure = pthread_create(&command->thread, NULL, command_main, command);
    command->has_thread = !failure;
    if (failure) {
        error_system(&command->error, "cannot start a thread: %s", strerror(failure));
        command->ended = true;
    }
    return command;
}

bool real_command_has_ended(const struct real_command *command)
{
    return command->ended;
}

bool real_command_finish(struct real_command *command, struct result_command *figures,
                         struct error *error)
{
    if (command->has_thread) {
        pthread_join(command->thread, NULL);
    }
    bool ok = command->ok;
    *figures = command->figures;
    if (!ok || figures->refused) {
        *error = command->error;
    }
    mongoc.client_destroy(command->handle.router);
    free(command);
    return ok;
}
