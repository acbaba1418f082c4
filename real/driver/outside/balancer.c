#include "real/driver/outside/balancer.h"

#include "base/format.h"
#include "models/balancing/rounds.h"
#include "real/driver/history.h"
#include "real/driver/interrupt.h"
#include "real/driver/outside/mover.h"
#include "real/driver/outside/signals.h"
#include "real/scenario_facts.h"

#include <stdio.h>
#include <stdlib.h>

#define POLL_NS SECOND_NS
#define FRESH_NS (200 * MILLISECOND_NS)      /* a round reads the signals again if they are older */
#define RECOUNT_NS (50 * MILLISECOND_NS)     /* of each poll may go to counting chunks */
#define FIRST_MIB_NS (50.0 * MILLISECOND_NS) /* a guess at a move's pace, before there was one */

/* A split, a merge or a move that the policy asked for. */
struct request {
    enum decision_kind kind;
    int32_t donor; /* of a move; otherwise -1 */
    int64_t start_ns, end_ns;
    const char *why;
};

struct outside {
    pthread_t thread;
    bool has_thread;
    _Atomic bool stopping, failed;
    sem_t bell; /* wakes the thread */

    /* Whoever holds this may use all that follows. */
    pthread_mutex_t turn;
    struct link link;
    struct mirror *mirrors;
    size_t count;
    struct signals signals;
    struct sim sim; /* only its timers, with the time since the first phase began */
    struct rounds rounds;
    struct timer poll_timer;
    int64_t polled_ns;
    int64_t changes; /* history_count() when the tables were last read */
    bool reachable;  /* the last poll got through to the config servers */
    int64_t recount_credit_ns;
    size_t recount_turn;
    int64_t upheavals;     /* the balancer's starts and stops */
    struct mover **movers; /* for each donor */
    double move_ns, moved_bytes;
    struct request *requests;
    size_t request_count, request_capacity;
    struct arena arena;
};

static struct mirror *mirror_of(void *backend, size_t collection)
{
    return &((struct outside *)backend)->mirrors[collection];
}

static int32_t shard_count(const struct outside *outside)
{
    return (int32_t)outside->link.cluster->shards_added;
}

static void note_request(struct outside *outside, struct request request)
{
    if (outside->request_count < DECISIONS_MAX) {
        outside->requests = memory_reserve(outside->requests, &outside->request_capacity,
                                           outside->request_count + 1, sizeof request);
        request.why = arena_format(&outside->arena, "%s", request.why);
        outside->requests[outside->request_count++] = request;
    }
}

static void read_tables(struct outside *outside)
{
    struct link *link = &outside->link;
    int64_t changes;
    if (link_is_well(link) && history_count(link->router, NULL, &changes, &link->error)) {
        for (size_t i = 0; changes != outside->changes && i < outside->count; i++) {
            mirror_read_table(&outside->mirrors[i]);
        }
        outside->changes = changes;
    }
    outside->reachable = link_is_well(link);
}

/* Counting scans the index, so it gets only a share of the time, and collections take turns. */
static void recount(struct outside *outside)
{
    outside->recount_credit_ns = min64(outside->recount_credit_ns + RECOUNT_NS, RECOUNT_NS);
    for (size_t idle = 0; idle < outside->count && outside->recount_credit_ns > 0; idle++) {
        struct mirror *mirror = &outside->mirrors[outside->recount_turn++ % outside->count];
        if (mirror->recounts_due > 0 && mirror->standing.sharded && !mirror->held) {
            int64_t start_ns = clock_ns();
            mirror_recount(mirror);
            outside->recount_credit_ns -= clock_ns() - start_ns;
            idle = (size_t)-1;
        }
    }
}

static void poll_cluster(void *owner)
{
    struct outside *outside = owner;
    outside->polled_ns = outside->sim.now_ns;
    signals_read(&outside->signals, outside->sim.now_ns, outside->rounds.running);
    read_tables(outside);
    for (size_t i = 0; i < outside->count; i++) {
        struct mirror *mirror = &outside->mirrors[i];
        if (!mirror->held) {
            mirror_check_leftovers(mirror);
        }
        if (mirror->spec->ttl_index_count) { /* `top` does not count what expires */
            mirror_note_writes(mirror);
        }
    }
    recount(outside);
    sim_set_timer(&outside->sim, &outside->poll_timer,
                  max64(outside->sim.now_ns + POLL_NS, link_now_ns(&outside->link) + FRESH_NS));
}

static void freshen(struct outside *outside)
{
    if (outside->sim.now_ns - outside->polled_ns > FRESH_NS) {
        poll_cluster(outside);
    }
}

static struct chunk_table *table(void *backend, size_t collection)
{
    return &mirror_of(backend, collection)->table;
}

static struct standing standing(void *backend, size_t collection)
{
    const struct outside *outside = backend;
    const struct mirror *mirror = mirror_of(backend, collection);
    struct standing standing = mirror->standing;
    standing.may_move = standing.sharded && !mirror->spec->no_balance && !mirror->held;
    standing.upheavals += outside->upheavals;
    for (int32_t i = 0; i < shard_count(outside); i++) {
        standing.upheavals += 1 + outside->link.cluster->shards[i].membership;
    }
    return standing;
}

static bool is_writable(void *backend)
{
    return ((struct outside *)backend)->reachable;
}

static int32_t begin_round(void *backend)
{
    struct outside *outside = backend;
    freshen(outside);
    int32_t shards = 0;
    for (int32_t i = 0; i < shard_count(outside); i++) {
        shards += outside->link.cluster->shards[i].membership != REMOVED;
    }
    return shards;
}

static void describe(void *backend, size_t collection, struct shardsim_cluster *view)
{
    const struct outside *outside = backend;
    const struct local_cluster *cluster = outside->link.cluster;
    struct mirror *mirror = mirror_of(backend, collection);
    view->shard_count = shard_count(outside);
    for (int32_t i = 0; i < view->shard_count; i++) {
        struct shardsim_shard *seen = &mirror->table.shards[i];
        seen->draining = cluster->shards[i].membership != MEMBER;
        seen->busy = false; /* a policy is asked only between the rounds' moves */
        struct counters_read counters = signals_counters(&outside->signals, i, outside->sim.now_ns);
        seen->busy_ns = counters.cpu_ns;
        mirror->table.holdings[i].meters = counters.meters;
    }
    view->chunk_size_bytes = mirror_chunk_size_bytes(mirror);
    view->move_limit_bytes =
        view->chunk_size_bytes * cluster->scenario->cluster.release->move_limit_percent / 100;
    view->move_ns_per_byte = (outside->move_ns + FIRST_MIB_NS) / (outside->moved_bytes + MIB);
}

static int64_t counting_since_ns(void *backend)
{
    return ((struct outside *)backend)->signals.counting_since_ns;
}

static shardsim_key key_at(void *backend, size_t collection, struct chunk *chunk, int64_t rank)
{
    return index_key_at(&mirror_of(backend, collection)->index, chunk->view, rank);
}

static int64_t documents_below(void *backend, size_t collection, struct chunk *chunk,
                               shardsim_key key)
{
    return min64(mirror_part_below(mirror_of(backend, collection), chunk, key).documents,
                 chunk->view.documents);
}

static bool has_orphans(void *backend, size_t collection, int32_t shard,
                        const struct shardsim_chunk *chunk)
{
    return mirror_has_leftovers(mirror_of(backend, collection), shard, chunk);
}

static struct chunk *split(void *backend, size_t collection, struct chunk *chunk, shardsim_key key,
                           const char *why)
{
    struct outside *outside = backend;
    int64_t start_ns = link_now_ns(&outside->link);
    struct chunk *upper = mirror_split(mirror_of(backend, collection), chunk, key);
    note_request(outside,
                 (struct request){DECISION_SPLIT, -1, start_ns, link_now_ns(&outside->link), why});
    return upper;
}

static bool merge(void *backend, size_t collection, struct chunk *chunk, const char *why)
{
    struct outside *outside = backend;
    int64_t start_ns = link_now_ns(&outside->link);
    bool merged = mirror_merge(mirror_of(backend, collection), chunk);
    note_request(outside,
                 (struct request){DECISION_MERGE, -1, start_ns, link_now_ns(&outside->link), why});
    return merged;
}

static int64_t committed_ns(void *backend)
{
    return link_now_ns(&((struct outside *)backend)->link);
}

/* No auto-split is reported here, so every move is a round's, and a shard is in one at a time. */
static bool start_move(void *backend, const struct planned_move *move, bool in_round)
{
    (void)in_round;
    struct outside *outside = backend;
    outside->movers[move->donor] =
        mover_start(mirror_of(backend, move->collection), move, &outside->bell);
    return outside->movers[move->donor];
}

static const struct balancing_calls real_calls = {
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

static void end_move(struct outside *outside, struct mover *mover)
{
    const struct planned_move *move = &mover->move;
    outside->movers[move->donor] = NULL;
    mover_join(mover);
    if (mover->committed) {
        outside->move_ns += (double)(mover->end_ns - mover->start_ns);
        outside->moved_bytes += (double)mover->bytes;
        note_request(outside, (struct request){DECISION_MIGRATION, move->donor, mover->start_ns,
                                               mover->end_ns, move->why});
    }
    bool progressed = mover_conclude(mover, &outside->mirrors[move->collection]);
    rounds_move_ended(&outside->rounds, move->donor, move->recipient, progressed);
    free(mover);
}

/* Where the scenario stops routers or config servers, requests are meant to fail for a while. The
 * main thread notices a server that is lost by accident. */
static void judge_error(struct outside *outside)
{
    const struct scenario *scenario = outside->link.cluster->scenario;
    for (size_t i = 0; outside->link.error.kind == ERROR_SYSTEM && i < scenario->phase_count; i++) {
        if (phase_has_failures(&scenario->phases[i])) {
            outside->link.error.kind = ERROR_NONE;
            outside->reachable = false;
            outside->changes = -1;
        }
    }
    outside->failed = !link_is_well(&outside->link);
}

/* Does the next thing that is due, and returns when there may be another. */
static int64_t step(struct outside *outside)
{
    int64_t now_ns = outside->sim.now_ns = link_now_ns(&outside->link);
    for (int32_t i = 0; i < shard_count(outside); i++) {
        if (outside->movers[i] && outside->movers[i]->ended) {
            end_move(outside, outside->movers[i]);
            return now_ns;
        }
    }
    return sim_fire_late(&outside->sim);
}

static void *outside_main(void *argument)
{
    struct outside *outside = argument;
    while (!outside->stopping && !outside->failed) {
        pthread_mutex_lock(&outside->turn);
        int64_t until_ns = outside->link.target->start_ns + step(outside);
        judge_error(outside);
        pthread_mutex_unlock(&outside->turn);
        sem_clockwait(&outside->bell, CLOCK_MONOTONIC,
                      &(struct timespec){until_ns / SECOND_NS, until_ns % SECOND_NS});
    }
    return NULL;
}

bool outside_create(struct outside **made, const struct local_cluster *cluster,
                    struct target *target, struct error *error)
{
    const struct scenario *scenario = cluster->scenario;
    struct outside *outside = *made = memory_allocate(1, sizeof *outside);
    sem_init(&outside->bell, 0, 0);
    pthread_mutex_init(&outside->turn, NULL);
    link_init(&outside->link, cluster, target);
    outside->count = scenario->collection_count;
    outside->mirrors = arena_allocate(&outside->arena, outside->count, sizeof *outside->mirrors);
    outside->movers =
        arena_allocate(&outside->arena, scenario->cluster.shard_total, sizeof *outside->movers);
    for (size_t i = 0; i < outside->count; i++) {
        mirror_init(&outside->mirrors[i], &outside->link, &scenario->collections[i]);
    }
    signals_init(&outside->signals, &outside->link, outside->mirrors);
    sim_init(&outside->sim);
    rounds_init(&outside->rounds,
                (struct balancing_backend){&real_calls, outside, scenario, &outside->sim,
                                           &outside->link.error, NULL});
    outside->poll_timer = (struct timer){.fire = poll_cluster, .owner = outside};
    sim_set_timer(&outside->sim, &outside->poll_timer, POLL_NS);
    outside->changes = -1;
    read_tables(outside);
    signals_read(&outside->signals, 0, false);
    outside->failed = !link_is_well(&outside->link);
    return outside_check(outside, error);
}

bool outside_start(struct outside *outside, struct error *error)
{
    int failure = pthread_create(&outside->thread, NULL, outside_main, outside);
    outside->has_thread = !failure;
    return !failure || error_system(error, "cannot start a thread: %s", strerror(failure));
}

void outside_destroy(struct outside *outside)
{
    if (!outside) {
        return;
    }
    outside->stopping = true;
    sem_post(&outside->bell);
    if (outside->has_thread) {
        pthread_join(outside->thread, NULL);
    }
    for (int32_t i = 0; i < shard_count(outside); i++) {
        if (outside->movers[i]) {
            mover_join(outside->movers[i]);
            free(outside->movers[i]);
        }
    }
    rounds_finish(&outside->rounds);
    sim_finish(&outside->sim);
    signals_finish(&outside->signals);
    for (size_t i = 0; i < outside->count; i++) {
        mirror_finish(&outside->mirrors[i]);
    }
    link_finish(&outside->link);
    free(outside->requests);
    arena_finish(&outside->arena);
    sem_destroy(&outside->bell);
    free(outside);
}

bool outside_check(struct outside *outside, struct error *error)
{
    if (outside->failed) {
        *error = outside->link.error;
        return false;
    }
    return true;
}

static void take_turn(struct outside *outside)
{
    pthread_mutex_lock(&outside->turn);
    outside->sim.now_ns = link_now_ns(&outside->link);
}

static void end_turn(struct outside *outside)
{
    judge_error(outside);
    pthread_mutex_unlock(&outside->turn);
}

void outside_enable(struct outside *outside, bool enabled)
{
    take_turn(outside);
    outside->rounds.enabled = enabled;
    outside->upheavals++;
    end_turn(outside);
}

void outside_hold(struct outside *outside, size_t collection)
{
    take_turn(outside);
    outside->mirrors[collection].held = true;
    end_turn(outside);
}

void outside_release(struct outside *outside, const struct collection_spec *spec, bool refused)
{
    take_turn(outside);
    struct mirror *mirror = &outside->mirrors[spec->number];
    mirror->held = false;
    if (!refused) {
        mirror_finish(mirror);
        mirror_init(mirror, &outside->link, spec);
        rounds_forget(&outside->rounds, spec->number);
    }
    mirror_read_table(mirror);
    end_turn(outside);
}

enum work_left outside_work_left(struct outside *outside, int64_t still_ns)
{
    take_turn(outside);
    freshen(outside);
    bool busy = outside->rounds.running;
    for (size_t i = 0; i < outside->count; i++) {
        busy |= outside->mirrors[i].held;
    }
    enum work_left left =
        busy ? WORK_MOVES
             : rounds_work_left(&outside->rounds, still_ns - outside->link.target->start_ns);
    end_turn(outside);
    return left;
}

/* The changelog's times are whole milliseconds of another clock, which started a little later. */
static bool answers(const struct decision *decision, const struct request *request)
{
    return decision->kind == request->kind && decision->shard == request->donor &&
           decision->at_ns + 2 * MILLISECOND_NS >= request->start_ns &&
           decision->at_ns <= request->end_ns;
}

const char *outside_explain(struct outside *outside, struct result *result)
{
    take_turn(outside);
    for (size_t i = 0; i < result->decision_count; i++) {
        for (size_t k = 0; k < outside->request_count; k++) {
            if (answers(&result->decisions[i], &outside->requests[k])) {
                result->decisions[i].reason =
                    arena_format(&result->arena, "%s", outside->requests[k].why);
                break;
            }
        }
    }
    const struct link *link = &outside->link;
    const char *refusals =
        link->refusals
            ? arena_format(&result->arena, " MongoDB refused %s of its requests; the last time, %s",
                           format_count((double)link->refusals).text, link->last_refusal.message)
            : "";
    const char *finding = arena_format(
        &result->arena,
        "shardsim ran the policy \"%s\" from outside, with MongoDB's own balancer off.%s",
        outside->rounds.spec->policy->name, refusals);
    end_turn(outside);
    return finding;
}
