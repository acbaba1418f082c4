/* What mongos does with a request: it picks shards from its cached table, and merges their answers.
 * Each step sets the request's next one, and returns its time. */
#pragma once

#include "models/traffic/retries.h"

int64_t route(struct traffic *traffic, struct request *request);
int64_t merge(struct traffic *traffic, struct request *request);

/* Returns when the router is done. */
ALWAYS_INLINE int64_t router_work(struct cluster *cluster, struct router *router, double cost_ns)
{
    cost_ns *= jitter_next(&cluster->jitter);
    return station_work(router->cores, cluster->sim.now_ns, cost_ns,
                        &cluster->meters.work.routers_ns);
}

/* Returns when a round for so many shards has left the router. */
ALWAYS_INLINE int64_t router_send(struct cluster *cluster, struct router *router, int32_t targets,
                                  double cost_ns)
{
    int64_t tail_ns = cluster->route_tail_ns + (targets - 1) * cluster->target_tail_ns;
    return max64(router_work(cluster, router, cost_ns) - tail_ns, cluster->sim.now_ns);
}

/* Counts a filter that the router sees for the first time. With no `targets`, it asks every shard.
 */
ALWAYS_INLINE void count_filter(const struct request *request, int32_t targets)
{
    struct counters *counters = &request->collection->counters;
    if (targets) {
        ++*(targets == 1 ? &counters->single_shard : &counters->multi_shard);
        key_meter_see(&request->collection->keys, &request->operation.key);
    } else {
        counters->scatter_gather++;
    }
}

/* The router's table of the request's collection. */
ALWAYS_INLINE const struct cached_table *table_of(const struct cluster *cluster, int32_t router,
                                                  const struct request *request)
{
    return &cluster->routers[router].tables[request->operation.collection];
}

/* It is not while the router refreshes it, has none yet, or is down. */
ALWAYS_INLINE bool is_ready(const struct cached_table *cached, int64_t now_ns)
{
    return now_ns >= cached->open_ns && cached->stamp != NO_TABLE;
}

/* Returns when it leaves the router. */
ALWAYS_INLINE int64_t route_single(struct traffic *traffic, struct request *request, bool retried,
                                   double cost_ns)
{
    struct cluster *cluster = traffic->cluster;
    const struct operation *operation = &request->operation;
    struct router *router = &cluster->routers[request->router];
    struct chunk *chunk = request_chunk(request);
    request->owner = chunk_owner_at(chunk, request->routed_stamp);
    if (operation->kind != OPERATION_INSERT && !retried) {
        traffic_count_load(traffic, request->collection, chunk, &operation->key, &operation->key,
                           operation->kind);
        count_filter(request, 1);
    }
    request->step = STEP_SERVE_SINGLE;
    return router_send(cluster, router, 1, cost_ns);
}
