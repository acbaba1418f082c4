/* What a real cluster did to its chunks, from its config.changelog. */
#pragma once

#include "models/result.h"
#include "real/driver/local.h"
#include "real/driver/target.h"

/* How many splits, merges and migrations have committed in a namespace, or in all if it is NULL. */
bool history_count(mongoc_client_t *router, const char *namespace, int64_t *changes,
                   struct error *error);

/* Adds those, and the migrations that failed, to the decisions and to their phases' counts. Phase i
 * owns what happened from times_ms[i] to times_ms[i + 1], in milliseconds since 1970. */
bool history_read(struct local_cluster *cluster, const struct target *target,
                  const int64_t *times_ms, struct result *result, struct error *error);
