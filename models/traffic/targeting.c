#include "models/traffic/targeting.h"

#include "models/traffic/items.h"

#include <stdlib.h>
#include <string.h>

#define SUB_BATCH_MAX_BYTES (16 * MIB)
enum { LOOK_AHEAD = 64 };

static struct part *add_part(struct request *request, int32_t shard)
{
    if (RARELY(request->part_count == request->part_capacity)) {
        struct part *parts = memory_resize(NULL, request->part_capacity *= 4, sizeof *parts);
        memcpy(parts, request->parts, request->part_count * sizeof *parts);
        free(request->parts == &request->only_part ? NULL : request->parts);
        request->parts = parts;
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

void target_more_inserts(struct traffic *traffic, struct request *request)
{
    const struct cluster *cluster = traffic->cluster;
    bool ordered = request->operation.spec->ordered;
    const int64_t limit = cluster->release->batch_limit;
    struct part *part = request->parts;
    traffic->part_of[part->shard] = 0;
    int32_t end = request->end;
    int32_t found = end; /* the items before this have their chunks */
    for (; end < request->operation.count && part->documents < limit &&
           part->bytes < SUB_BATCH_MAX_BYTES;
         end++) {
        struct item *item = &request->items[end];
        if (end == found) { /* An ordered round may end at any item, so it looks no further. */
            found += (int32_t)min64(ordered ? 1 : LOOK_AHEAD, request->operation.count - end);
            items_find_chunks(&request->collection->layout.table, item, found - end);
        }
        int32_t shard = chunk_owner_at(item->chunk, request->routed_stamp);
        if (ordered && part->shard != shard) {
            break;
        }
        part = part_for(traffic, request, shard);
        item->part = traffic->part_of[shard];
        part->documents++;
        part->bytes += (float)item->size_bytes;
    }
    request->end = end;
    forget_parts(traffic, request);
}

void target_all(struct traffic *traffic, struct request *request)
{
    const struct cluster *cluster = traffic->cluster;
    bool writes = request_writes(request) && request->collection->layout.sharded;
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

void target_ranges(struct traffic *traffic, struct request *request, const struct key_range *ranges,
                   size_t count)
{
    const struct cluster *cluster = traffic->cluster;

    request->part_count = 0;
    /* With every shard reached, only the count of load needs the rest of the walk. */
    int64_t enough = traffic->weights[request->kind] > 0 ? INT64_MAX : cluster->shard_count;
    const struct key_range *range = ranges, *end = ranges + count;
    struct chunk *chunk = chunks_find(&request->collection->layout.table, range->first);
    while (request->part_count < enough) {
        int32_t shard = chunk_owner_at(chunk, request->routed_stamp);
        part_for(traffic, request, shard)->bytes += (float)chunk->view.documents;
        if (!request->retried) {
            shardsim_key key = range->first > chunk->view.min ? range->first : chunk->view.min;
            traffic_count_load(traffic, request->collection, chunk, key, request->kind);
        }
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
