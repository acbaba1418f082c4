#include "models/monitor/headroom.h"

#include <math.h>

#define SATURATED 0.9

static void consider(struct bottleneck *busiest, enum resource resource, int32_t shard, double use)
{
    if (use > busiest->utilization) {
        *busiest = (struct bottleneck){resource, shard, use, use > SATURATED};
    }
}

void headroom_assess(struct result_phase *phase, const struct cluster_spec *cluster)
{
    struct bottleneck *busiest = &phase->bottleneck;
    *busiest = (struct bottleneck){.shard = -1};
    phase->assessed = true;
    phase->shard_utilization = phase->disk_utilization = NAN;
    double shared_cores = cluster->hardware.shared_cores;
    double host = phase->router_utilization + phase->config_utilization + phase->client_utilization;
    for (size_t i = 0; i < phase->shard_count; i++) {
        const struct result_shard *shard = &phase->shards[i];
        const struct hardware *own = cluster->shards[i].hardware;
        double cores =
            own->shard_cpu > 0 && shared_cores > 0
                ? fmin(1, shard->utilization * shared_cores / hardware_shard_capacity(own))
                : shard->utilization;
        host += shard->utilization;
        phase->shard_utilization = fmax(phase->shard_utilization, cores);
        phase->disk_utilization = fmax(phase->disk_utilization, shard->disk_utilization);
        consider(busiest, RESOURCE_SHARD_CORES, (int32_t)i, cores);
        consider(busiest, RESOURCE_DISK, (int32_t)i, shard->disk_utilization);
    }
    consider(busiest, RESOURCE_ROUTERS, -1, phase->router_utilization);
    consider(busiest, RESOURCE_CLIENTS, -1, phase->client_utilization);
    consider(busiest, RESOURCE_CONFIG, -1, phase->config_utilization);
    consider(busiest, RESOURCE_HOST, -1, shared_cores > 0 ? fmin(1, host) : 0);
    phase->headroom = busiest->utilization > 0 ? 1 / busiest->utilization : NAN;
}
