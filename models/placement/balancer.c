#include "models/placement/balancer.h"

#include "models/cluster/profiler.h"
#include "models/placement/auto_merge.h"

#include <stdio.h>
#include <stdlib.h>

static struct collection *collection_of(void *backend, size_t number)
{
    return &((struct balancer *)backend)->executor->catalog->collections[number];
}

static struct chunk_table *table(void *backend, size_t number)
{
    return &collection_of(backend, number)->layout.table;
}

static struct standing standing(void *backend, size_t number)
{
    const struct collection *collection = collection_of(backend, number);
    const struct layout *layout = &collection->layout;
    return (struct standing){
        .sharded = layout->sharded,
        .may_move = layout->sharded && !layout->spec->no_balance && !collection->frozen,
        .upheavals = collection->upheavals + collection->cluster->upheavals,
        .operations = {collection->counters.operations[0], collection->counters.operations[1]},
    };
}

static bool is_writable(void *backend)
{
    return config_is_writable(((struct balancer *)backend)->cluster);
}

static int32_t begin_round(void *backend)
{
    struct cluster *cluster = ((struct balancer *)backend)->cluster;
    config_request(cluster, false, 0);
    int32_t shards = 0;
    for (int32_t i = 0; i < cluster->shard_count; i++) {
        shards += cluster_uses_shard(cluster, i);
    }
    return shards;
}

/* Under a CPU limit, even an idle server uses some of its share. */
static double busy_ns(const struct shard *shard, int64_t now_ns)
{
    double capacity = hardware_shard_capacity(shard->hardware);
    double cores = shard->limited ? shard->hardware->shard_cpu : capacity;
    return (shard->tally.work_ns + (cores - capacity) * (double)now_ns) / cores;
}

static void describe(void *backend, size_t number, struct shardsim_cluster *view)
{
    struct collection *collection = collection_of(backend, number);
    const struct cluster *cluster = collection->cluster;
    const struct executor *executor = ((struct balancer *)backend)->executor;
    collection_update_chunk_size(collection);
    struct portion all = {0};
    for (int32_t i = 0; i < cluster->shard_count; i++) {
        const struct shard *shard = &cluster->shards[i];
        struct shardsim_shard *seen = &collection->layout.table.shards[i];
        seen->draining = shard->draining;
        seen->busy = executor->migrations[i];
        seen->busy_ns = busy_ns(shard, cluster->sim.now_ns);
        const struct shard_tally *tally = &shard->tally;
        collection->layout.table.holdings[i].meters = (struct shardsim_meters){
            .operations = (double)(tally->operations[false] + tally->operations[true]),
            .requests = (double)(tally->requests[false] + tally->requests[true]),
            .request_ns = tally->time_ns[false] + tally->time_ns[true],
            .sample_ns =
                cost_profile_entry(shard->hardware) / hardware_shard_capacity(shard->hardware),
            .cores = hardware_shard_capacity(shard->hardware),
            .detour_ns = (double)shard->detour_ns,
        };
        all.documents += seen->documents;
        all.bytes += seen->bytes;
    }
    double mean_bytes = (double)portion_mean_bytes(&all);
    double guess_ns =
        cost_clone_read(&cluster->hardware, 1, mean_bytes) +
        cost_write_documents(&cluster->hardware, 1, mean_bytes, collection->layout.indexes);
    view->chunk_size_bytes = collection->chunk_size_bytes;
    view->move_limit_bytes =
        migration_document_limit(collection, (int64_t)mean_bytes) * (int64_t)mean_bytes;
    view->move_ns_per_byte =
        (executor->copy_ns + guess_ns / mean_bytes * MIB) / (executor->copied_bytes + MIB);
    view->shard_count = cluster->shard_count;
}

static int64_t counting_since_ns(void *backend)
{
    return ((struct balancer *)backend)->cluster->counting_since_ns;
}

static void charge_lookup(struct balancer *balancer, size_t number, const struct chunk *chunk,
                          int64_t keys)
{
    if (!balancer->rounds.planners[number].rehearsing) {
        lookups_add(balancer->lookups, chunk->view.shard, keys);
    }
}

static shardsim_key key_at(void *backend, size_t number, struct chunk *chunk, int64_t rank)
{
    charge_lookup(backend, number, chunk, rank);
    return chunks_key_at(table(backend, number), chunk, rank).key;
}

static int64_t documents_below(void *backend, size_t number, struct chunk *chunk, shardsim_key key)
{
    int64_t documents = chunks_documents_below(table(backend, number), chunk, key);
    charge_lookup(backend, number, chunk, documents);
    return documents;
}

static bool has_orphans(void *backend, size_t number, int32_t shard,
                        const struct shardsim_chunk *chunk)
{
    return orphans_in_the_way(((struct balancer *)backend)->executor->orphans[shard],
                              collection_of(backend, number), chunk->min, chunk->max);
}

static struct chunk *split(void *backend, size_t number, struct chunk *chunk, shardsim_key key,
                           const char *why)
{
    struct executor *executor = ((struct balancer *)backend)->executor;
    struct collection *collection = collection_of(backend, number);
    if (executor_obstacle(executor, collection, chunk)) {
        return NULL;
    }
    struct chunk *upper = executor_split(executor, collection, chunk, &key, 1, why);
    return upper == chunk ? NULL : upper;
}

static bool merge(void *backend, size_t number, struct chunk *chunk, const char *why)
{
    struct executor *executor = ((struct balancer *)backend)->executor;
    struct collection *collection = collection_of(backend, number);
    if (executor_obstacle(executor, collection, chunk)) {
        return false;
    }
    executor_merge(executor, collection, chunk, 1, why);
    return true;
}

static int64_t committed_ns(void *backend)
{
    const struct balancer *balancer = backend;
    return max64(balancer->executor->committed_ns, balancer->lookups->done_ns);
}

static void move_ended(void *context, const struct move *move, enum move_outcome outcome)
{
    rounds_move_ended(context, move->donor, move->recipient, outcome != MOVE_FAILED);
}

static bool start_move(void *backend, const struct planned_move *planned, bool in_round)
{
    struct balancer *balancer = backend;
    struct move move = {
        .min = planned->min,
        .max = planned->max,
        .collection = collection_of(backend, planned->collection),
        .donor = planned->donor,
        .recipient = planned->recipient,
        .cuts_range = planned->cuts_range,
        .grounds = planned->grounds,
    };
    snprintf(move.why, sizeof move.why, "%s", planned->why);
    return migration_start(balancer->executor, &move, in_round ? move_ended : NULL,
                           &balancer->rounds);
}

static const struct balancing_calls simulated_calls = {
    .table = table,
    .standing = standing,
    .is_writable = is_writable,
    .begin_round = begin_round,
    .describe = describe,
    .counting_since_ns = counting_since_ns,
    .key_at = key_at,
    .documents_below = documents_below,
    .has_orphans = has_orphans,
    .split = split,
    .merge = merge,
    .committed_ns = committed_ns,
    .start_move = start_move,
};

static void merge_round(void *owner)
{
    struct balancer *balancer = owner;
    struct sim *sim = &balancer->cluster->sim;
    bool settled = true;
    for (size_t i = 0; i < balancer->rounds.planner_count; i++) {
        struct collection *collection = collection_of(balancer, i);
        if (collection->layout.table.stamp != balancer->merged_stamps[i]) {
            settled = false;
            if (rounds_are_active(&balancer->rounds) &&
                auto_merge(balancer->executor, collection)) {
                balancer->merged_stamps[i] = collection->layout.table.stamp;
            }
        }
    }
    int64_t wake_ns =
        settled ? min64(sim_next_work_ns(sim), balancer->rounds.round_timer.due_ns) : 0;
    sim_set_timer(sim, &balancer->merge_timer,
                  sim_next_beat_ns(sim, AUTO_MERGE_PERIOD_NS, wake_ns));
}

void balancer_init(struct balancer *balancer, struct executor *executor)
{
    struct cluster *cluster = executor->cluster;
    const struct scenario *scenario = cluster->scenario;
    *balancer = (struct balancer){
        .executor = executor,
        .cluster = cluster,
        .lookups = lookups_create(cluster),
        .merge_timer = {.fire = merge_round, .owner = balancer, .background = true},
        .merged_stamps = memory_allocate(scenario->collection_count, sizeof(int64_t)),
    };
    for (size_t i = 0; i < scenario->collection_count; i++) {
        balancer->merged_stamps[i] = -1;
    }
    rounds_init(&balancer->rounds,
                (struct balancing_backend){&simulated_calls, balancer, scenario, &cluster->sim,
                                           cluster->error, &cluster->journal});
    /* Under another policy an operator would turn the auto-merger off, as it undoes every split. */
    if (cluster->release->auto_merges &&
        strcmp(scenario->balancer.policy->name, cluster->release->policy) == 0) {
        sim_set_timer(&cluster->sim, &balancer->merge_timer, AUTO_MERGE_PERIOD_NS);
    }
}

void balancer_finish(struct balancer *balancer)
{
    rounds_finish(&balancer->rounds);
    free(balancer->merged_stamps);
}

void balancer_enable(struct balancer *balancer, bool enabled)
{
    balancer->rounds.enabled = enabled;
    cluster_upheave(balancer->cluster);
}

void balancer_offer_top_chunk(struct balancer *balancer, struct collection *collection,
                              struct chunk *chunk)
{
    if (rounds_are_active(&balancer->rounds)) {
        planner_offer_top_chunk(&balancer->rounds.planners[collection->number], chunk);
    }
}

void balancer_forget(struct balancer *balancer, struct collection *collection)
{
    balancer->merged_stamps[collection->number] = -1;
    rounds_forget(&balancer->rounds, collection->number);
}
