#include "models/placement/orphans.h"

#include <stdlib.h>
#include <string.h>

#define BATCH_PAUSE_NS (20 * MILLISECOND_NS)

static void delete_some(void *owner)
{
    struct orphans *orphans = owner;
    struct cluster *cluster = orphans->cluster;
    struct shard *shard = orphans->shard;
    struct orphan_range *range = orphans->ranges;
    int64_t now_ns = cluster->sim.now_ns;
    int64_t next_ns = max64(range->ready_ns, shard->down_until_ns);
    if (next_ns <= now_ns && range->documents == 0) {
        memmove(range, range + 1, --orphans->count * sizeof *range);
        cluster->upheavals++;
    } else if (next_ns <= now_ns) {
        double each_ns = cost_scan_keys(shard->hardware, 1) +
                         cost_write_documents(shard->hardware, 1, 0, cluster->indexes);
        int64_t batch = cluster->release->deletion_batch;
        int64_t documents =
            batch ? min64(range->documents, batch) : shard_slice(shard, range->documents, each_ns);
        int64_t bytes = (int64_t)((uint128)range->bytes * documents / range->documents);
        shard_allocate(shard, cluster->scenario->cluster.storage);
        range->documents -= documents;
        range->bytes -= bytes;
        shard->documents -= documents;
        shard->bytes -= bytes;
        next_ns =
            shard_work(shard, now_ns, (double)documents * each_ns) + (batch ? BATCH_PAUSE_NS : 0);
    }
    if (orphans->count) {
        sim_set_timer(&cluster->sim, &orphans->timer, next_ns);
    }
}

void orphans_init(struct orphans *orphans, struct cluster *cluster, int32_t shard)
{
    *orphans = (struct orphans){.cluster = cluster,
                                .shard = &cluster->shards[shard],
                                .timer = {.fire = delete_some, .owner = orphans}};
}

void orphans_finish(struct orphans *orphans)
{
    free(orphans->ranges);
}

void orphans_add(struct orphans *orphans, const struct shardsim_chunk *range, int64_t delay_ns)
{
    struct sim *sim = &orphans->cluster->sim;
    int64_t ready_ns = sim->now_ns + delay_ns;
    orphans->ranges = memory_reserve(orphans->ranges, &orphans->capacity, orphans->count + 1,
                                     sizeof *orphans->ranges);
    size_t at = orphans->count++;
    for (; at > 0 && orphans->ranges[at - 1].ready_ns > ready_ns; at--) {
        orphans->ranges[at] = orphans->ranges[at - 1];
    }
    orphans->ranges[at] =
        (struct orphan_range){range->min, range->max, range->documents, range->bytes, ready_ns};
    if (at == 0) {
        sim_set_timer(sim, &orphans->timer, ready_ns);
    }
}

const struct orphan_range *orphans_in_the_way(const struct orphans *orphans, shardsim_key min,
                                              shardsim_key max)
{
    bool any = orphans->cluster->release->orphan_rule == ORPHANS_REFUSE_ANY;
    for (size_t i = orphans->count; i-- > 0;) {
        if (any || (orphans->ranges[i].min < max && min < orphans->ranges[i].max)) {
            return &orphans->ranges[i];
        }
    }
    return NULL;
}
