/* What mongos does with a request: it picks shards from its cached table, and merges their answers.
 * Each step sets the request's next one, and returns its time. */
#pragma once

#include "models/traffic/retries.h"
#include "models/traffic/targeting.h"
#include "models/traffic/writes.h"

#include <math.h>

/* False if the router refuses the request. */
ALWAYS_INLINE bool target_filter(struct traffic *traffic, struct request *request)
{
    const struct operation *operation = &request->operation;
    struct chunk *chunk = target_owner(request, request->items);
    if (operation->targeting == TARGET_RANGE) {
        target_ranges(traffic, request, &operation->range, 1);
    } else if (operation->targeting == TARGET_RANGES) {
        target_ranges(traffic, request, operation->ranges, operation->range_count);
    } else if (operation->targeting == TARGET_KEY && !request->retried) {
        traffic_count_load(traffic, request->collection, chunk, operation->key, request->kind);
    }
    bool narrowed = operation->targeting != TARGET_ALL && request->part_count > 0;
    if (!request->retried) {
        struct counters *counters = &request->collection->counters;
        if (narrowed) {
            ++*(request->part_count == 1 ? &counters->single_shard : &counters->multi_shard);
            key_meter_see(&request->collection->keys, operation->key);
        } else {
            counters->scatter_gather++;
        }
    }
    if (request_writes(request)) {
        const struct access *access = operation->access;
        bool plain = narrowed && request->part_count == 1 && !access->changes_key &&
                     !access->refusal_on_one_shard;
        return plain || write_plan(traffic, request, narrowed);
    }
    if (!narrowed) {
        target_all(traffic, request);
    }
    return true;
}

/* Returns when the router is done. */
ALWAYS_INLINE int64_t router_work(struct cluster *cluster, struct router *router, double cost_ns)
{
    cost_ns *= jitter_next(&cluster->jitter);
    cluster->meters.work.routers_ns += cost_ns;
    return station_serve(router->cores, cluster->sim.now_ns, cost_ns);
}

ALWAYS_INLINE int64_t route(struct traffic *traffic, struct request *request)
{
    struct cluster *cluster = traffic->cluster;
    const struct hardware *hardware = &cluster->hardware;
    struct router *router = &cluster->routers[request->router];
    const struct cached_table *cached = &router->tables[request->operation.collection];
    if (RARELY(cluster->sim.now_ns < cached->open_ns || cached->stamp == NO_TABLE)) {
        return retry_at_router(traffic, request);
    }
    bool first_round = request->part_count == 0;
    request->routed_stamp = cached->stamp;
    double bytes = 0;
    if (request->kind == OPERATION_INSERT) {
        target_owner(request, &request->items[request->first]);
        request->end = request->first + 1;
        if (RARELY(request->end < request->operation.count)) {
            target_more_inserts(traffic, request);
        }
        bytes = request->parts[0].bytes;
    } else if (RARELY(!target_filter(traffic, request))) {
        request->step = STEP_FAIL;
        return router_work(cluster, router, hardware->router_request_ns);
    }
    double cost_ns =
        cost_route(hardware, first_round, request->part_count,
                   first_round ? request->operation.count : 0, request->operation.size_bytes);
    request->step = STEP_SERVE;
    int64_t sent_ns =
        router_work(cluster, router, cost_ns) - request->part_count * cluster->route_tail_ns;
    return max64(sent_ns, cluster->sim.now_ns) + (int64_t)cost_transfer(hardware, bytes);
}

OUT_OF_LINE int64_t merge(struct traffic *traffic, struct request *request)
{
    if (RARELY(request->rounds)) {
        return write_end_round(traffic, request);
    }
    struct cluster *cluster = traffic->cluster;
    float results = request->operation.access->results;
    double cost_ns = cost_merge(&cluster->hardware, request->part_count, request->returned,
                                request->operation.size_bytes);
    request->step = STEP_REPLY;
    request->returned = fminf(request->returned, results > 0 ? results : request->operation.limit);
    return router_work(cluster, &cluster->routers[request->router], cost_ns);
}
