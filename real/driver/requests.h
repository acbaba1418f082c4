/* Sends the workload's operations to a router, as an application's driver would. */
#pragma once

#include "base/memory.h"
#include "models/workload/operation.h"
#include "real/driver/mongo.h"

/* Where requests go and what they are made of. Only `source` changes. */
struct target {
    const char *database, *collection;
    const mongoc_uri_t *const *routers;
    size_t router_count;
    enum write_concern write_concern;
    const struct documents *documents;
    struct source_cursor *source; /* NULL if the documents are generated */
    const char *padding;          /* as long as a document */
};

/* One client's connection. Zero it, then set `target` and `router`. */
struct sender {
    const struct target *target;
    size_t router;
    mongoc_client_t *client;
    mongoc_collection_t *collection;
    mongoc_bulk_operation_t *batch; /* of the insert last taken */
};

bool sender_connect(struct sender *sender, struct error *error);
void sender_disconnect(struct sender *sender);

/* An insert's documents come from a source oldest first, so call this for one operation at a
 * time, in their order. */
bool sender_take(struct sender *sender, const struct operation *operation, struct error *error);

/* Sends the operation last taken, and reads all of the answer. */
bool sender_send(struct sender *sender, const struct operation *operation, struct error *error);
