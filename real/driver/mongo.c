#include "real/driver/mongo.h"

#include "base/memory.h"
#include "base/numbers.h"

#include <stdio.h>

bool mongo_init(struct error *error)
{
    if (!mongoc_library_load(error)) {
        return false;
    }
    mongoc.log_set_handler(NULL, NULL);
    mongoc.init();
    return true;
}

void mongo_standardize(mongoc_uri_t *uri)
{
    mongoc.uri_set_option_as_bool(uri, MONGOC_URI_RETRYWRITES, false);
    mongoc_read_prefs_t *primary = mongoc.read_prefs_new(MONGOC_READ_PRIMARY);
    mongoc.uri_set_read_prefs_t(uri, primary);
    mongoc.read_prefs_destroy(primary);
    mongoc_read_concern_t *plain = mongoc.read_concern_new();
    mongoc.uri_set_read_concern(uri, plain);
    mongoc.read_concern_destroy(plain);
    /* Otherwise the driver sleeps between tries, where nothing can wake it. */
    mongoc.uri_set_option_as_bool(uri, MONGOC_URI_SERVERSELECTIONTRYONCE, true);
}

/* An unescaped @ or / in a password would pass a piece of it off as a host, which errors name. */
static bool has_stray_at_sign(const char *text)
{
    const char *scheme_end = strstr(text, "://"), *at = strrchr(text, '@');
    return scheme_end && at && scheme_end + 3 + strcspn(scheme_end + 3, "@/?") != at;
}

/* The parser's own message may quote a password, so it is not passed on. */
mongoc_uri_t *mongo_parse_uri(const char *text, struct error *error)
{
    mongoc_uri_t *uri = has_stray_at_sign(text) ? NULL : mongoc.uri_new_with_error(text, NULL);
    if (!uri) {
        error_input(error, "--uri is no valid connection string; write it like "
                           "mongodb://USER:PASSWORD@HOST:PORT, with any of :/?#[]@%% in the "
                           "user and password percent-encoded");
        return NULL;
    }
    mongo_standardize(uri);
    return uri;
}

mongoc_uri_t *mongo_loopback(int port, int64_t limit_ns)
{
    mongoc_uri_t *uri = memory_checked(mongoc.uri_new_for_host_port("127.0.0.1", (uint16_t)port));
    mongoc.uri_set_option_as_bool(uri, MONGOC_URI_DIRECTCONNECTION, true);
    mongoc.uri_set_option_as_int32(uri, MONGOC_URI_SOCKETTIMEOUTMS,
                                   (int32_t)min64(limit_ns / MILLISECOND_NS, INT32_MAX));
    mongo_standardize(uri);
    return uri;
}

mongoc_client_t *mongo_open(const mongoc_uri_t *uri, struct error *error)
{
    bson_error_t failure;
    mongoc_client_t *client = mongoc.client_new_from_uri_with_error(uri, &failure);
    if (!client) {
        error_input(error, "cannot use the connection string: %s", failure.message);
    }
    return client;
}

mongoc_client_t *mongo_connect(int port, int64_t limit_ns)
{
    mongoc_uri_t *uri = mongo_loopback(port, limit_ns);
    mongoc_client_t *client = memory_checked(mongoc.client_new_from_uri(uri));
    mongoc.uri_destroy(uri);
    return client;
}

static bool find_member(const bson_t *document, const char *path, bson_iter_t *member)
{
    bson_iter_t top;
    return bson_iter_init(&top, document) && bson_iter_find_descendant(&top, path, member);
}

int64_t member_number(const bson_t *document, const char *path)
{
    bson_iter_t member;
    if (!find_member(document, path, &member)) {
        return 0;
    }
    return BSON_ITER_HOLDS_DATE_TIME(&member) ? bson_iter_date_time(&member)
                                              : bson_iter_as_int64(&member);
}

const char *member_text(const bson_t *document, const char *path)
{
    bson_iter_t member;
    bool found = find_member(document, path, &member) && BSON_ITER_HOLDS_UTF8(&member);
    return found ? bson_iter_utf8(&member, NULL) : "";
}

void element_document(const bson_iter_t *element, bson_t *document)
{
    uint32_t size = 0;
    const uint8_t *bytes = NULL;
    (BSON_ITER_HOLDS_ARRAY(element) ? bson_iter_array : bson_iter_document)(element, &size, &bytes);
    if (!bytes || !bson_init_static(document, bytes, size)) {
        bson_init(document);
    }
}

void member_document(const bson_t *document, const char *path, bson_t *member)
{
    bson_iter_t found;
    if (find_member(document, path, &found)) {
        element_document(&found, member);
    } else {
        bson_init(member);
    }
}

bool mongo_run(mongoc_client_t *client, const char *database, bson_t *command, bson_t *reply,
               struct error *error)
{
    bson_t own;
    bson_t *answer = reply ? reply : &own;
    bson_error_t failure;
    const char *reason = failure.message;
    if (mongoc.client_command_simple(client, database, command, NULL, answer, &failure)) {
        reason = member_text(answer, "writeErrors.0.errmsg");
        reason = *reason ? reason : member_text(answer, "writeConcernError.errmsg");
    }
    bool ok = !*reason;
    bson_iter_t name;
    if (!ok) {
        bool named = bson_iter_init(&name, command) && bson_iter_next(&name);
        error_system(error, "MongoDB's %s failed: %s", named ? bson_iter_key(&name) : "command",
                     reason);
    }
    if (!reply) {
        bson_destroy(&own);
    }
    bson_destroy(command);
    return ok;
}

bool mongo_number(mongoc_client_t *client, const char *database, bson_t *command, const char *path,
                  int64_t *number, struct error *error)
{
    bson_t reply;
    bool ok = mongo_run(client, database, command, &reply, error);
    *number = member_number(&reply, path);
    bson_destroy(&reply);
    return ok;
}

bool mongo_version(mongoc_client_t *client, char *version, size_t size, struct error *error)
{
    bson_t reply;
    bool ok = mongo_run(client, "admin", BCON_NEW("buildInfo", BCON_INT32(1)), &reply, error);
    snprintf(version, size, "%s", member_text(&reply, "version"));
    bson_destroy(&reply);
    return ok;
}

bool mongo_each_config(mongoc_client_t *router, const char *collection, bson_t *filter,
                       const char *order, void (*visit)(void *context, const bson_t *document),
                       void *context, struct error *error)
{
    mongoc_collection_t *source = mongoc.client_get_collection(router, "config", collection);
    bson_t *options = BCON_NEW("sort", "{", order, BCON_INT32(1), "}");
    mongoc_cursor_t *cursor = mongoc.collection_find_with_opts(source, filter, options, NULL);
    for (const bson_t *document; mongoc.cursor_next(cursor, &document);) {
        visit(context, document);
    }
    bson_error_t failure;
    bool ok = !mongoc.cursor_error(cursor, &failure) ||
              error_system(error, "cannot read config.%s: %s", collection, failure.message);
    mongoc.cursor_destroy(cursor);
    bson_destroy(options);
    bson_destroy(filter);
    mongoc.collection_destroy(source);
    return ok;
}
