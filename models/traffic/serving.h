/* What the shards do with a round of a request. Each step sets the request's next one, and returns
 * its time. A request about one key is served here, and one in parts by serving.c, both from the
 * same pieces. */
#pragma once

#include "models/collection/paging.h"
#include "models/traffic/retries.h"

int64_t serve_any_single(struct traffic *traffic, struct request *request);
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
           !chunks_stale_for(&request->collection->layout.table, shard, request->routed_stamp);
}

/* Returns when the shard is done. */
ALWAYS_INLINE int64_t work(struct cluster *cluster, const struct request *request,
                           struct shard *shard, double cost_ns, int32_t inserted)
{
    if (RARELY(shard_shares_host(shard))) {
        cost_ns +=
            host_switch_to(&cluster->host, shard, cluster->sim.now_ns, request_writes(request),
                           inserted, request->collection->layout.indexes);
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

/* One shard's part of a request, which inserts so many `documents` or else is a filter. Returns
 * when the answer is at the router. Callers pass the kind as a constant where they can, so that the
 * compiler drops the others. */
ALWAYS_INLINE int64_t serve_part(struct cluster *cluster, const struct request *request,
                                 enum operation_kind kind, int32_t index, int32_t documents,
                                 const struct price *price)
{
    struct portion *portion = &request->collection->portions[index];
    struct shard *shard = &cluster->shards[index];
    int64_t now_ns = cluster->sim.now_ns;
    bool inserts = kind == OPERATION_INSERT, writes = kind != OPERATION_QUERY;
    bool pages = !(inserts ? shard_fits_cache(shard) : shard_reads_freely(shard));
    int64_t done_ns =
        !writes && RARELY(price->search.on_secondary)
            ? shard_work_on_secondary(shard, now_ns, price->work_ns * jitter_next(&cluster->jitter))
            : work(cluster, request, shard, price->work_ns, documents);
    if (inserts && RARELY(pages)) {
        done_ns += paging_insert(request->collection, index, documents, price->written_bytes);
    } else if (!inserts && RARELY(pages)) {
        struct search copy = price->search; /* so that the price itself can stay in registers */
        done_ns += paging_search(request->collection, index, &request->operation, &copy);
    }
    if (writes) {
        done_ns = shard_flush(shard, now_ns, done_ns, price->written_bytes);
        done_ns = shard_commit(shard, now_ns, done_ns, price->work_ns);
    }
    tally(shard, portion, writes, inserts ? documents : 1, done_ns - now_ns);
    shard->tally.inserts += documents;
    portion->inserts += documents;
    return done_ns + shard->detour_ns + price->back_ns;
}

/* Puts a document whose insert the shard has served into its chunk. What is passed by pointer is
 * then read only where it is needed. */
ALWAYS_INLINE void store_item(struct traffic *traffic, const struct request *request, int32_t shard,
                              struct chunk *chunk, const shardsim_key *key, int32_t size_bytes,
                              const int64_t *document)
{
    struct collection *collection = request->collection;
    shard_store(&traffic->cluster->shards[shard], &collection->portions[shard], 1, size_bytes);
    collection->counters.operations[true]++;
    chunks_add_document(&collection->layout.table, chunk, *key, size_bytes);
    population_store(collection->population, *document);
    auto_split_count(traffic->splitter, collection, chunk, request->router, size_bytes);
    traffic_count_load(traffic, collection, chunk, key, key, OPERATION_INSERT);
    key_meter_see(&collection->keys, key);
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
    if (RARELY(part_count > 1 || request->returned > 1)) {
        request->part_count = part_count;
        request->step = STEP_MERGE;
    }
}

/* Whether serve_single has none of its rare cases to deal with before the shard is done. The
 * compiler then leaves them out, which frees the registers that their calls would take. */
ALWAYS_INLINE bool is_routine(const struct cluster *cluster, const struct request *request,
                              enum operation_kind kind)
{
    const struct shard *shard = &cluster->shards[request->owner];
    if (!request->tariff->plain ||
        request->routed_stamp < request->collection->layout.table.stale_below ||
        !accepts(cluster, request, request->owner, kind != OPERATION_QUERY) ||
        !(kind == OPERATION_INSERT ? shard_fits_cache(shard) : shard_reads_freely(shard))) {
        return false;
    }
    ASSUME(shard_is_plain(shard) && request->tariff->hardware == shard->hardware);
    return kind != OPERATION_INSERT || request_has_chunk(request);
}

ALWAYS_INLINE int64_t serve_single(struct traffic *traffic, struct request *request,
                                   enum operation_kind kind)
{
    struct cluster *cluster = traffic->cluster;
    const struct operation *operation = &request->operation;
    int32_t shard = request->owner;
    if (RARELY(!accepts(cluster, request, shard, kind != OPERATION_QUERY))) {
        return retry_refused(traffic, request, shard, cluster->sim.now_ns);
    }
    const struct collection *collection = request->collection;
    const struct hardware *hardware = cluster->shards[shard].hardware;
    struct price price =
        request->tariff->hardware == hardware
            ? request->tariff->price
            : price_single(collection, hardware, &collection->portions[shard], operation, kind);
    struct chunk *chunk = kind == OPERATION_INSERT ? request_chunk(request) : NULL;
    int64_t done_ns = serve_part(cluster, request, kind, shard, kind == OPERATION_INSERT, &price);
    if (kind == OPERATION_INSERT) {
        store_item(traffic, request, shard, chunk, &operation->key, operation->size_bytes,
                   &operation->document);
        request->step = STEP_REPLY;
    } else {
        end_filter(traffic, request, kind != OPERATION_QUERY, 1, price.search.returned);
    }
    return done_ns;
}
