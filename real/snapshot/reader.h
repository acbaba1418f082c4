/* What the steps of a live snapshot share. */
#pragma once

#include "real/driver/mongo.h"
#include "real/driver/patience.h"
#include "real/snapshot/live.h"

/* A server gives a request up a little before the reader would. */
enum { REQUEST_LIMIT_MS = 15000 };

struct reader {
    const struct live_request *request;
    struct snapshot *snapshot;
    mongoc_client_t *router;
    struct patience patience;
    struct error *error;
    uint32_t code; /* the server's, for the last request that failed */
};

/* Both destroy the request. `visit` gets the reply, or each document of the result. */
bool reader_command(struct reader *reader, mongoc_client_t *client, const char *database,
                    bson_t *command, record_visitor *visit, void *context);
bool reader_aggregate(struct reader *reader, const char *namespace, bson_t *pipeline,
                      record_visitor *visit, void *context);

/* After a failure: whether the account lacks the right, or the collection has just been dropped. */
bool reader_was_denied(const struct reader *reader);
bool reader_found_nothing(const struct reader *reader);

/* After a failure: notes what is missing from the twin, and returns true, if the account lacks
 * `role`. Without a note it is true of a collection that has gone. */
bool reader_does_without(struct reader *reader, const char *what, const char *role);

const char *reader_database_of(struct reader *reader, const char *namespace);

/* The steps, in their order. */
bool sizes_read(struct reader *reader);
bool disks_read(struct reader *reader);
void hosts_read(struct reader *reader);
bool rates_read(struct reader *reader);
bool indexes_read(struct reader *reader);
bool samples_read(struct reader *reader);

/* The first shard that cannot be reached from here, provided that another can; otherwise NULL. */
const char *shard_that_is_silent(struct reader *reader);
