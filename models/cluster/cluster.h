/* The servers of a cluster and their shared state. models/traffic sends requests through them, and
 * models/placement moves chunks among them. It must not move once it is set up. */
#pragma once

#include "models/chunks/chunk_table.h"
#include "models/cluster/host.h"
#include "models/cluster/log.h"
#include "models/cluster/meters.h"
#include "models/cluster/shard.h"
#include "sim/jitter.h"

/* The stamp of a router that has just started. */
enum { NO_TABLE = -1 };

struct router {
    struct station *cores;
    int64_t stamp;   /* of its cached table */
    int64_t open_ns; /* when its refresh or its outage ends */
    int64_t down_until_ns;
    struct station own_cores;
};

struct config_servers {
    struct station *cores;
    int64_t lost;
    struct station own_cores;
};

struct cluster {
    struct sim sim;
    struct hardware hardware;
    struct chunk_table table;
    struct shard *shards;
    struct router *routers;
    struct station *client_cores; /* NULL if each client has its own */
    int32_t shard_count;          /* added so far */
    int64_t route_tail_ns;
    double indexes, scattered_indexes; /* the second: those whose new keys fall anywhere */

    const struct scenario *scenario;
    const struct release *release;
    const struct shard_key *shard_key;
    struct config_servers config;
    struct host host; /* unused if each process has its own */
    struct station own_client_cores;
    bool sharded;
    const char *split_by_hand; /* why the server would not have made the initial chunks, or NULL */
    int64_t chunk_size_bytes;
    int64_t counting_since_ns; /* when the balancer's load was first counted; -1 before that */
    int64_t upheavals;         /* counts what a balancer cares for besides traffic and the table */
    struct error *error;       /* setting it ends the run */
    struct log log;
    struct jitter jitter;
    struct meters meters;
};

void cluster_init(struct cluster *cluster, const struct scenario *scenario,
                  const struct documents *documents, const struct shard_key *shard_key,
                  struct error *error);
void cluster_finish(struct cluster *cluster);

/* A shard that is being removed counts until it is empty. */
static inline bool cluster_uses_shard(const struct cluster *cluster, int32_t shard)
{
    return !cluster->table.shards[shard].draining || cluster->table.shards[shard].chunks > 0;
}

/* Lets a growing chunk size and the shards' files catch up with the data. */
void cluster_update_sizes(struct cluster *cluster);
void cluster_update_chunk_size(struct cluster *cluster);

/* Reading needs one config server, and writing a majority of them. */
bool config_is_readable(const struct cluster *cluster);
bool config_is_writable(const struct cluster *cluster);

/* One round trip to the config servers, about so many chunks. Returns when the answer is back. */
int64_t config_request(struct cluster *cluster, bool writes, int64_t chunks);

/* Fetches the changes that the router lacks; its requests wait meanwhile. False if it cannot. */
bool router_refresh(struct cluster *cluster, struct router *router);

/* Adds a stored document to its chunk and its shard. */
static inline void cluster_store(struct cluster *cluster, struct chunk *chunk, shardsim_key key,
                                 int32_t size_bytes)
{
    struct shard *shard = &cluster->shards[chunk->view.shard];
    shard->documents++;
    shard->bytes += size_bytes;
    chunks_add_document(&cluster->table, chunk, key, size_bytes);
}

void cluster_erase(struct cluster *cluster, struct chunk *chunk, shardsim_key key,
                   int32_t size_bytes);
