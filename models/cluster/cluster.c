#include "models/cluster/cluster.h"

#include "base/format.h"
#include "models/indexes.h"

#include <stdlib.h>

static void count_indexes(struct cluster *cluster, const struct documents *documents)
{
    struct index_list indexes = indexes_of(&cluster->scenario->collections[0]);
    cluster->indexes = (double)indexes.count;
    for (size_t i = 0; i < indexes.count; i++) {
        const struct key_field *first = indexes.each[i].fields;
        const struct field *lead = documents_field(documents, first->name);
        cluster->scattered_indexes += first->hashed || (lead && !lead->monotonic);
    }
    free(indexes.each);
}

/* A process runs on the shared host if there is one, and otherwise on cores of its own. */
static struct station *place_process(struct station *host, struct station *own, double cores)
{
    if (host || cores == 0) {
        return host;
    }
    station_init(own, (int64_t)cores);
    return own;
}

void cluster_init(struct cluster *cluster, const struct scenario *scenario,
                  const struct documents *documents, const struct shard_key *shard_key,
                  struct error *error)
{
    const struct cluster_spec *spec = &scenario->cluster;
    const struct hardware *hardware = &spec->hardware;
    *cluster = (struct cluster){
        .hardware = *hardware,
        .shards = memory_allocate(spec->shard_total, sizeof *cluster->shards),
        .routers = memory_allocate(spec->routers, sizeof *cluster->routers),
        .shard_count = (int32_t)spec->shard_count,
        .route_tail_ns = (int64_t)cost_route_tail(hardware),
        .scenario = scenario,
        .release = spec->release,
        .shard_key = shard_key,
        .chunk_size_bytes = spec->chunk_size_bytes,
        .counting_since_ns = -1,
        .error = error,
    };
    sim_init(&cluster->sim);
    chunks_init(&cluster->table, scenario, &scenario->collections[0], 0, shard_key->bits,
                documents);
    jitter_init(&cluster->jitter, hardware->variability, random_stream(scenario->seed, "service"));
    count_indexes(cluster, documents);

    struct station *host = place_process(NULL, &cluster->host.cores, hardware->shared_cores);
    cluster->client_cores = place_process(host, &cluster->own_client_cores, hardware->client_cores);
    cluster->config.cores = place_process(host, &cluster->config.own_cores, hardware->config_cores);
    for (struct router *router = cluster->routers; router < cluster->routers + spec->routers;
         router++) {
        router->cores = place_process(host, &router->own_cores, hardware->router_cores);
    }
    for (int64_t i = 0; i < spec->shard_total; i++) {
        shard_init(&cluster->shards[i], spec, spec->shards[i].hardware, host,
                   (int64_t)cluster->indexes);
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
    }
    station_finish(&cluster->config.own_cores);
    station_finish(&cluster->own_client_cores);
    station_finish(&cluster->host.cores);
    free(cluster->shards);
    free(cluster->routers);
    free(cluster->meters.keys.samples);
    log_finish(&cluster->log);
    chunks_finish(&cluster->table);
    sim_finish(&cluster->sim);
}

void cluster_update_chunk_size(struct cluster *cluster)
{
    const struct cluster_spec *spec = &cluster->scenario->cluster;
    if (cluster->chunk_size_bytes >= spec->chunk_size_max_bytes) {
        return;
    }
    double bytes = 0;
    double chunks = 0;
    for (int32_t i = 0; i < cluster->shard_count; i++) {
        bytes += (double)cluster->table.shards[i].bytes;
        chunks += cluster->table.shards[i].draining ? 0 : (double)spec->chunks_per_shard;
    }
    while (cluster->chunk_size_bytes < spec->chunk_size_max_bytes &&
           bytes > chunks * (double)cluster->chunk_size_bytes) {
        cluster->chunk_size_bytes =
            min64(2 * cluster->chunk_size_bytes, spec->chunk_size_max_bytes);
        log_add(&cluster->log, log_notice(cluster->sim.now_ns, -1), "the chunk size grew to %s",
                format_bytes((double)cluster->chunk_size_bytes).text);
    }
}

void cluster_update_sizes(struct cluster *cluster)
{
    cluster_update_chunk_size(cluster);
    for (int32_t i = 0; i < cluster->shard_count; i++) {
        struct shard *shard = &cluster->shards[i];
        double disk_bytes = shard->hardware->disk_bytes;
        shard_allocate(shard, cluster->scenario->cluster.storage);
        if (!shard->full_ns && disk_bytes > 0 && (double)shard->allocated_bytes > disk_bytes) {
            shard->full_ns = max64(1, cluster->sim.now_ns);
            log_add(&cluster->log, log_notice(cluster->sim.now_ns, i), "its disk of %s is full",
                    format_bytes(disk_bytes).text);
        }
    }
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

bool router_refresh(struct cluster *cluster, struct router *router)
{
    if (!config_is_readable(cluster)) {
        return false;
    }
    const struct chunk_table *table = &cluster->table;
    int64_t changed = router->stamp == NO_TABLE ? table->count : 2 * (table->stamp - router->stamp);
    router->open_ns =
        max64(router->open_ns, config_request(cluster, false, min64(changed, table->count)));
    router->stamp = table->stamp;
    cluster->meters.counters.refreshes++;
    return true;
}

void cluster_erase(struct cluster *cluster, struct chunk *chunk, shardsim_key key,
                   int32_t size_bytes)
{
    int64_t removed_bytes;
    chunk = chunks_remove_document(&cluster->table, chunk, key, size_bytes, &removed_bytes);
    struct shard *shard = &cluster->shards[chunk->view.shard];
    shard_allocate(shard, cluster->scenario->cluster.storage);
    cluster->meters.counters.deletions++;
    shard->documents--;
    shard->bytes -= removed_bytes;
}
