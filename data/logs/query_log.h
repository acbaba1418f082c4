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

struct log_target {
    const char *namespace, *source_path;
};

/* A log as `struct load_spec` holds it. A part's `collection` is the number of its target. */
struct query_log {
    const struct replay *whole;
    const struct replay_part *parts;
    size_t part_count;
    const uint32_t *part_order;
};

/* The same for any number of collections. If there are several, each has its full namespace, and
 * those that the log does not reach get no part. */
const struct query_log *query_log_read_parts(const char *path, const struct log_target *targets,
                                             size_t target_count, struct arena *arena,
                                             struct error *error);
