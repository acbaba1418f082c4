/* The short scenarios in real/probes/, which between them exercise each cost of a request. */
#pragma once

#include "real/measure.h"

/* Either `bin`, a folder with mongod and mongos, or the other two. */
struct probe_target {
    const char *bin;
    const char *uri, *database;
};

/* Measures each of them `repeats` times, fitted to the target's release and, for a cluster that
 * exists, to its shards, which run on `machines`. Returns a result with `runs`; NULL on failure. */
json_t *probe(const struct probe_target *target, const struct hardware *machines, int64_t repeats,
              void (*announce)(const char *name), struct error *error);
