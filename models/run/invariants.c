#include "models/run/run.h"

#include <stdlib.h>

/* Returns what is wrong, or NULL. */
static const char *check_chunks(struct collection *collection, struct shardsim_shard *sums)
{
    struct chunk_table *table = &collection->layout.table;
    shardsim_key expected = KEY_MIN;
    int64_t count = 0;
    if (!collection->layout.sharded && table->count != 1) {
        return "an unsharded collection has several chunks";
    }
    for (struct chunk *chunk = table->first; chunk; chunk = chunk->next, count++) {
        const struct shardsim_chunk *view = &chunk->view;
        if (view->min != expected || view->min >= view->max ||
            chunks_find(table, view->min) != chunk) {
            return "the chunks do not tile the key space";
        }
        if (view->shard >= collection->cluster->shard_count ||
            key_map_ceiling(&table->holdings[view->shard].chunks, view->min) != chunk) {
            return "a shard does not list a chunk that it owns";
        }
        if (view->documents < 0 || view->bytes < 0) {
            return "a chunk holds less than nothing";
        }
        if (view->documents &&
            (chunks_key_at(table, chunk, 0).key < view->min ||
             chunks_key_at(table, chunk, view->documents - 1).key >= view->max)) {
            return "a chunk holds a key outside its range";
        }
        if (keyset_count(&table->store, &chunk->keys) != view->documents) {
            return "a chunk's keys and its count differ";
        }
        sums[view->shard].documents += view->documents;
        sums[view->shard].bytes += view->bytes;
        sums[view->shard].chunks++;
        expected = view->max;
    }
    return expected == KEY_MAX && count == table->count ? NULL : "the chunks end before MaxKey";
}

static const char *check_portions(const struct run *run, const struct collection *collection,
                                  const struct shardsim_shard *sums)
{
    int64_t documents = 0;
    int64_t inserts = run->scenario->collections[collection->number].preloaded_documents;
    for (int32_t i = 0; i < run->cluster.shard_count; i++) {
        const struct shardsim_shard *owned = &collection->layout.table.shards[i];
        const struct orphans *orphans = run->executor.orphans[i];
        const struct portion *portion = &collection->portions[i];
        struct shardsim_shard stored = *owned;
        for (size_t r = 0; r < orphans->count; r++) {
            if (orphans->ranges[r].collection == collection) {
                stored.documents += orphans->ranges[r].documents;
                stored.bytes += orphans->ranges[r].bytes;
            }
        }
        if (owned->documents != sums[i].documents || owned->bytes != sums[i].bytes ||
            owned->chunks != sums[i].chunks) {
            return "a shard's totals are not those of its chunks";
        }
        if (portion->documents != stored.documents || portion->bytes != stored.bytes) {
            return "a shard stores something other than its chunks and its orphans";
        }
        documents += owned->documents;
        inserts += portion->inserts;
    }
    return documents == inserts - collection->counters.deletions &&
                   documents == collection->layout.table.documents
               ? NULL
               : "documents were lost or counted twice";
}

static const char *check_shard(const struct run *run, int32_t index)
{
    const struct shard *shard = &run->cluster.shards[index];
    int64_t documents = 0, wanted_bytes = 0, file_bytes = 0;
    for (size_t i = 0; i < run->catalog.count; i++) {
        const struct collection *collection = &run->catalog.collections[i];
        const struct portion *portion = &collection->portions[index];
        documents += collection_stock(collection, index).documents;
        wanted_bytes += portion->bytes + portion_index_bytes(portion);
        file_bytes += portion->file_bytes;
    }
    return documents == run->catalog.stocks[index].documents &&
                   wanted_bytes == shard->cache.wanted_bytes && file_bytes == shard->file_bytes
               ? NULL
               : "a shard's totals are not those of its collections";
}

static const char *check_traffic(const struct run *run)
{
    const struct result_phase *figures = &run->result->phases[run->phase];
    bool answered = !run->traffic.clients ||
                    figures->operations + figures->failed_operations == run->traffic.sent;
    return answered ? NULL : "an operation neither succeeded nor failed";
}

bool run_check_invariants(struct run *run)
{
    const char *wrong = check_traffic(run);
    for (size_t i = 0; !wrong && i < run->catalog.count; i++) {
        struct shardsim_shard *sums = memory_allocate(run->cluster.shard_total, sizeof *sums);
        wrong = check_chunks(&run->catalog.collections[i], sums);
        wrong = wrong ? wrong : check_portions(run, &run->catalog.collections[i], sums);
        free(sums);
    }
    for (int32_t i = 0; !wrong && i < run->cluster.shard_count; i++) {
        wrong = check_shard(run, i);
    }
    return !wrong || error_system(run->cluster.error,
                                  "after phase %zu, %s; this is a fault in shardsim, so please "
                                  "report it with the scenario",
                                  run->phase, wrong);
}
