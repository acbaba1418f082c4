#include "models/placement/balancer.h"

#include "models/placement/auto_merge.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A policy that counts load plans again once this share of its window's operations is new. */
#define NEWS_SHARE 0.005

int64_t balancer_opens_ns(const struct balancer *balancer)
{
    const struct balancer_spec *spec = balancer->spec;
    int64_t now_ns = balancer->cluster->sim.now_ns;
    int64_t open_ns = (spec->active_until_ns - spec->active_from_ns + DAY_NS) % DAY_NS;
    int64_t since_ns = (now_ns - spec->active_from_ns + DAY_NS) % DAY_NS;
    return !spec->has_active_hours || since_ns <= open_ns ? now_ns : now_ns + DAY_NS - since_ns;
}

bool balancer_is_active(const struct balancer *balancer)
{
    const struct cluster *cluster = balancer->cluster;
    return balancer->enabled && cluster->sharded && config_is_writable(cluster) &&
           balancer_opens_ns(balancer) == cluster->sim.now_ns;
}

static void refresh_view(struct balancer *balancer)
{
    struct cluster *cluster = balancer->cluster;
    const struct executor *executor = balancer->executor;
    struct shardsim_cluster *view = &balancer->view;
    cluster_update_chunk_size(cluster);
    struct shard all = {0};
    for (int32_t i = 0; i < cluster->shard_count; i++) {
        cluster->table.shards[i].busy = executor->migrations[i];
        cluster->table.shards[i].busy_ns =
            cluster->shards[i].tally.work_ns / cluster->shards[i].hardware->shard_cores;
        all.documents += cluster->table.shards[i].documents;
        all.bytes += cluster->table.shards[i].bytes;
    }
    double mean_bytes = (double)shard_mean_bytes(&all);
    double guess_ns = cost_clone_read(&cluster->hardware, 1, mean_bytes) +
                      cost_write_documents(&cluster->hardware, 1, mean_bytes, cluster->indexes);
    view->now_ns = cluster->sim.now_ns;
    view->chunk_size_bytes = cluster->chunk_size_bytes;
    view->move_limit_bytes =
        migration_document_limit(cluster, (int64_t)mean_bytes) * (int64_t)mean_bytes;
    view->move_ns_per_byte =
        (executor->copy_ns + guess_ns / mean_bytes * MIB) / (executor->copied_bytes + MIB);
    view->chunk_count = cluster->table.count;
    view->shard_count = cluster->shard_count;
    balancer->plans++;
}

/* When the load in the window will next have faded enough to matter. */
static int64_t next_fading_ns(const struct balancer *balancer)
{
    const struct plan_memory *last = &balancer->last;
    int64_t bucket_ns = balancer->cluster->table.load_bucket_ns;
    bool fades =
        bucket_ns && last->at_ns <= last->traffic_ns + balancer->spec->window_ns + bucket_ns;
    return fades ? last->at_ns + bucket_ns : SIM_NEVER;
}

static bool has_news(const struct balancer *balancer)
{
    const struct cluster *cluster = balancer->cluster;
    const struct plan_memory *last = &balancer->last;
    const int64_t *operations = cluster->meters.counters.operations;
    bool traffic = false;
    for (int writes = 0; writes < 2; writes++) {
        traffic = traffic || (double)(operations[writes] - last->operations[writes]) >
                                 NEWS_SHARE * last->recent_operations[writes];
    }
    return traffic || last->asked || last->stamp != cluster->table.stamp ||
           last->upheavals != cluster->upheavals || cluster->sim.now_ns >= next_fading_ns(balancer);
}

static void ask_policy(struct balancer *balancer)
{
    struct cluster *cluster = balancer->cluster;
    struct plan_memory *last = &balancer->last;
    int64_t now_ns = cluster->sim.now_ns;
    int64_t window_ns = balancer->spec->window_ns;
    for (int writes = 0; writes < 2; writes++) {
        int64_t fresh = cluster->meters.counters.operations[writes] - last->operations[writes];
        last->operations[writes] += fresh;
        last->traffic_ns = fresh ? now_ns : last->traffic_ns;
        if (window_ns) {
            last->recent_operations[writes] *=
                exp((double)(last->at_ns - now_ns) / (double)window_ns);
            last->recent_operations[writes] += (double)fresh;
        }
    }
    last->at_ns = now_ns;
    refresh_view(balancer);
    balancer->wishes = (struct wishes){0};
    balancer->spec->policy->plan(balancer->state, &balancer->view);
    chunks_free_retired(&cluster->table);
}

static void plan(struct balancer *balancer)
{
    struct cluster *cluster = balancer->cluster;
    struct plan_memory *last = &balancer->last;
    last->stamp = cluster->table.stamp;
    last->upheavals = cluster->upheavals;
    config_request(cluster, false, 0);
    ask_policy(balancer);
    last->asked = balancer->wishes.stays_awake || balancer->queued > 0;
}

struct wishes balancer_rehearse(struct balancer *balancer)
{
    struct random random = balancer->random;
    bool had_news = has_news(balancer);
    balancer->rehearsing = true;
    ask_policy(balancer);
    balancer->rehearsing = false;
    balancer->random = random;
    balancer->queued = 0;
    balancer->last.asked = had_news || balancer->wishes.changes;
    return balancer->wishes;
}

/* An idle balancer keeps its beat, but skips the beats at which it could have nothing to do. */
static void rest(struct balancer *balancer)
{
    struct sim *sim = &balancer->cluster->sim;
    const struct balancer_spec *spec = balancer->spec;
    int64_t wake_ns = sim_next_work_ns(sim);
    if (balancer_is_active(balancer)) {
        wake_ns = min64(wake_ns, has_news(balancer) ? 0 : next_fading_ns(balancer));
    } else if (balancer_opens_ns(balancer) > sim->now_ns && has_news(balancer)) {
        wake_ns = min64(wake_ns, balancer_opens_ns(balancer));
    }
    balancer->view.moved_last_round = false;
    sim_set_timer(sim, &balancer->round_timer, sim_next_beat_ns(sim, spec->round_ns, wake_ns));
}

static void begin_round(void *owner)
{
    struct balancer *balancer = owner;
    if (balancer_is_active(balancer) && has_news(balancer)) {
        plan(balancer);
    }
    if (!balancer->queued) {
        rest(balancer);
        return;
    }
    balancer->progressed = false;
    sim_set_timer(&balancer->cluster->sim, &balancer->start_timer,
                  max64(balancer->executor->committed_ns, balancer->next_moves_ns));
}

static void end_round(struct balancer *balancer)
{
    struct sim *sim = &balancer->cluster->sim;
    const struct release *release = balancer->cluster->release;
    /* Where the pause is a throttle, it follows failed moves too, and planning goes on within it.
     */
    int64_t pause_ns = balancer->progressed || release->throttle_ns ? balancer->spec->pause_ns
                                                                    : balancer->spec->round_ns;
    pause_ns = max64(pause_ns, MILLISECOND_NS);
    balancer->view.moved_last_round = balancer->progressed;
    balancer->next_moves_ns = sim->now_ns + pause_ns;
    sim_set_timer(sim, &balancer->round_timer, balancer->next_moves_ns - release->throttle_ns);
}

static void start_moves(void *owner);

static void move_ended(void *context, const struct move *move, enum move_outcome outcome)
{
    struct balancer *balancer = context;
    balancer->in_round[move->donor] = balancer->in_round[move->recipient] = false;
    balancer->running--;
    balancer->progressed = balancer->progressed || outcome != MOVE_FAILED;
    start_moves(balancer);
}

static void start_moves(void *owner)
{
    struct balancer *balancer = owner;
    size_t kept = 0;
    for (size_t i = 0; i < balancer->queued && balancer->enabled; i++) {
        const struct move *move = &balancer->queue[i];
        if (balancer->in_round[move->donor] || balancer->in_round[move->recipient]) {
            balancer->queue[kept++] = *move;
        } else if (migration_start(balancer->executor, move, move_ended, balancer)) {
            balancer->in_round[move->donor] = balancer->in_round[move->recipient] = true;
            balancer->running++;
        }
    }
    balancer->queued = kept;
    if (!balancer->running) {
        end_round(balancer);
    }
}

static void merge_round(void *owner)
{
    struct balancer *balancer = owner;
    struct sim *sim = &balancer->cluster->sim;
    int64_t stamp = balancer->cluster->table.stamp;
    bool settled = stamp == balancer->merged_stamp;
    if (!settled && balancer_is_active(balancer) && auto_merge(balancer->executor)) {
        balancer->merged_stamp = balancer->cluster->table.stamp;
    }
    int64_t wake_ns = settled ? min64(sim_next_work_ns(sim), balancer->round_timer.due_ns) : 0;
    sim_set_timer(sim, &balancer->merge_timer,
                  sim_next_beat_ns(sim, AUTO_MERGE_PERIOD_NS, wake_ns));
}

void balancer_init(struct balancer *balancer, struct executor *executor)
{
    struct cluster *cluster = executor->cluster;
    const struct scenario *scenario = cluster->scenario;
    const struct balancer_spec *spec = &scenario->balancer;
    *balancer = (struct balancer){
        .view = {.window_ns = spec->window_ns,
                 .zone_count = (int32_t)scenario->cluster.zone_count + 1,
                 .shards = cluster->table.shards},
        .executor = executor,
        .cluster = cluster,
        .spec = spec,
        .state = memory_allocate(spec->policy->state_size, 1),
        .random = random_stream(scenario->seed, "balancer"),
        .enabled = true,
        .round_timer = {.fire = begin_round, .owner = balancer, .background = true},
        .start_timer = {.fire = start_moves, .owner = balancer},
        .merge_timer = {.fire = merge_round, .owner = balancer, .background = true},
        .in_round = memory_allocate(cluster->table.shard_total, sizeof *balancer->in_round),
        .merged_stamp = -1,
        .last = {.asked = true},
    };
    if (spec->policy->state_size) {
        memcpy(balancer->state, spec->state, spec->policy->state_size);
    }
    int64_t first_ns = scenario->cluster.first_round_ns;
    if (first_ns < 0) {
        uint64_t bits = random_at(random_stream(scenario->seed, "first round"), 0);
        first_ns = 5 * SECOND_NS + (int64_t)random_below(bits, 2 * SECOND_NS);
    }
    sim_set_timer(&cluster->sim, &balancer->round_timer, first_ns);
    /* Under another policy an operator would turn the auto-merger off, as it undoes every split. */
    if (cluster->release->auto_merges &&
        strcmp(spec->policy->name, cluster->release->policy) == 0) {
        sim_set_timer(&cluster->sim, &balancer->merge_timer, AUTO_MERGE_PERIOD_NS);
    }
}

void balancer_finish(struct balancer *balancer)
{
    if (balancer->spec->policy->finish) {
        balancer->spec->policy->finish(balancer->state);
    }
    free(balancer->state);
    free(balancer->queue);
    free(balancer->in_round);
}

void balancer_enable(struct balancer *balancer, bool enabled)
{
    balancer->enabled = enabled;
    balancer->cluster->upheavals++;
}

void balancer_offer_top_chunk(struct balancer *balancer, struct chunk *chunk)
{
    if (!balancer->spec->policy->top_chunk || !balancer_is_active(balancer)) {
        return;
    }
    size_t planned = balancer->queued;
    refresh_view(balancer);
    balancer->spec->policy->top_chunk(balancer->state, &balancer->view, &chunk->view);
    chunks_free_retired(&balancer->cluster->table);
    for (size_t i = planned; i < balancer->queued; i++) {
        migration_start(balancer->executor, &balancer->queue[i], NULL, NULL);
    }
    balancer->queued = planned;
}
