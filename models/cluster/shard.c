#include "models/cluster/shard.h"

#include "models/cluster/disk.h"

#include <assert.h>
#include <math.h>

enum { MMAPV1_RECORD_HEADER_BYTES = 16 };
#define MMAPV1_FIRST_FILE_BYTES (64 * MIB)
#define MMAPV1_FILE_MAX_BYTES (2047 * MIB) /* just short of 2 GiB, so that offsets fit 31 bits */
#define WIREDTIGER_PAGE_BYTES (4 * KIB)

static bool reads_from_secondaries(const struct scenario *scenario)
{
    bool reads = false;
    for (size_t p = 0; p < scenario_phase_total(scenario); p++) {
        const struct load_spec *load = &scenario->phases[p].load;
        for (size_t i = 0; i < load->operation_count; i++) {
            reads |= load->operations[i].read_preference == READ_SECONDARY;
        }
    }
    return reads;
}

void shard_init(struct shard *shard, const struct scenario *scenario,
                const struct hardware *hardware, struct station *host, struct random flush_luck)
{
    const struct cluster_spec *spec = &scenario->cluster;
    bool is_pool = spec->shard_queues > 1;
    *shard = (struct shard){
        .secondary_cores = host,
        .cores = host ? host : &shard->own_cores,
        .hardware = hardware,
        .slowdown = 1,
        .limited = hardware->shard_cpu > 0,
        /* A request is served on arriving by the usual way, and cannot be answered before that. */
        .detour_ns = (int64_t)fmax(2 * (hardware->network_ns - spec->hardware.network_ns),
                                   -spec->hardware.network_ns),
        .commits = spec->write_concern == WRITE_CONCERN_MAJORITY,
        .replicates = spec->replicas > 1 || host || hardware->journal_variability > 0 || is_pool,
        .is_pool = is_pool,
        .flush_luck = flush_luck,
        .secondaries = (int32_t)spec->replicas - 1,
        .group_start_ns = -HOUR_NS,
        .flush_ns = (int64_t)(hardware->journal_ns + hardware->journal_work_ns),
        .flush_ns_per_byte = disk_limit_ns(hardware, disk_stream(hardware, 1)),
    };
    station_init(&shard->own_cores, (int64_t)hardware->shard_cores);
    station_init(&shard->disk, (int64_t)hardware->disk_queue);
    if (shard->secondaries && reads_from_secondaries(scenario)) {
        station_init(&shard->own_secondary_cores,
                     shard->secondaries * (int64_t)hardware->shard_cores);
        station_init(&shard->secondary_disks, shard->secondaries * (int64_t)hardware->disk_queue);
        shard->secondary_cores = host ? host : &shard->own_secondary_cores;
    }
}

void shard_finish(struct shard *shard)
{
    cache_finish(&shard->cache);
    station_finish(&shard->own_cores);
    station_finish(&shard->disk);
    station_finish(&shard->own_secondary_cores);
    station_finish(&shard->secondary_disks);
}

void shard_allocate(struct shard *shard, struct portion *portion, enum storage_engine engine)
{
    assert(portion->documents >= 0 && portion->bytes >= 0);
    int64_t needed = shard_disk_bytes(shard, portion->bytes) + portion_index_bytes(portion);
    if (engine == STORAGE_WIREDTIGER) {
        needed =
            (needed + WIREDTIGER_PAGE_BYTES - 1) / WIREDTIGER_PAGE_BYTES * WIREDTIGER_PAGE_BYTES;
    } else {
        needed += portion->documents * MMAPV1_RECORD_HEADER_BYTES;
    }
    int64_t growth = max64(0, needed - portion->file_bytes);
    portion->file_bytes += growth;
    shard->file_bytes += growth;
    if (engine == STORAGE_WIREDTIGER) {
        shard->allocated_bytes = shard->file_bytes;
    }
    while (shard->allocated_bytes < shard->file_bytes) {
        shard->last_file_bytes = max64(MMAPV1_FIRST_FILE_BYTES,
                                       min64(2 * shard->last_file_bytes, MMAPV1_FILE_MAX_BYTES));
        shard->allocated_bytes += shard->last_file_bytes;
    }
}

void shard_drop_files(struct shard *shard, struct portion *portion, enum storage_engine engine)
{
    shard->file_bytes -= portion->file_bytes;
    portion->file_bytes = 0;
    shard_allocate(shard, portion, engine);
}

/* The kernel lets a shard run at full speed until it has had its share of a period, and then stops
 * it until the next one. What a period leaves unused is lost. */
int64_t shard_spend_quota(struct shard *shard, int64_t now_ns, double cost_ns)
{
    double share = hardware_shard_capacity(shard->hardware);
    shard->quota_spent_ns = fmin(
        fmax(shard->quota_spent_ns, (double)(now_ns - now_ns % CPU_PERIOD_NS)) + cost_ns / share,
        (double)STATION_FOREVER_NS);
    return (int64_t)(shard->quota_spent_ns -
                     fmod(shard->quota_spent_ns, CPU_PERIOD_NS) * (1 - share));
}

int64_t shard_work_within_quota(struct shard *shard, int64_t now_ns, double cost_ns)
{
    double work_ns = 0;
    int64_t done_ns = station_work(shard->cores, now_ns, cost_ns * shard->slowdown, &work_ns);
    shard->tally.work_ns += work_ns;
    return max64(done_ns, shard_spend_quota(shard, now_ns, work_ns));
}

int64_t shard_work_on_secondary(struct shard *shard, int64_t now_ns, double cost_ns)
{
    return shard_shares_host(shard)
               ? shard_work(shard, now_ns, cost_ns)
               : station_serve(shard->secondary_cores, now_ns, cost_ns * shard->slowdown);
}

/* Work in the background for so many members at once, from `start_ns` on. Unless it `queues` for
 * the secondaries' cores or the shared host's, each member is taken to have a core to spare. */
static int64_t background_work(struct shard *shard, int32_t members, bool queues, int64_t now_ns,
                               int64_t start_ns, double cost_ns)
{
    int64_t end_ns = start_ns + (members ? (int64_t)fmin(cost_ns, 0.5 * TIME_MAX_NS) : 0);
    for (int32_t i = 0; queues && i < members; i++) {
        end_ns = max64(end_ns, shard_work_on_secondary(shard, now_ns, cost_ns));
    }
    return min64(end_ns, STATION_FOREVER_NS);
}

int64_t shard_apply_on_secondaries(struct shard *shard, int64_t now_ns, int64_t done_ns,
                                   double cost_ns)
{
    return background_work(shard, shard->secondaries, shard->secondary_cores, now_ns, done_ns,
                           cost_ns * shard->hardware->secondary_share);
}

/* A constant plus an exponential, like a service time. */
static int64_t journal_wait_ns(struct shard *shard)
{
    const struct hardware *hardware = shard->hardware;
    double spread = hardware->journal_variability;
    double luck = spread > 0 ? -log1p(-random_unit(random_next(&shard->flush_luck))) : 0;
    return (int64_t)(hardware->journal_ns * (1 - spread + spread * luck));
}

int64_t shard_replicate(struct shard *shard, int64_t now_ns, int64_t done_ns, double cost_ns)
{
    const struct hardware *hardware = shard->hardware;
    int32_t secondaries = shard->secondaries;
    int64_t copied_ns = shard_apply_on_secondaries(shard, now_ns, done_ns, cost_ns);
    if (!shard->commits) {
        return done_ns;
    }
    if (done_ns > shard->group_start_ns || shard->is_pool) {
        shard->group_start_ns = shard->is_pool ? done_ns : max64(done_ns, shard->group_end_ns);
        int64_t flushed_ns = background_work(shard, 1, shard_shares_host(shard), now_ns,
                                             shard->group_start_ns, hardware->journal_work_ns) +
                             journal_wait_ns(shard);
        shard->group_end_ns = background_work(shard, secondaries, shard->secondary_cores, now_ns,
                                              flushed_ns, hardware->replication_work_ns) +
                              (secondaries ? (int64_t)hardware->replication_ns : 0);
    }
    return shard->group_end_ns +
           min64(copied_ns - done_ns, STATION_FOREVER_NS - shard->group_end_ns);
}
