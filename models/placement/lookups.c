#include "models/placement/lookups.h"

#include "base/memory.h"

#include <stdlib.h>

/* MongoDB keeps no chunk sizes, so an outside program walks each index once before it starts. If it
 * notes a key every so often on the way, no later lookup has to pass more keys than this. */
enum { KEYS_PASSED_MAX = 2048 };

static void free_waiting(void *job)
{
    free(((struct lookups *)job)->waiting);
}

struct lookups *lookups_create(struct cluster *cluster)
{
    struct lookups *lookups = job_create(cluster, sizeof *lookups);
    lookups->job.finish = free_waiting;
    return lookups;
}

static int64_t round_trip_ns(const struct cluster *cluster)
{
    return (int64_t)(2 * cluster->hardware.network_ns);
}

static void look_up(void *job)
{
    struct lookups *lookups = job;
    struct cluster *cluster = lookups->job.cluster;
    if (lookups->next == lookups->count) {
        lookups->next = lookups->count = 0;
        return;
    }
    struct lookup lookup = lookups->waiting[lookups->next++];
    int64_t done_ns =
        shard_work(&cluster->shards[lookup.shard], cluster->sim.now_ns, lookup.cost_ns);
    job_then(&lookups->job, look_up, done_ns + round_trip_ns(cluster));
}

void lookups_add(struct lookups *lookups, int32_t shard, int64_t keys)
{
    struct cluster *cluster = lookups->job.cluster;
    const struct hardware *hardware = cluster->shards[shard].hardware;
    double cost_ns =
        hardware->read_request_ns + cost_scan_keys(hardware, (double)min64(keys, KEYS_PASSED_MAX));
    if (!lookups->count) {
        job_then(&lookups->job, look_up, cluster->sim.now_ns);
    }
    lookups->waiting = memory_reserve(lookups->waiting, &lookups->capacity, lookups->count + 1,
                                      sizeof *lookups->waiting);
    lookups->waiting[lookups->count++] = (struct lookup){shard, cost_ns};
    lookups->done_ns =
        max64(lookups->done_ns, cluster->sim.now_ns) + (int64_t)cost_ns + round_trip_ns(cluster);
}
