/* A throw-away cluster on 127.0.0.1. Its servers keep MongoDB's defaults wherever the scenario is
 * silent. Shards that a later phase adds run from the start, so that adding one takes no time. */
#pragma once

#include "models/scenario.h"
#include "real/driver/mongo.h"
#include "real/driver/sandbox.h"

struct replica_set {
    const char *name;
    const char *address; /* name/host:port,... */
    struct server **members;
    size_t member_count;
    mongoc_client_t **clients; /* of each member; a shard always has the first as its primary */
    _Atomic enum membership { MEMBER, DRAINING, REMOVED } membership; /* of a shard */
};

struct local_cluster {
    struct sandbox sandbox;
    const struct scenario *scenario;
    const char *bin;
    bool balances; /* with MongoDB's own balancer; the caller sets this once it has started */
    struct replica_set config;
    struct replica_set *shards; /* shard_total of them */
    _Atomic size_t shards_added;
    struct server **routers;
    mongoc_client_t *router;   /* of the first one */
    int64_t cache_limit_bytes; /* the largest cache that this host's memory allows a shard */
    int64_t request_limit_ns;
};

/* Stop it whatever the outcome. */
bool local_start(struct local_cluster *cluster, const struct scenario *scenario, const char *bin,
                 struct error *error);
void local_stop(struct local_cluster *cluster);

/* Ends the servers alone, which frees every thread that waits for one. */
void local_kill(struct local_cluster *cluster);

bool local_add_shard(struct local_cluster *cluster, struct error *error);

/* The first call starts the drain, and one after that has ended takes the shard out. */
bool local_remove_shard(struct local_cluster *cluster, size_t shard, struct error *error);

/* -1 if there is no such shard. */
int32_t local_shard_named(const struct local_cluster *cluster, const char *name);

/* Changes a document of config.settings, and destroys `values`. */
bool local_set(struct local_cluster *cluster, const char *setting, bson_t *values,
               struct error *error);

/* Starts and ends the phase's failures that fall in (from_ns, until_ns], by killing servers and
 * starting them again. It lowers `next_ns` to the time of the next such change. Times count from
 * the start of the phase. */
bool failures_apply(struct local_cluster *cluster, const struct phase_spec *phase, int64_t from_ns,
                    int64_t until_ns, int64_t *next_ns, struct error *error);

/* The placement cannot be read without the servers, so a failure ends with its phase at the latest.
 */
bool failures_end(struct local_cluster *cluster, const struct phase_spec *phase,
                  struct error *error);

/* Waits until the routers and the config servers serve again. */
bool local_await(struct local_cluster *cluster, struct error *error);

/* False, with the reason, if a server has stalled, or ended by itself. */
bool local_check(struct local_cluster *cluster, struct error *error);
