#include "models/placement/auto_split.h"

#include "models/placement/cuts.h"

#include <stdlib.h>

/* Chosen to match the processor time of a recorded shard whose splits were blocked. */
#define LOCK_WAIT_NS (500 * MILLISECOND_NS)

struct split_check {
    struct timer timer;
    struct splitter *splitter;
    struct split_check *next, **link;
    struct chunk *chunk;
    size_t counter;
    int64_t counted_bytes, target_bytes;
    int64_t unscanned; /* keys */
};

/* A router splits a young collection early, so that there is something to spread. */
static int64_t target_bytes(const struct cluster *cluster)
{
    int64_t chunks = cluster->table.count;
    int64_t size = cluster->chunk_size_bytes;
    if (cluster->release->auto_split != AUTO_SPLIT_BY_ROUTER || chunks >= 20) {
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

static int64_t threshold_bytes(const struct splitter *splitter, bool at_an_end)
{
    int64_t fifth = target_bytes(splitter->cluster) / 5;
    return splitter->router_stride && at_an_end ? fifth * 9 / 10 : fifth;
}

static void update_notice(struct splitter *splitter)
{
    const struct cluster *cluster = splitter->cluster;
    bool splits =
        splitter->enabled && cluster->sharded && cluster->release->auto_split != AUTO_SPLIT_NEVER;
    splitter->notice_bytes = splits ? threshold_bytes(splitter, true) : INT64_MAX;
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
static void restart_counters(struct splitter *splitter, struct chunk *first,
                             const struct chunk *last)
{
    const struct cluster *cluster = splitter->cluster;
    for (struct chunk *chunk = first; chunk != last->next; chunk = chunk->next) {
        for (size_t i = 0; i < cluster->table.write_counters; i++) {
            chunk->written_bytes[i] = (int64_t)random_below(random_next(&splitter->random),
                                                            cluster->chunk_size_bytes / 5);
        }
    }
}

static void split(struct splitter *splitter, struct chunk *chunk, int64_t target)
{
    struct cluster *cluster = splitter->cluster;
    struct cuts cuts = cuts_find(cluster, chunk, cluster->release->cut_rule, target, CUTS_MAX);
    if (cuts.count >= (size_t)cluster->release->cuts_required) {
        bool has_end = is_at_an_end(chunk) && is_ranged(cluster->shard_key);
        shardsim_key end = has_end ? favour_end(&cluster->table, chunk, &cuts) : KEY_MIN;
        const struct chunk *last = executor_split(splitter->balancer->executor, chunk, cuts.keys,
                                                  cuts.count, "it outgrew the chunk size");
        if (splitter->router_stride) {
            restart_counters(splitter, chunk, last);
        }
        if (has_end) {
            balancer_offer_top_chunk(splitter->balancer, chunks_find(&cluster->table, end));
        }
    }
    free(cuts.keys);
}

static void drop(struct split_check *check)
{
    check->chunk->checking = false;
    check->chunk->pins--;
    *check->link = check->next;
    if (check->next) {
        check->next->link = check->link;
    }
    free(check);
}

/* The check has failed and keeps its count, so the next write starts another. */
static void fail_check(void *owner)
{
    struct split_check *check = owner;
    check->chunk->written_bytes[check->counter] += check->counted_bytes;
    drop(check);
}

static void end_check(void *owner)
{
    struct split_check *check = owner;
    struct splitter *splitter = check->splitter;
    struct cluster *cluster = splitter->cluster;
    const struct release *release = cluster->release;
    struct chunk *chunk = check->chunk;
    int64_t target = check->target_bytes;
    bool wanted = splitter->enabled &&
                  chunk->view.documents >= cuts_need_documents(cluster, chunk, release->cut_rule,
                                                               target, release->cuts_required);
    bool blocked = wanted && executor_obstacle(splitter->balancer->executor, chunk);
    if (blocked && !splitter->router_stride) {
        check->timer.fire = fail_check;
        sim_set_timer(&cluster->sim, &check->timer, cluster->sim.now_ns + LOCK_WAIT_NS);
        return;
    }
    drop(check);
    if (wanted && !blocked) {
        split(splitter, chunk, target);
    }
    update_notice(splitter);
}

static void scan(void *owner)
{
    struct split_check *check = owner;
    struct cluster *cluster = check->splitter->cluster;
    struct shard *shard = &cluster->shards[check->chunk->view.shard];
    double each_ns = cost_scan_keys(shard->hardware, 1);
    int64_t keys = shard_slice(shard, check->unscanned, each_ns);
    check->unscanned -= keys;
    check->timer.fire = check->unscanned ? scan : end_check;
    sim_set_timer(&cluster->sim, &check->timer,
                  shard_work(shard, cluster->sim.now_ns, (double)keys * each_ns));
}

static void begin_check(void *owner)
{
    struct split_check *check = owner;
    struct cluster *cluster = check->splitter->cluster;
    struct shard *shard = &cluster->shards[check->chunk->view.shard];
    cluster_update_chunk_size(cluster);
    check->counted_bytes = check->chunk->written_bytes[check->counter];
    check->chunk->written_bytes[check->counter] = 0;
    check->target_bytes = target_bytes(cluster);
    if (check->counted_bytes >= 2 * check->target_bytes) {
        check->target_bytes = min64(check->counted_bytes, cluster->chunk_size_bytes);
    }
    check->unscanned = shard->bytes < check->target_bytes ? 0 : check->chunk->view.documents;
    check->timer.fire = scan;
    double start_ns = cost_search(shard->hardware, &(struct search){0});
    sim_set_timer(&cluster->sim, &check->timer, shard_work(shard, cluster->sim.now_ns, start_ns));
}

void auto_split_consider(struct splitter *splitter, struct chunk *chunk, size_t counter)
{
    if (chunk->written_bytes[counter] <= threshold_bytes(splitter, is_at_an_end(chunk))) {
        return;
    }
    struct split_check *check = memory_allocate(1, sizeof *check);
    *check = (struct split_check){{.fire = begin_check, .owner = check},
                                  splitter,
                                  splitter->checks,
                                  &splitter->checks,
                                  chunk,
                                  .counter = counter};
    if (check->next) {
        check->next->link = &check->next;
    }
    splitter->checks = check;
    chunk->checking = true;
    chunk->pins++;
    sim_set_timer(&splitter->cluster->sim, &check->timer, splitter->cluster->sim.now_ns);
}

void auto_split_init(struct splitter *splitter, struct balancer *balancer)
{
    struct cluster *cluster = balancer->cluster;
    *splitter = (struct splitter){
        .balancer = balancer,
        .cluster = cluster,
        .router_stride = cluster->release->auto_split == AUTO_SPLIT_BY_ROUTER,
        .random = random_stream(cluster->scenario->seed, "split counters"),
    };
    auto_split_enable(splitter, true);
}

void auto_split_finish(struct splitter *splitter)
{
    for (struct split_check *check = splitter->checks, *next; check; check = next) {
        next = check->next;
        free(check);
    }
}

void auto_split_enable(struct splitter *splitter, bool enabled)
{
    splitter->enabled = enabled;
    update_notice(splitter);
}
