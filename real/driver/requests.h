/* Sends the workload's operations to a router, as an application's driver would. */
#pragma once

#include "models/workload/operation.h"
#include "real/driver/target.h"

/* One client's connection. Zero it, then set `target` and `router`. */
struct sender {
    struct target *target;
    size_t router;
    mongoc_client_t *client;
    mongoc_collection_t **collections; /* each is opened on first use */
    mongoc_bulk_operation_t *batch;    /* of the insert last taken */
};

bool sender_connect(struct sender *sender, struct error *error);
void sender_disconnect(struct sender *sender);

/* An insert's documents come from a source oldest first, so call this with the target's lock, for
 * operations in their order. */
bool sender_take(struct sender *sender, const struct operation *operation, struct error *error);

/* Sends the operation last taken, and reads all of the answer. */
bool sender_send(struct sender *sender, const struct operation *operation, struct error *error);
