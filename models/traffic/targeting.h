/* How a router divides a request among the shards, by its cached table. */
#pragma once

#include "models/traffic/traffic.h"

/* A write for several shards goes to all of them, and a read to all that own a chunk. */
void target_all(struct traffic *traffic, struct request *request);

/* The owners of the chunks that the ranges touch. */
void target_ranges(struct traffic *traffic, struct request *request, const struct key_range *ranges,
                   size_t count);

/* Extends a round of inserts that has its first document. An ordered round ends where the shard
 * changes. Any round ends when one shard's part is full. */
void target_more_inserts(struct traffic *traffic, struct request *request);

/* Makes the owner of the item's key the request's only target so far, and returns its chunk.
 * In a first round that is mostly known already. */
ALWAYS_INLINE struct chunk *target_owner(struct request *request, struct item *item)
{
    if (RARELY(request->found_stamp != request->collection->layout.table.stamp ||
               request->part_count)) {
        item->chunk = chunks_find(&request->collection->layout.table, item->key);
        request->found_stamp = request->collection->layout.table.stamp;
    }
    item->part = 0;
    request->parts[0] = (struct part){chunk_owner_at(item->chunk, request->routed_stamp), 1,
                                      (float)item->size_bytes};
    request->part_count = 1;
    return item->chunk;
}
