#include "models/chunks/preload.h"
#include "models/documents/generated.h"
#include "models/monitor/scores.h"
#include "models/placement/initial_chunks.h"
#include "models/run/run.h"

#include <stdlib.h>

static struct run *run_create(const struct scenario *scenario, const struct documents *documents,
                              struct error *error)
{
    struct run *run = memory_allocate(1, sizeof *run);
    run->scenario = scenario;
    shard_key_init(&run->shard_key, scenario, &scenario->collections[0], documents);
    population_init(&run->population, scenario, &scenario->collections[0], documents,
                    &run->shard_key);
    cluster_init(&run->cluster, scenario, documents, &run->shard_key, error);
    executor_init(&run->executor, &run->cluster);
    balancer_init(&run->balancer, &run->executor);
    auto_split_init(&run->splitter, &run->balancer);
    traffic_init(&run->traffic, &run->population, &run->splitter);
    run->endings = arena_allocate(&run->arena, scenario->phase_count, sizeof *run->endings);
    run->monitor = monitor_create(&run->cluster);
    return run;
}

static void run_destroy(struct run *run)
{
    traffic_finish(&run->traffic);
    monitor_destroy(run->monitor);
    auto_split_finish(&run->splitter);
    balancer_finish(&run->balancer);
    migrations_abandon(&run->executor);
    executor_finish(&run->executor);
    cluster_finish(&run->cluster);
    population_finish(&run->population);
    shard_key_finish(&run->shard_key);
    arena_finish(&run->arena);
    free(run);
}

static void lay_out(struct run *run)
{
    enum start start = scenario_start(run->scenario, &run->scenario->collections[0]);
    if (start == START_SHARDED_EMPTY) {
        shard_collection(&run->cluster);
    }
    struct cluster *cluster = &run->cluster;
    chunks_preload(&cluster->table, &run->shard_key, run->population.documents,
                   run->population.numbered);
    for (int32_t i = 0; i < cluster->shard_count; i++) {
        cluster->shards[i].documents = cluster->table.shards[i].documents;
        cluster->shards[i].bytes = cluster->table.shards[i].bytes;
    }
    if (start == START_SHARDED_LOADED) {
        shard_collection(&run->cluster);
    } else if (start == START_SHARDED_EMPTY && !run->scenario->collections[0].chunk_count) {
        split_as_if_grown(&run->cluster);
    }
    auto_split_enable(&run->splitter, true);
}

static struct result_chunk *publish_chunks(const struct run *run, size_t *count)
{
    const struct chunk_table *table = &run->cluster.table;
    struct arena *arena = &run->result->arena;
    *count = run->cluster.sharded ? (size_t)table->count : 0;
    struct result_chunk *chunks = arena_allocate(arena, *count, sizeof *chunks);
    const struct chunk *chunk = table->first;
    for (size_t i = 0; i < *count; i++, chunk = chunk->next) {
        chunks[i] = (struct result_chunk){
            .min = shard_key_decode(&run->shard_key, chunk->view.min, arena),
            .shard = chunk->view.shard,
            .jumbo = chunk->view.jumbo,
            .documents = chunk->view.documents,
            .bytes = chunk->view.bytes,
            .position = key_space_position(&run->monitor->key_space, chunk->view.min),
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
            .collection = &run->scenario->collections[0],
            .shard = entry->shard,
            .recipient = entry->recipient,
            .documents = entry->documents,
            .bytes = entry->bytes,
            .duration_ns = entry->duration_ns,
        };
        if (entry->min != entry->max) {
            decision->min = shard_key_decode(&run->shard_key, entry->min, &result->arena);
            decision->max = shard_key_decode(&run->shard_key, entry->max, &result->arena);
            decision->min_position = key_space_position(&run->monitor->key_space, entry->min);
            decision->max_position = key_space_position(&run->monitor->key_space, entry->max);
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
    const struct documents *documents =
        documents_of(scenario, &scenario->collections[0], &result->arena, error);
    if (!documents) {
        return false;
    }
    struct run *run = run_create(scenario, documents, error);
    run->progress = progress;
    run->result = result;
    lay_out(run);
    result->collections = arena_allocate(&result->arena, 1, sizeof *result->collections);
    result->collections[0].spec = &scenario->collections[0];
    result->collections[0].initial_chunks =
        publish_chunks(run, &result->collections[0].initial_chunk_count);
    result->phases = arena_allocate(&result->arena, scenario->phase_count, sizeof *result->phases);
    bool ok = true;
    for (; ok && run->phase < scenario->phase_count; run->phase++) {
        ok = run_phase(run) && (!scenario->check_invariants || run_check_invariants(run));
    }
    if (ok) {
        result->collections[0].chunks = publish_chunks(run, &result->collections[0].chunk_count);
        result->key_sampling = key_store_sampling(&run->cluster.table.store);
        publish_log(run);
        monitor_publish(run->monitor, result);
        scores_fill(scenario, result);
        run_explain(run);
        ok = error->kind == ERROR_NONE; /* explaining asks the policy what it would do next */
    }
    run_destroy(run);
    return ok;
}
