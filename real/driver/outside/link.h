/* The outside balancer's own connections to a throw-away cluster. Once `error` is set, no request
 * is sent, so a caller may make several and look at it once. */
#pragma once

#include "real/driver/local.h"
#include "real/driver/target.h"

struct link {
    const struct local_cluster *cluster;
    struct target *target;
    mongoc_client_t *router;
    mongoc_client_t **shards; /* each one's primary */
    struct error error;
    int64_t refusals;
    struct error last_refusal;
};

void link_init(struct link *link, const struct local_cluster *cluster, struct target *target);
void link_finish(struct link *link);

static inline bool link_is_well(const struct link *link)
{
    return link->error.kind == ERROR_NONE;
}

/* Since the first phase began. */
int64_t link_now_ns(const struct link *link);

/* Destroys the command. The caller destroys the reply, which is empty after an error. */
bool link_ask(struct link *link, int32_t shard, const char *database, bson_t *command,
              bson_t *reply);

/* Asks the router for a change of chunks, and destroys the command. A refusal is no error. */
bool link_change(struct link *link, bson_t *command);

/* Takes note of a change that failed. With a `code`, a server that is well has said no. */
void link_note_failure(struct link *link, int64_t code, const struct error *failure);

/* Walks the documents of an array, such as a reply's "cursor.firstBatch". */
struct batch {
    bson_t array, document;
    bson_iter_t place;
};

void batch_open(struct batch *batch, const bson_t *owner, const char *path);
bool batch_next(struct batch *batch);
