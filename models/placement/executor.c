#include "models/placement/executor.h"

#include "base/format.h"
#include "models/placement/cuts.h"

#include <assert.h>
#include <stdlib.h>

void executor_init(struct executor *executor, struct catalog *catalog)
{
    struct cluster *cluster = catalog->cluster;
    *executor = (struct executor){
        .cluster = cluster,
        .catalog = catalog,
        .migrations = memory_allocate(cluster->shard_total, sizeof *executor->migrations),
        .orphans = memory_allocate(cluster->shard_total, sizeof *executor->orphans),
        .luck = random_stream(cluster->scenario->seed, "migrations"),
    };
    for (int32_t i = 0; i < cluster->shard_total; i++) {
        executor->orphans[i] = orphans_create(cluster, i);
    }
    for (size_t i = 0; i < catalog->count; i++) {
        executor->chunks += catalog->collections[i].layout.table.count;
    }
}

void executor_finish(struct executor *executor)
{
    free(executor->orphans);
    free(executor->migrations);
}

const char *executor_obstacle(const struct executor *executor, const struct collection *collection,
                              const struct chunk *chunk)
{
    const struct cluster *cluster = executor->cluster;
    if (!config_is_writable(cluster)) {
        return "the config servers have no majority";
    }
    if (cluster->shards[chunk->view.shard].down_until_ns > cluster->sim.now_ns) {
        return "its shard has no primary";
    }
    if (collection->frozen) {
        return "a command is copying or re-keying the collection";
    }
    if (cluster->release->migration_blocks_splits
            ? collection->migrations > 0
            : collection->portions[chunk->view.shard].migrating) {
        return "a migration holds the lock";
    }
    return NULL;
}

/* The config servers take one change to the chunks at a time. So a long run of them takes long, but
 * does not fill their queue and hold up the routers. */
static void charge(struct executor *executor, size_t chunks)
{
    executor->committed_ns =
        config_request_after(executor->cluster, executor->committed_ns, true, (int64_t)chunks);
}

/* Counts the new chunks, unless they pass the limit. */
static bool make_room(struct executor *executor, const struct collection *collection, size_t chunks)
{
    struct error *error = executor->cluster->error;
    executor->chunks = max64(executor->chunks, collection->layout.table.count) + (int64_t)chunks;
    if (executor->chunks <= CHUNKS_MAX) {
        return true;
    }
    error_input(error, "the %s passed the limit of %s chunks; use larger ones",
                executor->catalog->count > 1 ? "collections" : "collection",
                format_count(CHUNKS_MAX).text);
    return error_prepend_key(error, "cluster.chunk_size");
}

struct chunk *executor_split(struct executor *executor, struct collection *collection,
                             struct chunk *chunk, const shardsim_key *keys, size_t count,
                             const char *why)
{
    struct cluster *cluster = executor->cluster;
    if (!count || !make_room(executor, collection, count)) {
        return chunk;
    }
    log_add(&cluster->log, collection_entry(collection, DECISION_SPLIT, &chunk->view),
            "%s: cut into %zu", why, count + 1);
    const struct chunk *lowest = chunk;
    chunk = chunks_split_at_all(&collection->layout.table, chunk, keys, count);
    collection_log_chunks(collection, lowest, count + 1);
    collection_edit(collection);
    collection->counters.splits++;
    executor->changed_ns = cluster->sim.now_ns;
    charge(executor, count + 1);
    return chunk;
}

void executor_merge(struct executor *executor, struct collection *collection, struct chunk *chunk,
                    size_t count, const char *why)
{
    struct cluster *cluster = executor->cluster;
    for (size_t i = 0; i < count; i++) {
        assert(chunk->next->view.shard == chunk->view.shard && !chunk->next->pins);
        chunks_merge(&collection->layout.table, chunk, cluster->sim.now_ns);
    }
    log_add(&cluster->log, collection_entry(collection, DECISION_MERGE, &chunk->view),
            "%s: %zu joined", why, count + 1);
    executor->chunks -= (int64_t)count;
    collection_edit(collection);
    collection->counters.merges++;
    charge(executor, count + 1);
}

void executor_cut_or_flag(struct executor *executor, struct collection *collection,
                          struct chunk *chunk)
{
    struct cluster *cluster = executor->cluster;
    const struct release *release = cluster->release;
    struct cuts cuts = cuts_find(collection, chunk, release->cut_rule, collection->chunk_size_bytes,
                                 release->refusal_takes_one_cut ? 1 : CUTS_MAX);
    if (cuts.count >= (release->auto_split == AUTO_SPLIT_BY_ROUTER ? 2 : 1)) {
        executor_split(executor, collection, chunk, cuts.keys, cuts.count, "too big to move");
    } else {
        chunks_set_jumbo(&collection->layout.table, chunk, true);
        collection_edit(collection);
        log_add(&cluster->log, collection_entry(collection, DECISION_JUMBO, &chunk->view),
                "too big to move, and %s",
                chunks_key_at(&collection->layout.table, chunk, 0).end == chunk->view.documents
                    ? "every document in it has the same key"
                    : "the split rule finds no cut");
        charge(executor, 1);
    }
    free(cuts.keys);
}

void executor_commit(struct executor *executor, struct collection *collection, struct chunk *chunk,
                     shardsim_key max, int32_t recipient)
{
    struct cluster *cluster = executor->cluster;
    if (max < chunk->view.max && make_room(executor, collection, 1)) {
        chunks_split(&collection->layout.table, chunk, max);
    }
    const struct shardsim_chunk *view = &chunk->view;
    assert(recipient != view->shard);
    orphans_add(executor->orphans[view->shard], collection, view,
                cluster->scenario->cluster.orphan_cleanup_delay_ns);
    chunks_move(&collection->layout.table, chunk, recipient, cluster->sim.now_ns);
    collection_adjust(collection, recipient, view->documents, view->bytes);
    cache_receive(&cluster->shards[recipient].cache, &collection->portions[recipient], view);
    if (cluster->release->auto_split == AUTO_SPLIT_BY_SHARD) {
        chunk->written_bytes[0] = view->bytes; /* the recipient has counted what it copied */
    }
    collection->counters.migrations++;
    collection->counters.moved_bytes += view->bytes;
    executor->changed_ns = cluster->sim.now_ns;
}
