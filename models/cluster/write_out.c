#include "models/cluster/write_out.h"

#include "models/cluster/cluster.h"

#include <math.h>

#define LOOK_NS (50 * MILLISECOND_NS)
#define CHECKPOINT_NS MINUTE_NS
#define UPDATES_TARGET 0.025     /* of the cache: eviction_updates_target */
#define DIRTY_TARGET 0.05        /* and eviction_dirty_target */
#define BURST_BYTES (10.0 * MIB) /* a collection's page grows to this size in memory */
#define ENTRY_BYTES 96.0         /* in memory, for a write to a collection, the oplog or an index */

struct writer {
    struct job job;
    struct shard *shard;
    double seen_bytes, seen_changes; /* the shard's tallies at the last look */
    double bytes, changes; /* written but not written out, and the updates and deletes among that */
    int64_t checkpoint_ns;
    double pending_ns;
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

/* Returns the work to write out all that is in memory, or else what exceeds the cache's target.
 * Updates and deletes are taken to fall on any page, which is then written whole. */
static double write_out(struct writer *writer, bool all)
{
    enum { COLLECTION_AND_OPLOG = 2 };
    const struct hardware *hardware = writer->shard->hardware;
    struct portion held = holdings(writer);
    double documents = held.documents ? writer->bytes / (double)portion_mean_bytes(&held) : 0;
    double indexes = (double)held.index_bytes_each / INDEX_ENTRY_BYTES;
    double memory = writer->bytes + documents * (COLLECTION_AND_OPLOG + indexes) * ENTRY_BYTES;
    double excess = memory - UPDATES_TARGET * hardware->cache_bytes;
    if (!all && excess <= 0) {
        return 0;
    }
    double share = all ? 1 : fmin(1, fmax(excess, BURST_BYTES) / memory);
    double stored = fmax(1, (double)held.bytes);
    double pages_bytes =
        fmin(-stored * expm1(-writer->changes * writer->shard->cache.page_bytes / stored),
             DIRTY_TARGET * hardware->cache_bytes);
    double work_ns =
        cost_write_documents(hardware, documents, writer->bytes + pages_bytes, indexes);
    writer->bytes *= 1 - share;
    writer->changes *= 1 - share;
    return share * work_ns * hardware->write_out;
}

static void look(struct writer *writer, int64_t now_ns)
{
    if (now_ns >= writer->checkpoint_ns) {
        double work_ns = write_out(writer, true);
        /* If the run was idle when the checkpoint fell due, it is long over. */
        writer->pending_ns += now_ns < writer->checkpoint_ns + SECOND_NS ? work_ns : 0;
        writer->checkpoint_ns = (now_ns / CHECKPOINT_NS + 1) * CHECKPOINT_NS;
    }
    if (note_writes(writer)) {
        writer->pending_ns += write_out(writer, false);
    }
}

static void take_turn(void *job)
{
    struct writer *writer = job;
    struct shard *shard = writer->shard;
    struct cluster *cluster = writer->job.cluster;
    int64_t now_ns = cluster->sim.now_ns;
    look(writer, now_ns);
    double turn_ns = fmax(shard->request_ns, SHORTEST_TURN_NS);
    double work_ns = fmin(writer->pending_ns, turn_ns * (double)job_turns(cluster, true, turn_ns));
    writer->pending_ns -= work_ns;
    job_then(&writer->job, take_turn,
             work_ns > 0
                 ? shard_work(shard, now_ns, work_ns)
                 : sim_next_beat_ns(&cluster->sim, LOOK_NS, sim_next_work_ns(&cluster->sim)));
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
            job_then(&writer->job, take_turn, LOOK_NS);
        }
    }
}
