/* The servers of a cluster, its clock and its log. models/collection puts data on them, and
 * models/traffic sends requests through them. It must not move once it is set up. */
#pragma once

#include "models/cluster/host.h"
#include "models/cluster/job.h"
#include "models/cluster/log.h"
#include "models/cluster/meters.h"
#include "models/cluster/shard.h"
#include "models/journal.h"
#include "sim/jitter.h"

/* The stamp of a table that a router has yet to fetch. */
enum { NO_TABLE = -1 };

/* What a router knows of one collection. */
struct cached_table {
    int64_t stamp;
    int64_t open_ns; /* when its refresh, or the router's outage, ends */
};

struct router {
    struct station *cores;
    struct cached_table *tables; /* one for each collection */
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
    struct shard *shards;
    struct router *routers;
    struct station *client_cores;          /* NULL if each client has its own */
    int32_t shard_count;                   /* added so far */
    int32_t shard_total;                   /* with those to come */
    int64_t route_tail_ns, target_tail_ns; /* for one target, and for each further one */
    bool plain;                            /* every shard is, and has the cluster's hardware */

    const struct scenario *scenario;
    const struct release *release;
    struct portion *portions; /* for each collection, one on each shard */
    struct config_servers config;
    struct host host; /* unused if each process has its own */
    struct station own_client_cores;
    struct job *jobs;
    int64_t idle_until_ns;     /* no client comes before this */
    int64_t counting_since_ns; /* when the balancer's load was first counted; -1 before that */
    int64_t upheavals;         /* counts changes to the servers that may give a balancer work */
    struct error *error;       /* setting it ends the run */
    struct log log;
    struct journal journal;
    struct jitter jitter;
    struct meters meters;
};

void cluster_init(struct cluster *cluster, const struct scenario *scenario, struct error *error);
void cluster_finish(struct cluster *cluster);

static inline void cluster_upheave(struct cluster *cluster)
{
    cluster->upheavals++;
    journal_note_all(&cluster->journal);
}

/* A shard that is being removed counts until nothing is left on it. */
static inline bool cluster_uses_shard(const struct cluster *cluster, int32_t shard)
{
    return !cluster->shards[shard].removed;
}

/* Reading needs one config server, and writing a majority of them. */
bool config_is_readable(const struct cluster *cluster);
bool config_is_writable(const struct cluster *cluster);

/* One round trip to the config servers, about so many chunks. Returns when the answer is back. */
int64_t config_request(struct cluster *cluster, bool writes, int64_t chunks);

/* A router or a shard brings its table of so many chunks up to date. Returns when it has. */
int64_t config_refresh(struct cluster *cluster, int64_t changed, int64_t chunks);

/* A config_request() that is sent no sooner than `after_ns`. If it has to wait for that, it is
 * taken to find a free core. */
int64_t config_request_after(struct cluster *cluster, int64_t after_ns, bool writes,
                             int64_t chunks);

/* The files of the fullest shard that is to stay, over its disk; NAN if no disk has a size. */
double cluster_disk_fill(const struct cluster *cluster);
