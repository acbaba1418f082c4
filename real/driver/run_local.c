#include "real/driver/run.h"

#include "base/format.h"
#include "base/numbers.h"
#include "real/driver/collection.h"
#include "real/driver/history.h"
#include "real/driver/interrupt.h"
#include "real/driver/placement.h"
#include "real/driver/session.h"
#include "real/driver/settling.h"
#include "real/driver/watch.h"

#include <math.h>
#include <string.h>
#include <time.h>

#define IDLE_ROUND_NS (10 * SECOND_NS)
#define USUAL_FIRST_ROUND_NS (6 * SECOND_NS) /* the middle of what the simulator draws */
#define POLL_NS (200 * MILLISECOND_NS)

struct local_run {
    struct real_run *run;
    const struct scenario *scenario;
    struct local_cluster cluster;
    struct session session;
    struct placement placement;
    int64_t placement_changes; /* history_count() before it was read; -1 after writes */
    int64_t start_ns;
    int64_t *times_ms; /* see history_read() */
};

static int64_t wall_clock_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec * 1000 + now.tv_nsec / MILLISECOND_NS;
}

/* Unlike balancerStop and balancerStart, this leaves auto-splitting alone. */
static bool allow_rounds(struct local_run *run, bool allowed, struct error *error)
{
    allowed &= !never_balances(run->scenario);
    return local_set(&run->cluster, "balancer",
                     BCON_NEW("mode", allowed ? "full" : "off", "stopped", BCON_BOOL(!allowed)),
                     error);
}

static bool allow_auto_split(struct local_run *run, struct error *error)
{
    /* Releases that never split by themselves may refuse the setting. */
    return run->scenario->cluster.release->auto_split == AUTO_SPLIT_NEVER ||
           local_set(&run->cluster, "autosplit", BCON_NEW("enabled", BCON_BOOL(true)), error);
}

static bool count_rounds(struct local_run *run, int64_t *rounds, struct error *error)
{
    return mongo_number(run->cluster.router, "admin", BCON_NEW("balancerStatus", BCON_INT32(1)),
                        "numBalancerRounds", rounds, error);
}

/* The idle balancer wakes every ten seconds. Start the phases at the scenario's point in that
 * cycle, rather than wherever the set-up happened to end. */
static bool await_first_round(struct local_run *run, struct error *error)
{
    const struct scenario *scenario = run->scenario;
    if (never_balances(scenario) || scenario->phases[0].kind == PHASE_STOP_BALANCER) {
        return true;
    }
    int64_t first, rounds, limit_ns = clock_ns() + 6 * IDLE_ROUND_NS;
    bool ok = count_rounds(run, &first, error);
    do {
        ok = ok && sleep_until(clock_ns() + POLL_NS, error) && count_rounds(run, &rounds, error) &&
             (clock_ns() < limit_ns || error_system(error, "MongoDB's balancer runs no rounds"));
    } while (ok && rounds == first);
    int64_t due_ns = scenario->cluster.first_round_ns;
    return ok && sleep_until(clock_ns() + IDLE_ROUND_NS - POLL_NS -
                                 (due_ns < 0 ? USUAL_FIRST_ROUND_NS : due_ns),
                             error);
}

static bool preload(struct local_run *run, struct error *error)
{
    const struct target *target = &run->session.target;
    const struct operation_spec insert = {
        .kind = OPERATION_INSERT,
        .batch = max64(1, MIB / target->documents->mean_size_bytes),
    };
    const struct phase_spec phase = {
        .load = {&insert, 1, .total = run->scenario->collections[0].preloaded_documents,
                 .clients = 2},
    };
    struct clients *clients = clients_start(target, &phase, NULL);
    clients_wait(clients, INT64_MAX);
    return clients_finish(clients, &(struct result_phase){0}, error);
}

static bool store_and_shard(struct local_run *run, struct error *error)
{
    switch (scenario_start(run->scenario, &run->scenario->collections[0])) {
    case START_SHARDED_EMPTY:
        return collection_shard(&run->cluster, true, error) && preload(run, error);
    case START_SHARDED_LOADED:
        return preload(run, error) && collection_shard(&run->cluster, false, error);
    default:
        return preload(run, error);
    }
}

/* Counting reads every document, so it is skipped while nothing has changed. */
static bool update_placement(struct local_run *run, struct error *error)
{
    int64_t changes;
    if (!history_count(&run->cluster, &changes, error)) {
        return false;
    }
    bool unchanged = changes == run->placement_changes;
    run->placement_changes = changes;
    return unchanged ||
           placement_read(&run->cluster, &run->run->result->arena, &run->placement, error);
}

static bool set_up(struct local_run *run, struct error *error)
{
    struct local_cluster *cluster = &run->cluster;
    struct result *result = run->run->result;
    bool ok = allow_rounds(run, false, error) &&
              mongo_admin(cluster->router,
                          BCON_NEW("enableSharding", LOCAL_DATABASE, "primaryShard",
                                   BCON_UTF8(cluster->shards[0].name)),
                          error) &&
              collection_create(cluster->router, LOCAL_DATABASE, COLLECTION_NAME,
                                &run->scenario->collections[0], error) &&
              store_and_shard(run, error) && update_placement(run, error);
    if (!ok) {
        return error_prepend_key(error, "collection");
    }
    result->collections[0].initial_chunks = run->placement.chunks;
    result->collections[0].initial_chunk_count = run->placement.chunk_count;
    return await_first_round(run, error) && allow_rounds(run, true, error);
}

static bool run_load(struct local_run *run, size_t index, struct error *error)
{
    const struct phase_spec *phase = &run->scenario->phases[index];
    struct workload workload;
    workload_init(&workload, run->scenario, phase, &run->session.population);
    bool ok = watch_load(&run->cluster, &run->session.target, phase, &workload,
                         &run->run->result->phases[index], &run->run->others[index], error);
    workload_finish(&workload);
    if (phase->kind != PHASE_QUERY) {
        run->placement_changes = -1;
    }
    return ok;
}

/* The first call starts the drain, and one after that has ended takes the shard out. */
static bool remove_shard(struct local_run *run, size_t shard, struct error *error)
{
    bson_t reply;
    bool ok = mongo_run(run->cluster.router, "admin",
                        BCON_NEW("removeShard", BCON_UTF8(run->cluster.shards[shard].name)), &reply,
                        error);
    run->cluster.shards[shard].membership =
        strcmp(member_text(&reply, "state"), "completed") ? DRAINING : REMOVED;
    bson_destroy(&reply);
    return ok;
}

/* Until then, writes for all shards would still go to them. */
static bool remove_drained(struct local_run *run, struct error *error)
{
    bool ok = true;
    for (size_t i = 0; ok && i < run->cluster.shards_added; i++) {
        if (run->cluster.shards[i].membership == DRAINING && !run->placement.shards[i].chunks) {
            ok = remove_shard(run, i, error);
        }
    }
    return ok;
}

static bool administer(struct local_run *run, const struct phase_spec *phase,
                       struct result_phase *result, struct error *error)
{
    struct local_cluster *cluster = &run->cluster;
    switch (phase->kind) {
    case PHASE_SHARD_COLLECTION:
        run->placement_changes = -1;
        return collection_shard(cluster, !run->placement.shards[0].documents, error);
    case PHASE_STOP_BALANCER:
        return mongo_admin(cluster->router, BCON_NEW("balancerStop", BCON_INT32(1)), error) &&
               (!phase->auto_split || allow_auto_split(run, error));
    case PHASE_START_BALANCER:
        return never_balances(run->scenario)
                   ? allow_auto_split(run, error)
                   : mongo_admin(cluster->router, BCON_NEW("balancerStart", BCON_INT32(1)), error);
    case PHASE_ADD_SHARD:
        run->placement_changes = -1;
        return local_add_shard(cluster, error);
    case PHASE_REMOVE_SHARD:
        return run->cluster.shards[phase->shard].membership != MEMBER ||
               remove_shard(run, (size_t)phase->shard, error);
    case PHASE_SPLIT:
        return collection_split(cluster, phase->keys, phase->key_count, error);
    case PHASE_MOVE:
        return collection_move(cluster, phase->keys[0], phase->shard, error);
    case PHASE_SETTLE:
        return settle_cluster(cluster, phase, result, error);
    default:
        return watch_wait(cluster, phase, error);
    }
}

/* Brings the phase's sizes up to the last placement, and keeps its counts. */
static void describe_shards(const struct local_run *run, struct result_phase *result)
{
    int64_t fullest = 0, total = 0, holding = 0;
    result->shard_count = run->cluster.shards_added;
    for (size_t i = 0; i < result->shard_count; i++) {
        struct result_shard shard = run->placement.shards[i];
        shard.operations = result->shards[i].operations;
        shard.inserts = result->shards[i].inserts;
        shard.utilization = result->shards[i].utilization;
        shard.draining = run->cluster.shards[i].membership != MEMBER;
        result->shards[i] = shard;
        fullest = max64(fullest, shard.data_bytes);
        total += shard.data_bytes;
        holding += !shard.draining || shard.chunks;
    }
    result->size_imbalance = (double)(fullest * holding) / (double)total;
}

static bool run_phase(struct local_run *run, size_t index, struct error *error)
{
    const struct cluster_spec *spec = &run->scenario->cluster;
    const struct phase_spec *phase = &run->scenario->phases[index];
    struct result_phase *result = &run->run->result->phases[index];
    result->start_ns = clock_ns() - run->start_ns;
    result->chunk_size_bytes = spec->chunk_size_bytes;
    result->shards =
        arena_allocate(&run->run->result->arena, (size_t)spec->shard_total, sizeof *result->shards);
    for (int64_t i = 0; !phase_is_load(phase) && i < spec->shard_total; i++) {
        result->shards[i].utilization = NAN;
    }
    describe_shards(run, result);
    report_phase(run->run, index, result->start_ns);
    bool ok =
        phase_is_load(phase) ? run_load(run, index, error) : administer(run, phase, result, error);
    if (!phase_is_load(phase)) {
        result->elapsed_ns = clock_ns() - run->start_ns - result->start_ns;
        result->duration_ns =
            phase->kind == PHASE_SETTLE ? result->duration_ns : result->elapsed_ns;
    }
    if (!ok || !update_placement(run, error) || !remove_drained(run, error)) {
        return error_in_phase(error, index);
    }
    run->times_ms[index + 1] = wall_clock_ms();
    describe_shards(run, result);
    return true;
}

static void note_disturbance(const struct local_run *run, struct result *result)
{
    const double *others = run->run->others;
    size_t worst = 0;
    for (size_t i = 0; i < run->scenario->phase_count; i++) {
        worst = others[i] > others[worst] ? i : worst;
    }
    if (others[worst] > DISTURBING_SHARE) {
        result->findings[result->finding_count++] = arena_format(
            &result->arena,
            "Other work on the host took %.0f%% of its cores in phase %zu, so the cluster may have "
            "been slower than it can be.",
            100 * others[worst], worst);
    }
}

static void note_small_cache(const struct local_run *run, struct result *result)
{
    double limit = (double)run->cluster.cache_limit_bytes;
    for (size_t i = 0; i < run->cluster.shards_added; i++) {
        if ((double)run->placement.shards[i].data_bytes > limit &&
            run->scenario->cluster.shards[i].hardware->cache_bytes > limit) {
            result->findings[result->finding_count++] = arena_format(
                &result->arena, "The host's memory allowed a cache of only %s, which %s outgrew.",
                format_bytes(limit).text, run->cluster.shards[i].name);
            return;
        }
    }
}

static void add_findings(const struct local_run *run, struct result *result)
{
    result->findings = arena_allocate(&result->arena, 3, sizeof *result->findings);
    result->findings[result->finding_count++] = arena_format(
        &result->arena,
        "Measured on MongoDB %s, with every server and client on one host of %d cores.",
        run->run->version, host_cores());
    note_disturbance(run, result);
    note_small_cache(run, result);
}

static bool run_phases(struct local_run *run, struct error *error)
{
    struct result *result = run->run->result;
    run->start_ns = clock_ns();
    run->times_ms[0] = wall_clock_ms();
    for (size_t i = 0; i < run->scenario->phase_count; i++) {
        if (!run_phase(run, i, error)) {
            return false;
        }
    }
    result->collections[0].chunks = run->placement.chunks;
    result->collections[0].chunk_count = run->placement.chunk_count;
    add_findings(run, result);
    return history_read(&run->cluster, run->times_ms, result, error);
}

static bool drive(struct local_run *run, struct error *error)
{
    struct target *target = &run->session.target;
    size_t count = (size_t)run->scenario->cluster.routers;
    mongoc_uri_t **routers = arena_allocate(&run->cluster.sandbox.arena, count, sizeof *routers);
    for (size_t i = 0; i < count; i++) {
        routers[i] = mongo_loopback(run->cluster.routers[i]->port, run->cluster.request_limit_ns);
    }
    target->database = LOCAL_DATABASE;
    target->collection = COLLECTION_NAME;
    target->routers = (const mongoc_uri_t *const *)routers;
    target->router_count = count;
    bool ok = set_up(run, error) && run_phases(run, error);
    for (size_t i = 0; i < count; i++) {
        mongoc.uri_destroy(routers[i]);
    }
    return ok;
}

bool run_local(struct real_run *real_run, const char *bin, struct error *error)
{
    const struct scenario *scenario = real_run->scenario;
    struct arena *arena = &real_run->result->arena;
    struct local_run run = {
        .run = real_run,
        .scenario = scenario,
        .placement_changes = -1,
        .times_ms = arena_allocate(arena, scenario->phase_count + 1, sizeof(int64_t)),
    };
    real_run->others = arena_allocate(arena, scenario->phase_count, sizeof *real_run->others);
    if (!mongo_init(error)) {
        return false;
    }
    bool ok = session_init(&run.session, real_run, error) &&
              local_start(&run.cluster, scenario, bin, error) &&
              mongo_version(run.cluster.router, real_run->version, VERSION_BYTES, error) &&
              drive(&run, error);
    if (!ok && sleep_until(0, error)) {
        local_check(&run.cluster, error); /* a server's death explains more than a failed request */
    }
    real_run->cores = host_cores();
    local_stop(&run.cluster);
    session_finish(&run.session);
    return ok;
}
