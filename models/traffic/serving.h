/* What the shards do with a round of a request. The functions that take a count of parts or items
 * are called with a constant for the commonest case, one, so that the compiler drops their loops.
 */
#pragma once

#include "models/traffic/items.h"
#include "models/traffic/retries.h"
#include "models/traffic/writes.h"

enum { PREFETCH_DISTANCE = 6 }; /* in documents of a batch */

ALWAYS_INLINE bool accepts(const struct cluster *cluster, const struct request *request,
                           int32_t shard, bool writes)
{
    /* Secondaries go on serving while a new primary is elected. */
    return (cluster->sim.now_ns >= cluster->shards[shard].down_until_ns ||
            (!writes && request->operation.access->on_secondary)) &&
           cluster->sim.now_ns >= request->collection->portions[shard].open_ns[writes] &&
           request->routed_stamp >= request->collection->layout.table.holdings[shard].stale_below;
}

/* Returns when the shard is done. */
ALWAYS_INLINE int64_t work(struct cluster *cluster, const struct request *request,
                           struct shard *shard, double cost_ns, int32_t inserted)
{
    if (RARELY(shard_shares_host(shard))) {
        cost_ns += host_switch_to(&cluster->host, shard, cluster->sim.now_ns, inserted,
                                  request->collection->layout.indexes);
    }
    shard->request_ns = cost_ns;
    return shard_work(shard, cluster->sim.now_ns, cost_ns * jitter_next(&cluster->jitter));
}

ALWAYS_INLINE void tally(struct shard *shard, struct portion *portion, bool writes,
                         int64_t operations, int64_t time_ns)
{
    portion->operations += operations;
    shard->tally.operations[writes] += operations;
    shard->tally.requests[writes]++;
    shard->tally.time_ns[writes] += (double)time_ns;
}

ALWAYS_INLINE int64_t insert_part(struct cluster *cluster, const struct request *request,
                                  const struct part *part)
{
    struct portion *portion = &request->collection->portions[part->shard];
    struct shard *shard = &cluster->shards[part->shard];
    int64_t now_ns = cluster->sim.now_ns;
    double cost_ns = cost_insert(shard->hardware, part->documents, part->bytes,
                                 request->collection->layout.indexes,
                                 request->collection->layout.scattered_indexes);
    int64_t done_ns = work(cluster, request, shard, cost_ns, part->documents);
    if (RARELY(!shard_fits_cache(shard))) {
        done_ns +=
            shard_index_misses(shard, portion, now_ns,
                               part->documents * request->collection->layout.scattered_indexes);
    }
    done_ns = shard_commit(shard, now_ns, max64(done_ns, shard_flush(shard, now_ns, part->bytes)),
                           cost_ns);
    tally(shard, portion, true, part->documents, done_ns - now_ns);
    shard->tally.inserts += part->documents;
    portion->inserts += part->documents;
    return done_ns + shard->detour_ns;
}

ALWAYS_INLINE int64_t serve_inserts(struct traffic *traffic, struct request *request,
                                    int32_t part_count, int32_t item_count)
{
    struct collection *collection = request->collection;
    struct cluster *cluster = traffic->cluster;
    int64_t done_ns = cluster->sim.now_ns;
    int32_t refuser = -1;
    for (int32_t i = 0; i < part_count; i++) {
        struct part *part = &request->parts[i];
        if (__builtin_expect(accepts(cluster, request, part->shard, true), 1)) {
            done_ns = max64(done_ns, insert_part(cluster, request, part));
        } else {
            part->documents = 0;
            refuser = part->shard;
        }
    }
    /* Backwards, so that refused items close up against those not yet sent. */
    int32_t first = request->end;
    struct item *items = request->items + request->first;
    if (RARELY(request->found_stamp != collection->layout.table.stamp)) {
        items_find_chunks(&collection->layout.table, items, item_count);
    }
    for (int32_t i = item_count; i-- > 0;) {
        struct item *item = &items[i];
        if (i >= 2 * PREFETCH_DISTANCE) {
            chunk_prefetch(item[-2 * PREFETCH_DISTANCE].chunk);
            bag_prefetch(&item[-PREFETCH_DISTANCE].chunk->keys.added);
        }
        if (refuser >= 0 && !request->parts[item->part].documents) {
            request->items[--first] = *item;
            continue;
        }
        collection_store(collection, cluster->shards, item->chunk, item->key, item->size_bytes);
        population_store(collection->population, item->document);
        auto_split_count(traffic->splitter, collection, item->chunk, request->router,
                         item->size_bytes);
        traffic_count_load(traffic, collection, item->chunk, item->key, OPERATION_INSERT);
        key_meter_see(&collection->keys, item->key);
    }
    collection->counters.operations[true] += first - request->first;
    request->patience_ns = first > request->first ? 0 : request->patience_ns;
    request->first = first;
    if (refuser >= 0) {
        return retry_refused(traffic, request, refuser, done_ns);
    }
    request->step = first < request->operation.count ? STEP_ROUTE : STEP_REPLY;
    return done_ns + (int64_t)cluster->hardware.network_ns;
}

/* The picked document is a match on its owner. Of the other matches, this shard has `share`. */
ALWAYS_INLINE struct search plan_search(const struct operation *operation,
                                        const struct portion *portion, bool owner, double share)
{
    const struct access *access = operation->access;
    double found = owner + (operation->matches - 1.0) * share;
    double examined = access->bound_fields ? owner + (operation->candidates - 1.0) * share
                                           : (double)portion->documents;
    double limit = operation->limit;
    if (found >= limit && !access->sorts) { /* The scan stops at its last match. */
        examined = examined > found ? limit + (examined - found) * limit / (found + 1) : limit;
    }
    return (struct search){access->by_id,
                           access->indexed,
                           access->sorts,
                           examined > 0 ? examined : 0,
                           found,
                           found < limit ? found : limit,
                           access->sequential,
                           access->on_secondary};
}

ALWAYS_INLINE int64_t search_part(struct cluster *cluster, const struct request *request,
                                  enum operation_kind kind, struct shard *shard,
                                  struct portion *portion, const struct search *search)
{
    const struct operation *operation = &request->operation;
    int64_t now_ns = cluster->sim.now_ns;
    double bytes = kind == OPERATION_DELETE ? 0 : operation->size_bytes;
    double cost_ns =
        kind == OPERATION_QUERY
            ? cost_query(shard->hardware, search, bytes)
            : cost_change(shard->hardware, search, bytes,
                          kind == OPERATION_DELETE ? request->collection->layout.indexes
                                                   : 2 * operation->access->changes_key);
    int64_t done_ns =
        RARELY(search->on_secondary)
            ? shard_work_on_secondary(shard, now_ns, cost_ns * jitter_next(&cluster->jitter))
            : work(cluster, request, shard, cost_ns, 0);
    if (RARELY(!shard_fits_cache(shard))) {
        done_ns += shard_read_misses(shard, portion, now_ns, search, operation->coldness);
    }
    if (kind == OPERATION_QUERY) {
        tally(shard, portion, false, 1, done_ns - now_ns);
        return done_ns + shard->detour_ns +
               (int64_t)cost_transfer(&cluster->hardware, search->returned * bytes);
    }
    done_ns =
        shard_commit(shard, now_ns,
                     max64(done_ns, shard_flush(shard, now_ns, search->returned * bytes)), cost_ns);
    tally(shard, portion, true, 1, done_ns - now_ns);
    return done_ns + shard->detour_ns + (int64_t)cluster->hardware.network_ns;
}

/* False if the write fails, as its document would grow too large. */
ALWAYS_INLINE bool change_document(struct traffic *traffic, const struct request *request,
                                   struct chunk *chunk)
{
    struct collection *collection = request->collection;
    const struct operation *operation = &request->operation;
    if (operation->spec->kind == OPERATION_UPDATE) {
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
                                   int32_t part_count, enum operation_kind kind)
{
    struct cluster *cluster = traffic->cluster;
    const struct operation *operation = &request->operation;
    bool writes = kind != OPERATION_QUERY;
    double documents = 0;
    for (int32_t i = 0; i < part_count; i++) {
        const struct part *part = &request->parts[i];
        if (RARELY(!accepts(cluster, request, part->shard, writes))) {
            return retry_refused(traffic, request, part->shard, cluster->sim.now_ns);
        }
        documents += part->bytes;
    }
    struct chunk *chunk = request->found_stamp == request->collection->layout.table.stamp
                              ? request->items[0].chunk
                              : chunks_find(&request->collection->layout.table, operation->key);
    bool together = part_count == 1 || documents == 0 ||
                    (operation->access->clustered && operation->targeting == TARGET_ALL);
    int64_t done_ns = 0;
    double returned = 0;
    for (int32_t i = 0; i < part_count; i++) {
        const struct part *part = &request->parts[i];
        struct shard *shard = &cluster->shards[part->shard];
        struct portion *portion = &request->collection->portions[part->shard];
        bool owner = part_count == 1 || part->shard == chunk->view.shard;
        struct search search =
            plan_search(operation, portion, owner, together ? owner : part->bytes / documents);
        const struct access *access = operation->access;
        /* A pipeline for one shard runs there whole. */
        if (RARELY(access->results > 0) && (access->summarizes || part_count == 1)) {
            search.returned = search.returned < access->results ? search.returned : access->results;
        }
        done_ns = max64(done_ns, search_part(cluster, request, kind, shard, portion, &search));
        returned += search.returned;
    }
    if (writes && RARELY(!change_document(traffic, request, chunk))) {
        request->step = STEP_FAIL;
        return done_ns;
    }
    request->collection->counters.operations[writes]++;
    request->returned = writes ? 0 : (float)returned;
    /* Passing on one document was charged with the request. */
    request->step = part_count > 1 || request->returned > 1 ? STEP_MERGE : STEP_REPLY;
    return done_ns;
}

OUT_OF_LINE int64_t serve_batch(struct traffic *traffic, struct request *request)
{
    return serve_inserts(traffic, request, request->part_count, request->end - request->first);
}

OUT_OF_LINE int64_t serve_any_filter(struct traffic *traffic, struct request *request)
{
    return request->rounds ? write_serve_round(traffic, request)
                           : serve_filter(traffic, request, request->part_count, request->kind);
}

/* Sets the request's next step, and returns its time. */
ALWAYS_INLINE int64_t serve(struct traffic *traffic, struct request *request)
{
    if (request->kind == OPERATION_INSERT) {
        return RARELY(request->end - request->first != 1) ? serve_batch(traffic, request)
                                                          : serve_inserts(traffic, request, 1, 1);
    }
    return RARELY(request->part_count != 1 || request->kind != OPERATION_QUERY)
               ? serve_any_filter(traffic, request)
               : serve_filter(traffic, request, 1, OPERATION_QUERY);
}
