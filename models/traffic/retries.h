/* What becomes of a request that meets a closed shard, a stale table or a missing router. Each sets
 * the request's next step, and returns its time. */
#pragma once

#include "models/traffic/traffic.h"

/* The router is refreshing, has no table yet, or is down. In that case the driver turns to another.
 */
int64_t retry_at_router(struct traffic *traffic, struct request *request);

/* The shard is closed, or the router's table is stale. The router waits or refreshes, and tries
 * again no sooner than `earliest_ns`. */
int64_t retry_refused(struct traffic *traffic, struct request *request, int32_t refuser,
                      int64_t earliest_ns);

/* This router if it is up; otherwise the one that is, or will be first. */
int32_t live_router(const struct traffic *traffic, int32_t preferred);
