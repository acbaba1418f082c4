/* What the shards do with a round of a request. Each step sets the request's next one, and returns
 * its time. A request about one key is served here, and one in parts by serving.c, both from the
 * same pieces. */
#pragma once

#include "models/collection/paging.h"
#include "models/traffic/retries.h"

int64_t serve_parts(struct traffic *traffic, struct request *request);

/* False if the write fails, as its document would grow too large. */
bool change_document(struct traffic *traffic, struct request *request);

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
        done_ns += paging_insert(request->collection, part->shard, part->documents, part->bytes);
    }
    done_ns = shard_commit(shard, now_ns, max64(done_ns, shard_flush(shard, now_ns, part->bytes)),
                           cost_ns);
    tally(shard, portion, true, part->documents, done_ns - now_ns);
    shard->tally.inserts += part->documents;
    portion->inserts += part->documents;
    return done_ns + shard->detour_ns;
}

/* Puts a document whose insert has been served into its chunk. */
ALWAYS_INLINE void store_item(struct traffic *traffic, const struct request *request,
                              const struct item *item)
{
    struct collection *collection = request->collection;
    collection_store(collection, traffic->cluster->shards, item->chunk, item->key,
                     item->size_bytes);
    population_store(collection->population, item->document);
    auto_split_count(traffic->splitter, collection, item->chunk, request->router, item->size_bytes);
    traffic_count_load(traffic, collection, item->chunk, item->key, OPERATION_INSERT);
    key_meter_see(&collection->keys, item->key);
    collection->counters.operations[true]++;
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
    if (RARELY(!shard_reads_freely(shard))) {
        /* A copy, so that the search itself can stay in registers. */
        struct search copy = *search;
        done_ns += paging_search(request->collection, (int32_t)(shard - cluster->shards), operation,
                                 &copy);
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

/* One shard's work for a filter. Adds the documents that it sends to `returned`. */
ALWAYS_INLINE int64_t filter_part(struct cluster *cluster, const struct request *request,
                                  enum operation_kind kind, int32_t shard, int32_t part_count,
                                  bool owner, double share, double *returned)
{
    struct portion *portion = &request->collection->portions[shard];
    struct search search = plan_search(&request->operation, portion, owner, share);
    const struct access *access = request->operation.access;
    /* A pipeline for one shard runs there whole. */
    if (RARELY(access->results > 0) && (access->summarizes || part_count == 1)) {
        search.returned = search.returned < access->results ? search.returned : access->results;
    }
    *returned += search.returned;
    return search_part(cluster, request, kind, &cluster->shards[shard], portion, &search);
}

/* Every part of a filter has been served. */
ALWAYS_INLINE void end_filter(struct traffic *traffic, struct request *request, bool writes,
                              int32_t part_count, double returned)
{
    if (writes && RARELY(!change_document(traffic, request))) {
        request->step = STEP_FAIL;
        return;
    }
    request->collection->counters.operations[writes]++;
    request->returned = writes ? 0 : (float)returned;
    request->step = STEP_REPLY;
    /* Passing on one document was charged with the request. */
    if (part_count > 1 || request->returned > 1) {
        request->part_count = part_count;
        request->step = STEP_MERGE;
    }
}

/* Callers pass the kind as a constant where they can, so that the compiler drops the others. */
ALWAYS_INLINE int64_t serve_single(struct traffic *traffic, struct request *request,
                                   enum operation_kind kind)
{
    struct cluster *cluster = traffic->cluster;
    const struct operation *operation = &request->operation;
    bool writes = kind != OPERATION_QUERY;
    if (RARELY(!accepts(cluster, request, request->owner, writes))) {
        return retry_refused(traffic, request, request->owner, cluster->sim.now_ns);
    }
    if (kind == OPERATION_INSERT) {
        struct part part = {request->owner, 1, (float)operation->size_bytes};
        int64_t done_ns = max64(cluster->sim.now_ns, insert_part(cluster, request, &part));
        store_item(traffic, request,
                   &(struct item){operation->key, request_chunk(request), operation->size_bytes,
                                  .document = operation->document});
        request->step = STEP_REPLY;
        return done_ns + traffic->network_ns;
    }
    double returned = 0;
    int64_t done_ns = filter_part(cluster, request, kind, request->owner, 1, true, 1, &returned);
    end_filter(traffic, request, writes, 1, returned);
    return done_ns;
}
