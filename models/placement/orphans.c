#include "models/placement/orphans.h"

#include "models/collection/paging.h"

#include <stdlib.h>
#include <string.h>

#define BATCH_PAUSE_NS (20 * MILLISECOND_NS)

static void delete_some(void *owner)
{
    struct orphans *orphans = owner;
    struct cluster *cluster = orphans->job.cluster;
    struct shard *shard = &cluster->shards[orphans->shard];
    struct orphan_range *range = orphans->ranges;
    struct collection *collection = range->collection;
    int64_t now_ns = cluster->sim.now_ns;
    int64_t next_ns = max64(range->ready_ns, shard->down_until_ns);
    if (next_ns <= now_ns && range->documents == 0) {
        orphans->ranges++;
        orphans->count--;
        /* Where any deletion holds a move up, so does one of another collection. */
        if (cluster->release->orphan_rule == ORPHANS_REFUSE_ANY) {
            cluster_upheave(cluster);
        } else {
            collection_upheave(collection);
        }
    } else if (next_ns <= now_ns) {
        double each_ns = shard->hardware->delete_orphan_ns +
                         cost_move_document(shard->hardware, 0, collection->layout.indexes,
                                            collection->layout.scattered_indexes);
        struct sweep sweep = sweep_to_delete(collection);
        double paged_ns = each_ns + paging_sweep_each_ns(collection, orphans->shard, sweep);
        int64_t batch = cluster->release->deletion_batch;
        int64_t slice = batch ? batch : shard_slice(shard, range->documents, paged_ns);
        int64_t pause_ns = batch ? BATCH_PAUSE_NS : 0;
        int64_t turns = job_turns(cluster, !chunks_are_exact(&collection->layout.table),
                                  (double)slice * paged_ns + (double)pause_ns);
        int64_t documents = min64(range->documents, turns * slice);
        int64_t bytes = (int64_t)((uint128)range->bytes * documents / range->documents);
        shard_allocate(shard, &collection->portions[orphans->shard],
                       cluster->scenario->cluster.storage);
        range->documents -= documents;
        range->bytes -= bytes;
        collection_adjust(collection, orphans->shard, -documents, -bytes);
        next_ns = shard_work(shard, now_ns, (double)documents * each_ns) +
                  paging_sweep(collection, orphans->shard, sweep, documents) +
                  (documents + slice - 1) / slice * pause_ns;
    }
    if (orphans->count) {
        job_then(&orphans->job, delete_some, next_ns);
    }
}

static void free_ranges(void *job)
{
    free(((struct orphans *)job)->storage);
}

struct orphans *orphans_create(struct cluster *cluster, int32_t shard)
{
    struct orphans *orphans = job_create(cluster, sizeof *orphans);
    orphans->job.finish = free_ranges;
    orphans->shard = shard;
    return orphans;
}

/* A donor can fall a hundred thousand ranges behind, so the queue seldom closes up. */
static void make_room(struct orphans *orphans)
{
    size_t deleted = (size_t)(orphans->ranges - orphans->storage);
    if (deleted > orphans->count) {
        memcpy(orphans->storage, orphans->ranges, orphans->count * sizeof *orphans->ranges);
        deleted = 0;
    }
    orphans->storage = memory_reserve(orphans->storage, &orphans->capacity,
                                      deleted + orphans->count + 1, sizeof *orphans->storage);
    orphans->ranges = orphans->storage + deleted;
}

void orphans_add(struct orphans *orphans, struct collection *collection,
                 const struct shardsim_chunk *range, int64_t delay_ns)
{
    int64_t ready_ns = collection->cluster->sim.now_ns + delay_ns;
    make_room(orphans);
    size_t at = orphans->count++;
    for (; at > 0 && orphans->ranges[at - 1].ready_ns > ready_ns; at--) {
        orphans->ranges[at] = orphans->ranges[at - 1];
    }
    orphans->ranges[at] = (struct orphan_range){range->min,       range->max,   collection,
                                                range->documents, range->bytes, ready_ns};
    if (at == 0) {
        job_then(&orphans->job, delete_some, ready_ns);
    }
}

void orphans_drop(struct orphans *orphans, struct collection *collection)
{
    size_t kept = 0;
    for (size_t i = 0; i < orphans->count; i++) {
        const struct orphan_range *range = &orphans->ranges[i];
        if (range->collection == collection) {
            collection_adjust(collection, orphans->shard, -range->documents, -range->bytes);
        } else {
            orphans->ranges[kept++] = *range;
        }
    }
    orphans->count = kept;
    if (!kept) {
        sim_cancel_timer(&collection->cluster->sim, &orphans->job.timer);
    }
}

const struct orphan_range *orphans_in_the_way(const struct orphans *orphans,
                                              const struct collection *collection, shardsim_key min,
                                              shardsim_key max)
{
    bool any = collection->cluster->release->orphan_rule == ORPHANS_REFUSE_ANY;
    for (size_t i = orphans->count; i-- > 0;) {
        const struct orphan_range *range = &orphans->ranges[i];
        if (any || (range->collection == collection && range->min < max && min < range->max)) {
            return range;
        }
    }
    return NULL;
}
