#include "sim/scheduler.h"

#include "base/memory.h"
#include "sim/station.h"

#include <math.h>

#define HALF_COLD_NS 1e6 /* an idle core is half way to cold after this long */
#define PACE_MEMORY 16   /* in slices */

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

/* A thread wakes where it last ran, which is any core, and may move if that one is busy. */
static struct core *choose(struct scheduler *scheduler, double now_ns, double work_ns)
{
    struct core *cores = scheduler->cores;
    struct core *chosen = &cores[random_below(random_next(&scheduler->stream), scheduler->count)];
    bool is_long = work_ns > scheduler->rules.slice_ns;
    for (int64_t i = 0; i < scheduler->count && free_ns(chosen) > now_ns; i++) {
        if (free_ns(&cores[i]) <= now_ns &&
            (is_long ||
             random_unit(random_next(&scheduler->stream)) >= scheduler->rules.affinity)) {
            chosen = &cores[i];
        }
    }
    return chosen;
}

static double run(struct scheduler *scheduler, double now_ns, double work_ns, double *total_ns)
{
    const struct scheduling *rules = &scheduler->rules;
    struct core *core = choose(scheduler, now_ns, work_ns);
    take_turns(core, now_ns, rules->slice_ns);
    double idle_ns = now_ns - core->queue_ns;
    if (idle_ns > 0) {
        core->queue_ns = now_ns + rules->wake_ns * idle_ns / (idle_ns + HALF_COLD_NS);
        *total_ns += core->queue_ns - now_ns;
    }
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
    for (int64_t i = 0; i < scheduler->count; i++) {
        scheduler->cores[i].queue_ns -= (double)passed_ns;
        scheduler->cores[i].turn_ns -= (double)passed_ns;
    }
    for (int64_t i = 0; scheduler->rules.chore_ns > 0 && i < scheduler->rules.processes; i++) {
        run(scheduler, 0, scheduler->rules.chore_ns, &(double){0});
    }
}

int64_t scheduler_serve(struct scheduler *scheduler, int64_t now_ns, double work_ns,
                        double *total_ns)
{
    if (now_ns - scheduler->base_ns >= SECOND_NS) {
        begin_second(scheduler, now_ns);
    }
    double done_ns = run(scheduler, (double)(now_ns - scheduler->base_ns), work_ns, total_ns);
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
