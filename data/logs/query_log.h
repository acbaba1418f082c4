/* Real operations from the log of a mongod or mongos, from several such logs joined, or from an
 * export of system.profile or $listSampledQueries. */
#pragma once

#include "base/memory.h"
#include "models/replay_log.h"

/* Keeps the operations that reach one collection: `namespace` ("shop.orders" or "orders") if that
 * is not NULL, and otherwise that of the file `source_path`, which may be NULL; see choice.h. The
 * log is made in the arena. NULL, with an error, if it has no usable operation. */
const struct replay *query_log_read(const char *path, const char *namespace,
                                    const char *source_path, struct arena *arena,
                                    struct error *error);
