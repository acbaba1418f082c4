/* A throw-away cluster as a back end of the phase runner. Loads and long commands have threads of
 * their own; this thread starts and ends them, brings about failures, and watches. */
#include "real/driver/run.h"

#include "base/format.h"
#include "models/control/phases.h"
#include "real/driver/clients.h"
#include "real/driver/commands.h"
#include "real/driver/forget.h"
#include "real/driver/history.h"
#include "real/driver/interrupt.h"
#include "real/driver/session.h"
#include "real/driver/set_up.h"
#include "real/driver/settling.h"
#include "real/driver/watch.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A phase or a member. */
struct running {
    bool open;
    int64_t start_ns;
    int64_t failures_ns; /* since its start: how far its failures have been brought about */
    struct clients *clients;
    struct real_command *command;
};

struct local_run {
    struct real_run *run;
    const struct scenario *scenario;
    struct result *result;
    struct error *error;
    struct local_cluster cluster;
    struct session session;
    struct census census;
    struct outside *outside; /* NULL unless shardsim runs the policy */
    struct running *running;
    int64_t *times_ms; /* see history_read() */
    int64_t endings_seen;

    const struct phase_spec *whole; /* the scenario's own phase that is running */
    struct tally *total;            /* of a together's loads */
    struct watch watch;
    struct activity activity;
    size_t settles; /* that are running */
};

static bool start_load(void *backend, size_t phase)
{
    struct local_run *run = backend;
    const struct phase_spec *spec = &run->scenario->phases[phase];
    run->running[phase].clients =
        clients_start(&run->session.target, run->scenario, spec, run->total);
    run->running[phase].start_ns = clock_ns();
    return true;
}

static bool changes_layout(const struct phase_spec *phase)
{
    return phase_reshards(phase) || phase->kind == PHASE_REFINE_SHARD_KEY ||
           phase->kind == PHASE_SHARD_COLLECTION;
}

static bool start_command(void *backend, size_t phase)
{
    struct local_run *run = backend;
    const struct phase_spec *spec = &run->scenario->phases[phase];
    if (run->outside && changes_layout(spec)) {
        outside_hold(run->outside, spec->collection);
    }
    run->running[phase].command = real_command_start(&run->cluster, &run->session.target, spec,
                                                     run->census.each[spec->collection].handle.spec,
                                                     run->run->filters[phase]);
    return true;
}

static bool start_or_stop_balancer(void *backend, size_t phase)
{
    struct local_run *run = backend;
    const struct phase_spec *spec = &run->scenario->phases[phase];
    if (run->outside) {
        outside_enable(run->outside, spec->kind == PHASE_START_BALANCER);
    }
    return switch_balancer(&run->cluster, spec, run->error);
}

static bool add_shard(void *backend, size_t phase)
{
    (void)phase;
    struct local_run *run = backend;
    return local_add_shard(&run->cluster, run->error);
}

static bool start_drain(void *backend, size_t phase)
{
    struct local_run *run = backend;
    size_t shard = (size_t)run->scenario->phases[phase].shard;
    return run->cluster.shards[shard].membership != MEMBER ||
           local_remove_shard(&run->cluster, shard, run->error);
}

/* Until then, writes for all shards would still go to them. */
static bool remove_drained(struct local_run *run, const struct result_phase *result)
{
    bool ok = true;
    for (size_t i = 0; ok && i < run->cluster.shards_added; i++) {
        if (run->cluster.shards[i].membership == DRAINING && !result->shards[i].chunks) {
            ok = local_remove_shard(&run->cluster, i, run->error);
        }
    }
    return ok;
}

static bool is_over(void *backend, size_t phase)
{
    const struct running *running = &((struct local_run *)backend)->running[phase];
    return running->clients ? clients_have_ended(running->clients)
                            : !running->command || real_command_has_ended(running->command);
}

static void allocate_shards(struct local_run *run, struct result_phase *result)
{
    struct arena *arena = &run->result->arena;
    size_t shards = (size_t)run->scenario->cluster.shard_total;
    result->shards = arena_allocate(arena, shards, sizeof *result->shards);
    result->collections = arena_allocate(arena, run->census.count, sizeof *result->collections);
    for (size_t i = 0; i < run->census.count; i++) {
        result->collections[i].shards = arena_allocate(arena, shards, sizeof *result->shards);
    }
    for (size_t i = 0; i < shards; i++) {
        result->shards[i].utilization = NAN;
    }
}

static bool open_whole(struct local_run *run, size_t phase)
{
    struct result_phase *result = &run->result->phases[phase];
    run->whole = &run->scenario->phases[phase];
    result->chunk_size_bytes = run->scenario->cluster.chunk_size_bytes;
    allocate_shards(run, result);
    census_describe(&run->census, result);
    report_phase(run->run, phase, result->start_ns);
    if (run->whole->kind == PHASE_TOGETHER) {
        run->total = memory_allocate(1, sizeof *run->total);
    }
    return !phase_has_load(run->whole) ||
           watch_start(&run->watch, &run->census, run->whole, result, run->error);
}

static bool open_phase(void *backend, size_t phase)
{
    struct local_run *run = backend;
    const struct phase_spec *spec = &run->scenario->phases[phase];
    run->running[phase] = (struct running){.open = true, .start_ns = clock_ns(), .failures_ns = -1};
    run->result->phases[phase].start_ns =
        run->running[phase].start_ns - run->session.target.start_ns;
    if (spec->kind == PHASE_SETTLE && !run->settles++ &&
        !activity_start(&run->activity, &run->cluster, run->error)) {
        return false;
    }
    return spec->parent || open_whole(run, phase);
}

static void add_finding(struct result *result, const char *finding)
{
    result->findings[result->finding_count++] = finding;
}

static void rekey(struct local_run *run, const struct collection_spec *spec)
{
    run->census.each[spec->number].handle.spec = spec;
    pthread_mutex_lock(&run->session.target.lock);
    session_rekey(&run->session, run->scenario, spec);
    for (size_t i = 0; i < scenario_phase_total(run->scenario); i++) {
        if (run->running[i].clients) {
            clients_rekey(run->running[i].clients, spec->number);
        }
    }
    pthread_mutex_unlock(&run->session.target.lock);
}

static bool finish_command(struct local_run *run, size_t phase, struct real_command *command)
{
    const struct phase_spec *spec = &run->scenario->phases[phase];
    struct result_command *figures = &run->result->phases[phase].command;
    struct error error = {0};
    if (!real_command_finish(command, figures, &error)) {
        *run->error = error;
        return false;
    }
    if (figures->refused) {
        error_in_phase(&error, run->scenario, phase);
        add_finding(run->result,
                    arena_format(&run->result->arena, "At %s, %s", error.path, error.message));
    } else if (phase_reshards(spec) || spec->kind == PHASE_REFINE_SHARD_KEY) {
        rekey(run, spec->keyed_as);
    } else if (spec->kind == PHASE_DELETE_MANY) {
        forget_deleted(&run->session.target, spec);
    }
    if (run->outside && changes_layout(spec)) {
        outside_release(run->outside, run->census.each[spec->collection].handle.spec,
                        figures->refused);
    }
    return !figures->refused || local_check(&run->cluster, run->error);
}

static bool close_whole(struct local_run *run, size_t phase)
{
    struct result_phase *result = &run->result->phases[phase];
    if (run->total) {
        tally_publish(run->total, result->duration_ns, result);
        free(run->total);
        run->total = NULL;
    }
    if ((run->watch.result && !watch_end(&run->watch, run->error)) ||
        (phase_has_failures(run->whole) && !local_await(&run->cluster, run->error)) ||
        !census_update(&run->census, run->error) ||
        !census_count_expired(&run->census, &result->expired_documents, run->error)) {
        return false;
    }
    census_describe(&run->census, result);
    bool ok = remove_drained(run, result);
    run->times_ms[phase + 1] = wall_clock_ms();
    return ok;
}

static bool close_phase(void *backend, size_t phase)
{
    struct local_run *run = backend;
    const struct phase_spec *spec = &run->scenario->phases[phase];
    struct result_phase *result = &run->result->phases[phase];
    struct running running = run->running[phase];
    run->running[phase] = (struct running){0};
    result->duration_ns = result->elapsed_ns = clock_ns() - running.start_ns;
    if (spec->kind == PHASE_SETTLE) {
        run->settles--;
        result->duration_ns = max64(0, run->activity.commit_ns - running.start_ns);
    }
    if (!spec->parent && run->watch.result) { /* before the clients' threads are ended */
        run->run->others[phase] = watch_read_cpu(&run->watch);
    }
    census_note_phase(&run->census, spec);
    return (!running.clients || clients_finish(running.clients, result, run->error)) &&
           (!running.command || finish_command(run, phase, running.command)) &&
           failures_end(&run->cluster, spec, run->error) &&
           (spec->parent || close_whole(run, phase));
}

static int64_t now_ns(void *backend)
{
    (void)backend;
    return clock_ns();
}

/* Lowers `next_ns` to the time at which a failure next starts or ends. */
static bool apply_failures(struct local_run *run, const struct phase_spec *phase, int64_t *next_ns)
{
    struct running *running = &run->running[phase - run->scenario->phases];
    if (!running->open) {
        return true;
    }
    int64_t before_ns = running->failures_ns, change_ns = *next_ns - running->start_ns;
    running->failures_ns = clock_ns() - running->start_ns;
    bool ok = failures_apply(&run->cluster, phase, before_ns, running->failures_ns, &change_ns,
                             run->error);
    *next_ns = running->start_ns + change_ns;
    return ok;
}

static bool advance(void *backend, int64_t until_ns)
{
    struct local_run *run = backend;
    int64_t next_ns = min64(until_ns, clock_ns() + (run->settles ? ACTIVITY_POLL_NS : SECOND_NS));
    bool ok = apply_failures(run, run->whole, &next_ns);
    for (size_t i = 0; ok && i < run->whole->member_count; i++) {
        ok = apply_failures(run, &run->whole->members[i], &next_ns);
    }
    if (!ok || (run->watch.result && !watch_follow(&run->watch, &next_ns, run->error))) {
        return false;
    }
    struct target *target = &run->session.target;
    target_await_ending(target, &run->endings_seen, next_ns);
    forget_expired(target, clock_ns() - target->start_ns);
    return sleep_until(0, run->error) && local_check(&run->cluster, run->error) &&
           (!run->outside || outside_check(run->outside, run->error)) &&
           (!run->settles || activity_read(&run->activity, &run->cluster, run->error));
}

static int64_t changed_ns(void *backend)
{
    return ((struct local_run *)backend)->activity.commit_ns;
}

static bool look(void *backend, size_t phase, struct outlook *outlook)
{
    struct local_run *run = backend;
    outlook->again_ns = clock_ns() + ACTIVITY_POLL_NS;
    bool ok =
        find_work_left(&run->census, &run->activity, run->outside, &outlook->left, run->error);
    run->result->phases[phase].settled = ok && outlook->left == WORK_NONE;
    return ok;
}

static const struct backend_type local_backend = {
    .start =
        {
            [PHASE_INSERT] = start_load,
            [PHASE_QUERY] = start_load,
            [PHASE_UPDATE] = start_load,
            [PHASE_DELETE] = start_load,
            [PHASE_MIX] = start_load,
            [PHASE_STOP_BALANCER] = start_or_stop_balancer,
            [PHASE_START_BALANCER] = start_or_stop_balancer,
            [PHASE_ADD_SHARD] = add_shard,
            [PHASE_REMOVE_SHARD] = start_drain,
            [PHASE_SHARD_COLLECTION] = start_command,
            [PHASE_SPLIT] = start_command,
            [PHASE_MOVE] = start_command,
            [PHASE_RESHARD_COLLECTION] = start_command,
            [PHASE_REFINE_SHARD_KEY] = start_command,
            [PHASE_MOVE_COLLECTION] = start_command,
            [PHASE_MOVE_PRIMARY] = start_command,
            [PHASE_DELETE_MANY] = start_command,
            [PHASE_UPDATE_MANY] = start_command,
        },
    .is_over = is_over,
    .open = open_phase,
    .close = close_phase,
    .now_ns = now_ns,
    .advance = advance,
    .changed_ns = changed_ns,
    .look = look,
};

static void note_disturbance(const struct local_run *run, struct result *result)
{
    const double *others = run->run->others;
    size_t worst = 0;
    for (size_t i = 0; i < run->scenario->phase_count; i++) {
        worst = others[i] > others[worst] ? i : worst;
    }
    if (others[worst] > DISTURBING_SHARE) {
        add_finding(result, arena_format(&result->arena,
                                         "Other work on the host took %.0f%% of its cores in phase "
                                         "%zu, so the cluster may have "
                                         "been slower than it can be.",
                                         100 * others[worst], worst));
    }
}

/* CPU limits are there to make shards the bottleneck, so a closed loop should use one up. */
static void note_unreached_limit(const struct local_run *run, struct result *result)
{
    for (size_t p = 0; p < run->scenario->phase_count; p++) {
        const struct phase_spec *spec = &run->scenario->phases[p];
        double most = NAN;
        for (size_t i = 0; i < result->phases[p].shard_count; i++) {
            double share = run->scenario->cluster.shards[i].hardware->shard_cpu;
            most = fmax(most, share > 0
                                  ? result->phases[p].shards[i].utilization * host_cores() / share
                                  : NAN);
        }
        if (phase_is_load(spec) && spec->load.rate == 0 && most < 0.9) {
            add_finding(result, arena_format(&result->arena,
                                             "In phase %zu no shard used over %.0f%% of its CPU "
                                             "limit, so something else held the load back.",
                                             p, 100 * most));
            return;
        }
    }
}

static void note_small_cache(const struct local_run *run, struct result *result)
{
    double limit = (double)run->cluster.cache_limit_bytes;
    const struct result_phase *last = &result->phases[run->scenario->phase_count - 1];
    for (size_t i = 0; i < last->shard_count; i++) {
        if ((double)last->shards[i].data_bytes > limit &&
            run->scenario->cluster.shards[i].hardware->cache_bytes > limit) {
            add_finding(
                result,
                arena_format(&result->arena,
                             "The host's memory allowed a cache of only %s, which %s outgrew.",
                             format_bytes(limit).text, run->cluster.shards[i].name));
            return;
        }
    }
}

static bool run_phases(struct local_run *run)
{
    struct result *result = run->result;
    const struct census *census = &run->census;
    for (size_t i = 0; i < census->count; i++) {
        result->collections[i].initial_chunks = census->each[i].placement.chunks;
        result->collections[i].initial_chunk_count = census->each[i].placement.chunk_count;
    }
    /* A refusal for each phase at most, and the five below. */
    result->findings = arena_allocate(&result->arena, scenario_phase_total(run->scenario) + 5,
                                      sizeof *result->findings);
    run->times_ms[0] = wall_clock_ms();
    for (size_t i = 0, failed; i < run->scenario->phase_count; i++) {
        if (!control_run_phase(&local_backend, run, run->scenario, i, &failed)) {
            return error_in_phase(run->error, run->scenario, failed);
        }
    }
    for (size_t i = 0; i < census->count; i++) {
        result->collections[i].spec = census->each[i].handle.spec;
        result->collections[i].chunks = census->each[i].placement.chunks;
        result->collections[i].chunk_count = census->each[i].placement.chunk_count;
    }
    add_finding(result,
                arena_format(
                    &result->arena,
                    "Measured on MongoDB %s, with every server and client on one host of %d cores.",
                    run->run->version, host_cores()));
    note_disturbance(run, result);
    note_unreached_limit(run, result);
    note_small_cache(run, result);
    bool ok = history_read(&run->cluster, &run->session.target, run->times_ms, result, run->error);
    if (ok && run->outside) {
        add_finding(result, outside_explain(run->outside, result));
        ok = outside_check(run->outside, run->error);
    }
    return ok;
}

/* After an error, other members of a together may still be running. */
static void abandon_phases(struct local_run *run)
{
    local_kill(&run->cluster);
    struct result_phase unwanted;
    struct error ignored;
    for (size_t i = 0; i < scenario_phase_total(run->scenario); i++) {
        if (run->running[i].clients) {
            clients_finish(run->running[i].clients, &unwanted, &ignored);
        }
        if (run->running[i].command) {
            real_command_finish(run->running[i].command, &unwanted.command, &ignored);
        }
    }
    free(run->total);
    outside_destroy(run->outside);
}

static bool drive(struct local_run *run)
{
    struct target *target = &run->session.target;
    size_t count = (size_t)run->scenario->cluster.routers;
    mongoc_uri_t **routers = arena_allocate(&run->cluster.sandbox.arena, count, sizeof *routers);
    for (size_t i = 0; i < count; i++) {
        routers[i] = mongo_loopback(run->cluster.routers[i]->port, run->cluster.request_limit_ns);
    }
    target->routers = (const mongoc_uri_t *const *)routers;
    target->router_count = count;
    census_init(&run->census, &run->cluster, target, &run->result->arena);
    run->cluster.balances = run->run->balancing == BALANCING_OWN;
    bool outside = run->run->balancing == BALANCING_OUTSIDE;
    return set_up_cluster(&run->census, target, run->error) &&
           (!outside || outside_create(&run->outside, &run->cluster, target, run->error)) &&
           start_run(&run->census, target, run->error) &&
           (!outside || outside_start(run->outside, run->error)) && run_phases(run);
}

bool run_local(struct real_run *real_run, const char *bin, struct error *error)
{
    const struct scenario *scenario = real_run->scenario;
    struct arena *arena = &real_run->result->arena;
    struct local_run run = {
        .run = real_run,
        .scenario = scenario,
        .result = real_run->result,
        .error = error,
        .running = arena_allocate(arena, scenario_phase_total(scenario), sizeof *run.running),
        .times_ms = arena_allocate(arena, scenario->phase_count + 1, sizeof(int64_t)),
    };
    real_run->others = arena_allocate(arena, scenario->phase_count, sizeof *real_run->others);
    if (!mongo_init(error)) {
        return false;
    }
    bool ok = session_init(&run.session, real_run, error) &&
              local_start(&run.cluster, scenario, bin, error) &&
              mongo_version(run.cluster.router, real_run->version, VERSION_BYTES, error) &&
              drive(&run);
    if (!ok && sleep_until(0, error)) {
        local_check(&run.cluster, error); /* a server's death explains more than a failed request */
    }
    real_run->cores = host_cores();
    abandon_phases(&run);
    for (size_t i = 0; i < run.session.target.router_count; i++) {
        mongoc.uri_destroy((mongoc_uri_t *)run.session.target.routers[i]);
    }
    local_stop(&run.cluster);
    session_finish(&run.session);
    return ok;
}
