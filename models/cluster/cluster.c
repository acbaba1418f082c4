#include "models/cluster/cluster.h"

#include "models/cluster/throttle.h"
#include "models/cluster/write_out.h"

#include <math.h>
#include <stdlib.h>

/* A process runs on the shared host if there is one, and otherwise on cores of its own. */
static struct station *place_process(struct station *host, struct station *own, double cores)
{
    if (host || cores == 0) {
        return host;
    }
    station_init(own, (int64_t)cores);
    return own;
}

/* Gives cores that are in use a scheduler, if their hardware has one or they are in groups. */
static void schedule(struct station *station, double cores, const struct hardware *hardware,
                     int64_t processes, int64_t groups, struct random *seeds)
{
    struct scheduling rules = {INFINITY, .groups = groups};
    if (hardware->time_slice_ns > 0) {
        rules =
            (struct scheduling){hardware->time_slice_ns,   hardware->affinity, hardware->wake_ns,
                                hardware->housekeeping_ns, processes,          groups};
    }
    if (station->free_ns && (hardware->time_slice_ns > 0 || groups > 1)) {
        station->scheduler =
            scheduler_create((int64_t)cores, rules, (struct random){random_next(seeds)});
    }
}

static void schedule_hosts(struct cluster *cluster)
{
    const struct cluster_spec *spec = &cluster->scenario->cluster;
    const struct hardware *hardware = &spec->hardware;
    struct random seeds = random_stream(cluster->scenario->seed, "cores");
    schedule(&cluster->host.cores, hardware->shared_cores, hardware,
             spec->shard_total * spec->replicas + spec->routers + 1, 1, &seeds);
    for (int64_t i = 0; i < spec->routers; i++) {
        schedule(&cluster->routers[i].own_cores, hardware->router_cores, hardware, 1, 1, &seeds);
    }
    for (struct shard *shard = cluster->shards; shard < cluster->shards + spec->shard_total;
         shard++) {
        double cores = shard->hardware->shard_cores;
        schedule(&shard->own_cores, cores, shard->hardware, 1, spec->shard_queues, &seeds);
        schedule(&shard->own_secondary_cores, shard->secondaries * cores, shard->hardware,
                 shard->secondaries, spec->shard_queues, &seeds);
    }
}

void cluster_init(struct cluster *cluster, const struct scenario *scenario, struct error *error)
{
    const struct cluster_spec *spec = &scenario->cluster;
    const struct hardware *hardware = &spec->hardware;
    *cluster = (struct cluster){
        .hardware = *hardware,
        .shards = memory_allocate(spec->shard_total, sizeof *cluster->shards),
        .routers = memory_allocate(spec->routers, sizeof *cluster->routers),
        .shard_count = (int32_t)spec->shard_count,
        .shard_total = (int32_t)spec->shard_total,
        .route_tail_ns = (int64_t)cost_route_tail(hardware, 1),
        .target_tail_ns = (int64_t)(cost_route_tail(hardware, 1) - cost_route_tail(hardware, 0)),
        .scenario = scenario,
        .release = spec->release,
        .portions = memory_allocate(scenario->collection_count * spec->shard_total,
                                    sizeof *cluster->portions),
        .counting_since_ns = -1,
        .error = error,
        .journal = journal_create(scenario->collection_count),
    };
    sim_init(&cluster->sim);
    jitter_init(&cluster->jitter, hardware->variability, random_stream(scenario->seed, "service"));

    struct station *host = place_process(NULL, &cluster->host.cores, hardware->shared_cores);
    cluster->client_cores = place_process(host, &cluster->own_client_cores, hardware->client_cores);
    cluster->config.cores = place_process(host, &cluster->config.own_cores, hardware->config_cores);
    for (struct router *router = cluster->routers; router < cluster->routers + spec->routers;
         router++) {
        router->cores = place_process(host, &router->own_cores, hardware->router_cores);
        router->tables = memory_allocate(scenario->collection_count, sizeof *router->tables);
    }
    for (int64_t i = 0; i < spec->shard_total; i++) {
        shard_init(&cluster->shards[i], scenario, spec->shards[i].hardware, host,
                   random_substream(random_stream(scenario->seed, "journal"), i));
        cache_init(&cluster->shards[i].cache, spec->shards[i].hardware,
                   spec->storage != STORAGE_WIREDTIGER,
                   random_substream(random_stream(scenario->seed, "cache"), i));
    }
    schedule_hosts(cluster);
    cluster->plain = true;
    for (const struct shard *shard = cluster->shards; shard < cluster->shards + spec->shard_total;
         shard++) {
        cluster->plain &= shard_is_plain(shard) && shard->hardware == hardware;
    }
    write_out_start(cluster);
    throttle_start(cluster);
}

void cluster_finish(struct cluster *cluster)
{
    const struct cluster_spec *spec = &cluster->scenario->cluster;
    for (int64_t i = 0; i < spec->shard_total; i++) {
        shard_finish(&cluster->shards[i]);
    }
    for (int64_t i = 0; i < spec->routers; i++) {
        station_finish(&cluster->routers[i].own_cores);
        free(cluster->routers[i].tables);
    }
    station_finish(&cluster->config.own_cores);
    station_finish(&cluster->own_client_cores);
    station_finish(&cluster->host.cores);
    free(cluster->shards);
    free(cluster->routers);
    free(cluster->portions);
    log_finish(&cluster->log);
    journal_finish(&cluster->journal);
    sim_finish(&cluster->sim);
}

bool config_is_readable(const struct cluster *cluster)
{
    return cluster->config.lost < cluster->scenario->cluster.config_servers;
}

bool config_is_writable(const struct cluster *cluster)
{
    return 2 * cluster->config.lost < cluster->scenario->cluster.config_servers;
}

int64_t config_request_after(struct cluster *cluster, int64_t after_ns, bool writes, int64_t chunks)
{
    const struct hardware *hardware = &cluster->hardware;
    double cost_ns = cost_config(hardware, writes, (double)chunks) * jitter_next(&cluster->jitter);
    cluster->meters.work.config_ns += cost_ns;
    bool replicates = writes && cluster->scenario->cluster.config_servers > 1;
    int64_t now_ns = cluster->sim.now_ns;
    int64_t done_ns = after_ns > now_ns ? after_ns + (int64_t)cost_ns
                                        : station_serve(cluster->config.cores, now_ns, cost_ns);
    return done_ns +
           (int64_t)(2 * hardware->network_ns + (replicates ? hardware->replication_ns : 0));
}

int64_t config_refresh(struct cluster *cluster, int64_t changed, int64_t chunks)
{
    int64_t read = min64(changed, chunks);
    int64_t copied = cluster->release->copies_table ? chunks - read : 0;
    return config_request(cluster, false, read) +
           (int64_t)cost_copy_table(&cluster->hardware, (double)copied);
}

int64_t config_request(struct cluster *cluster, bool writes, int64_t chunks)
{
    return config_request_after(cluster, 0, writes, chunks);
}

double cluster_disk_fill(const struct cluster *cluster)
{
    double fill = NAN;
    for (int32_t i = 0; i < cluster->shard_count; i++) {
        const struct shard *shard = &cluster->shards[i];
        if (!shard->draining && shard->hardware->disk_bytes > 0) {
            fill = fmax(fill, (double)shard->allocated_bytes / shard->hardware->disk_bytes);
        }
    }
    return fill;
}
