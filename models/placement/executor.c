#include "models/placement/executor.h"

#include "base/format.h"
#include "models/placement/cuts.h"

#include <stdlib.h>

void executor_init(struct executor *executor, struct cluster *cluster)
{
    int32_t shards = cluster->table.shard_total;
    *executor = (struct executor){
        .cluster = cluster,
        .migrations = memory_allocate(shards, sizeof *executor->migrations),
        .orphans = memory_allocate(shards, sizeof *executor->orphans),
        .luck = random_stream(cluster->scenario->seed, "migrations"),
    };
    for (int32_t i = 0; i < shards; i++) {
        orphans_init(&executor->orphans[i], cluster, i);
    }
}

void executor_finish(struct executor *executor)
{
    for (int32_t i = 0; i < executor->cluster->table.shard_total; i++) {
        orphans_finish(&executor->orphans[i]);
    }
    free(executor->orphans);
    free(executor->migrations);
}

const char *executor_obstacle(const struct executor *executor, const struct chunk *chunk)
{
    const struct cluster *cluster = executor->cluster;
    if (!config_is_writable(cluster)) {
        return "the config servers have no majority";
    }
    if (cluster->shards[chunk->view.shard].down_until_ns > cluster->sim.now_ns) {
        return "its shard has no primary";
    }
    if (cluster->release->migration_blocks_splits
            ? executor->running > 0
            : executor->migrations[chunk->view.shard] != NULL) {
        return "a migration holds the lock";
    }
    return NULL;
}

static void charge(struct executor *executor, size_t chunks)
{
    int64_t done_ns = config_request(executor->cluster, true, (int64_t)chunks);
    executor->committed_ns = max64(executor->committed_ns, done_ns);
}

static bool has_room(struct cluster *cluster, size_t chunks)
{
    if (cluster->table.count + (int64_t)chunks <= CHUNKS_MAX) {
        return true;
    }
    error_input(cluster->error, "the collection passed the limit of %s chunks; use larger ones",
                format_count(CHUNKS_MAX).text);
    return error_prepend_key(cluster->error, "cluster.chunk_size");
}

struct chunk *executor_split(struct executor *executor, struct chunk *chunk,
                             const shardsim_key *keys, size_t count, const char *why)
{
    struct cluster *cluster = executor->cluster;
    if (!count || !has_room(cluster, count)) {
        return chunk;
    }
    log_add(&cluster->log, log_chunk(cluster->sim.now_ns, DECISION_SPLIT, &chunk->view),
            "%s: cut into %zu", why, count + 1);
    chunk = chunks_split_at_all(&cluster->table, chunk, keys, count);
    cluster->meters.counters.splits++;
    executor->changed_ns = cluster->sim.now_ns;
    charge(executor, count + 1);
    return chunk;
}

void executor_merge(struct executor *executor, struct chunk *chunk, size_t count, const char *why)
{
    struct cluster *cluster = executor->cluster;
    for (size_t i = 0; i < count; i++) {
        chunks_merge(&cluster->table, chunk, cluster->sim.now_ns);
    }
    log_add(&cluster->log, log_chunk(cluster->sim.now_ns, DECISION_MERGE, &chunk->view),
            "%s: %zu joined", why, count + 1);
    cluster->meters.counters.merges++;
    charge(executor, count + 1);
}

void executor_cut_or_flag(struct executor *executor, struct chunk *chunk)
{
    struct cluster *cluster = executor->cluster;
    const struct release *release = cluster->release;
    struct cuts cuts = cuts_find(cluster, chunk, release->cut_rule, cluster->chunk_size_bytes,
                                 release->refusal_takes_one_cut ? 1 : CUTS_MAX);
    if (cuts.count >= (release->auto_split == AUTO_SPLIT_BY_ROUTER ? 2 : 1)) {
        executor_split(executor, chunk, cuts.keys, cuts.count, "too big to move");
    } else {
        chunks_set_jumbo(&cluster->table, chunk, true);
        log_add(&cluster->log, log_chunk(cluster->sim.now_ns, DECISION_JUMBO, &chunk->view),
                "too big to move, and %s",
                chunks_key_at(&cluster->table, chunk, 0).end == chunk->view.documents
                    ? "every document in it has the same key"
                    : "the split rule finds no cut");
        charge(executor, 1);
    }
    free(cuts.keys);
}

void executor_commit(struct executor *executor, struct chunk *chunk, shardsim_key max,
                     int32_t recipient)
{
    struct cluster *cluster = executor->cluster;
    if (max < chunk->view.max && has_room(cluster, 1)) {
        chunks_split(&cluster->table, chunk, max);
    }
    const struct shardsim_chunk *view = &chunk->view;
    orphans_add(&executor->orphans[view->shard], view,
                cluster->scenario->cluster.orphan_cleanup_delay_ns);
    chunks_move(&cluster->table, chunk, recipient, cluster->sim.now_ns);
    cluster->shards[recipient].documents += view->documents;
    cluster->shards[recipient].bytes += view->bytes;
    if (cluster->release->auto_split == AUTO_SPLIT_BY_SHARD) {
        chunk->written_bytes[0] = view->bytes; /* the recipient has counted what it copied */
    }
    cluster->meters.counters.migrations++;
    cluster->meters.counters.moved_bytes += view->bytes;
    executor->changed_ns = cluster->sim.now_ns;
}
