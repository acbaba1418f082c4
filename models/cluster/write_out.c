#include "models/cluster/write_out.h"

#include "models/cluster/cluster.h"

#include <math.h>

#define LOOK_NS (50 * MILLISECOND_NS)
#define CHECKPOINT_NS MINUTE_NS
#define UPDATES_TARGET 0.025     /* of the cache: eviction_updates_target */
#define DIRTY_TARGET 0.05        /* and eviction_dirty_target */
#define BURST_BYTES (10.0 * MIB) /* a collection's page grows to this size in memory */
#define ENTRY_BYTES 96.0         /* in memory, for a write to a collection, the oplog or an index */
enum { EVICTION_THREADS = 4 };

struct writer {
    struct job job;
    struct shard *shard;
    double seen_bytes, seen_changes; /* the shard's tallies at the last look */
    double bytes, changes; /* written but not written out, and the updates and deletes among that */
    int64_t checkpoint_ns;
    double evicting_ns, checkpointing_ns; /* the work that is left */
};

/* What a shard stores of all collections. */
static struct portion holdings(const struct writer *writer)
{
    const struct cluster *cluster = writer->job.cluster;
    const struct portion *portion = cluster->portions + (writer->shard - cluster->shards);
    struct portion all = {0};
    for (size_t i = 0; i < cluster->scenario->collection_count;
         i++, portion += cluster->shard_total) {
        all.documents += portion->documents;
        all.bytes += portion->bytes;
        all.index_bytes_each += portion_index_bytes(portion);
    }
    all.index_bytes_each /= max64(1, all.documents);
    return all;
}

/* False if nothing has been written since the last look. */
static bool note_writes(struct writer *writer)
{
    const struct shard_tally *tally = &writer->shard->tally;
    double bytes = tally->written_bytes - writer->seen_bytes;
    double changes = (double)(tally->operations[true] - tally->inserts) - writer->seen_changes;
    writer->seen_bytes = tally->written_bytes;
    writer->seen_changes += changes;
    writer->bytes += bytes;
    writer->changes += changes;
    return bytes > 0;
}

static double share_to_evict(double bytes, double target_bytes)
{
    return bytes > target_bytes ? fmin(1, fmax(bytes - target_bytes, BURST_BYTES) / bytes) : 0;
}

/* Returns the work to write out all that is in memory, or else what exceeds the cache's targets.
 * Updates and deletes are taken to fall on any page, which is then written whole. Beyond the cache,
 * models/collection/paging.h charges for those pages instead. */
static double write_out(struct writer *writer, bool all)
{
    enum { COLLECTION_AND_OPLOG = 2 };
    const struct shard *shard = writer->shard;
    const struct hardware *hardware = shard->hardware;
    struct portion held = holdings(writer);
    double documents = held.documents ? writer->bytes / (double)portion_mean_bytes(&held) : 0;
    double indexes = (double)held.index_bytes_each / INDEX_ENTRY_BYTES;
    double memory = writer->bytes + documents * (COLLECTION_AND_OPLOG + indexes) * ENTRY_BYTES;
    double pages = fmax(1, (double)held.bytes / shard->cache.page_bytes);
    double dirty = shard_fits_cache(shard) ? -pages * expm1(-writer->changes / pages) : 0;
    double share = all ? 1
                       : fmax(share_to_evict(memory, UPDATES_TARGET * hardware->cache_bytes),
                              share_to_evict(dirty * shard->cache.page_bytes,
                                             DIRTY_TARGET * hardware->cache_bytes));
    double work_ns = hardware->write_out * cost_write_documents(hardware, documents, 0, indexes) +
                     (dirty + writer->bytes / shard->cache.page_bytes) * hardware->write_back_ns;
    writer->bytes *= 1 - share;
    /* As many changes as would have touched the pages that stay dirty. */
    writer->changes = share > 0 ? -pages * log1p(-dirty * (1 - share) / pages) : writer->changes;
    return share * work_ns;
}

static void look(struct writer *writer, int64_t now_ns)
{
    if (now_ns >= writer->checkpoint_ns) {
        double work_ns = write_out(writer, true);
        /* If the run was idle when the checkpoint fell due, it is long over. */
        writer->checkpointing_ns += now_ns < writer->checkpoint_ns + SECOND_NS ? work_ns : 0;
        writer->checkpoint_ns = (now_ns / CHECKPOINT_NS + 1) * CHECKPOINT_NS;
    }
    if (note_writes(writer)) {
        writer->evicting_ns += write_out(writer, false);
    }
}

/* A checkpoint has one thread, and eviction several. */
static void step(void *job)
{
    struct writer *writer = job;
    struct cluster *cluster = writer->job.cluster;
    struct sim *sim = &cluster->sim;
    look(writer, sim->now_ns);
    int64_t next_ns = job_take_turn(cluster, writer->shard, &writer->checkpointing_ns);
    for (int i = 0; i < EVICTION_THREADS && writer->evicting_ns > 0; i++) {
        next_ns = max64(next_ns, job_take_turn(cluster, writer->shard, &writer->evicting_ns));
    }
    job_then(&writer->job, step,
             next_ns ? next_ns : sim_next_beat_ns(sim, LOOK_NS, sim_next_work_ns(sim)));
}

void write_out_start(struct cluster *cluster)
{
    for (int32_t i = 0; i < cluster->shard_total; i++) {
        if (cluster->shards[i].hardware->write_out > 0 &&
            cluster->scenario->cluster.storage == STORAGE_WIREDTIGER) {
            struct writer *writer = job_create(cluster, sizeof *writer);
            writer->shard = &cluster->shards[i];
            writer->checkpoint_ns = CHECKPOINT_NS;
            writer->job.timer.background = true;
            job_then(&writer->job, step, LOOK_NS);
        }
    }
}
