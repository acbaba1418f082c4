#include "models/placement/balancer.h"

#include "models/placement/auto_merge.h"

#include <stdlib.h>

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
    return balancer->enabled && config_is_writable(cluster) &&
           balancer_opens_ns(balancer) == cluster->sim.now_ns;
}

/* The collections take turns in a new order each round, and each takes all the shards that it can
 * use, until no pair is left. */
static void plan_round(struct balancer *balancer)
{
    struct cluster *cluster = balancer->cluster;
    struct plan *plan = &balancer->plan;
    size_t count = 0;
    for (size_t i = 0; i < balancer->planner_count; i++) {
        balancer->due[count] = &balancer->planners[i];
        count += planner_due_ns(&balancer->planners[i]) <= cluster->sim.now_ns;
    }
    if (!count) {
        return;
    }
    config_request(cluster, false, 0);
    plan->held_back = 0;
    int32_t free_shards = 0;
    for (int32_t i = 0; i < cluster->shard_count; i++) {
        plan->taken[i] = false;
        free_shards += cluster_uses_shard(cluster, i);
    }
    while (count && (free_shards >= 2 || !plan->count)) {
        struct planner **next = &balancer->due[random_below(random_next(&balancer->random), count)];
        size_t earlier = plan->count;
        planner_plan(*next);
        *next = balancer->due[--count];
        for (size_t i = earlier; i < plan->count; i++) {
            const struct move *move = &plan->moves[i];
            free_shards -= !plan->taken[move->donor] + !plan->taken[move->recipient];
            plan->taken[move->donor] = plan->taken[move->recipient] = true;
        }
    }
}

struct wishes balancer_rehearse(struct balancer *balancer)
{
    struct wishes all = {0};
    for (size_t i = 0; i < balancer->planner_count; i++) {
        struct planner *planner = &balancer->planners[i];
        struct wishes own =
            planner_may_move(planner) ? planner_rehearse(planner) : (struct wishes){0};
        all.changes |= own.changes;
        all.met_orphans |= own.met_orphans;
        all.stays_awake |= own.stays_awake;
    }
    return all;
}

/* An idle balancer keeps its beat, but skips the beats at which it could have nothing to do. */
static void rest(struct balancer *balancer)
{
    struct sim *sim = &balancer->cluster->sim;
    int64_t due_ns = SIM_NEVER;
    for (size_t i = 0; i < balancer->planner_count; i++) {
        due_ns = min64(due_ns, planner_due_ns(&balancer->planners[i]));
    }
    int64_t wake_ns = sim_next_work_ns(sim);
    if (balancer_is_active(balancer)) {
        wake_ns = min64(wake_ns, due_ns);
    } else if (balancer_opens_ns(balancer) > sim->now_ns && due_ns <= sim->now_ns) {
        wake_ns = min64(wake_ns, balancer_opens_ns(balancer));
    }
    balancer->plan.moved_last_round = false;
    sim_set_timer(sim, &balancer->round_timer,
                  sim_next_beat_ns(sim, balancer->spec->round_ns, wake_ns));
}

static void begin_round(void *owner)
{
    struct balancer *balancer = owner;
    if (balancer_is_active(balancer)) {
        plan_round(balancer);
    }
    if (!balancer->plan.count) {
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
    balancer->plan.moved_last_round = balancer->progressed;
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
    for (size_t i = 0; i < balancer->plan.count && balancer->enabled; i++) {
        const struct move *move = &balancer->plan.moves[i];
        if (balancer->in_round[move->donor] || balancer->in_round[move->recipient]) {
            balancer->plan.moves[kept++] = *move;
        } else if (migration_start(balancer->executor, move, move_ended, balancer)) {
            balancer->in_round[move->donor] = balancer->in_round[move->recipient] = true;
            balancer->running++;
        }
    }
    balancer->plan.count = kept;
    if (!balancer->running) {
        end_round(balancer);
    }
}

static void merge_round(void *owner)
{
    struct balancer *balancer = owner;
    struct sim *sim = &balancer->cluster->sim;
    bool settled = true;
    for (size_t i = 0; i < balancer->planner_count; i++) {
        struct planner *planner = &balancer->planners[i];
        struct collection *collection = planner->collection;
        if (collection->layout.table.stamp != planner->merged_stamp) {
            settled = false;
            if (balancer_is_active(balancer) && auto_merge(balancer->executor, collection)) {
                planner->merged_stamp = collection->layout.table.stamp;
            }
        }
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
    struct catalog *catalog = executor->catalog;
    *balancer = (struct balancer){
        .executor = executor,
        .cluster = cluster,
        .spec = spec,
        .enabled = true,
        .planners = memory_allocate(catalog->count, sizeof *balancer->planners),
        .due = memory_allocate(catalog->count, sizeof *balancer->due),
        .planner_count = catalog->count,
        .random = random_stream(scenario->seed, "order of collections"),
        .round_timer = {.fire = begin_round, .owner = balancer, .background = true},
        .start_timer = {.fire = start_moves, .owner = balancer},
        .merge_timer = {.fire = merge_round, .owner = balancer, .background = true},
        .plan.taken = memory_allocate(cluster->shard_total, sizeof *balancer->plan.taken),
        .in_round = memory_allocate(cluster->shard_total, sizeof *balancer->in_round),
    };
    for (size_t i = 0; i < catalog->count; i++) {
        planner_init(&balancer->planners[i], executor, &catalog->collections[i], &balancer->plan);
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
    for (size_t i = 0; i < balancer->planner_count; i++) {
        planner_finish(&balancer->planners[i]);
    }
    free(balancer->planners);
    free(balancer->due);
    free(balancer->plan.taken);
    free(balancer->plan.moves);
    free(balancer->in_round);
}

void balancer_enable(struct balancer *balancer, bool enabled)
{
    balancer->enabled = enabled;
    balancer->cluster->upheavals++;
}

void balancer_offer_top_chunk(struct balancer *balancer, struct collection *collection,
                              struct chunk *chunk)
{
    if (balancer_is_active(balancer)) {
        planner_offer_top_chunk(&balancer->planners[collection->number], chunk);
    }
}

void balancer_forget(struct balancer *balancer, struct collection *collection)
{
    struct plan *plan = &balancer->plan;
    size_t kept = 0;
    for (size_t i = 0; i < plan->count; i++) {
        if (plan->moves[i].collection != collection) {
            plan->moves[kept++] = plan->moves[i];
        }
    }
    plan->count = kept;
    planner_finish(&balancer->planners[collection->number]);
    planner_init(&balancer->planners[collection->number], balancer->executor, collection, plan);
}
