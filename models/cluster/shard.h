/* A shard's primary: the cores, cache and disk that all its portions share. */
#pragma once

#include "models/cluster/cache.h"
#include "models/cluster/cost.h"
#include "models/scenario.h"
#include "sim/sim.h"
#include "sim/station.h"

#define SHORTEST_TURN_NS 2e6

/* Running totals since the run began. The first index is whether the requests write. */
struct shard_tally {
    int64_t operations[2], requests[2];
    double time_ns[2];
    int64_t inserts;
    double work_ns, written_bytes;
    double disk_ns; /* of the whole disk */
    int64_t misses; /* requests for which the cache lacked a page */
};

struct shard {
    int64_t down_until_ns;
    struct station *cores;
    const struct hardware *hardware;
    double slowdown;
    bool limited;      /* by `shard_cpu` */
    int64_t detour_ns; /* by which the way there and back is longer than the cluster's usual one */
    double flushed_ns, flush_ns_per_byte;
    bool commits;    /* writes wait for a majority */
    bool replicates; /* they need shard_replicate() */
    bool is_pool;    /* it stands for several shards, so a write waits for no other's group */
    int32_t secondaries;
    int64_t group_start_ns, group_end_ns; /* of the latest group of majority writes */
    int64_t flush_ns;                     /* how long the journal takes over a group */
    double request_ns;                    /* the cost of the latest request of a client */
    struct shard_tally tally;
    struct cache cache;

    double quota_spent_ns; /* until when its work so far uses up its CPU limit */
    struct station own_cores, disk;
    struct random flush_luck;
    /* Those of all the secondaries together. If no client reads from them, they are taken to have a
     * core to spare, and `secondary_cores` is NULL. */
    struct station *secondary_cores;
    struct station own_secondary_cores, secondary_disks;
    bool draining, removed; /* the second once nothing is left on it */
    int64_t file_bytes;     /* of all its portions */
    int64_t allocated_bytes, last_file_bytes;
    int64_t full_ns; /* when its disk filled; 0 if it has not */
};

/* `host` is the station that all processes share, or NULL. */
void shard_init(struct shard *shard, const struct scenario *scenario,
                const struct hardware *hardware, struct station *host, struct random flush_luck);
void shard_finish(struct shard *shard);

/* Adds to what the portion stores; negative amounts take from it. */
static inline void shard_store(struct shard *shard, struct portion *portion, int64_t documents,
                               int64_t bytes)
{
    portion->documents += documents;
    portion->bytes += bytes;
    shard->cache.wanted_bytes += bytes + documents * portion->index_bytes_each;
}

/* Grows the portion's files to hold what it stores. They shrink only when they are dropped, and are
 * then made again for what it stores by that time. */
void shard_allocate(struct shard *shard, struct portion *portion, enum storage_engine engine);
void shard_drop_files(struct shard *shard, struct portion *portion, enum storage_engine engine);

static inline bool shard_shares_host(const struct shard *shard)
{
    return shard->cores != &shard->own_cores;
}

/* Whether its work is only a turn on a core of its own, and a commit only a wait for its journal.
 */
static inline bool shard_is_plain(const struct shard *shard)
{
    return !shard_shares_host(shard) && !shard->own_cores.scheduler && !shard->limited &&
           !shard->replicates;
}

static inline bool shard_fits_cache(const struct shard *shard)
{
    return shard->cache.wanted_bytes <= shard->cache.bytes;
}

/* Whether a search finds all that it needs in the cache, and can pass without telling it. */
static inline bool shard_reads_freely(const struct shard *shard)
{
    return shard->cache.wanted_bytes <= shard->cache.free_bytes;
}

/* What documents of so many bytes take on its disk. */
static inline int64_t shard_disk_bytes(const struct shard *shard, int64_t bytes)
{
    return (int64_t)((double)bytes / shard->hardware->compression);
}

/* Counts work against the CPU limit, and returns the earliest time at which that lets it end. */
int64_t shard_spend_quota(struct shard *shard, int64_t now_ns, double cost_ns);

/* The next function, for a shard with a CPU limit. */
int64_t shard_work_within_quota(struct shard *shard, int64_t now_ns, double cost_ns);

/* Returns when the work is done. */
static inline int64_t shard_work(struct shard *shard, int64_t now_ns, double cost_ns)
{
    if (RARELY(shard->limited)) {
        return shard_work_within_quota(shard, now_ns, cost_ns);
    }
    return station_work(shard->cores, now_ns, cost_ns * shard->slowdown, &shard->tally.work_ns);
}

int64_t shard_work_on_secondary(struct shard *shard, int64_t now_ns, double cost_ns);

/* Each secondary repeats a write that cost the primary so much and is applied at `done_ns`. Returns
 * when they have. */
int64_t shard_apply_on_secondaries(struct shard *shard, int64_t now_ns, int64_t done_ns,
                                   double cost_ns);

/* How many of these documents a background task handles before it queues for a core again. Its turn
 * is as long as a client's, so both get the share that time slicing would give them. */
static inline int64_t shard_slice(const struct shard *shard, int64_t documents, double each_ns)
{
    double turn_ns = shard->request_ns > SHORTEST_TURN_NS ? shard->request_ns : SHORTEST_TURN_NS;
    return min64(documents, 1 + (int64_t)(turn_ns / (each_ns > 1 ? each_ns : 1)));
}

/* Written bytes go to disk in the background. A write that is applied at `done_ns` is not
 * acknowledged while the disk is more than a second behind. Returns when it is. */
static inline int64_t shard_flush(struct shard *shard, int64_t now_ns, int64_t done_ns,
                                  double bytes)
{
    double start_ns = shard->flushed_ns > (double)now_ns ? shard->flushed_ns : (double)now_ns;
    shard->flushed_ns = start_ns + bytes * shard->flush_ns_per_byte;
    shard->tally.written_bytes += bytes;
    shard->tally.disk_ns += bytes * shard->flush_ns_per_byte;
    if (!RARELY(shard->flushed_ns > (double)now_ns + SECOND_NS)) {
        return done_ns;
    }
    return shard->flushed_ns < 0x1p61 ? max64(done_ns, (int64_t)shard->flushed_ns - SECOND_NS)
                                      : STATION_FOREVER_NS;
}

/* The general case of the next function. */
int64_t shard_replicate(struct shard *shard, int64_t now_ns, int64_t done_ns, double cost_ns);

/* Returns when a write that cost so much, and is applied at `done_ns`, can be acknowledged.
 * Majority writes reach the journal and the secondaries in groups, one group at a time: a write
 * joins the next one that starts, and the work for a group does not grow with it. */
static inline int64_t shard_commit(struct shard *shard, int64_t now_ns, int64_t done_ns,
                                   double cost_ns)
{
    if (RARELY(shard->replicates)) {
        return shard_replicate(shard, now_ns, done_ns, cost_ns);
    }
    if (!shard->commits) {
        return done_ns;
    }
    /* Without a branch, as whether a write opens a group is a toss-up. */
    int64_t opens = -(int64_t)(done_ns > shard->group_start_ns);
    int64_t next_ns =
        min64(max64(done_ns, shard->group_start_ns + shard->flush_ns), STATION_FOREVER_NS);
    shard->group_start_ns += (next_ns - shard->group_start_ns) & opens;
    return shard->group_start_ns + shard->flush_ns;
}
