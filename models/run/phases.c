#include "models/cluster/failures.h"
#include "models/placement/initial_chunks.h"
#include "models/run/run.h"

#include <math.h>

enum { EVENTS_PER_REPORT = 4096 };

static const struct phase_spec *current(const struct run *run)
{
    return &run->scenario->phases[run->phase];
}

static void report_progress(const struct run *run)
{
    const struct phase_spec *phase = current(run);
    int64_t now_ns = run->cluster.sim.now_ns;
    double done = NAN;
    if (phase_is_load(phase) && phase->load.total) {
        done = (double)run->traffic.sent / (double)phase->load.total;
    } else if (phase->kind != PHASE_SETTLE && phase->duration_ns) {
        done = (double)(now_ns - run->monitor->phase.at_ns) / (double)phase->duration_ns;
    }
    run->progress->report(run->progress->context, run->phase, done, now_ns);
}

/* Handles events until something declares the phase over. */
static void play(struct run *run)
{
    struct cluster *cluster = &run->cluster;
    int64_t events = 0;
    while (!run->phase_over && cluster->error->kind == ERROR_NONE) {
        events += 1 + traffic_run(&run->traffic, EVENTS_PER_REPORT);
        sim_advance(&cluster->sim);
        if (cluster->sim.now_ns > TIME_MAX_NS) {
            error_input(cluster->error, "the run passed the limit of 100 simulated years here; "
                                        "raise the rate or ask for less work");
            error_prepend_index(cluster->error, run->phase);
            error_prepend_key(cluster->error, "phases");
        }
        if (run->progress && events >= EVENTS_PER_REPORT) {
            report_progress(run);
            events = 0;
        }
    }
}

static void end_phase(void *owner)
{
    struct run *run = owner;
    run->phase_over = true;
}

static void play_until(struct run *run, int64_t end_ns)
{
    sim_set_timer(&run->cluster.sim, &run->phase_timer, end_ns);
    play(run);
}

static void run_load(struct run *run)
{
    traffic_start(&run->traffic, run->phase, &run->phase_timer);
    play(run);
    run->endings[run->phase].refusals = run->traffic.refusals;
    run->traffic.refusals = (struct refusals){0};
    traffic_stop(&run->traffic);
}

static void settle(struct run *run)
{
    run->phase_timer.fire = settle_look;
    play_until(run, 0);
}

static void note_refusal(struct run *run)
{
    run->endings[run->phase].setback = run->cluster.log.latest[DECISION_REFUSAL];
}

static void split_by_hand(struct run *run)
{
    struct cluster *cluster = &run->cluster;
    for (size_t i = 0; i < current(run)->key_count; i++) {
        shardsim_key key = shard_key_encode(&run->shard_key, current(run)->keys[i]);
        struct chunk *chunk = chunks_find(&cluster->table, key);
        const char *obstacle = executor_obstacle(&run->executor, chunk);
        if (obstacle) {
            cluster->meters.counters.refusals++;
            log_add(&cluster->log, log_chunk(cluster->sim.now_ns, DECISION_REFUSAL, &chunk->view),
                    "no split is possible while %s", obstacle);
            note_refusal(run);
        } else if (key != chunk->view.min && key != KEY_MAX) {
            executor_split(&run->executor, chunk, &key, 1, "split by hand");
        }
    }
    play_until(run, run->executor.committed_ns);
}

static void end_move(void *context, const struct move *move, enum move_outcome outcome)
{
    (void)move;
    if (outcome != MOVE_COMMITTED) {
        note_refusal(context);
    }
    end_phase(context);
}

static void move_by_hand(struct run *run)
{
    shardsim_key key = shard_key_encode(&run->shard_key, current(run)->keys[0]);
    const struct shardsim_chunk *chunk = &chunks_find(&run->cluster.table, key)->view;
    struct move move = {chunk->min,     chunk->max,
                        chunk->shard,   (int32_t)current(run)->shard,
                        .manual = true, .why = "moved by hand"};
    if (move.donor == move.recipient) {
        return;
    }
    if (migration_start(&run->executor, &move, end_move, run)) {
        play(run);
    } else {
        note_refusal(run);
    }
}

static void change_shards(struct run *run, const struct phase_spec *phase)
{
    struct cluster *cluster = &run->cluster;
    bool adds = phase->kind == PHASE_ADD_SHARD;
    int32_t shard = adds ? cluster->shard_count++ : (int32_t)phase->shard;
    cluster->table.shards[shard].draining = !adds;
    cluster->upheavals++;
    log_add(&cluster->log, log_notice(cluster->sim.now_ns, shard),
            adds ? "it was added" : "it is to be removed");
}

static void act(struct run *run, const struct phase_spec *phase)
{
    switch (phase->kind) {
    case PHASE_SHARD_COLLECTION:
        shard_collection(&run->cluster);
        auto_split_enable(&run->splitter, run->splitter.enabled);
        break;
    case PHASE_STOP_BALANCER:
    case PHASE_START_BALANCER:
        balancer_enable(&run->balancer, phase->kind == PHASE_START_BALANCER);
        auto_split_enable(&run->splitter, phase->kind == PHASE_START_BALANCER || phase->auto_split);
        break;
    case PHASE_ADD_SHARD:
    case PHASE_REMOVE_SHARD:
        change_shards(run, phase);
        break;
    case PHASE_SPLIT:
        split_by_hand(run);
        break;
    case PHASE_MOVE:
        move_by_hand(run);
        break;
    case PHASE_SETTLE:
        settle(run);
        break;
    case PHASE_WAIT:
        play_until(run, run->cluster.sim.now_ns + phase->duration_ns);
        break;
    default:
        run_load(run);
        break;
    }
}

bool run_phase(struct run *run)
{
    const struct phase_spec *phase = current(run);
    struct result_phase *figures = &run->result->phases[run->phase];
    run->phase_over = false;
    run->phase_timer = (struct timer){.fire = end_phase, .owner = run};
    monitor_start_phase(run->monitor, phase_is_load(phase) ? phase->load.warmup_ns : 0);
    failures_schedule(&run->cluster, phase, &run->arena);
    act(run, phase);
    if (run->cluster.error->kind != ERROR_NONE) {
        return false;
    }
    monitor_end_phase(run->monitor, figures, &run->result->arena);
    if (phase->kind == PHASE_SETTLE) {
        figures->settled = run->endings[run->phase].left == WORK_NONE;
        figures->duration_ns = max64(0, run->executor.changed_ns - figures->start_ns);
    }
    return true;
}
