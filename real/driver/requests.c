#include "real/driver/requests.h"

#include "base/numbers.h"
#include "data/source.h"
#include "real/driver/encode.h"
#include "real/driver/mongo.h"

#include <math.h>
#include <stdlib.h>

bool sender_connect(struct sender *sender, struct error *error)
{
    const struct target *target = sender->target;
    sender->client = mongo_open(target->routers[sender->router % target->router_count], error);
    if (!sender->client) {
        return false;
    }
    sender->collections = memory_allocate(target->collection_count, sizeof *sender->collections);
    return mongo_admin(sender->client, BCON_NEW("ping", BCON_INT32(1)), error);
}

static mongoc_collection_t *collection_of(struct sender *sender, const struct operation *operation)
{
    const struct target *target = sender->target;
    mongoc_collection_t **collection = &sender->collections[operation->collection];
    if (!*collection) {
        const struct target_collection *names = &target->collections[operation->collection];
        *collection = mongoc.client_get_collection(sender->client, names->database, names->name);
        mongoc_write_concern_t *concern = mongoc.write_concern_new();
        mongoc.write_concern_set_w(concern, target->write_concern == WRITE_CONCERN_MAJORITY
                                                ? MONGOC_WRITE_CONCERN_W_MAJORITY
                                                : 1);
        mongoc.collection_set_write_concern(*collection, concern);
        mongoc.write_concern_destroy(concern);
    }
    return *collection;
}

static void drop_batch(struct sender *sender)
{
    mongoc.bulk_operation_destroy(sender->batch);
    sender->batch = NULL;
}

void sender_disconnect(struct sender *sender)
{
    drop_batch(sender);
    for (size_t i = 0; sender->collections && i < sender->target->collection_count; i++) {
        mongoc.collection_destroy(sender->collections[i]);
    }
    free(sender->collections);
    mongoc.client_destroy(sender->client);
    sender->collections = NULL;
    sender->client = NULL;
}

static bool add_to_batch(struct sender *sender, const bson_t *document, struct error *error)
{
    bson_error_t failure;
    return mongoc.bulk_operation_insert_with_opts(sender->batch, document, NULL, &failure) ||
           error_input(error, "the driver refuses a document: %s", failure.message);
}

static bool add_from_source(struct sender *sender, struct source_cursor *source,
                            struct error *error)
{
    const uint8_t *bytes;
    size_t size;
    bson_t document;
    if (!source_cursor_next(source, &bytes, &size, error)) {
        return false;
    }
    if (!bytes || !bson_init_static(&document, bytes, size)) {
        return error_input(error, "the source has no more documents; insert fewer");
    }
    return add_to_batch(sender, &document, error);
}

bool sender_take(struct sender *sender, const struct operation *operation, struct error *error)
{
    if (operation->spec->kind != OPERATION_INSERT) {
        return true;
    }
    drop_batch(sender);
    bson_t *options = BCON_NEW("ordered", BCON_BOOL(operation->spec->ordered));
    sender->batch = mongoc.collection_create_bulk_operation_with_opts(
        collection_of(sender, operation), options);
    bson_destroy(options);
    struct source_cursor *source = sender->target->collections[operation->collection].source;
    bool ok = true;
    for (int32_t i = 0; ok && source && i < operation->count; i++) {
        ok = add_from_source(sender, source, error);
    }
    return ok;
}

static bool refused(const char *what, const bson_error_t *failure, struct error *error)
{
    return error_system(error, "MongoDB's %s failed: %s", what, failure->message);
}

static bool send_insert(struct sender *sender, const struct operation *operation,
                        struct error *error)
{
    const struct target_collection *collection =
        &sender->target->collections[operation->collection];
    bson_t document = BSON_INITIALIZER;
    bool ok = true;
    for (int32_t i = 0; ok && !collection->source && i < operation->count; i++) {
        bson_reinit(&document);
        encode_document(&document, collection->documents, operation->document + i,
                        sender->target->padding);
        ok = add_to_batch(sender, &document, error);
    }
    bson_destroy(&document);
    bson_error_t failure;
    return ok && (mongoc.bulk_operation_execute(sender->batch, NULL, &failure) ||
                  refused("insert", &failure, error));
}

static bool send_query(struct sender *sender, const struct operation *operation,
                       const bson_t *filter, struct error *error)
{
    bson_t options = BSON_INITIALIZER;
    if (isfinite(operation->limit)) {
        BSON_APPEND_INT64(&options, "limit", (int64_t)operation->limit);
    }
    if (operation->spec->sort) {
        BCON_APPEND(&options, "sort", "{", operation->spec->sort, BCON_INT32(1), "}");
    }
    mongoc_read_prefs_t *preference = operation->spec->read_preference == READ_SECONDARY
                                          ? mongoc.read_prefs_new(MONGOC_READ_SECONDARY)
                                          : NULL;
    mongoc_cursor_t *cursor = mongoc.collection_find_with_opts(collection_of(sender, operation),
                                                               filter, &options, preference);
    for (const bson_t *document; mongoc.cursor_next(cursor, &document);) {
    }
    bson_error_t failure;
    bool ok = !mongoc.cursor_error(cursor, &failure) || refused("find", &failure, error);
    mongoc.cursor_destroy(cursor);
    mongoc.read_prefs_destroy(preference);
    bson_destroy(&options);
    return ok;
}

static bool send_update(struct sender *sender, const struct operation *operation,
                        const bson_t *filter, struct error *error)
{
    bson_t *change = encode_change(operation->spec->grow_bytes, sender->target->padding);
    bson_error_t failure;
    bool ok =
        (operation->limit == 1 ? mongoc.collection_update_one : mongoc.collection_update_many)(
            collection_of(sender, operation), filter, change, NULL, NULL, &failure);
    bson_destroy(change);
    return ok || refused("update", &failure, error);
}

static bool send_delete(struct sender *sender, const struct operation *operation,
                        const bson_t *filter, struct error *error)
{
    bson_error_t failure;
    return mongoc.collection_delete_one(collection_of(sender, operation), filter, NULL, NULL,
                                        &failure) ||
           refused("delete", &failure, error);
}

bool sender_send(struct sender *sender, const struct operation *operation, struct error *error)
{
    enum operation_kind kind = operation->spec->kind;
    if (kind == OPERATION_INSERT) {
        return send_insert(sender, operation, error);
    }
    bson_t filter = BSON_INITIALIZER;
    encode_filter(&filter, sender->target->collections[operation->collection].documents, operation);
    bool ok = kind == OPERATION_QUERY    ? send_query(sender, operation, &filter, error)
              : kind == OPERATION_UPDATE ? send_update(sender, operation, &filter, error)
                                         : send_delete(sender, operation, &filter, error);
    bson_destroy(&filter);
    return ok;
}
