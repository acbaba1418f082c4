/* What mongos does with a request: it picks shards from its cached table, and merges their answers.
 * Each step sets the request's next one, and returns its time. */
#pragma once

#include "models/traffic/retries.h"

/* For a batch, or a filter that may reach several shards or take several rounds. */
int64_t route_parts(struct traffic *traffic, struct request *request);

int64_t merge(struct traffic *traffic, struct request *request);

/* Returns when the router is done. */
ALWAYS_INLINE int64_t router_work(struct cluster *cluster, struct router *router, double cost_ns)
{
    cost_ns *= jitter_next(&cluster->jitter);
    cluster->meters.work.routers_ns += cost_ns;
    return station_serve(router->cores, cluster->sim.now_ns, cost_ns);
}

/* Returns when a round for so many shards has left the router. */
ALWAYS_INLINE int64_t router_send(struct cluster *cluster, struct router *router, int32_t targets,
                                  double cost_ns)
{
    return max64(router_work(cluster, router, cost_ns) - targets * cluster->route_tail_ns,
                 cluster->sim.now_ns);
}

/* Counts a filter that the router sees for the first time. With no `targets`, it asks every shard.
 */
ALWAYS_INLINE void count_filter(const struct request *request, int32_t targets)
{
    struct counters *counters = &request->collection->counters;
    if (targets) {
        ++*(targets == 1 ? &counters->single_shard : &counters->multi_shard);
        key_meter_see(&request->collection->keys, request->operation.key);
    } else {
        counters->scatter_gather++;
    }
}

/* Whether a write for one shard takes one round, like a read. */
static inline bool write_is_plain(const struct access *access)
{
    return !access->changes_key && !access->refusal_on_one_shard;
}

/* One document to insert, or a filter on one key. */
ALWAYS_INLINE bool is_single(const struct operation *operation)
{
    return operation->kind == OPERATION_INSERT
               ? operation->count == 1
               : operation->targeting == TARGET_KEY &&
                     (operation->kind == OPERATION_QUERY || write_is_plain(operation->access));
}

ALWAYS_INLINE int64_t route(struct traffic *traffic, struct request *request, bool retried)
{
    struct cluster *cluster = traffic->cluster;
    const struct operation *operation = &request->operation;
    struct router *router = &cluster->routers[request->router];
    const struct cached_table *cached = &router->tables[operation->collection];
    if (RARELY(cluster->sim.now_ns < cached->open_ns || cached->stamp == NO_TABLE)) {
        return retry_at_router(traffic, request);
    }
    request->routed_stamp = cached->stamp;
    if (RARELY(!is_single(operation))) {
        return route_parts(traffic, request);
    }
    struct chunk *chunk = request_chunk(request);
    request->owner = chunk_owner_at(chunk, request->routed_stamp);
    double bytes = 0;
    if (operation->kind == OPERATION_INSERT) {
        bytes = operation->size_bytes;
    } else if (!retried) {
        traffic_count_load(traffic, request->collection, chunk, operation->key, operation->kind);
        count_filter(request, 1);
    }
    int64_t sent_ns =
        router_send(cluster, router, 1, cost_route(&cluster->hardware, !retried, 1, !retried, 0));
    request->step = STEP_SERVE_SINGLE;
    return sent_ns + (int64_t)cost_transfer(&cluster->hardware, bytes);
}
