#include "models/placement/auto_split.h"

#include "models/placement/cuts.h"

#include <stdlib.h>

/* Chosen to match the processor time of a recorded shard whose splits were blocked. */
#define LOCK_WAIT_NS (500 * MILLISECOND_NS)

struct split_check {
    struct job job;
    struct splitter *splitter;
    struct collection *collection;
    struct chunk *chunk;
    size_t counter;
    int64_t counted_bytes, target_bytes;
    int64_t unscanned; /* keys */
};

/* A router splits a young collection early, so that there is something to spread. */
static int64_t target_bytes(const struct collection *collection)
{
    int64_t chunks = collection->layout.table.count;
    int64_t size = collection->chunk_size_bytes;
    if (!collection->cluster->release->splits_young_early || chunks >= 20) {
        return size;
    }
    if (chunks < 3) {
        return min64(size, chunks == 1 ? KIB : 512 * KIB);
    }
    return min64(size, max64(size / (chunks < 10 ? 4 : 2), MIB));
}

static bool is_at_an_end(const struct chunk *chunk)
{
    return chunk->view.min == KEY_MIN || chunk->view.max == KEY_MAX;
}

static int64_t threshold_bytes(const struct splitter *splitter, const struct collection *collection,
                               bool at_an_end)
{
    int64_t fifth = target_bytes(collection) / 5;
    return splitter->router_stride && at_an_end ? fifth * 9 / 10 : fifth;
}

void auto_split_review(const struct splitter *splitter, struct collection *collection)
{
    const struct cluster *cluster = collection->cluster;
    bool splits = splitter->enabled && collection->layout.sharded &&
                  cluster->release->auto_split != AUTO_SPLIT_NEVER;
    collection->split_notice_bytes =
        splits ? threshold_bytes(splitter, collection, true) : INT64_MAX;
}

static bool is_ranged(const struct shard_key *key)
{
    for (size_t i = 0; i < key->part_count; i++) {
        if (key->parts[i].hashed) {
            return false;
        }
    }
    return true;
}

/* Moves the first cut down to the second key, or else the last cut up to the last key. Returns a
 * key of the end chunk that this makes. */
static shardsim_key favour_end(struct chunk_table *table, struct chunk *chunk, struct cuts *cuts)
{
    if (chunk->view.min == KEY_MIN) {
        shardsim_key second = chunks_key_at(table, chunk, 1).key;
        cuts->keys[0] = second > KEY_MIN ? second : cuts->keys[0];
        return KEY_MIN;
    }
    return cuts->keys[cuts->count - 1] = chunks_key_at(table, chunk, chunk->view.documents - 1).key;
}

/* A router starts each new chunk's counter at random, so that routers do not all check at once. */
static void restart_counters(struct splitter *splitter, const struct collection *collection,
                             struct chunk *first, const struct chunk *last)
{
    for (struct chunk *chunk = first; chunk != last->next; chunk = chunk->next) {
        for (size_t i = 0; i < collection->layout.table.write_counters; i++) {
            chunk->written_bytes[i] = (int64_t)random_below(random_next(&splitter->random),
                                                            collection->chunk_size_bytes / 5);
        }
    }
}

static void split(struct splitter *splitter, struct collection *collection, struct chunk *chunk,
                  int64_t target)
{
    const struct cluster *cluster = collection->cluster;
    struct cuts cuts = cuts_find(collection, chunk, cluster->release->cut_rule, target, CUTS_MAX);
    if (cuts.count >= (size_t)cluster->release->cuts_required) {
        bool has_end = is_at_an_end(chunk) && is_ranged(&collection->layout.codec->key);
        shardsim_key end = has_end ? favour_end(&collection->layout.table, chunk, &cuts) : KEY_MIN;
        const struct chunk *last =
            executor_split(splitter->balancer->executor, collection, chunk, cuts.keys, cuts.count,
                           "it outgrew the chunk size");
        if (splitter->router_stride) {
            restart_counters(splitter, collection, chunk, last);
        }
        if (has_end) {
            balancer_offer_top_chunk(splitter->balancer, collection,
                                     chunks_find(&collection->layout.table, end));
        }
    }
    free(cuts.keys);
}

static void let_go(void *job)
{
    struct split_check *check = job;
    check->chunk->checking = false;
    check->chunk->pins--;
}

/* The check has failed and keeps its count, so the next write starts another. */
static void fail_check(void *owner)
{
    struct split_check *check = owner;
    check->chunk->written_bytes[check->counter] += check->counted_bytes;
    job_end(&check->job);
}

static void end_check(void *owner)
{
    struct split_check *check = owner;
    struct splitter *splitter = check->splitter;
    struct collection *collection = check->collection;
    struct cluster *cluster = collection->cluster;
    const struct release *release = cluster->release;
    struct chunk *chunk = check->chunk;
    int64_t target = check->target_bytes;
    bool wanted = splitter->enabled &&
                  chunk->view.documents >= cuts_need_documents(collection, chunk, release->cut_rule,
                                                               target, release->cuts_required);
    bool blocked = wanted && executor_obstacle(splitter->balancer->executor, collection, chunk);
    if (blocked && !splitter->router_stride) {
        job_then(&check->job, fail_check, cluster->sim.now_ns + LOCK_WAIT_NS);
        return;
    }
    job_end(&check->job);
    if (wanted && !blocked) {
        split(splitter, collection, chunk, target);
    }
    auto_split_review(splitter, collection);
}

static void scan(void *owner)
{
    struct split_check *check = owner;
    struct cluster *cluster = check->job.cluster;
    struct shard *shard = &cluster->shards[check->chunk->view.shard];
    double each_ns = cost_scan_keys(shard->hardware, 1);
    int64_t keys = shard_slice(shard, check->unscanned, each_ns);
    check->unscanned -= keys;
    job_then(&check->job, check->unscanned ? scan : end_check,
             shard_work(shard, cluster->sim.now_ns, (double)keys * each_ns));
}

static void begin_check(void *owner)
{
    struct split_check *check = owner;
    struct cluster *cluster = check->job.cluster;
    struct shard *shard = &cluster->shards[check->chunk->view.shard];
    struct collection *collection = check->collection;
    collection_update_chunk_size(collection);
    check->counted_bytes = check->chunk->written_bytes[check->counter];
    check->chunk->written_bytes[check->counter] = 0;
    check->target_bytes = target_bytes(collection);
    if (check->counted_bytes >= 2 * check->target_bytes) {
        check->target_bytes = min64(check->counted_bytes, collection->chunk_size_bytes);
    }
    check->unscanned = collection->portions[check->chunk->view.shard].bytes < check->target_bytes
                           ? 0
                           : check->chunk->view.documents;
    double start_ns = cost_search(shard->hardware, &(struct search){0});
    job_then(&check->job, scan, shard_work(shard, cluster->sim.now_ns, start_ns));
}

void auto_split_consider(struct splitter *splitter, struct collection *collection,
                         struct chunk *chunk, size_t counter)
{
    if (chunk->written_bytes[counter] <=
        threshold_bytes(splitter, collection, is_at_an_end(chunk))) {
        return;
    }
    struct split_check *check = job_create(collection->cluster, sizeof *check);
    *check = (struct split_check){check->job, splitter, collection, chunk, .counter = counter};
    check->job.finish = let_go;
    chunk->checking = true;
    chunk->pins++;
    job_then(&check->job, begin_check, collection->cluster->sim.now_ns);
}

void auto_split_cancel(struct collection *collection)
{
    for (struct job *job = collection->cluster->jobs, *next; job; job = next) {
        next = job->next;
        if (job->finish == let_go && ((struct split_check *)job)->collection == collection) {
            job_end(job);
        }
    }
}

void auto_split_init(struct splitter *splitter, struct balancer *balancer)
{
    const struct cluster *cluster = balancer->cluster;
    *splitter = (struct splitter){
        .balancer = balancer,
        .router_stride = cluster->release->auto_split == AUTO_SPLIT_BY_ROUTER,
        .random = random_stream(cluster->scenario->seed, "split counters"),
    };
    auto_split_enable(splitter, true);
}

void auto_split_enable(struct splitter *splitter, bool enabled)
{
    struct catalog *catalog = splitter->balancer->executor->catalog;
    splitter->enabled = enabled;
    for (size_t i = 0; i < catalog->count; i++) {
        auto_split_review(splitter, &catalog->collections[i]);
    }
}
