/* Real operations from a mongod or mongos JSON log, or from an export of system.profile or
 * config.sampledQueries. */
#pragma once

#include "base/memory.h"
#include "models/replay_log.h"

/* Keeps the operations on one collection: `namespace` ("shop.orders" or "orders") if that is not
 * NULL; otherwise the one that the file `source_path` (may be NULL) is named after, or else the
 * busiest. The log is made in the arena. NULL, with an error, if it has no usable operation. */
const struct replay *query_log_read(const char *path, const char *namespace,
                                    const char *source_path, struct arena *arena,
                                    struct error *error);
