#include "models/traffic/routing.h"

#include "models/traffic/targeting.h"
#include "models/traffic/writes.h"

/* False if the router refuses the request. */
static bool target_filter(struct traffic *traffic, struct request *request)
{
    const struct operation *operation = &request->operation;
    struct chunk *chunk = request_chunk(request);
    request->owner = chunk_owner_at(chunk, request->routed_stamp);
    request->part_count = 0;
    if (operation->targeting == TARGET_RANGE || operation->targeting == TARGET_RANGES) {
        target_ranges(traffic, request, !request->retried);
    } else if (operation->targeting == TARGET_KEY) {
        target_owner(request);
        if (!request->retried) {
            traffic_count_load(traffic, request->collection, chunk, &operation->key,
                               &operation->key, operation->kind);
        }
    }
    bool narrowed = request->part_count > 0;
    if (!request->retried) {
        count_filter(request, request->part_count);
    }
    if (!narrowed) { /* A write too can match only where a read would look. */
        target_all(traffic, request, false);
    }
    return !request_writes(request) ||
           (narrowed && request->part_count == 1 && write_is_plain(operation->access)) ||
           write_plan(traffic, request, narrowed);
}

/* For a batch, or a filter that may reach several shards or take several rounds. */
OUT_OF_LINE int64_t route_parts(struct traffic *traffic, struct request *request)
{
    struct cluster *cluster = traffic->cluster;
    const struct hardware *hardware = &cluster->hardware;
    const struct operation *operation = &request->operation;
    struct router *router = &cluster->routers[request->router];
    bool first_round = !request->retried;
    double bytes = 0;
    if (request_is_batch(request)) {
        first_round = first_round && request->first == 0;
        target_inserts(traffic, request);
        bytes = request->parts[0].bytes;
    } else if (!target_filter(traffic, request)) {
        request->step = STEP_FAIL;
        return router_work(cluster, router, hardware->router_request_ns);
    }
    double cost_ns = cost_route(hardware, first_round, request->part_count,
                                first_round ? operation->count : 0, operation->size_bytes);
    request->step = STEP_SERVE_PARTS;
    target_release(traffic, request);
    return router_send(cluster, router, request->part_count, cost_ns) +
           (int64_t)cost_transfer(hardware, bytes);
}

int64_t route(struct traffic *traffic, struct request *request)
{
    const struct cluster *cluster = traffic->cluster;
    const struct cached_table *cached = table_of(cluster, request->router, request);
    if (RARELY(!is_ready(cached, cluster->sim.now_ns))) {
        return retry_at_router(traffic, request);
    }
    request->routed_stamp = cached->stamp;
    if (!is_single(&request->operation)) {
        return route_parts(traffic, request);
    }
    bool first_round = !request->retried;
    return route_single(traffic, request, request->retried,
                        cost_route(&cluster->hardware, first_round, 1, first_round, 0)) +
           price_way_out(cluster, &request->operation);
}

int64_t merge(struct traffic *traffic, struct request *request)
{
    if (RARELY(request->rounds)) {
        return write_end_round(traffic, request);
    }
    struct cluster *cluster = traffic->cluster;
    float results = request->operation.access->results;
    double cost_ns = cost_merge(&cluster->hardware, request->part_count, request->returned,
                                request->operation.size_bytes);
    request->step = STEP_REPLY;
    request->returned =
        (float)min_real(request->returned, results > 0 ? results : request->operation.limit);
    return router_work(cluster, &cluster->routers[request->router], cost_ns);
}
