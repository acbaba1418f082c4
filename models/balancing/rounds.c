#include "models/balancing/rounds.h"

#include <stdlib.h>

/* How long a policy that stays awake, but asks for nothing, is given to change its mind. */
#define AWAKE_PATIENCE_NS HOUR_NS

/* A thousand collections may wait for a few shards, and asking each in every round would be slow.
 * So once this many have found their shards taken, the round passes over those that wait for taken
 * shards too. */
enum { HELD_BACK_ENOUGH = 8 };

int64_t rounds_open_ns(const struct rounds *rounds)
{
    const struct balancer_spec *spec = rounds->spec;
    int64_t now_ns = rounds->backend.sim->now_ns;
    int64_t open_ns = (spec->active_until_ns - spec->active_from_ns + DAY_NS) % DAY_NS;
    int64_t since_ns = (now_ns - spec->active_from_ns + DAY_NS) % DAY_NS;
    return !spec->has_active_hours || since_ns <= open_ns ? now_ns : now_ns + DAY_NS - since_ns;
}

bool rounds_are_active(const struct rounds *rounds)
{
    const struct balancing_backend *backend = &rounds->backend;
    return rounds->enabled && backend->calls->is_writable(backend->self) &&
           rounds_open_ns(rounds) == backend->sim->now_ns;
}

static void review_planners(struct rounds *rounds)
{
    struct journal *journal = rounds->backend.journal;
    struct unread unread = journal ? journal_read(journal, &rounds->journal_place)
                                   : (struct unread){.count = (int64_t)rounds->planner_count};
    for (int64_t entry = 0; entry < unread.count; entry++) {
        size_t i = journal ? journal_entry(journal, unread, entry) : (size_t)entry;
        rounds->due_ns[i] = planner_review(&rounds->planners[i]);
    }
}

/* The collections take turns in a new order each round, and each takes all the shards that it can
 * use, until no pair is left. */
static void plan_round(struct rounds *rounds)
{
    const struct balancing_backend *backend = &rounds->backend;
    struct plan *plan = &rounds->plan;
    int64_t now_ns = backend->sim->now_ns;
    size_t count = 0;
    review_planners(rounds);
    for (size_t i = 0; i < rounds->planner_count; i++) {
        rounds->due[count] = &rounds->planners[i];
        count += rounds->due_ns[i] <= now_ns;
    }
    if (!count) {
        return;
    }
    int32_t free_shards = backend->calls->begin_round(backend->self);
    plan->held_back = 0;
    memset(plan->taken, 0, (size_t)backend->scenario->cluster.shard_total * sizeof *plan->taken);
    while (count && (free_shards >= 2 || !plan->count)) {
        struct planner **next = &rounds->due[random_below(random_next(&rounds->random), count)];
        size_t earlier = plan->count;
        bool passed_over = plan->held_back >= HELD_BACK_ENOUGH;
        planner_plan(*next);
        *next = rounds->due[--count];
        for (size_t i = earlier; i < plan->count; i++) {
            const struct planned_move *move = &plan->moves[i];
            free_shards -= !plan->taken[move->donor] + !plan->taken[move->recipient];
            plan->taken[move->donor] = plan->taken[move->recipient] = true;
        }
        if (plan->held_back >= HELD_BACK_ENOUGH && (!passed_over || plan->count > earlier)) {
            count = planners_pass_over(plan, now_ns, rounds->due, count);
        }
    }
}

static struct wishes rehearse(struct rounds *rounds)
{
    struct wishes all = {0};
    for (size_t i = 0; i < rounds->planner_count; i++) {
        struct planner *planner = &rounds->planners[i];
        struct wishes own =
            planner_may_move(planner) ? planner_rehearse(planner) : (struct wishes){0};
        all.changes |= own.changes;
        all.met_orphans |= own.met_orphans;
        all.stays_awake |= own.stays_awake;
    }
    return all;
}

/* An idle balancer keeps its beat, but skips the beats at which it could have nothing to do. */
static void rest(struct rounds *rounds)
{
    struct sim *sim = rounds->backend.sim;
    int64_t due_ns = SIM_NEVER;
    review_planners(rounds);
    for (size_t i = 0; i < rounds->planner_count; i++) {
        due_ns = min64(due_ns, rounds->due_ns[i]);
    }
    int64_t wake_ns = sim_next_work_ns(sim);
    if (rounds_are_active(rounds)) {
        wake_ns = min64(wake_ns, due_ns);
    } else if (rounds_open_ns(rounds) > sim->now_ns && due_ns <= sim->now_ns) {
        wake_ns = min64(wake_ns, rounds_open_ns(rounds));
    }
    rounds->plan.moved_last_round = false;
    sim_set_timer(sim, &rounds->round_timer,
                  sim_next_beat_ns(sim, rounds->spec->round_ns, wake_ns));
}

static void begin_round(void *owner)
{
    struct rounds *rounds = owner;
    if (rounds_are_active(rounds)) {
        plan_round(rounds);
    }
    if (!rounds->plan.count) {
        rest(rounds);
        return;
    }
    rounds->progressed = false;
    sim_set_timer(
        rounds->backend.sim, &rounds->start_timer,
        max64(rounds->backend.calls->committed_ns(rounds->backend.self), rounds->next_moves_ns));
}

static void end_round(struct rounds *rounds)
{
    struct sim *sim = rounds->backend.sim;
    const struct release *release = rounds->backend.scenario->cluster.release;
    /* Where the pause is a throttle, it follows failed moves too, and planning goes on within it.
     */
    int64_t pause_ns = rounds->progressed || release->throttle_ns ? rounds->spec->pause_ns
                                                                  : rounds->spec->round_ns;
    pause_ns = max64(pause_ns, MILLISECOND_NS);
    rounds->plan.moved_last_round = rounds->progressed;
    rounds->next_moves_ns = sim->now_ns + pause_ns;
    sim_set_timer(sim, &rounds->round_timer, rounds->next_moves_ns - release->throttle_ns);
}

static void start_moves(void *owner)
{
    struct rounds *rounds = owner;
    size_t kept = 0;
    for (size_t i = 0; i < rounds->plan.count && rounds->enabled; i++) {
        const struct planned_move *move = &rounds->plan.moves[i];
        if (rounds->in_round[move->donor] || rounds->in_round[move->recipient]) {
            rounds->plan.moves[kept++] = *move;
        } else if (rounds->backend.calls->start_move(rounds->backend.self, move, true)) {
            rounds->in_round[move->donor] = rounds->in_round[move->recipient] = true;
            rounds->running++;
        }
    }
    rounds->plan.count = kept;
    if (!rounds->running) {
        end_round(rounds);
    }
}

void rounds_move_ended(struct rounds *rounds, int32_t donor, int32_t recipient, bool progressed)
{
    rounds->in_round[donor] = rounds->in_round[recipient] = false;
    rounds->running--;
    rounds->progressed |= progressed;
    start_moves(rounds);
}

void rounds_init(struct rounds *rounds, struct balancing_backend backend)
{
    const struct scenario *scenario = backend.scenario;
    size_t count = scenario->collection_count, shards = (size_t)scenario->cluster.shard_total;
    *rounds = (struct rounds){
        .backend = backend,
        .spec = &scenario->balancer,
        .enabled = true,
        .planners = memory_allocate(count, sizeof *rounds->planners),
        .due = memory_allocate(count, sizeof *rounds->due),
        .due_ns = memory_allocate(count, sizeof *rounds->due_ns),
        .planner_count = count,
        .random = random_stream(scenario->seed, "order of collections"),
        .round_timer = {.fire = begin_round, .owner = rounds, .background = true},
        .start_timer = {.fire = start_moves, .owner = rounds},
        .plan.taken = memory_allocate(shards, sizeof *rounds->plan.taken),
        .in_round = memory_allocate(shards, sizeof *rounds->in_round),
    };
    for (size_t i = 0; i < count; i++) {
        planner_init(&rounds->planners[i], &rounds->backend, i, &rounds->plan);
    }
    int64_t first_ns = scenario->cluster.first_round_ns;
    if (first_ns < 0) {
        uint64_t bits = random_at(random_stream(scenario->seed, "first round"), 0);
        first_ns = 5 * SECOND_NS + (int64_t)random_below(bits, 2 * SECOND_NS);
    }
    sim_set_timer(backend.sim, &rounds->round_timer, first_ns);
}

void rounds_finish(struct rounds *rounds)
{
    for (size_t i = 0; i < rounds->planner_count; i++) {
        planner_finish(&rounds->planners[i]);
    }
    free(rounds->planners);
    free(rounds->due);
    free(rounds->due_ns);
    free(rounds->plan.taken);
    free(rounds->plan.moves);
    free(rounds->in_round);
}

void rounds_forget(struct rounds *rounds, size_t collection)
{
    struct plan *plan = &rounds->plan;
    size_t kept = 0;
    for (size_t i = 0; i < plan->count; i++) {
        if (plan->moves[i].collection != collection) {
            plan->moves[kept++] = plan->moves[i];
        }
    }
    plan->count = kept;
    planner_finish(&rounds->planners[collection]);
    planner_init(&rounds->planners[collection], &rounds->backend, collection, plan);
}

/* Load that a policy counts for longer than a day is taken to stand, as traffic would be back by
 * then. */
int64_t rounds_load_forgotten_ns(const struct rounds *rounds)
{
    int64_t window_ns = rounds->spec->window_ns, seen_ns = 0;
    for (size_t i = 0; i < rounds->planner_count; i++) {
        seen_ns = max64(seen_ns, rounds->planners[i].last.traffic_ns);
    }
    bool fades = window_ns && window_ns <= DAY_NS &&
                 rounds->backend.calls->counting_since_ns(rounds->backend.self) >= 0;
    return fades ? seen_ns + window_ns + 2 * rounds->planners->table->load_bucket_ns : 0;
}

enum work_left rounds_work_left(struct rounds *rounds, int64_t still_ns)
{
    if (rounds->plan.count) {
        return WORK_MOVES;
    }
    struct wishes wishes = rehearse(rounds);
    if (wishes.changes) {
        return rounds->enabled ? WORK_MOVES : WORK_STOPPED;
    }
    if (wishes.met_orphans) {
        return rounds->enabled ? WORK_ORPHANS : WORK_STOPPED;
    }
    bool balances = false;
    for (size_t i = 0; i < rounds->planner_count; i++) {
        balances |= planner_may_move(&rounds->planners[i]);
    }
    int64_t awake_ns = wishes.stays_awake ? still_ns + AWAKE_PATIENCE_NS : 0;
    if (balances && rounds->enabled &&
        rounds->backend.sim->now_ns < max64(rounds_load_forgotten_ns(rounds), awake_ns)) {
        return WORK_UNKNOWN;
    }
    for (size_t i = 0; i < rounds->planner_count; i++) {
        if (planner_sees_strays(&rounds->planners[i])) {
            return WORK_STUCK;
        }
    }
    return WORK_NONE;
}
