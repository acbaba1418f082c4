/* Updates and deletes that take more than one round, or that the router refuses. This follows what
 * the shards of MongoDB 8.0 log for them; docs/logs.md lists the rounds. */
#pragma once

#include "models/traffic/traffic.h"

/* Settles the shards and the rounds of a write that is not plainly for one shard. `narrowed` says
 * that its filter chose its parts; otherwise they are those of a read. False if it is refused. */
bool write_plan(struct traffic *traffic, struct request *request, bool narrowed);

/* The two halves of a round, for a request that has `rounds`: the shards do their work, and then
 * the router starts the next round or replies. Each sets the next step, and returns its time. */
int64_t write_serve_round(struct traffic *traffic, struct request *request);
int64_t write_end_round(struct traffic *traffic, struct request *request);
