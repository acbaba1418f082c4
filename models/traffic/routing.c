/* What mongos does with a request: it picks shards from its cached table, and merges their answers.
 */
#include "models/traffic/traffic.h"

#include <stdlib.h>
#include <string.h>

#define SERVER_SELECTION_NS (30 * SECOND_NS) /* how long a driver looks for a router */
#define SUB_BATCH_MAX_BYTES (16 * MIB)

static struct part *add_part(struct request *request, int32_t shard)
{
    if (__builtin_expect(request->part_count == request->part_capacity, 0)) {
        struct part *parts = memory_resize(NULL, request->part_capacity *= 4, sizeof *parts);
        memcpy(parts, request->parts, request->part_count * sizeof *parts);
        free(request->parts == &request->only_part ? NULL : request->parts);
        request->parts = parts;
    }
    request->parts[request->part_count] = (struct part){.shard = shard};
    return &request->parts[request->part_count++];
}

static struct part *part_for(struct traffic *traffic, struct request *request, int32_t shard)
{
    if (traffic->part_of[shard] < 0) {
        traffic->part_of[shard] = request->part_count;
        return add_part(request, shard);
    }
    return &request->parts[traffic->part_of[shard]];
}

static void forget_parts(struct traffic *traffic, const struct request *request)
{
    for (int32_t i = 0; i < request->part_count; i++) {
        traffic->part_of[request->parts[i].shard] = -1;
    }
}

/* An ordered round ends where the shard changes. Any round ends when one shard's part is full. */
static void target_inserts(struct traffic *traffic, struct request *request)
{
    const struct cluster *cluster = traffic->cluster;
    bool ordered = request->operation.spec->ordered;
    int32_t end = request->first;
    for (bool full = false; end < request->operation.count && !full; end++) {
        struct item *item = &request->items[end];
        item->chunk = chunks_find(&cluster->table, item->key);
        int32_t shard = chunk_owner_at(item->chunk, request->routed_stamp);
        if (ordered && request->part_count && request->parts[0].shard != shard) {
            break;
        }
        struct part *part = part_for(traffic, request, shard);
        item->part = traffic->part_of[shard];
        part->documents++;
        part->bytes += (float)item->size_bytes;
        full =
            part->documents >= cluster->release->batch_limit || part->bytes >= SUB_BATCH_MAX_BYTES;
    }
    request->end = end;
    forget_parts(traffic, request);
}

/* A write for several shards goes to all of them, and a read to all that own a chunk. */
static void target_all(struct traffic *traffic, struct request *request)
{
    const struct cluster *cluster = traffic->cluster;
    bool writes = request_writes(request) && cluster->sharded;
    request->part_count = 0;
    for (int32_t i = 0; i < cluster->shard_count; i++) {
        if (writes ? cluster_uses_shard(cluster, i) : cluster->table.shards[i].chunks > 0) {
            add_part(request, i)->bytes = (float)cluster->table.shards[i].documents;
        }
    }
}

/* Walks the chunks that the ranges touch, until every shard is reached. */
static void target_ranges(struct traffic *traffic, struct request *request,
                          const struct key_range *ranges, size_t count)
{
    const struct cluster *cluster = traffic->cluster;
    const struct chunk *last = NULL;
    for (const struct key_range *range = ranges; range < ranges + count; range++) {
        for (struct chunk *chunk = chunks_find(&cluster->table, range->first);
             chunk && chunk->view.min <= range->last; chunk = chunk->next) {
            if (chunk != last) {
                int32_t shard = chunk_owner_at(chunk, request->routed_stamp);
                part_for(traffic, request, shard)->bytes += (float)chunk->view.documents;
                if (!request->retried) {
                    shardsim_key key =
                        range->first > chunk->view.min ? range->first : chunk->view.min;
                    traffic_count_load(traffic, chunk, key, request->operation.spec->kind);
                }
            }
            last = chunk;
            if (request->part_count == cluster->shard_count &&
                !(traffic->weights[request->operation.spec->kind] > 0)) {
                break;
            }
        }
    }
    forget_parts(traffic, request);
}

static void target_filter(struct traffic *traffic, struct request *request)
{
    struct cluster *cluster = traffic->cluster;
    const struct operation *operation = &request->operation;
    struct chunk *chunk = request->only_item.chunk = chunks_find(&cluster->table, operation->key);
    if (operation->targeting == TARGET_KEY) {
        add_part(request, chunk_owner_at(chunk, request->routed_stamp))->bytes = 1;
        if (!request->retried) {
            traffic_count_load(traffic, chunk, operation->key, operation->spec->kind);
        }
    } else if (operation->targeting == TARGET_RANGE) {
        target_ranges(traffic, request, &operation->range, 1);
    } else if (operation->targeting == TARGET_RANGES) {
        target_ranges(traffic, request, operation->ranges, operation->range_count);
    }
    bool narrowed = request->part_count > 0;
    if (!request->retried) {
        struct counters *counters = &cluster->meters.counters;
        counters->scatter_gather += !narrowed;
        counters->single_shard += request->part_count == 1;
        counters->multi_shard += request->part_count > 1;
        if (narrowed) {
            key_meter_see(&cluster->meters.keys, operation->key);
        }
    }
    if (!narrowed || (request->part_count > 1 && request_writes(request))) {
        target_all(traffic, request);
    }
}

int64_t traffic_retry(struct traffic *traffic, struct request *request, int64_t until_ns,
                      int64_t patience_ns)
{
    int64_t now_ns = traffic->cluster->sim.now_ns;
    if (!request->patience_ns) {
        request->patience_ns = now_ns + patience_ns;
    }
    request->step = until_ns > request->patience_ns ? STEP_FAIL : STEP_ROUTE;
    return max64(now_ns, min64(until_ns, request->patience_ns));
}

/* The router is refreshing, has no table yet, or is down. In that case the driver turns to another.
 */
static int64_t await_router(struct traffic *traffic, struct request *request)
{
    struct cluster *cluster = traffic->cluster;
    int64_t now_ns = cluster->sim.now_ns;
    struct router *router = &cluster->routers[request->router];
    if (router->down_until_ns > now_ns) {
        request->router = traffic_live_router(traffic, request->router);
        cluster->meters.counters.retries++;
        int64_t hop_ns = (int64_t)(2 * cluster->hardware.network_ns);
        return traffic_retry(
            traffic, request,
            max64(now_ns + hop_ns, cluster->routers[request->router].down_until_ns),
            SERVER_SELECTION_NS);
    }
    if (router->stamp == NO_TABLE && !router_refresh(cluster, router)) {
        return traffic_retry(traffic, request, now_ns + SECOND_NS, CONFIG_PATIENCE_NS);
    }
    return router->open_ns;
}

int32_t traffic_live_router(const struct traffic *traffic, int32_t preferred)
{
    const struct cluster *cluster = traffic->cluster;
    int32_t count = (int32_t)cluster->scenario->cluster.routers;
    int32_t best = preferred;
    for (int32_t i = 1; i < count && cluster->routers[best].down_until_ns > cluster->sim.now_ns;
         i++) {
        int32_t other = (preferred + i) % count;
        best = cluster->routers[other].down_until_ns < cluster->routers[best].down_until_ns ? other
                                                                                            : best;
    }
    return best;
}

/* Returns when the router is done. */
static int64_t router_work(struct cluster *cluster, struct router *router, double cost_ns)
{
    cost_ns *= jitter_next(&cluster->jitter);
    cluster->meters.work.routers_ns += cost_ns;
    return station_serve(router->cores, cluster->sim.now_ns, cost_ns);
}

int64_t traffic_route(struct traffic *traffic, struct request *request)
{
    struct cluster *cluster = traffic->cluster;
    const struct hardware *hardware = &cluster->hardware;
    struct router *router = &cluster->routers[request->router];
    if (__builtin_expect(cluster->sim.now_ns < router->open_ns || router->stamp == NO_TABLE, 0)) {
        return await_router(traffic, request);
    }
    bool first_round = request->part_count == 0;
    request->part_count = 0;
    request->routed_stamp = router->stamp;
    request->found_stamp = cluster->table.stamp;
    double bytes = 0;
    if (request->operation.spec->kind == OPERATION_INSERT) {
        target_inserts(traffic, request);
        bytes = request->parts[0].bytes;
    } else {
        target_filter(traffic, request);
    }
    double cost_ns =
        cost_route(hardware, first_round, request->part_count,
                   first_round ? request->operation.count : 0, request->operation.size_bytes);
    request->step = STEP_SERVE;
    int64_t sent_ns =
        router_work(cluster, router, cost_ns) - request->part_count * cluster->route_tail_ns;
    return max64(sent_ns, cluster->sim.now_ns) + (int64_t)cost_transfer(hardware, bytes);
}

int64_t traffic_merge(struct traffic *traffic, struct request *request)
{
    struct cluster *cluster = traffic->cluster;
    double cost_ns = cost_merge(&cluster->hardware, request->part_count, request->returned,
                                request->operation.size_bytes);
    request->step = STEP_REPLY;
    return router_work(cluster, &cluster->routers[request->router], cost_ns);
}
