/* What only a shard itself can say: its cores, its cache, and how long it keeps orphans. The
 * router's login works there only if the shard has the same user. */
#include "base/numbers.h"
#include "real/driver/interrupt.h"
#include "real/snapshot/reader.h"

enum { CONNECT_LIMIT_MS = 2000, SILENT_MAX = 3 };

/* The router's connection string, with the shard's hosts. A mongodb+srv string implies TLS. */
static mongoc_client_t *connect_to(struct reader *reader, const struct seen_shard *shard)
{
    const char *text = reader->request->uri, *start = strstr(text, "://") + strlen("://");
    const char *at = strchr(start, '@'), *slash = strchr(shard->hosts, '/');
    const char *hosts = slash ? slash + 1 : shard->hosts, *rest = at ? at : start;
    if (strpbrk(hosts, "@/?")) {
        return NULL;
    }
    struct arena secret = {0};
    mongoc_uri_t *uri =
        mongo_parse_uri(arena_format(&secret, "mongodb://%.*s%s%s", at ? (int)(at + 1 - start) : 0,
                                     start, hosts, rest + strcspn(rest, "/?")),
                        &(struct error){0});
    arena_finish(&secret);
    if (!uri) {
        return NULL;
    }
    if (!strncmp(text, "mongodb+srv", strlen("mongodb+srv")) && !strcasestr(rest, "tls=") &&
        !strcasestr(rest, "ssl=")) {
        mongoc.uri_set_option_as_bool(uri, MONGOC_URI_TLS, true);
    }
    mongoc.uri_set_option_as_bool(uri, MONGOC_URI_DIRECTCONNECTION, !strchr(hosts, ','));
    mongoc.uri_set_option_as_int32(uri, MONGOC_URI_CONNECTTIMEOUTMS, CONNECT_LIMIT_MS);
    mongoc_client_t *client = mongo_open(uri, &(struct error){0});
    mongoc.uri_destroy(uri);
    return client;
}

struct figure {
    const char *path;
    int64_t *number;
};

static bool take_figure(void *context, const bson_iter_t *reply, struct error *error)
{
    (void)error;
    const struct figure *figure = context;
    *figure->number = element_integer(reply, figure->path, *figure->number);
    return true;
}

static bool ask(struct reader *reader, mongoc_client_t *client, bson_t *command,
                struct figure figure)
{
    return reader_command(reader, client, "admin", command, take_figure, &figure);
}

static bool read_host(struct reader *reader, struct seen_shard *shard)
{
    int64_t delay_seconds = -1;
    mongoc_client_t *client = connect_to(reader, shard);
    bool ok =
        client &&
        ask(reader, client, BCON_NEW("hostInfo", BCON_INT32(1)),
            (struct figure){"system.numCores", &shard->cores}) &&
        ask(reader, client, BCON_NEW("serverStatus", BCON_INT32(1)),
            (struct figure){"wiredTiger.cache.maximum bytes configured", &shard->cache_bytes}) &&
        ask(reader, client,
            BCON_NEW("getParameter", BCON_INT32(1), "orphanCleanupDelaySecs", BCON_INT32(1)),
            (struct figure){"orphanCleanupDelaySecs", &delay_seconds});
    mongoc.client_destroy(client);
    int64_t *delay_ns = &reader->snapshot->orphan_cleanup_delay_ns;
    *delay_ns = delay_seconds < 0 ? *delay_ns
                                  : max64(*delay_ns, min64(delay_seconds, INT32_MAX) * SECOND_NS);
    return ok;
}

/* One refused login is enough: many would look like an attack. */
void hosts_read(struct reader *reader)
{
    struct snapshot *snapshot = reader->snapshot;
    for (size_t i = 0; i < snapshot->shard_count; i++) {
        reader->request->progress("shards", i, snapshot->shard_count);
        if (!read_host(reader, &snapshot->shards[i])) {
            snapshot_note(
                snapshot,
                "%s could not be asked directly, so the twin has the default cores, cache and "
                "orphan_cleanup_delay%s. That takes a way to the shards, and the same user on "
                "them.",
                snapshot->shards[i].name, i ? " from there on" : "");
            return;
        }
    }
}

const char *shard_that_is_silent(struct reader *reader)
{
    const char *silent = NULL;
    bool heard = false;
    for (size_t i = 0, failures = 0;
         i < reader->snapshot->shard_count && failures < SILENT_MAX && !(heard && silent); i++) {
        int64_t primary = 0;
        mongoc_client_t *client = connect_to(reader, &reader->snapshot->shards[i]);
        bool answers =
            client && (ask(reader, client, BCON_NEW("isMaster", BCON_INT32(1)),
                           (struct figure){"ismaster", &primary})
                           ? primary
                           : reader->error->kind == ERROR_INPUT); /* it refused the login */
        mongoc.client_destroy(client);
        heard |= answers;
        failures += !answers;
        silent = silent || answers ? silent : reader->snapshot->shards[i].name;
    }
    return heard ? silent : NULL;
}
