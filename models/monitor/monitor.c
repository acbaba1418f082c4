#include "models/monitor/monitor.h"

#include "models/documents/generated.h"
#include "models/monitor/headroom.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static void take_reading(const struct monitor *monitor, const struct counters *totals,
                         struct reading *reading)
{
    const struct cluster *cluster = monitor->cluster;
    reading->at_ns = cluster->sim.now_ns;
    reading->counters = *totals;
    for (int32_t i = 0; i < cluster->shard_count; i++) {
        reading->tallies[i] = cluster->shards[i].tally;
    }
}

static int64_t sum(const int64_t reads_and_writes[2])
{
    return reads_and_writes[false] + reads_and_writes[true];
}

static double mean_of(double weighted, const struct imbalance *imbalance)
{
    return imbalance->weight > 0 ? weighted / imbalance->weight : NAN;
}

static void close_interval(struct monitor *monitor)
{
    const struct cluster *cluster = monitor->cluster;
    int64_t total = 0;
    int64_t most = 0;
    int64_t shards = 0;
    double total_work = 0, most_work = 0;
    for (int32_t i = 0; i < cluster->shard_count; i++) {
        const struct shard *shard = &cluster->shards[i];
        double work = (shard->tally.work_ns - monitor->interval_work_ns[i]) /
                      hardware_shard_capacity(shard->hardware);
        monitor->interval_work_ns[i] = shard->tally.work_ns;
        total_work += work;
        most_work = fmax(most_work, work);
        int64_t operations =
            sum(cluster->shards[i].tally.operations) - monitor->interval_operations[i];
        monitor->interval_operations[i] += operations;
        total += operations;
        most = max64(most, operations);
        shards += operations > 0 || cluster_uses_shard(cluster, i);
    }
    monitor->most_work += most_work;
    monitor->mean_work += total_work / (double)max64(shards, 1);
    monitor->point_imbalance.weight += (double)total;
    monitor->point_imbalance.load += (double)most * (double)shards;
    monitor->point_imbalance.shards += (double)total * (double)shards;
    catalog_take_stock(monitor->catalog);
}

static void describe_shard(const struct monitor *monitor, int32_t index, struct series_shard *out)
{
    const struct cluster *cluster = monitor->cluster;
    const struct shard_tally *now = &cluster->shards[index].tally;
    const struct shard_tally *then = &monitor->point.tallies[index];
    const struct stock *stock = &monitor->catalog->stocks[index];
    *out = (struct series_shard){
        .documents = stock->documents,
        .chunks = stock->chunks,
        .jumbo = stock->jumbo,
        .data_bytes = stock->bytes,
        .allocated_bytes = cluster->shards[index].allocated_bytes,
        .reads = now->operations[false] - then->operations[false],
        .writes = now->operations[true] - then->operations[true],
        .inserts = now->inserts - then->inserts,
        .read_requests = now->requests[false] - then->requests[false],
        .write_requests = now->requests[true] - then->requests[true],
        .read_ns = now->time_ns[false] - then->time_ns[false],
        .write_ns = now->time_ns[true] - then->time_ns[true],
    };
}

static const struct histogram *combine(struct monitor *monitor, const struct histogram latency[2])
{
    if (!latency[false].count || !latency[true].count) {
        return &latency[latency[true].count > 0];
    }
    monitor->both = latency[false];
    histogram_merge(&monitor->both, &latency[true]);
    return &monitor->both;
}

static void record_point(struct monitor *monitor, const struct counters *now,
                         const struct imbalance *imbalance)
{
    struct cluster *cluster = monitor->cluster;
    const struct histogram *latency = combine(monitor, cluster->meters.latency);
    struct series_point *point = series_append(&monitor->series);
    *point = (struct series_point){
        .start_ns = monitor->point.at_ns,
        .end_ns = cluster->sim.now_ns,
        .operations = sum(now->operations) - sum(monitor->point.counters.operations),
        .failed_operations = now->failed_operations - monitor->point.counters.failed_operations,
        .p50_ns = histogram_quantile(latency, 0.5),
        .p99_ns = histogram_quantile(latency, 0.99),
        .load_imbalance = mean_of(imbalance->load, imbalance),
        .load_floor = mean_of(imbalance->floor, imbalance),
        .totals = *now,
        .chunk_size_bytes = monitor->catalog->chunk_size_bytes,
        .shards = point->shards,
    };
    for (int32_t i = 0; i < cluster->shard_count; i++) {
        describe_shard(monitor, i, &point->shards[i]);
    }
}

static void close_point(struct monitor *monitor)
{
    struct cluster *cluster = monitor->cluster;
    struct imbalance *imbalance = &monitor->point_imbalance;
    const struct counters totals = catalog_counters(monitor->catalog);
    double hottest = 0;
    for (size_t i = 0; i < monitor->catalog->count; i++) {
        hottest =
            fmax(hottest, key_space_drain(&monitor->key_space, &monitor->catalog->collections[i]));
    }
    double least = imbalance->weight > 0 ? hottest * mean_of(imbalance->shards, imbalance) : 0;
    imbalance->floor = fmin(imbalance->load, fmax(imbalance->weight, least));
    if (cluster->sim.now_ns > monitor->point.at_ns) {
        record_point(monitor, &totals, imbalance);
        key_space_advance(&monitor->key_space, false);
    }
    monitor->phase_imbalance.weight += imbalance->weight;
    monitor->phase_imbalance.load += imbalance->load;
    monitor->phase_imbalance.floor += imbalance->floor;
    *imbalance = (struct imbalance){0};
    for (int writes = 0; writes < 2; writes++) {
        histogram_merge(&monitor->latency[writes], &cluster->meters.latency[writes]);
        histogram_clear(&cluster->meters.latency[writes]);
    }
    take_reading(monitor, &totals, &monitor->point);
}

/* Intervals in which nothing can happen are passed over. */
static void tick(void *owner)
{
    struct monitor *monitor = owner;
    struct sim *sim = &monitor->cluster->sim;
    close_interval(monitor);
    if (sim->now_ns - monitor->point.at_ns >= monitor->series.step_ns) {
        close_point(monitor);
    }
    int64_t wake_ns = min64(monitor->point.at_ns + monitor->series.step_ns, sim_next_work_ns(sim));
    sim_set_timer(sim, &monitor->tick_timer,
                  sim_next_beat_ns(sim, monitor->cluster->scenario->monitor_interval_ns, wake_ns));
}

/* Throughput, latency and imbalance count from here. */
static void end_warmup(void *owner)
{
    struct monitor *monitor = owner;
    struct cluster *cluster = monitor->cluster;
    close_interval(monitor);
    close_point(monitor);
    monitor->warm_ns = cluster->sim.now_ns;
    monitor->warm_operations = sum(monitor->point.counters.operations);
    monitor->phase_imbalance = (struct imbalance){0};
    monitor->most_work = monitor->mean_work = 0;
    histogram_clear(&monitor->latency[false]);
    histogram_clear(&monitor->latency[true]);
    sim_set_timer(&cluster->sim, &monitor->tick_timer,
                  cluster->sim.now_ns + cluster->scenario->monitor_interval_ns);
}

/* The one that will have the most documents. Any with a shard key goes before those without. */
static const struct collection *largest_sharded(const struct catalog *catalog)
{
    const struct scenario *scenario = catalog->cluster->scenario;
    size_t largest = 0;
    int64_t most = 0;
    for (size_t i = 0; i < catalog->count; i++) {
        const struct collection_spec *spec = &scenario->collections[i];
        int64_t size =
            documents_expected(scenario, spec) + (spec->unsharded ? 0 : 2 * DOCUMENTS_MAX);
        largest = size > most ? i : largest;
        most = max64(most, size);
    }
    return &catalog->collections[largest];
}

struct monitor *monitor_create(struct catalog *catalog)
{
    size_t shards = (size_t)catalog->cluster->shard_total;
    struct monitor *monitor = memory_allocate(1, sizeof *monitor);
    monitor->cluster = catalog->cluster;
    monitor->catalog = catalog;
    monitor->collections = memory_allocate(catalog->count, sizeof *monitor->collections);
    monitor->portion_operations =
        memory_allocate(catalog->count * shards, sizeof *monitor->portion_operations);
    monitor->tick_timer = (struct timer){.fire = tick, .owner = monitor, .background = true};
    monitor->warm_timer = (struct timer){.fire = end_warmup, .owner = monitor};
    monitor->interval_operations = memory_allocate(shards, sizeof *monitor->interval_operations);
    monitor->interval_work_ns = memory_allocate(shards, sizeof *monitor->interval_work_ns);
    monitor->point.tallies = memory_allocate(shards, sizeof *monitor->point.tallies);
    monitor->phase.tallies = memory_allocate(shards, sizeof *monitor->phase.tallies);
    monitor->rows = memory_allocate(shards, sizeof *monitor->rows);
    monitor->series.shard_total = shards;
    monitor->series.step_ns = 1;
    key_space_init(&monitor->key_space, largest_sharded(catalog));
    return monitor;
}

void monitor_destroy(struct monitor *monitor)
{
    series_finish(&monitor->series);
    free(monitor->collections);
    free(monitor->rows);
    free(monitor->portion_operations);
    free(monitor->interval_operations);
    free(monitor->interval_work_ns);
    free(monitor->point.tallies);
    free(monitor->phase.tallies);
    free(monitor);
}

void monitor_start_phase(struct monitor *monitor, int64_t warmup_ns)
{
    struct cluster *cluster = monitor->cluster;
    const struct counters totals = catalog_counters(monitor->catalog);
    take_reading(monitor, &totals, &monitor->phase);
    monitor->work = cluster->meters.work;
    end_warmup(monitor);
    if (warmup_ns) {
        sim_set_timer(&cluster->sim, &monitor->warm_timer, cluster->sim.now_ns + warmup_ns);
    }
}

static struct result_latency summarize(const struct histogram *latency)
{
    return (struct result_latency){latency->count ? latency->sum / (double)latency->count : NAN,
                                   histogram_quantile(latency, 0.5),
                                   histogram_quantile(latency, 0.99),
                                   histogram_quantile(latency, 0.999)};
}

void monitor_describe_latency(struct monitor *monitor, const struct histogram latency[2],
                              struct result_phase *phase)
{
    phase->latency = summarize(combine(monitor, latency));
    phase->read_latency = summarize(&latency[false]);
    phase->write_latency = summarize(&latency[true]);
}

static double busy_share(const struct monitor *monitor, double busy_ns)
{
    double elapsed_ns = (double)(monitor->cluster->sim.now_ns - monitor->phase.at_ns);
    return elapsed_ns > 0 ? fmin(1, fmax(0, busy_ns) / elapsed_ns) : NAN;
}

/* On a shared host, each group's work is a share of the host's cores. */
static double utilization(const struct monitor *monitor, double work_ns, double own_cores)
{
    const struct cluster *cluster = monitor->cluster;
    double cores = cluster->hardware.shared_cores > 0 ? cluster->hardware.shared_cores : own_cores;
    return busy_share(monitor, work_ns / cores);
}

static void describe_shards(const struct monitor *monitor, struct result_phase *phase,
                            struct arena *arena)
{
    const struct cluster *cluster = monitor->cluster;
    phase->shard_count = (size_t)cluster->shard_count;
    phase->shards = arena_allocate(arena, phase->shard_count, sizeof *phase->shards);
    double most = 0;
    double total = 0;
    double used = 0;
    double all_requests = 0, all_misses = 0;
    for (int32_t i = 0; i < cluster->shard_count; i++) {
        const struct shard *shard = &cluster->shards[i];
        const struct stock *owned = &monitor->catalog->stocks[i];
        const struct shard_tally *then = &monitor->phase.tallies[i];
        double requests = (double)(sum(shard->tally.requests) - sum(then->requests));
        double misses = (double)(shard->tally.misses - then->misses);
        all_requests += requests;
        all_misses += misses;
        phase->shards[i] = (struct result_shard){
            .documents = owned->documents,
            .chunks = owned->chunks,
            .jumbo = owned->jumbo,
            .orphans = owned->orphans,
            .operations = sum(shard->tally.operations) - sum(then->operations),
            .inserts = shard->tally.inserts - then->inserts,
            .data_bytes = owned->bytes,
            .allocated_bytes = cluster_uses_shard(cluster, i) ? shard->allocated_bytes : 0,
            .utilization = utilization(monitor, shard->tally.work_ns - then->work_ns,
                                       hardware_shard_capacity(shard->hardware)),
            .disk_utilization = busy_share(monitor, shard->tally.disk_ns - then->disk_ns),
            .cache_miss_ratio = requests > 0 ? misses / requests : NAN,
            .draining = shard->draining,
        };
        most = fmax(most, (double)owned->bytes);
        total += (double)owned->bytes;
        used += cluster_uses_shard(cluster, i);
    }
    phase->cache_miss_ratio = all_requests > 0 ? all_misses / all_requests : NAN;
    phase->size_imbalance = total > 0 ? most * used / total : NAN;
}

#define COUNT_SINCE(id, member, ...) phase->member = now->member - then->member;
#define AND_SAME(id, type, member, ...) &&(double)a[i].member == (double)b[i].member

static bool are_same(const struct result_shard *a, const struct result_shard *b, size_t count)
{
    size_t i = 0;
    while (i < count SHARD_METRICS(AND_SAME)) {
        i++;
    }
    return i == count;
}

/* Most of a large cluster's collections sit out most phases, so they keep their rows. */
static struct result_shard *keep_shards(struct collection_reading *last,
                                        const struct result_shard *shards, size_t count,
                                        struct arena *arena)
{
    if (count != last->shard_count || !are_same(shards, last->shards, count)) {
        last->shards =
            memcpy(arena_allocate(arena, count, sizeof *shards), shards, count * sizeof *shards);
        last->shard_count = count;
    }
    return last->shards;
}

/* Nothing happens between phases, so the end of one is the start of the next. */
static void describe_collection(struct monitor *monitor, const struct collection *collection,
                                struct result_phase_collection *phase, struct arena *arena)
{
    const struct cluster *cluster = monitor->cluster;
    struct collection_reading *last = &monitor->collections[collection->number];
    const struct counters *now = &collection->counters, *then = &last->counters;
    COUNTER_METRICS(COUNT_SINCE)
    last->counters = *now;
    for (int32_t i = 0; i < cluster->shard_count; i++) {
        const struct portion *portion = &collection->portions[i];
        int64_t *operations = &monitor->portion_operations[portion - cluster->portions];
        struct stock stock = collection_stock(collection, i);
        monitor->rows[i] = (struct result_shard){
            .documents = stock.documents,
            .chunks = stock.chunks,
            .jumbo = stock.jumbo,
            .orphans = stock.orphans,
            .operations = portion->operations - *operations,
            .data_bytes = stock.bytes,
        };
        *operations = portion->operations;
    }
    phase->shards = keep_shards(last, monitor->rows, (size_t)cluster->shard_count, arena);
}

void monitor_end_phase(struct monitor *monitor, struct result_phase *phase, struct arena *arena)
{
    struct cluster *cluster = monitor->cluster;
    const struct hardware *hardware = &cluster->hardware;
    if (monitor->warm_timer.place) { /* The load ended within its warm-up, so nothing counts. */
        sim_cancel_timer(&cluster->sim, &monitor->warm_timer);
        end_warmup(monitor);
    }
    close_interval(monitor);
    close_point(monitor);
    series_absorb_sliver(&monitor->series, monitor->warm_ns);
    const struct counters *now = &monitor->point.counters, *then = &monitor->phase.counters;
    const struct work *work = &cluster->meters.work;
    const struct imbalance *imbalance = &monitor->phase_imbalance;
    double warm_seconds = (double)(cluster->sim.now_ns - monitor->warm_ns) / SECOND_NS;
    *phase = (struct result_phase){
        .start_ns = monitor->phase.at_ns,
        .duration_ns = cluster->sim.now_ns - monitor->phase.at_ns,
        .elapsed_ns = cluster->sim.now_ns - monitor->phase.at_ns,
        .throughput = warm_seconds > 0
                          ? (double)(sum(now->operations) - monitor->warm_operations) / warm_seconds
                          : NAN,
        .load_imbalance = mean_of(imbalance->load, imbalance),
        .work_imbalance = monitor->mean_work > 0 ? monitor->most_work / monitor->mean_work : NAN,
        .load_floor = mean_of(imbalance->floor, imbalance),
        .operations = sum(now->operations) - sum(then->operations),
        .chunk_size_bytes = monitor->catalog->chunk_size_bytes,
        .router_utilization =
            utilization(monitor, work->routers_ns - monitor->work.routers_ns,
                        hardware->router_cores * (double)cluster->scenario->cluster.routers),
        .config_utilization =
            utilization(monitor, work->config_ns - monitor->work.config_ns, hardware->config_cores),
        .client_utilization =
            cluster->client_cores
                ? utilization(monitor, work->clients_ns - monitor->work.clients_ns,
                              hardware->client_cores)
                : NAN,
    };
    COUNTER_METRICS(COUNT_SINCE)
    monitor_describe_latency(monitor, monitor->latency, phase);
    describe_shards(monitor, phase, arena);
    headroom_assess(phase, &cluster->scenario->cluster);
    phase->collections = arena_allocate(arena, monitor->catalog->count, sizeof *phase->collections);
    for (size_t i = 0; i < monitor->catalog->count; i++) {
        describe_collection(monitor, &monitor->catalog->collections[i], &phase->collections[i],
                            arena);
    }
}

void monitor_publish(struct monitor *monitor, struct result *result)
{
    struct key_space *space = &monitor->key_space;
    series_publish(&monitor->series, result);
    key_space_advance(space, true);
    if (!space->count) {
        return;
    }
    result->key_space_of = space->collection->layout.spec;
    result->key_space_since_ns = space->since_ns;
    result->frame_count = space->count;
    result->frames = arena_allocate(&result->arena, space->count, sizeof *result->frames);
    memcpy(result->frames, space->frames, space->count * sizeof *result->frames);
    result->bin_keys = arena_allocate(&result->arena, KEY_SPACE_BINS, sizeof *result->bin_keys);
    for (size_t bin = 0; bin < KEY_SPACE_BINS; bin++) {
        result->bin_keys[bin] = shard_key_decode(&space->collection->layout.codec->key,
                                                 space->bin_mins[bin], &result->arena);
    }
}
