/* A cluster that exists, and is the user's. No wait for it is without a limit. */
#pragma once

#include "real/driver/version.h"

#define SCRATCH_DATABASE "shardsim_probe"

struct cluster_facts {
    char version[VERSION_BYTES];
    int64_t shards, replicas;
    int cores; /* of this host, if the router and every shard run on it; otherwise 0 */
};

struct remote;

/* Connects, and claims the scratch database. Close `*remote` whatever the outcome. */
bool remote_open(struct remote **remote, const char *uri, const char *database,
                 struct cluster_facts *facts, struct error *error);

/* Removes the scratch database, and accepts NULL. `ok` is the outcome so far, and is returned
 * unless something is left: the error then also tells how to remove that. */
bool remote_close(struct remote *remote, bool ok, struct error *error);
