/* Runs a scenario on real MongoDB. The result has the format of a simulated one, without what a
 * real cluster does not tell, and with `server` (its version) and `cores` (of the one host). */
#pragma once

#include "study/batch.h"

/* Exactly one of the first two. */
struct site {
    const char *bin;       /* a folder with mongod and mongos, for a throw-away cluster */
    struct remote *remote; /* an existing cluster; see run_remote() for what runs there */
    void (*progress)(const struct batch_progress *progress); /* may be NULL */
};

/* Whether the programs in `site->bin` can run the scenario. It starts no server. */
bool measure_check(const struct draft *draft, struct inputs *inputs, const struct site *site,
                   struct error *error);

/* Of a scenario that can be run. NULL on failure. */
json_t *measure(const struct draft *draft, struct inputs *inputs, const struct site *site,
                struct error *error);
