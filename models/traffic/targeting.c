#include "models/traffic/targeting.h"

#include "models/traffic/items.h"

#include <stdlib.h>

#define SUB_BATCH_MAX_BYTES (16 * MIB)
enum { LOOK_AHEAD = 64 };
enum { FEW_PARTS = 8, KEPT_PARTS = 1 << 22 }; /* of one request, and of all together */

static struct part *add_part(struct request *request, int32_t shard)
{
    if (RARELY(request->part_count == request->part_capacity)) {
        request->part_capacity = (int32_t)max64(2, 2 * request->part_capacity);
        request->parts =
            memory_resize(request->parts, request->part_capacity, sizeof *request->parts);
    }
    request->parts[request->part_count] = (struct part){.shard = shard};
    return &request->parts[request->part_count++];
}

static inline struct part *part_for(struct traffic *traffic, struct request *request, int32_t shard)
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

void request_find_chunk(struct request *request)
{
    const struct chunk_table *table = &request->collection->layout.table;
    request->chunk = chunks_find(table, request->operation.key);
    request->found_stamp = table->stamp;
}

void target_owner(struct request *request)
{
    request->part_count = 0;
    add_part(request, request->owner)->bytes = (float)request->operation.size_bytes;
}

void target_inserts(struct traffic *traffic, struct request *request)
{
    struct chunk_table *table = &request->collection->layout.table;
    bool ordered = request->operation.spec->ordered;
    const int64_t limit = traffic->cluster->release->batch_limit;
    const struct part *last = NULL;
    int32_t end = request->first;
    int32_t found = end; /* the items before this have their chunks */
    request->part_count = 0;
    request->found_stamp = table->stamp;
    do {
        struct item *item = &request->items[end];
        if (ordered) { /* Its round may end at any item, so it looks no further. */
            item->chunk = chunks_find(table, item->key);
        } else if (end == found) {
            found += (int32_t)min64(LOOK_AHEAD, request->operation.count - end);
            items_find_chunks(table, item, found - end);
        }
        int32_t shard = chunk_owner_at(item->chunk, request->routed_stamp);
        if (ordered && last && last->shard != shard) {
            break;
        }
        struct part *part = part_for(traffic, request, shard);
        item->part = traffic->part_of[shard];
        part->documents++;
        part->bytes += (float)item->size_bytes;
        last = part;
    } while (++end < request->operation.count && last->documents < limit &&
             last->bytes < SUB_BATCH_MAX_BYTES);
    request->end = end;
    forget_parts(traffic, request);
}

void target_all(struct traffic *traffic, struct request *request, bool writes)
{
    const struct cluster *cluster = traffic->cluster;
    writes = writes && request->collection->layout.sharded;
    request->narrowed = false;
    request->broadcast = writes;
    request->part_count = 0;
    for (int32_t i = 0; i < cluster->shard_count; i++) {
        if (writes ? cluster_uses_shard(cluster, i)
                   : request->collection->layout.table.shards[i].chunks > 0) {
            add_part(request, i)->bytes =
                (float)request->collection->layout.table.shards[i].documents;
        }
    }
}

/* The first of the ranges that does not end inside the chunk. A long list has many in each. */
static const struct key_range *skip_ranges(const struct key_range *range,
                                           const struct key_range *end, const struct chunk *chunk)
{
    while (chunk->next && range < end) {
        const struct key_range *middle = range + (end - range) / 2;
        if (middle->last < chunk->next->view.min) {
            range = middle + 1;
        } else {
            end = middle;
        }
    }
    return end;
}

void target_ranges(struct traffic *traffic, struct request *request, bool counts)
{
    const struct cluster *cluster = traffic->cluster;
    const struct operation *operation = &request->operation;
    bool several = operation->targeting == TARGET_RANGES;
    const struct key_range *range = several ? operation->ranges : &operation->range;
    const struct key_range *end = range + (several ? operation->range_count : 1);
    request->part_count = 0;
    request->narrowed = true;
    struct chunk *chunk = chunks_find(&request->collection->layout.table, range->first);
    while (request->part_count < cluster->shard_count) {
        int32_t shard = chunk_owner_at(chunk, request->routed_stamp);
        if (traffic->part_of[shard] < 0 && counts) {
            traffic_count_load(traffic, request->collection, chunk, &range->first, &range->last,
                               request->operation.kind);
        }
        part_for(traffic, request, shard)->bytes += (float)chunk->view.documents;
        range = skip_ranges(range, end, chunk);
        if (range == end) {
            break;
        }
        chunk = range->first <= chunk->next->view.min
                    ? chunk->next
                    : chunks_find(&request->collection->layout.table, range->first);
    }
    forget_parts(traffic, request);
}

void target_release(const struct traffic *traffic, struct request *request)
{
    if (RARELY(request->part_capacity * traffic->clients > KEPT_PARTS) &&
        request->part_count > FEW_PARTS && !request_is_batch(request)) {
        free(request->parts);
        request->parts = NULL;
        request->part_capacity = 0;
    }
}

void target_again(struct traffic *traffic, struct request *request)
{
    enum targeting targeting = request->operation.targeting; /* A new key may have changed it. */
    if (request->narrowed && (targeting == TARGET_RANGE || targeting == TARGET_RANGES)) {
        target_ranges(traffic, request, false);
    } else {
        target_all(traffic, request, request->broadcast);
    }
}
