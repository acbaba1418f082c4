/* What a real cluster did to the collection's chunks, from its config.changelog. */
#pragma once

#include "models/result.h"
#include "real/driver/local.h"

/* How many splits, merges and migrations have committed. */
bool history_count(struct local_cluster *cluster, int64_t *changes, struct error *error);

/* Adds those, and the migrations that failed, to the decisions and to their phases' counts. Phase i
 * owns what happened from times_ms[i] to times_ms[i + 1], in milliseconds since 1970. */
bool history_read(struct local_cluster *cluster, const int64_t *times_ms, struct result *result,
                  struct error *error);
