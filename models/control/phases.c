#include "models/control/phases.h"

#include "base/memory.h"

#include <stdlib.h>

/* A member of a together, or a phase that runs alone. */
struct task {
    size_t phase;
    enum { TASK_WAITING, TASK_RUNNING, TASK_OVER } state;
    int64_t start_ns;
    int64_t due_ns; /* when the clock next gives it something to do */
};

struct control {
    const struct backend_type *type;
    void *backend;
    const struct scenario *scenario;
};

static int64_t settle_pause_ns(const struct scenario *scenario, const struct phase_spec *phase)
{
    const struct balancer_spec *balancer = &scenario->balancer;
    int64_t round_ns = min64(TIME_MAX_NS / 4, max64(balancer->round_ns, balancer->pause_ns));
    return phase->quiet_ns ? phase->quiet_ns : max64(SETTLE_PAUSE_NS, 2 * round_ns);
}

/* A settle lets the balancer work until nothing is left that would move. */
static bool check_settle(const struct control *control, struct task *task, int64_t now_ns,
                         bool *over)
{
    const struct phase_spec *phase = &control->scenario->phases[task->phase];
    int64_t limit_ns = task->start_ns + phase->duration_ns;
    int64_t still_ns = max64(task->start_ns, control->type->changed_ns(control->backend));
    task->due_ns = min64(still_ns + settle_pause_ns(control->scenario, phase), limit_ns);
    if (now_ns < task->due_ns) {
        return true;
    }
    struct outlook outlook;
    if (!control->type->look(control->backend, task->phase, &outlook)) {
        return false;
    }
    *over = phase->quiet_ns || now_ns >= limit_ns || outlook.left < WORK_MOVES;
    task->due_ns = min64(outlook.again_ns, limit_ns);
    return true;
}

static bool start(const struct control *control, struct task *task, int64_t now_ns)
{
    const struct phase_spec *phase = &control->scenario->phases[task->phase];
    bool timed = phase->kind == PHASE_WAIT || phase->kind == PHASE_SETTLE;
    task->state = TASK_RUNNING;
    task->start_ns = now_ns;
    task->due_ns =
        !timed ? INT64_MAX : now_ns + (phase->kind == PHASE_WAIT ? phase->duration_ns : 0);
    return control->type->open(control->backend, task->phase) &&
           (timed || control->type->start[phase->kind](control->backend, task->phase));
}

static bool step(const struct control *control, struct task *task, int64_t now_ns)
{
    if (task->state == TASK_WAITING && now_ns >= task->due_ns && !start(control, task, now_ns)) {
        return false;
    }
    if (task->state != TASK_RUNNING) {
        return true;
    }
    enum phase_kind kind = control->scenario->phases[task->phase].kind;
    bool over = false;
    if (kind == PHASE_WAIT) {
        over = now_ns >= task->due_ns;
    } else if (kind != PHASE_SETTLE) {
        over = control->type->is_over(control->backend, task->phase);
    } else if (now_ns >= task->due_ns && !check_settle(control, task, now_ns, &over)) {
        return false;
    }
    if (!over) {
        return true;
    }
    task->state = TASK_OVER;
    return control->type->close(control->backend, task->phase);
}

static bool run_tasks(const struct control *control, struct task *tasks, size_t count,
                      size_t *failed)
{
    for (;;) {
        int64_t now_ns = control->type->now_ns(control->backend), next_ns = INT64_MAX;
        size_t open = 0;
        for (struct task *task = tasks; task < tasks + count; task++) {
            if (!step(control, task, now_ns)) {
                *failed = task->phase;
                return false;
            }
            if (task->state != TASK_OVER) {
                open++;
                next_ns = min64(next_ns, task->due_ns);
            }
        }
        if (!open || !control->type->advance(control->backend, next_ns)) {
            return !open;
        }
    }
}

bool control_run_phase(const struct backend_type *type, void *backend,
                       const struct scenario *scenario, size_t phase, size_t *failed)
{
    const struct control control = {type, backend, scenario};
    const struct phase_spec *spec = &scenario->phases[phase];
    *failed = phase;
    if (spec->kind != PHASE_TOGETHER) {
        return run_tasks(&control, &(struct task){.phase = phase}, 1, failed);
    }
    if (!type->open(backend, phase)) {
        return false;
    }
    int64_t start_ns = type->now_ns(backend);
    struct task *tasks = memory_allocate(spec->member_count, sizeof *tasks);
    for (size_t i = 0; i < spec->member_count; i++) {
        tasks[i].phase = (size_t)(&spec->members[i] - scenario->phases);
        tasks[i].due_ns = start_ns + spec->members[i].at_ns;
    }
    bool ok = run_tasks(&control, tasks, spec->member_count, failed);
    free(tasks);
    return ok && type->close(backend, phase);
}
