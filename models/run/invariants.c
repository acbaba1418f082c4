#include "models/run/run.h"

#include <stdlib.h>

/* Returns what is wrong, or NULL. */
static const char *check_chunks(struct run *run, struct shardsim_shard *sums)
{
    struct chunk_table *table = &run->cluster.table;
    shardsim_key expected = KEY_MIN;
    int64_t count = 0;
    for (struct chunk *chunk = table->first; chunk; chunk = chunk->next, count++) {
        const struct shardsim_chunk *view = &chunk->view;
        if (view->min != expected || view->min >= view->max ||
            chunks_find(table, view->min) != chunk) {
            return "the chunks do not tile the key space";
        }
        if (view->shard >= run->cluster.shard_count ||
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

static const char *check_shards(const struct run *run, const struct shardsim_shard *sums)
{
    const struct cluster *cluster = &run->cluster;
    int64_t documents = 0;
    int64_t inserts = run->scenario->collections[0].preloaded_documents;
    for (int32_t i = 0; i < cluster->shard_count; i++) {
        const struct shardsim_shard *owned = &cluster->table.shards[i];
        struct shardsim_shard stored = *owned;
        for (size_t r = 0; r < run->executor.orphans[i].count; r++) {
            stored.documents += run->executor.orphans[i].ranges[r].documents;
            stored.bytes += run->executor.orphans[i].ranges[r].bytes;
        }
        if (owned->documents != sums[i].documents || owned->bytes != sums[i].bytes ||
            owned->chunks != sums[i].chunks) {
            return "a shard's totals are not those of its chunks";
        }
        if (cluster->shards[i].documents != stored.documents ||
            cluster->shards[i].bytes != stored.bytes) {
            return "a shard stores something other than its chunks and its orphans";
        }
        documents += owned->documents;
        inserts += cluster->shards[i].tally.inserts;
    }
    return documents == inserts - cluster->meters.counters.deletions
               ? NULL
               : "documents were lost or counted twice";
}

static const char *check_traffic(const struct run *run)
{
    const struct result_phase *figures = &run->result->phases[run->phase];
    bool answered = !phase_is_load(&run->scenario->phases[run->phase]) ||
                    figures->operations + figures->failed_operations == run->traffic.sent;
    return answered ? NULL : "an operation neither succeeded nor failed";
}

bool run_check_invariants(struct run *run)
{
    struct shardsim_shard *sums = memory_allocate(run->cluster.table.shard_total, sizeof *sums);
    const char *wrong = check_chunks(run, sums);
    wrong = wrong ? wrong : check_shards(run, sums);
    wrong = wrong ? wrong : check_traffic(run);
    free(sums);
    return !wrong || error_system(run->cluster.error,
                                  "after phase %zu, %s; this is a fault in shardsim, so please "
                                  "report it with the scenario",
                                  run->phase, wrong);
}
