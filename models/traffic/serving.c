#include "models/traffic/serving.h"

#include "models/traffic/items.h"
#include "models/traffic/targeting.h"
#include "models/traffic/writes.h"

enum { PREFETCH_DISTANCE = 6 }; /* in documents of a batch */

static int64_t serve_batch(struct traffic *traffic, struct request *request)
{
    struct chunk_table *table = &request->collection->layout.table;
    struct cluster *cluster = traffic->cluster;
    int64_t done_ns = cluster->sim.now_ns + traffic->network_ns;
    int32_t refuser = -1;
    for (struct part *part = request->parts; part < request->parts + request->part_count; part++) {
        if (RARELY(!accepts(cluster, request, part->shard, true))) {
            part->documents = 0;
            refuser = part->shard;
        } else {
            struct price price =
                price_insert(request->collection, cluster->shards[part->shard].hardware,
                             part->documents, part->bytes);
            done_ns = max64(done_ns, serve_part(cluster, request, OPERATION_INSERT, part->shard,
                                                part->documents, &price));
        }
    }
    /* Backwards, so that refused items close up against those not yet sent. */
    int32_t first = request->end, count = request->end - request->first;
    struct item *items = request->items + request->first;
    if (RARELY(request->found_stamp != table->stamp)) {
        items_find_chunks(table, items, count);
    }
    for (int32_t i = count; i-- > 0;) {
        struct item *item = &items[i];
        if (i >= 2 * PREFETCH_DISTANCE) {
            chunk_prefetch(item[-2 * PREFETCH_DISTANCE].chunk);
            bag_prefetch(&item[-PREFETCH_DISTANCE].chunk->keys.added);
        }
        if (refuser >= 0 && !request->parts[item->part].documents) {
            request->items[--first] = *item;
        } else {
            store_item(traffic, request, item->chunk->view.shard, item->chunk, &item->key,
                       item->size_bytes, &item->document);
        }
    }
    request->waits = request->waits && first == request->first;
    request->first = first;
    if (refuser >= 0) {
        return retry_refused(traffic, request, refuser, done_ns - traffic->network_ns);
    }
    request->step = first < request->operation.count ? STEP_ROUTE : STEP_REPLY;
    return done_ns;
}

bool change_document(struct traffic *traffic, struct request *request)
{
    struct collection *collection = request->collection;
    const struct operation *operation = &request->operation;
    struct chunk *chunk = request_chunk(request);
    if (operation->kind == OPERATION_UPDATE) {
        int32_t grow_bytes = (int32_t)operation->spec->grow_bytes;
        if (RARELY(grow_bytes) && !population_holds(collection->population, operation->document)) {
            grow_bytes = 0;
        }
        if (!collection_update(collection, chunk, operation->key, operation->document,
                               grow_bytes)) {
            return false;
        }
        collection->counters.updates++;
        auto_split_count(traffic->splitter, collection, chunk, request->router,
                         operation->size_bytes + grow_bytes);
    } else if (population_holds(collection->population, operation->document)) {
        collection_erase(collection, chunk, operation->key, operation->document);
    }
    return true;
}

ALWAYS_INLINE int64_t serve_filter(struct traffic *traffic, struct request *request,
                                   enum operation_kind kind)
{
    struct cluster *cluster = traffic->cluster;
    const struct operation *operation = &request->operation;
    const struct collection *collection = request->collection;
    const struct part *parts = request->parts;
    int32_t count = request->part_count;
    bool writes = kind != OPERATION_QUERY;
    double documents = 0;
    for (int32_t i = 0; i < count; i++) {
        if (RARELY(!accepts(cluster, request, parts[i].shard, writes))) {
            return retry_refused(traffic, request, parts[i].shard, cluster->sim.now_ns);
        }
        documents += parts[i].bytes;
    }
    int32_t holder = count == 1 ? parts->shard : request_chunk(request)->view.shard;
    bool together = count == 1 || documents == 0 ||
                    (operation->access->clustered && operation->targeting == TARGET_ALL);
    int64_t done_ns = 0;
    double returned = 0;
    for (int32_t i = 0; i < count; i++) {
        int32_t shard = parts[i].shard;
        bool owner = shard == holder;
        double share = together ? owner : parts[i].bytes / documents;
        struct price price = price_filter(
            collection, cluster->shards[shard].hardware, operation, kind,
            plan_search(operation, &collection->portions[shard], owner, share), count == 1);
        done_ns = max64(done_ns, serve_part(cluster, request, kind, shard, 0, &price));
        returned += price.search.returned;
    }
    end_filter(traffic, request, writes, count, returned);
    return done_ns;
}

FOR_EACH_PROCESSOR int64_t serve_any_single(struct traffic *traffic, struct request *request)
{
    enum operation_kind kind = request->operation.kind;
    /* Once they are priced, a delete takes the same way as an update. */
    return kind == OPERATION_INSERT  ? serve_single(traffic, request, OPERATION_INSERT)
           : kind == OPERATION_QUERY ? serve_single(traffic, request, OPERATION_QUERY)
                                     : serve_single(traffic, request, OPERATION_UPDATE);
}

FOR_EACH_PROCESSOR int64_t serve_parts(struct traffic *traffic, struct request *request)
{
    enum operation_kind kind = request->operation.kind;
    if (kind == OPERATION_INSERT) {
        return serve_batch(traffic, request);
    }
    if (RARELY(!request->parts)) {
        target_again(traffic, request);
    }
    int64_t done_ns = kind == OPERATION_QUERY ? serve_filter(traffic, request, OPERATION_QUERY)
                      : request->rounds       ? write_serve_round(traffic, request)
                                              : serve_filter(traffic, request, kind);
    target_release(traffic, request);
    return done_ns;
}
