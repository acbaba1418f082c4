#include "models/documents/generated.h"
#include "models/jobs/ttl.h"
#include "models/monitor/scores.h"
#include "models/placement/initial_chunks.h"
#include "models/run/run.h"

#include <stdlib.h>

static void lay_out(struct collection *collection)
{
    const struct collection_spec *spec = collection->layout.spec;
    enum start start = scenario_start(collection->cluster->scenario, spec);
    if (start == START_SHARDED_EMPTY) {
        shard_collection(collection);
    }
    collection_preload(collection);
    if (start == START_SHARDED_LOADED) {
        shard_collection(collection);
    } else if (start == START_SHARDED_EMPTY && !spec->chunk_count) {
        split_as_if_grown(collection);
    }
}

/* Their ranges are unknown, so they are in the way of no move, and wait out a whole delay. */
static void leave_orphans(struct run *run, struct collection *collection)
{
    const struct collection_spec *spec = collection->layout.spec;
    for (int32_t i = 0; spec->orphans && i < run->cluster.shard_count; i++) {
        struct shardsim_chunk range = {.documents = spec->orphans[i],
                                       .bytes = spec->orphans[i] * spec->document_size_bytes};
        if (range.documents) {
            collection_adjust(collection, i, range.documents, range.bytes);
            orphans_add(run->executor.orphans[i], collection, &range,
                        run->scenario->cluster.orphan_cleanup_delay_ns);
        }
    }
}

/* What a cluster that has been running for a while is in the middle of. */
static void resume(struct run *run)
{
    const struct cluster_spec *spec = &run->scenario->cluster;
    for (size_t i = 0; i < run->catalog.count; i++) {
        leave_orphans(run, &run->catalog.collections[i]);
    }
    for (int32_t i = 0; i < run->cluster.shard_count; i++) {
        run->cluster.shards[i].draining = spec->shards[i].draining;
        catalog_review_drain(&run->catalog, i);
    }
    if (spec->balancer_stopped) {
        balancer_enable(&run->balancer, false);
    }
    if (spec->auto_split_stopped) {
        auto_split_enable(&run->splitter, false);
    }
}

static void run_init(struct run *run, const struct documents *const *documents, struct error *error)
{
    const struct scenario *scenario = run->scenario;
    cluster_init(&run->cluster, scenario, error);
    catalog_init(&run->catalog, &run->cluster);
    for (size_t i = 0; i < scenario->collection_count; i++) {
        lay_out(catalog_create(&run->catalog, documents[i]));
    }
    executor_init(&run->executor, &run->catalog);
    balancer_init(&run->balancer, &run->executor);
    auto_split_init(&run->splitter, &run->balancer);
    resume(run);
    traffic_init(&run->traffic, &run->splitter);
    ttl_start(&run->catalog, &run->traffic);
    run->endings =
        arena_allocate(&run->arena, scenario_phase_total(scenario), sizeof *run->endings);
    run->monitor = monitor_create(&run->catalog);
}

static void run_destroy(struct run *run)
{
    while (run->cluster.jobs) {
        job_end(run->cluster.jobs);
    }
    free(run->tasks);
    traffic_finish(&run->traffic);
    monitor_destroy(run->monitor);
    balancer_finish(&run->balancer);
    executor_finish(&run->executor);
    catalog_finish(&run->catalog);
    cluster_finish(&run->cluster);
    arena_finish(&run->arena);
    free(run);
}

static struct result_chunk *publish_chunks(const struct run *run, size_t collection, size_t *count)
{
    const struct layout *layout = &run->catalog.collections[collection].layout;
    const struct chunk_table *table = &layout->table;
    struct arena *arena = &run->result->arena;
    *count = layout->sharded ? (size_t)table->count : 0;
    struct result_chunk *chunks = arena_allocate(arena, *count, sizeof *chunks);
    const struct chunk *chunk = table->first;
    for (size_t i = 0; i < *count; i++, chunk = chunk->next) {
        chunks[i] = (struct result_chunk){
            .min = shard_key_decode(&layout->codec->key, chunk->view.min, arena),
            .shard = chunk->view.shard,
            .jumbo = chunk->view.jumbo,
            .documents = chunk->view.documents,
            .bytes = chunk->view.bytes,
            .position = codec_position(layout->codec, run->scenario, chunk->view.min),
        };
    }
    return chunks;
}

static struct result_chunk *publish_logged_chunks(const struct run *run,
                                                  const struct log_entry *entry)
{
    struct arena *arena = &run->result->arena;
    struct result_chunk *chunks = arena_allocate(arena, entry->chunk_count, sizeof *chunks);
    for (size_t i = 0; i < entry->chunk_count; i++) {
        const struct log_chunk *chunk = &run->cluster.log.chunks[entry->first_chunk + i];
        chunks[i] = (struct result_chunk){
            .min = shard_key_decode(&entry->codec->key, chunk->min, arena),
            .shard = chunk->shard,
            .jumbo = chunk->jumbo,
            .documents = chunk->documents,
            .bytes = chunk->bytes,
            .position = codec_position(entry->codec, run->scenario, chunk->min),
        };
    }
    return chunks;
}

static void publish_log(const struct run *run)
{
    const struct log *log = &run->cluster.log;
    struct result *result = run->result;
    result->decision_count = log->count;
    result->decisions = arena_allocate(&result->arena, log->count, sizeof *result->decisions);
    for (size_t i = 0; i < log->count; i++) {
        const struct log_entry *entry = &log->entries[i];
        struct decision *decision = &result->decisions[i];
        *decision = (struct decision){
            .at_ns = entry->at_ns,
            .kind = entry->kind,
            .reason = arena_format(&result->arena, "%s", entry->reason),
            .collection = entry->codec ? entry->codec->spec : NULL,
            .shard = entry->shard,
            .recipient = entry->recipient,
            .documents = entry->documents,
            .bytes = entry->bytes,
            .duration_ns = entry->duration_ns,
            .is_failure = entry->is_failure,
            .grounds = entry->grounds,
            .chunks = entry->chunk_count ? publish_logged_chunks(run, entry) : NULL,
            .chunk_count = entry->chunk_count,
        };
        if (entry->min != entry->max) {
            decision->min = shard_key_decode(&entry->codec->key, entry->min, &result->arena);
            decision->max = shard_key_decode(&entry->codec->key, entry->max, &result->arena);
            decision->min_position = codec_position(entry->codec, run->scenario, entry->min);
            decision->max_position = codec_position(entry->codec, run->scenario, entry->max);
        }
    }
    for (int kind = 0; kind < DECISION_KINDS; kind++) {
        result->decision_totals[kind] = log->totals[kind];
    }
}

bool simulate(const struct scenario *scenario, const struct progress *progress,
              struct result *result, struct error *error)
{
    *error = (struct error){0};
    size_t count = scenario->collection_count;
    const struct documents **documents = arena_allocate(&result->arena, count, sizeof *documents);
    for (size_t i = 0; i < count; i++) {
        if (!(documents[i] =
                  documents_of(scenario, &scenario->collections[i], &result->arena, error))) {
            return false;
        }
    }
    struct run *run = memory_allocate(1, sizeof *run);
    run->scenario = scenario;
    run->progress = progress;
    run->result = result;
    run_init(run, documents, error);
    result->collections = arena_allocate(&result->arena, count, sizeof *result->collections);
    for (size_t i = 0; i < count; i++) {
        struct result_collection *out = &result->collections[i];
        out->initial_chunks = publish_chunks(run, i, &out->initial_chunk_count);
    }
    result->phases =
        arena_allocate(&result->arena, scenario_phase_total(scenario), sizeof *result->phases);
    bool ok = true;
    for (; ok && run->phase < scenario->phase_count; run->phase++) {
        ok = run_phase(run) && (!scenario->check_invariants || run_check_invariants(run));
    }
    if (ok) {
        for (size_t i = 0; i < count; i++) {
            const struct layout *layout = &run->catalog.collections[i].layout;
            struct result_collection *out = &result->collections[i];
            out->spec = layout->spec;
            out->chunks = publish_chunks(run, i, &out->chunk_count);
            result->key_sampling =
                max64(result->key_sampling, key_store_sampling(&layout->table.store));
        }
        publish_log(run);
        monitor_publish(run->monitor, result);
        scores_fill(scenario, result);
        run_explain(run);
        ok = error->kind == ERROR_NONE; /* explaining asks the policy what it would do next */
    }
    run_destroy(run);
    return ok;
}
