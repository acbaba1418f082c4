/* How a router divides a request into parts for the shards, by its cached table. */
#pragma once

#include "models/traffic/traffic.h"

/* The only part is for the request's `owner`. */
void target_owner(struct request *request);

/* A write for several shards goes to all of them, and a read to all that own a chunk. */
void target_all(struct traffic *traffic, struct request *request, bool writes);

/* The owners of the chunks that the operation's ranges touch. With `counts` set, they are told to
 * the balancer. */
void target_ranges(struct traffic *traffic, struct request *request, bool counts);

/* Many clients that each ask many shards would need gigabytes for their parts. Such a filter lets
 * go of them between its events, and finds them again. */
void target_release(const struct traffic *traffic, struct request *request);
void target_again(struct traffic *traffic, struct request *request);

/* The next round of a batch. An ordered round ends where the shard changes. Any round ends when one
 * shard's part is full. */
void target_inserts(struct traffic *traffic, struct request *request);
