#include "base/numbers.h"
#include "real/driver/interrupt.h"
#include "real/snapshot/reader.h"

/* The catalog is read again if a range moved meanwhile, unless reading it takes long. */
enum { ATTEMPTS = 4 };
enum { CALM_MS = 300 }; /* for so long after a step of a move, the count of orphans may lag */
#define QUICK_READING_NS (5 * SECOND_NS)
#define PAUSE_NS (300 * MILLISECOND_NS)

static bool check_router(void *context, const bson_iter_t *reply, struct error *error)
{
    struct snapshot *snapshot = context;
    bson_iter_t time;
    if (element_find(reply, "localTime", &time) && BSON_ITER_HOLDS_DATE_TIME(&time)) {
        snapshot->taken_ms = max64(snapshot->taken_ms, bson_iter_date_time(&time));
    }
    return !strcmp(element_text(reply, "msg"), "isdbgrid") ||
           error_input(error,
                       "--uri leads to %s, and not to the mongos of a sharded cluster. To "
                       "learn how its collections would shard, use `shardsim advise`",
                       *element_text(reply, "setName") ? "a replica set" : "a single mongod");
}

static bool take_version(void *context, const bson_iter_t *reply, struct error *error)
{
    (void)error;
    struct snapshot *snapshot = context;
    snapshot->version = pool_text(&snapshot->pool, element_text(reply, "version"));
    return true;
}

static bool ask_router(struct reader *reader, const char *command, record_visitor *visit)
{
    return reader_command(reader, reader->router, "admin", BCON_NEW(command, BCON_INT32(1)), visit,
                          reader->snapshot);
}

/* Only the changelog's entries on moves are of use, and no chunk's history. */
static bson_t *pipeline_for(const char *name)
{
    return !strcmp(name, "changelog")
               ? BCON_NEW("0", "{", "$match", "{", "what", "{", "$in", "[", "moveChunk.commit",
                          "moveChunk.from", "]", "}", "}", "}")
               : BCON_NEW("0", "{", "$project", "{", "history", BCON_INT32(0), "}", "}");
}

static bool read_config(struct reader *reader)
{
    bool ok = true;
    for (const struct config_reader *part = config_readers; ok && part->name; part++) {
        const char *namespace = arena_format(&reader->snapshot->arena, "config.%s", part->name);
        reader->request->progress(namespace, 0, 0);
        ok = reader_aggregate(reader, namespace, pipeline_for(part->name), part->visit,
                              reader->snapshot) ||
             (!part->required && reader_does_without(reader, namespace, "clusterMonitor"));
    }
    return ok;
}

static bool take_time(void *time_ms, const bson_iter_t *entry, struct error *error)
{
    (void)error;
    bson_iter_t time;
    if (element_find(entry, "time", &time) && BSON_ITER_HOLDS_DATE_TIME(&time)) {
        *(int64_t *)time_ms = bson_iter_date_time(&time);
    }
    return true;
}

/* When a move last started, committed or ended. */
static bool last_move(struct reader *reader, int64_t *time_ms)
{
    bson_t *pipeline =
        BCON_NEW("0", "{", "$match", "{", "what", BCON_REGEX("^moveChunk", ""), "}", "}", "1", "{",
                 "$group", "{", "_id", BCON_NULL, "time", "{", "$max", "$time", "}", "}", "}");
    return reader_aggregate(reader, "config.changelog", pipeline, take_time, time_ms) ||
           reader_was_denied(reader);
}

/* Chunks and sizes must be of one moment, or a range that moved between the two counts twice. */
static bool read_placement(struct reader *reader)
{
    for (int attempt = 1;; attempt++) {
        int64_t started_ns = clock_ns(), moved_ms = 0;
        if (!ask_router(reader, "isMaster", check_router)) {
            return false;
        }
        int64_t calm_ms = reader->snapshot->taken_ms - CALM_MS;
        if (!read_config(reader)) {
            return false;
        }
        bool whole = snapshot_check_chunks(reader->snapshot, reader->error);
        if (whole && (!sizes_read(reader) || !last_move(reader, &moved_ms))) {
            return false;
        }
        bool slow = clock_ns() - started_ns > QUICK_READING_NS;
        if (whole && moved_ms >= calm_ms && (slow || attempt == ATTEMPTS)) {
            snapshot_note(reader->snapshot, "Ranges moved while the cluster was read, so a shard's "
                                            "size may be off by those ranges.");
            return true;
        }
        if (attempt == ATTEMPTS || (whole && moved_ms < calm_ms)) {
            return whole;
        }
        snapshot_finish(reader->snapshot);
        snapshot_init(reader->snapshot);
        if (!sleep_until(clock_ns() + PAUSE_NS, reader->error)) {
            return false;
        }
    }
}

/* A router that waits for a shard seldom says which. */
static bool explain(struct reader *reader)
{
    struct error *error = reader->error, cause = *error;
    if (reader_was_denied(reader)) {
        return error_input(error, "the account may not read the cluster's catalog and sizes; give "
                                  "--uri a user with the role clusterMonitor, and readAnyDatabase "
                                  "for samples");
    }
    bool stalled =
        cause.kind == ERROR_SYSTEM && reader->snapshot->shard_count && !interrupt_signal();
    const char *silent = stalled ? shard_that_is_silent(reader) : NULL;
    *error = cause;
    if (silent) {
        error_system(error,
                     "the shard %.100s does not answer, and a twin needs the sizes on every "
                     "shard; try again when it is back (%.600s)",
                     silent, cause.message);
    } else if (stalled) {
        error_system(error, "%.800s; see that every shard has a primary, and try again",
                     cause.message);
    }
    return false;
}

static bool read_all(struct reader *reader)
{
    reader->request->progress("the router", 0, 0);
    if (!read_placement(reader) || !ask_router(reader, "buildInfo", take_version) ||
        !disks_read(reader)) {
        return explain(reader);
    }
    hosts_read(reader);
    return (rates_read(reader) && indexes_read(reader) && samples_read(reader)) || explain(reader);
}

bool snapshot_read_live(struct snapshot *snapshot, const struct live_request *request,
                        struct error *error)
{
    struct reader reader = {request, snapshot, .error = error};
    if (!mongo_init(error) || !patience_init(&reader.patience, error)) {
        return false;
    }
    mongoc_uri_t *uri = mongo_parse_uri(request->uri, error);
    bool ok = uri && (reader.router = mongo_open(uri, error)) && read_all(&reader);
    patience_clean_up(&reader.patience, STEP_GRACE_NS); /* a client says goodbye */
    mongoc.client_destroy(reader.router);
    mongoc.uri_destroy(uri);
    patience_finish(&reader.patience);
    return ok;
}
