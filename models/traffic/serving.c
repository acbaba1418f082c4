/* What the shards do with a round of a request. */
#include "models/traffic/traffic.h"

#include <string.h>

#define PRIMARY_PATIENCE_NS (20 * SECOND_NS) /* how long mongos looks for a shard's primary */
#define BLOCKED_PATIENCE_NS (5 * MINUTE_NS)  /* and waits out a critical section */

static bool accepts(const struct cluster *cluster, const struct request *request, int32_t shard,
                    bool writes)
{
    return cluster->sim.now_ns >= cluster->shards[shard].open_ns[writes] &&
           request->routed_stamp >= cluster->table.holdings[shard].stale_below;
}

/* The shard is closed, or the router's table is stale. The router waits or refreshes, and tries
 * again no sooner than `earliest_ns`. */
static int64_t refuse(struct traffic *traffic, struct request *request, int32_t refuser,
                      int64_t earliest_ns)
{
    struct cluster *cluster = traffic->cluster;
    const struct shard *shard = &cluster->shards[refuser];
    struct router *router = &cluster->routers[request->router];
    int64_t now_ns = cluster->sim.now_ns;
    int64_t open_ns = shard->open_ns[request_writes(request)];
    int64_t patience_ns = shard->down_until_ns > now_ns ? PRIMARY_PATIENCE_NS : BLOCKED_PATIENCE_NS;
    if (open_ns <= now_ns && router->down_until_ns <= now_ns &&
        router->stamp < cluster->table.holdings[refuser].stale_below &&
        !router_refresh(cluster, router)) {
        open_ns = now_ns + SECOND_NS;
        patience_ns = CONFIG_PATIENCE_NS;
    }
    request->retried = true;
    cluster->meters.counters.retries++;
    int64_t due_ns = traffic_retry(traffic, request, max64(open_ns, now_ns), patience_ns);
    return max64(due_ns, earliest_ns) + (int64_t)cluster->hardware.network_ns;
}

/* Returns when the shard is done. */
static inline int64_t work(struct cluster *cluster, struct shard *shard, double cost_ns)
{
    shard->request_ns = cost_ns;
    return shard_work(shard, cluster->sim.now_ns, cost_ns * jitter_next(&cluster->jitter));
}

static void tally(struct shard *shard, bool writes, int64_t operations, int64_t time_ns)
{
    shard->tally.operations[writes] += operations;
    shard->tally.requests[writes]++;
    shard->tally.time_ns[writes] += (double)time_ns;
}

static void mark_stored(struct traffic *traffic, int64_t document)
{
    size_t word = (size_t)document / 64;
    size_t old = traffic->stored_words;
    if (word >= old) {
        traffic->stored = memory_reserve(traffic->stored, &traffic->stored_words, word + 1,
                                         sizeof *traffic->stored);
        memset(traffic->stored + old, 0, (traffic->stored_words - old) * sizeof *traffic->stored);
    }
    traffic->stored[word] |= UINT64_C(1) << document % 64;
}

/* False for a document whose insert failed or is still on its way. */
static bool is_stored(const struct traffic *traffic, int64_t document)
{
    return document >= 0 && (size_t)document / 64 < traffic->stored_words &&
           traffic->stored[document / 64] >> document % 64 & 1;
}

static inline void store(struct traffic *traffic, const struct item *item)
{
    cluster_store(traffic->cluster, item->chunk, item->key, item->size_bytes);
    if (traffic->stored) {
        mark_stored(traffic, item->document);
    }
}

void traffic_preload(struct traffic *traffic, int64_t documents)
{
    enum { BLOCK = 256 };
    for (int64_t first = 0; first < documents; first += BLOCK) {
        struct item items[BLOCK];
        int32_t count = (int32_t)min64(BLOCK, documents - first);
        traffic_make_items(traffic, first, count, items);
        for (int32_t i = 0; i < count; i++) {
            items[i].chunk = chunks_find(&traffic->cluster->table, items[i].key);
            store(traffic, &items[i]);
        }
    }
}

static int64_t insert_part(struct cluster *cluster, const struct part *part)
{
    struct shard *shard = &cluster->shards[part->shard];
    int64_t now_ns = cluster->sim.now_ns;
    double cost_ns = cost_insert(shard->hardware, part->documents, part->bytes, cluster->indexes,
                                 cluster->scattered_indexes);
    int64_t done_ns = work(cluster, shard, cost_ns);
    if (__builtin_expect(!shard_fits_cache(shard), 0)) {
        done_ns += shard_index_misses(shard, now_ns, part->documents * cluster->scattered_indexes);
    }
    done_ns = shard_commit(shard, now_ns, max64(done_ns, shard_flush(shard, now_ns, part->bytes)),
                           cost_ns);
    tally(shard, true, part->documents, done_ns - now_ns);
    shard->tally.inserts += part->documents;
    return done_ns;
}

static int64_t serve_inserts(struct traffic *traffic, struct request *request)
{
    struct cluster *cluster = traffic->cluster;
    int64_t done_ns = cluster->sim.now_ns;
    int32_t refuser = -1;
    for (struct part *part = request->parts; part < request->parts + request->part_count; part++) {
        if (__builtin_expect(accepts(cluster, request, part->shard, true), 1)) {
            done_ns = max64(done_ns, insert_part(cluster, part));
        } else {
            part->documents = 0;
            refuser = part->shard;
        }
    }
    /* Backwards, so that refused items close up against those not yet sent. */
    int32_t first = request->end;
    for (int32_t i = request->end; i-- > request->first;) {
        struct item *item = &request->items[i];
        if (refuser >= 0 && !request->parts[item->part].documents) {
            request->items[--first] = *item;
            continue;
        }
        if (request->found_stamp != cluster->table.stamp) {
            item->chunk = chunks_find(&cluster->table, item->key);
        }
        store(traffic, item);
        auto_split_count(traffic->splitter, item->chunk, request->router, item->size_bytes);
        traffic_count_load(traffic, item->chunk, item->key, OPERATION_INSERT);
        key_meter_see(&cluster->meters.keys, item->key);
    }
    cluster->meters.counters.operations[true] += first - request->first;
    request->patience_ns = first > request->first ? 0 : request->patience_ns;
    request->first = first;
    if (refuser >= 0) {
        return refuse(traffic, request, refuser, done_ns);
    }
    request->step = first < request->operation.count ? STEP_ROUTE : STEP_REPLY;
    return done_ns + (int64_t)cluster->hardware.network_ns;
}

/* The picked document is a match on its owner. Of the other matches, this shard has `share`. */
static struct search plan_search(const struct operation *operation, const struct shard *shard,
                                 bool owner, double share)
{
    const struct access *access = operation->access;
    double found = owner + (operation->matches - 1.0) * share;
    double examined = access->bound_fields ? owner + (operation->candidates - 1.0) * share
                                           : (double)shard->documents;
    double limit = operation->limit;
    if (found >= limit && !access->sorts) { /* The scan stops at its last match. */
        examined = limit + (examined - found) * limit / (found + 1);
    }
    return (struct search){access->by_id, access->indexed,
                           access->sorts, examined > 0 ? examined : 0,
                           found,         found < limit ? found : limit};
}

static int64_t search_part(struct cluster *cluster, const struct operation *operation,
                           struct shard *shard, const struct search *search)
{
    enum operation_kind kind = operation->spec->kind;
    int64_t now_ns = cluster->sim.now_ns;
    double bytes = kind == OPERATION_DELETE ? 0 : operation->size_bytes;
    double cost_ns = kind == OPERATION_QUERY
                         ? cost_query(shard->hardware, search, bytes)
                         : cost_change(shard->hardware, search, bytes,
                                       kind == OPERATION_DELETE ? cluster->indexes : 0);
    int64_t done_ns = work(cluster, shard, cost_ns);
    if (__builtin_expect(!shard_fits_cache(shard), 0)) {
        done_ns += shard_read_misses(shard, now_ns, search, operation->coldness);
    }
    if (kind == OPERATION_QUERY) {
        tally(shard, false, 1, done_ns - now_ns);
        return done_ns + (int64_t)cost_transfer(&cluster->hardware, search->returned * bytes);
    }
    done_ns =
        shard_commit(shard, now_ns,
                     max64(done_ns, shard_flush(shard, now_ns, search->returned * bytes)), cost_ns);
    tally(shard, true, max64(1, (int64_t)(search->returned + 0.5)), done_ns - now_ns);
    return done_ns + (int64_t)cluster->hardware.network_ns;
}

static void change_document(struct traffic *traffic, const struct request *request,
                            struct chunk *chunk)
{
    const struct operation *operation = &request->operation;
    if (operation->spec->kind == OPERATION_UPDATE) {
        chunk->changes++;
        auto_split_count(traffic->splitter, chunk, request->router, operation->size_bytes);
    } else if (is_stored(traffic, operation->document)) {
        cluster_erase(traffic->cluster, chunk, operation->key, operation->size_bytes);
    }
}

static int64_t serve_filter(struct traffic *traffic, struct request *request)
{
    struct cluster *cluster = traffic->cluster;
    const struct operation *operation = &request->operation;
    const struct part *end = request->parts + request->part_count;
    bool writes = request_writes(request);
    double documents = 0;
    for (const struct part *part = request->parts; part < end; part++) {
        if (__builtin_expect(!accepts(cluster, request, part->shard, writes), 0)) {
            return refuse(traffic, request, part->shard, cluster->sim.now_ns);
        }
        documents += part->bytes;
    }
    struct chunk *chunk = request->found_stamp == cluster->table.stamp
                              ? request->only_item.chunk
                              : chunks_find(&cluster->table, operation->key);
    bool together = request->part_count == 1 || documents == 0 ||
                    (operation->access->clustered && operation->targeting == TARGET_ALL);
    int64_t done_ns = 0;
    double returned = 0;
    for (const struct part *part = request->parts; part < end; part++) {
        struct shard *shard = &cluster->shards[part->shard];
        bool owner = request->part_count == 1 || part->shard == chunk->view.shard;
        struct search search =
            plan_search(operation, shard, owner, together ? owner : part->bytes / documents);
        done_ns = max64(done_ns, search_part(cluster, operation, shard, &search));
        returned += search.returned;
    }
    if (writes) {
        change_document(traffic, request, chunk);
    }
    cluster->meters.counters.operations[writes]++;
    request->returned = writes ? 0 : (float)returned;
    /* Passing on one document was charged with the request. */
    request->step = request->part_count > 1 || request->returned > 1 ? STEP_MERGE : STEP_REPLY;
    return done_ns;
}

int64_t traffic_serve(struct traffic *traffic, struct request *request)
{
    return request->operation.spec->kind == OPERATION_INSERT ? serve_inserts(traffic, request)
                                                             : serve_filter(traffic, request);
}
