#include "models/cluster/cluster.h"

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
        .route_tail_ns = (int64_t)cost_route_tail(hardware),
        .scenario = scenario,
        .release = spec->release,
        .portions = memory_allocate(scenario->collection_count * spec->shard_total,
                                    sizeof *cluster->portions),
        .counting_since_ns = -1,
        .error = error,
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
        shard_init(&cluster->shards[i], scenario, spec->shards[i].hardware, host);
        cache_init(&cluster->shards[i].cache, spec->shards[i].hardware,
                   spec->storage != STORAGE_WIREDTIGER,
                   random_substream(random_stream(scenario->seed, "cache"), i));
    }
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

int64_t config_request(struct cluster *cluster, bool writes, int64_t chunks)
{
    const struct hardware *hardware = &cluster->hardware;
    double cost_ns = cost_config(hardware, writes, (double)chunks) * jitter_next(&cluster->jitter);
    cluster->meters.work.config_ns += cost_ns;
    bool replicates = writes && cluster->scenario->cluster.config_servers > 1;
    return station_serve(cluster->config.cores, cluster->sim.now_ns, cost_ns) +
           (int64_t)(2 * hardware->network_ns + (replicates ? hardware->replication_ns : 0));
}
