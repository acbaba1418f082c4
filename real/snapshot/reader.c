#include "real/snapshot/reader.h"

#include "real/driver/interrupt.h"

enum { UNAUTHORIZED = 13, NAMESPACE_NOT_FOUND = 26, QUERY_PLAN_KILLED = 175, ATLAS_REFUSAL = 8000 };

static bool fail(struct reader *reader, const char *what, const bson_error_t *failure)
{
    bool from_server =
        failure->domain == MONGOC_ERROR_QUERY || failure->domain == MONGOC_ERROR_SERVER;
    reader->code = from_server ? failure->code : 0;
    if (failure->domain == MONGOC_ERROR_CLIENT &&
        failure->code == MONGOC_ERROR_CLIENT_AUTHENTICATE) {
        return error_input(reader->error,
                           "the login was refused (%.200s); check the user, the "
                           "password and authSource in --uri",
                           failure->message);
    }
    if (failure->domain == MONGOC_ERROR_SERVER_SELECTION) {
        error_system(reader->error,
                     "no mongos answers at --uri; check the address, and tls=true "
                     "and tlsCAFile if it needs TLS (%.400s)",
                     failure->message);
    } else {
        error_system(reader->error, "cannot read %s: %.400s", what, failure->message);
    }
    return patience_explain(&reader->patience, reader->error);
}

static bool begin_step(struct reader *reader)
{
    reader->code = 0;
    patience_step(&reader->patience);
    return !interrupt_signal() || error_system(reader->error, "interrupted");
}

static bool pass_on(struct reader *reader, const bson_t *document, record_visitor *visit,
                    void *context)
{
    bson_t wrapper = BSON_INITIALIZER;
    bson_iter_t whole = element_of_document(&wrapper, bson_get_data(document), document->len);
    bool ok = visit(context, &whole, reader->error);
    bson_destroy(&wrapper);
    return ok;
}

bool reader_command(struct reader *reader, mongoc_client_t *client, const char *database,
                    bson_t *command, record_visitor *visit, void *context)
{
    bson_t reply = BSON_INITIALIZER;
    bson_error_t failure;
    bson_iter_t name;
    BSON_APPEND_INT32(command, "maxTimeMS", REQUEST_LIMIT_MS);
    bool named = bson_iter_init(&name, command) && bson_iter_next(&name);
    bool ok = begin_step(reader) &&
              (mongoc.client_command_simple(client, database, command, NULL, &reply, &failure) ||
               fail(reader, named ? bson_iter_key(&name) : "a reply", &failure)) &&
              pass_on(reader, &reply, visit, context);
    bson_destroy(&reply);
    bson_destroy(command);
    return ok;
}

const char *reader_database_of(struct reader *reader, const char *namespace)
{
    return arena_format(&reader->snapshot->arena, "%.*s", (int)strcspn(namespace, "."), namespace);
}

bool reader_aggregate(struct reader *reader, const char *namespace, bson_t *pipeline,
                      record_visitor *visit, void *context)
{
    mongoc_collection_t *collection = mongoc.client_get_collection(
        reader->router, reader_database_of(reader, namespace), strchr(namespace, '.') + 1);
    /* A sort that spills would write to a shard's disk. The limit counts over all batches, and a
     * long routing table needs many. */
    bool of_config = !strncmp(namespace, "config.", strlen("config."));
    bson_t *options = BCON_NEW("allowDiskUse", BCON_BOOL(false), "maxTimeMS",
                               BCON_INT32(REQUEST_LIMIT_MS * (of_config ? 20 : 1)));
    mongoc_cursor_t *cursor =
        mongoc.collection_aggregate(collection, MONGOC_QUERY_NONE, pipeline, options, NULL);
    const bson_t *document;
    bool ok = true;
    while (ok && (ok = begin_step(reader)) && mongoc.cursor_next(cursor, &document)) {
        ok = pass_on(reader, document, visit, context);
    }
    bson_error_t failure;
    ok = ok && (!mongoc.cursor_error(cursor, &failure) || fail(reader, namespace, &failure));
    mongoc.cursor_destroy(cursor);
    mongoc.collection_destroy(collection);
    bson_destroy(options);
    bson_destroy(pipeline);
    return ok;
}

bool reader_was_denied(const struct reader *reader)
{
    return reader->code == UNAUTHORIZED || reader->code == ATLAS_REFUSAL;
}

bool reader_found_nothing(const struct reader *reader)
{
    return reader->code == NAMESPACE_NOT_FOUND || reader->code == QUERY_PLAN_KILLED;
}

bool reader_does_without(struct reader *reader, const char *what, const char *role)
{
    if (reader_was_denied(reader)) {
        snapshot_note(reader->snapshot, "The account could not see %s; that takes the role %s.",
                      what, role);
    }
    return reader_was_denied(reader) || reader_found_nothing(reader);
}
