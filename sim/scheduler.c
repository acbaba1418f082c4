#include "sim/scheduler.h"

#include "base/memory.h"
#include "sim/station.h"

#include <math.h>

/* Time constants, read off the latencies of lone requests by the idle times before them. */
#define COOLING_NS 10e6 /* of idleness */
#define WARMING_NS 1e6  /* of work */
#define WARM 1e-4
#define PACE_MEMORY 16 /* in slices */

/* Times are doubles that count from the scheduler's `base_ns`, so they stay exact. */
struct core {
    double queue_ns;  /* when all that is queued has run */
    double rest_ns;   /* the work of long jobs that is not queued yet */
    double turn_ns;   /* when their last slice ends, and the next one queues */
    double passed_ns; /* the work of the short jobs that have come since that slice was queued */
    double pace;      /* how long their work has taken lately, over its length */
};

struct scheduler {
    struct scheduling rules;
    struct random stream;
    int64_t base_ns; /* the start of the present second */
    double idle_ns;  /* from when no core has work */
    double cold;     /* from 0 to 1 */
    int64_t count;
    struct core cores[];
};

struct scheduler *scheduler_create(int64_t cores, struct scheduling rules, struct random stream)
{
    struct scheduler *scheduler =
        memory_allocate(1, sizeof *scheduler + (size_t)cores * sizeof(struct core));
    *scheduler = (struct scheduler){rules, stream, .count = cores};
    for (int64_t i = 0; i < cores; i++) {
        scheduler->cores[i].pace = 1;
    }
    return scheduler;
}

static double free_ns(const struct core *core)
{
    return core->queue_ns + core->rest_ns;
}

/* Queues the slices that have come due. After the first, nothing is ahead of them. */
static void take_turns(struct core *core, double now_ns, double slice_ns)
{
    if (core->rest_ns <= 0 || core->turn_ns > now_ns) {
        return;
    }
    double slices = 1 + floor(fmax(0, now_ns - core->queue_ns) / slice_ns);
    double work_ns = fmin(core->rest_ns, slices * slice_ns);
    double pace = 1 + core->passed_ns / (slices * slice_ns);
    core->passed_ns = 0;
    core->pace += (pace - core->pace) * fmin(1, slices / PACE_MEMORY);
    core->rest_ns -= work_ns;
    core->turn_ns = core->queue_ns += work_ns;
}

/* A thread wakes where it last ran, which is any core, and may move if that one is busy. A long job
 * is there long enough to be pulled to the core that runs out of work first. */
static struct core *choose(struct scheduler *scheduler, double now_ns, double work_ns)
{
    struct core *cores = scheduler->cores;
    int64_t count = scheduler->count, groups = max64(1, scheduler->rules.groups);
    int64_t woken = (int64_t)random_below(random_next(&scheduler->stream), count);
    int64_t group = ((woken + 1) * groups - 1) / count, end = (group + 1) * count / groups;
    struct core *chosen = &cores[woken];
    bool is_long = work_ns > scheduler->rules.slice_ns || isinf(scheduler->rules.slice_ns);
    for (int64_t i = group * count / groups; i < end && free_ns(chosen) > now_ns; i++) {
        if (is_long
                ? free_ns(&cores[i]) < free_ns(chosen)
                : free_ns(&cores[i]) <= now_ns &&
                      random_unit(random_next(&scheduler->stream)) >= scheduler->rules.affinity) {
            chosen = &cores[i];
        }
    }
    return chosen;
}

/* Returns the further work of a job that comes now. */
static double warm_up(struct scheduler *scheduler, double now_ns, double work_ns)
{
    if (now_ns > scheduler->idle_ns) {
        scheduler->cold -=
            (1 - scheduler->cold) * expm1((scheduler->idle_ns - now_ns) / COOLING_NS);
    }
    scheduler->idle_ns = fmax(scheduler->idle_ns, now_ns + work_ns);
    double warmed = scheduler->cold > WARM ? -scheduler->cold * expm1(-work_ns / WARMING_NS) : 0;
    scheduler->cold -= warmed;
    return warmed * scheduler->rules.wake_ns;
}

static double run(struct scheduler *scheduler, double now_ns, double work_ns)
{
    const struct scheduling *rules = &scheduler->rules;
    struct core *core = choose(scheduler, now_ns, work_ns);
    take_turns(core, now_ns, rules->slice_ns);
    core->queue_ns = fmax(core->queue_ns, now_ns);
    scheduler->idle_ns = fmax(scheduler->idle_ns, free_ns(core) + work_ns);
    core->queue_ns += fmin(work_ns, rules->slice_ns);
    if (work_ns <= rules->slice_ns) {
        core->passed_ns += core->rest_ns > 0 ? work_ns : 0;
        return core->queue_ns;
    }
    if (core->rest_ns <= 0) {
        core->turn_ns = core->queue_ns;
    }
    core->rest_ns += work_ns - rules->slice_ns;
    return core->queue_ns + core->rest_ns * core->pace;
}

/* Every process does its chores as a second begins. Those of seconds in which no job came have
 * held nobody up, and are left out. */
static void begin_second(struct scheduler *scheduler, int64_t now_ns)
{
    int64_t passed_ns = (now_ns - scheduler->base_ns) / SECOND_NS * SECOND_NS;
    scheduler->base_ns += passed_ns;
    scheduler->idle_ns -= (double)passed_ns;
    for (int64_t i = 0; i < scheduler->count; i++) {
        scheduler->cores[i].queue_ns -= (double)passed_ns;
        scheduler->cores[i].turn_ns -= (double)passed_ns;
    }
    for (int64_t i = 0; scheduler->rules.chore_ns > 0 && i < scheduler->rules.processes; i++) {
        warm_up(scheduler, 0, scheduler->rules.chore_ns); /* Their time was traced with it. */
        run(scheduler, 0, scheduler->rules.chore_ns);
    }
}

double scheduler_warm_up(struct scheduler *scheduler, int64_t now_ns, double work_ns)
{
    if (now_ns - scheduler->base_ns >= SECOND_NS) {
        begin_second(scheduler, now_ns);
    }
    return warm_up(scheduler, (double)(now_ns - scheduler->base_ns), work_ns);
}

int64_t scheduler_serve(struct scheduler *scheduler, int64_t now_ns, double work_ns,
                        double *total_ns)
{
    double further_ns = scheduler_warm_up(scheduler, now_ns, work_ns);
    *total_ns += further_ns;
    double done_ns = run(scheduler, (double)(now_ns - scheduler->base_ns), work_ns + further_ns);
    return min64(scheduler->base_ns + (int64_t)fmin(done_ns, 0x1p61), STATION_FOREVER_NS);
}

bool scheduler_is_full(const struct scheduler *scheduler, int64_t now_ns)
{
    for (int64_t i = 0; i < scheduler->count; i++) {
        if (free_ns(&scheduler->cores[i]) <= (double)(now_ns - scheduler->base_ns)) {
            return false;
        }
    }
    return true;
}
