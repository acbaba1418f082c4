#include "models/traffic/retries.h"

#define SERVER_SELECTION_NS (30 * SECOND_NS) /* how long a driver looks for a router */
#define CONFIG_PATIENCE_NS (90 * SECOND_NS)  /* a router tries three times, for 30 s each */
#define PRIMARY_PATIENCE_NS (20 * SECOND_NS) /* how long it looks for a shard's primary */
#define BLOCKED_PATIENCE_NS (5 * MINUTE_NS)  /* and waits out a critical section */

/* Sends the request back to its router at `until_ns`, or fails it once it has waited long enough.
 */
static int64_t retry(struct traffic *traffic, struct request *request, int64_t until_ns,
                     int64_t patience_ns)
{
    int64_t now_ns = traffic->cluster->sim.now_ns;
    request->patience_ns =
        min64(now_ns + patience_ns, request->waits ? request->patience_ns : SIM_NEVER);
    request->waits = true;
    request->step = until_ns > request->patience_ns ? STEP_FAIL : STEP_ROUTE;
    return max64(now_ns, min64(until_ns, request->patience_ns));
}

int64_t retry_at_router(struct traffic *traffic, struct request *request)
{
    struct cluster *cluster = traffic->cluster;
    int64_t now_ns = cluster->sim.now_ns;
    struct router *router = &cluster->routers[request->router];
    const struct cached_table *cached = &router->tables[request->operation.collection];
    if (router->down_until_ns > now_ns) {
        request->router = live_router(traffic, request->router);
        request->collection->counters.retries++;
        int64_t hop_ns = (int64_t)(2 * cluster->hardware.network_ns);
        return retry(traffic, request,
                     max64(now_ns + hop_ns, cluster->routers[request->router].down_until_ns),
                     SERVER_SELECTION_NS);
    }
    if (cached->stamp == NO_TABLE && !collection_refresh(request->collection, router)) {
        return retry(traffic, request, now_ns + SECOND_NS, CONFIG_PATIENCE_NS);
    }
    return cached->open_ns;
}

int32_t live_router(const struct traffic *traffic, int32_t preferred)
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

int64_t retry_refused(struct traffic *traffic, struct request *request, int32_t refuser,
                      int64_t earliest_ns)
{
    struct cluster *cluster = traffic->cluster;
    const struct shard *shard = &cluster->shards[refuser];
    struct router *router = &cluster->routers[request->router];
    const struct cached_table *cached = &router->tables[request->operation.collection];
    int64_t now_ns = cluster->sim.now_ns;
    int64_t open_ns =
        max64(shard->down_until_ns,
              request->collection->portions[refuser].open_ns[request_writes(request)]);
    int64_t patience_ns = shard->down_until_ns > now_ns ? PRIMARY_PATIENCE_NS : BLOCKED_PATIENCE_NS;
    if (open_ns <= now_ns && router->down_until_ns <= now_ns &&
        chunks_stale_for(&request->collection->layout.table, refuser, cached->stamp) &&
        !collection_refresh(request->collection, router)) {
        open_ns = now_ns + SECOND_NS;
        patience_ns = CONFIG_PATIENCE_NS;
    }
    if (request_writes(request) && now_ns < request->collection->fails_writes_until_ns) {
        patience_ns = 0;
    }
    request->retried = true;
    request->collection->counters.retries++;
    int64_t due_ns = retry(traffic, request, max64(open_ns, now_ns), patience_ns);
    return max64(due_ns, earliest_ns) + (int64_t)cluster->hardware.network_ns;
}
