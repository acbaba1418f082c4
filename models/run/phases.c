/* The simulator as a back end of models/control: it starts commands and loads, and plays events. */
#include "models/cluster/failures.h"
#include "models/collection/paging.h"
#include "models/jobs/administration.h"
#include "models/jobs/change_many.h"
#include "models/jobs/grow.h"
#include "models/jobs/move_primary.h"
#include "models/jobs/refinement.h"
#include "models/jobs/resharding.h"
#include "models/run/run.h"

#include <math.h>
#include <stdlib.h>

enum { EVENTS_PER_REPORT = 4096 };

struct task {
    struct command command; /* first, so that a start function can find the rest */
    struct result_command figures;
    int64_t start_ns;
    struct load *load;
    struct timer load_done;
};

static void end_load(void *command)
{
    command_end(command);
}

static void load_start(struct command *command)
{
    struct task *task = (struct task *)command;
    task->load_done = (struct timer){.fire = end_load, .owner = command};
    task->load = traffic_start(command->traffic, command->phase, &task->load_done);
}

static void (*const starts[PHASE_KINDS])(struct command *) = {
    [PHASE_INSERT... PHASE_REPLAY] = load_start,
    [PHASE_SHARD_COLLECTION] = shard_collection_start,
    [PHASE_STOP_BALANCER] = switch_balancer_start,
    [PHASE_START_BALANCER] = switch_balancer_start,
    [PHASE_ADD_SHARD] = add_shard_start,
    [PHASE_REMOVE_SHARD] = remove_shard_start,
    [PHASE_SPLIT] = split_start,
    [PHASE_MOVE] = move_start,
    [PHASE_GROW] = grow_start,
    [PHASE_DELETE_MANY... PHASE_UPDATE_MANY] = change_many_start,
    [PHASE_RESHARD_COLLECTION] = resharding_start,
    [PHASE_REFINE_SHARD_KEY] = refinement_start,
    [PHASE_MOVE_COLLECTION] = resharding_start,
    [PHASE_MOVE_PRIMARY] = move_primary_start,
};

static struct task *task_of(const struct run *run, size_t number)
{
    const struct phase_spec *phase = &run->scenario->phases[number];
    return &run->tasks[phase->parent ? 1 + phase - phase->parent->members : 0];
}

static bool is_sound(const struct run *run)
{
    return run->cluster.error->kind == ERROR_NONE;
}

static bool start(void *backend, size_t number)
{
    struct command *command = &task_of(backend, number)->command;
    if (!starts[command->phase->kind]) {
        return error_input(command->cluster->error, "\"%s\" cannot be simulated",
                           command->phase->name);
    }
    starts[command->phase->kind](command);
    return is_sound(backend);
}

static bool is_over(void *backend, size_t number)
{
    return task_of(backend, number)->command.over;
}

/* For a together, until the last of its loads that have one is warm. */
static int64_t warmup_ns(const struct phase_spec *phase)
{
    int64_t longest_ns = phase->load.warmup_ns;
    for (const struct phase_spec *member = phase->members;
         member && member < phase->members + phase->member_count; member++) {
        longest_ns =
            max64(longest_ns, member->load.warmup_ns ? member->at_ns + member->load.warmup_ns : 0);
    }
    return longest_ns;
}

static bool open_phase(void *backend, size_t number)
{
    struct run *run = backend;
    const struct phase_spec *phase = &run->scenario->phases[number];
    struct task *task = task_of(run, number);
    task->start_ns = run->cluster.sim.now_ns;
    task->command = (struct command){
        .phase = phase,
        .cluster = &run->cluster,
        .catalog = &run->catalog,
        .collection = &run->catalog.collections[phase->collection],
        .executor = &run->executor,
        .balancer = &run->balancer,
        .splitter = &run->splitter,
        .traffic = &run->traffic,
        .figures = &task->figures,
        .setback = &run->endings[number].setback,
        .wake = &run->awake,
    };
    if (!phase->parent) {
        traffic_prepare(&run->traffic, phase);
        paging_restart(&run->cluster, run->catalog.collections, run->catalog.count);
        monitor_start_phase(run->monitor, warmup_ns(phase));
    }
    failures_schedule(&run->cluster, phase);
    return true;
}

static void describe_member(struct run *run, const struct task *task, struct result_phase *figures)
{
    static const struct load_record no_load;
    const struct load_record *record = task->load ? task->load->record : &no_load;
    int64_t now_ns = run->cluster.sim.now_ns;
    double warm_seconds = task->load ? (double)(now_ns - record->warm_ns) / SECOND_NS : 0;
    figures->start_ns = task->start_ns;
    figures->duration_ns = figures->elapsed_ns = now_ns - task->start_ns;
    figures->operations = record->operations;
    figures->failed_operations = record->failed_operations;
    figures->throughput = warm_seconds > 0 ? (double)record->warm_operations / warm_seconds : NAN;
    monitor_describe_latency(run->monitor, record->latency, figures);
}

static bool close_phase(void *backend, size_t number)
{
    struct run *run = backend;
    struct task *task = task_of(run, number);
    struct result_phase *figures = &run->result->phases[number];
    if (task->load) {
        run->endings[number].refusals = task->load->refusals;
        traffic_stop(&run->traffic, task->load);
    }
    if (task->command.phase->parent) {
        describe_member(run, task, figures);
    } else {
        monitor_end_phase(run->monitor, figures, &run->result->arena);
        figures->disk_fill = cluster_disk_fill(&run->cluster);
    }
    figures->command = task->figures;
    if (task->command.phase->kind == PHASE_SETTLE) {
        figures->settled = run->endings[number].left == WORK_NONE;
        figures->duration_ns = max64(0, run->executor.changed_ns - figures->start_ns);
    }
    return true;
}

static void report_progress(const struct run *run)
{
    const struct phase_spec *phase = &run->scenario->phases[run->phase];
    int64_t now_ns = run->cluster.sim.now_ns;
    double done = NAN;
    if (phase_is_load(phase) && phase->load.total) {
        done = (double)run->traffic.sent / (double)phase->load.total;
    } else if (phase->kind != PHASE_SETTLE && phase->duration_ns) {
        done = (double)(now_ns - run->tasks->start_ns) / (double)phase->duration_ns;
    }
    run->progress->report(run->progress->context, run->phase, done, now_ns);
}

static void wake(void *owner)
{
    ((struct run *)owner)->awake = true;
}

static bool advance(void *backend, int64_t until_ns)
{
    struct run *run = backend;
    struct cluster *cluster = &run->cluster;
    int64_t events = 0;
    enum phase_kind kind = run->scenario->phases[run->phase].kind;
    cluster->idle_until_ns =
        kind == PHASE_SETTLE || kind == PHASE_WAIT || kind == PHASE_GROW ? until_ns : 0;
    run->awake = false;
    run->alarm = (struct timer){.fire = wake, .owner = run};
    if (until_ns != SIM_NEVER) {
        sim_set_timer(&cluster->sim, &run->alarm, until_ns);
    }
    while (!run->awake && is_sound(run)) {
        int64_t handled = traffic_run(&run->traffic, EVENTS_PER_REPORT);
        if (handled) { /* Requests are too many to be noted one by one. */
            journal_note_all(&cluster->journal);
        }
        events += 1 + handled;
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
    sim_cancel_timer(&cluster->sim, &run->alarm);
    return is_sound(run);
}

static int64_t now_ns(void *backend)
{
    return ((const struct run *)backend)->cluster.sim.now_ns;
}

static int64_t changed_ns(void *backend)
{
    return ((const struct run *)backend)->executor.changed_ns;
}

static bool look(void *backend, size_t number, struct outlook *outlook)
{
    *outlook = settle_look(backend, number, task_of(backend, number)->start_ns);
    return is_sound(backend);
}

bool run_phase(struct run *run)
{
    static const struct backend_type simulator = {
        .start = {[0 ... PHASE_KINDS - 1] = start},
        .is_over = is_over,
        .open = open_phase,
        .close = close_phase,
        .now_ns = now_ns,
        .advance = advance,
        .changed_ns = changed_ns,
        .look = look,
    };
    size_t failed;
    free(run->tasks);
    run->tasks =
        memory_allocate(1 + run->scenario->phases[run->phase].member_count, sizeof *run->tasks);
    return control_run_phase(&simulator, run, run->scenario, run->phase, &failed);
}
