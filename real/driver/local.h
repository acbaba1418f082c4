/* A throw-away cluster on 127.0.0.1. Its servers keep MongoDB's defaults wherever the scenario is
 * silent. Shards that a later phase adds run from the start, so that adding one takes no time. */
#pragma once

#include "models/scenario.h"
#include "real/driver/mongo.h"
#include "real/driver/sandbox.h"

#define LOCAL_DATABASE "sim"
#define COLLECTION_NAME "docs"
#define LOCAL_NAMESPACE LOCAL_DATABASE "." COLLECTION_NAME

struct replica_set {
    const char *name;
    const char *address; /* name/host:port,... */
    struct server **members;
    size_t member_count;
    mongoc_client_t *client; /* of the first member, which a shard always has as its primary */
    enum membership { MEMBER, DRAINING, REMOVED } membership; /* of a shard */
};

struct local_cluster {
    struct sandbox sandbox;
    const struct scenario *scenario;
    const char *bin;
    struct replica_set config;
    struct replica_set *shards; /* shard_total of them */
    size_t shards_added;
    struct server **routers;
    mongoc_client_t *router;   /* of the first one */
    int64_t cache_limit_bytes; /* the largest cache that this host's memory allows a shard */
    int64_t request_limit_ns;
};

/* Stop it whatever the outcome. */
bool local_start(struct local_cluster *cluster, const struct scenario *scenario, const char *bin,
                 struct error *error);
void local_stop(struct local_cluster *cluster);

bool never_balances(const struct scenario *scenario);

bool local_add_shard(struct local_cluster *cluster, struct error *error);

/* -1 if there is no such shard. */
int32_t local_shard_named(const struct local_cluster *cluster, const char *name);

/* Changes a document of config.settings, and destroys `values`. */
bool local_set(struct local_cluster *cluster, const char *setting, bson_t *values,
               struct error *error);

/* Kills the servers that a failure takes away, and starts them again. */
void local_fail(struct local_cluster *cluster, const struct failure_spec *failure);
bool local_restore(struct local_cluster *cluster, const struct failure_spec *failure,
                   struct error *error);

/* Waits until the routers and the config servers serve again. */
bool local_await(struct local_cluster *cluster, struct error *error);

/* False, with the reason, if a server has stalled, or ended by itself. */
bool local_check(struct local_cluster *cluster, struct error *error);
