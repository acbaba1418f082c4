#include "study/search/trials.h"

#include "base/numbers.h"
#include "study/estimate.h"
#include "study/expect.h"
#include "study/json/file.h"
#include "study/json/path.h"
#include "study/result_json.h"
#include "study/sweep/summary.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Above the score of any pass, as asinh() of a double is below 711. */
#define MISS_SCORE 1000
#define NO_FIGURE_MISS 1000

struct trial *trial_at(const struct search *search, const struct point *point)
{
    for (int i = 0; i < search->trial_count; i++) {
        if (!memcmp(&search->trials[i].point, point, sizeof *point)) {
            return &search->trials[i];
        }
    }
    return NULL;
}

bool wish_for(const struct search *search, struct wishes *wishes, const struct point *point)
{
    if (trial_at(search, point)) {
        return false;
    }
    for (size_t i = 0; i < wishes->count; i++) {
        if (!memcmp(&wishes->points[i], point, sizeof *point)) {
            return true;
        }
    }
    wishes->points =
        memory_reserve(wishes->points, &wishes->capacity, wishes->count + 1, sizeof *point);
    wishes->points[wishes->count++] = *point;
    return true;
}

double trial_figure(const struct search *search, const struct trial *trial)
{
    return estimate_of(trial->figures, (size_t)min64(trial->seeds, search->seeds)).mean;
}

double trial_score(const struct search *search, const struct trial *trial)
{
    if (trial->miss > 0) {
        return MISS_SCORE + trial->miss;
    }
    double goal =
        search->goal_axis < 0 ? trial_figure(search, trial) : trial->point.at[search->goal_axis];
    return asinh(search->request->maximizes ? -goal : goal);
}

struct trial *trial_best(const struct search *search)
{
    struct trial *best = NULL;
    for (struct trial *trial = search->trials; trial < search->trials + search->trial_count;
         trial++) {
        if (trial->miss == 0 && (!best || trial_score(search, trial) < trial_score(search, best))) {
            best = trial;
        }
    }
    return best;
}

json_t *point_parameters(const struct search *search, const struct point *point)
{
    json_t *parameters = json_object();
    for (int i = 0; i < search->axis_count; i++) {
        const json_t *value = json_array_get(search->axes[i].values, (size_t)point->at[i]);
        json_object_set_new(parameters, search->axes[i].path, json_deep_copy(value));
    }
    return parameters;
}

static bool draft_with(const struct search *search, size_t scenario, size_t combination, int seed,
                       const json_t *parameters, struct draft *draft, struct error *error)
{
    bool valid = sweep_draft_of(&search->sweeps[scenario], combination, (size_t)seed, draft, error);
    if (search->request->shape) {
        return valid && search->request->shape(search->request->context, draft, parameters, error);
    }
    const char *path;
    json_t *value;
    json_object_foreach((json_t *)parameters, path, value)
    {
        valid = valid && (draft_impose(draft, path, json_deep_copy(value), error) ||
                          error_prepend_key(error, path));
    }
    return valid;
}

struct check {
    const struct search *search;
    const json_t *parameters;
};

static bool draft_check(void *context, size_t scenario, struct draft *draft, struct error *error)
{
    const struct check *check = context;
    return draft_with(check->search, scenario, 0, 0, check->parameters, draft, error);
}

bool parameters_check(const struct search *search, const json_t *parameters, struct error *error)
{
    struct batch batch = {.count = search->request->draft_count,
                          .jobs = search->request->jobs,
                          .inputs = search->inputs,
                          .context = &(struct check){search, parameters},
                          .draft = draft_check};
    return batch_check(&batch, &(size_t){0}, error);
}

/* One simulation. Those of a trial follow each other, by scenario, combination and seed. */
struct task {
    struct trial *trial;
    size_t scenario, combination;
    int seed;
    bool finished;
    json_t *result; /* what the search keeps of it */
    double figure;
};

struct round {
    struct search *search;
    struct task *tasks;
    size_t task_count, capacity;
    size_t *pending;
};

static bool goal_is_of_runs(const struct search *search)
{
    return search->goal_axis < 0 && !expect_path_is_of_sweep(search->request->goal);
}

static bool read_goal(const struct search *search, const json_t *result, double *figure,
                      struct error *error)
{
    const json_t *value = expect_figure(result, search->request->goal, error);
    *figure = json_is_null(value) ? NAN : json_number_value(value) + json_is_true(value);
    return value ||
           error_prepend_key(error, search->request->maximizes ? "--maximize" : "--minimize");
}

static bool draft_task(void *context, size_t index, struct draft *draft, struct error *error)
{
    const struct round *round = context;
    const struct task *task = &round->tasks[round->pending[index]];
    json_t *parameters = point_parameters(round->search, &task->trial->point);
    bool valid = draft_with(round->search, task->scenario, task->combination, task->seed,
                            parameters, draft, error);
    json_decref(parameters);
    return valid;
}

static bool keep_task(void *context, size_t index, json_t *result, struct error *error)
{
    const struct round *round = context;
    const struct search *search = round->search;
    struct task *task = &round->tasks[round->pending[index]];
    const json_t *phase;
    task->finished = true;
    if (goal_is_of_runs(search) && !read_goal(search, result, &task->figure, error)) {
        return false;
    }
    bool is_sample = task->scenario == 0 && task->combination == 0 && task->seed > 0 &&
                     task->seed == task->trial->seeds && task->seed % search->seeds == 0;
    task->result = json_pack(
        "{sIsO*sO*sO*}", "parameters", (json_int_t)task->combination, "expect",
        json_object_get(result, "expect"), "findings", json_object_get(result, "findings"),
        "phases", is_sample || search->reads_sweeps ? json_object_get(result, "phases") : NULL);
    json_array_foreach(json_object_get(result, "phases"), index, phase)
    {
        if (json_object_get(phase, "bottleneck")) {
            json_object_set(task->result, "bottleneck", json_object_get(phase, "bottleneck"));
            json_object_set(task->result, "headroom", json_object_get(phase, "headroom"));
        }
    }
    return true;
}

static void refuse(struct search *search, struct trial *trial, const struct error *error)
{
    if (!search->first_refusal.kind) {
        search->first_refusal = *error;
    }
    trial->refusal =
        json_sprintf("%s%s%s", error->path, error->path[0] ? ": " : "", error->message);
    trial->refusal = trial->refusal ? trial->refusal : json_text(error->message);
    trial->miss = 2 * NO_FIGURE_MISS;
}

/* Values that are valid alone may not go together. Such a point fails, and the others go on. */
static bool run_tasks(struct round *round, struct error *error)
{
    struct search *search = round->search;
    round->pending = memory_allocate(round->task_count + 1, sizeof *round->pending);
    for (;;) {
        struct batch batch = {.jobs = search->request->jobs,
                              .inputs = search->inputs,
                              .brief = !goal_is_of_runs(search) ||
                                       result_json_brief_has(search->request->goal),
                              .context = round,
                              .draft = draft_task,
                              .finished = keep_task,
                              .progress = search->request->progress};
        for (size_t i = 0; i < round->task_count; i++) {
            if (!round->tasks[i].finished && !round->tasks[i].trial->refusal) {
                round->pending[batch.count++] = i;
            }
        }
        size_t failed;
        if (batch.count == 0 || batch_simulate(&batch, &failed, error)) {
            return true;
        }
        const struct task *task = &round->tasks[round->pending[failed]];
        if (error->kind != ERROR_INPUT || task->finished) {
            return false;
        }
        refuse(search, task->trial, error);
        for (size_t i = 0; i < round->task_count; i++) {
            round->tasks[i].finished = round->tasks[i].result != NULL;
        }
    }
}

/* How far outside its bounds a verdict is, as a share of the bound; negative within them. */
static double excess(const json_t *verdict)
{
    const json_t *value = json_object_get(verdict, "value");
    double figure = json_number_value(value) + json_is_true(value), worst = -INFINITY;
    for (int side = -1; side <= 1; side += 2) {
        const json_t *bound = json_object_get(verdict, side < 0 ? "min" : "max");
        double limit = json_number_value(bound);
        worst =
            bound ? fmax(worst, side * (figure - limit) / (limit != 0 ? fabs(limit) : 1)) : worst;
    }
    return json_is_null(value) ? INFINITY : worst;
}

/* Keeps the worst verdict on each expectation, under its scenario, path and bounds. */
static void note_verdicts(struct trial *trial, size_t scenario, const json_t *result)
{
    size_t index;
    json_t *verdict;
    json_array_foreach(json_object_get(result, "expect"), index, verdict)
    {
        char key[64];
        snprintf(key, sizeof key, "%zu %d %zu", scenario, !!json_object_get(result, "runs"), index);
        const json_t *known = json_object_get(trial->verdicts, key);
        if (!known || excess(verdict) > excess(known)) {
            json_object_set(trial->verdicts, key, verdict);
        }
    }
}

/* Holds one scenario's runs, taken as a sweep, against the expectations and the goal that ask for
 * it.
 */
static bool judge_sweep(const struct search *search, struct task *tasks, size_t count,
                        struct error *error)
{
    json_t *runs = json_array();
    for (size_t i = 0; i < count; i++) {
        json_array_append(runs, tasks[i].result);
    }
    json_t *result = json_pack("{soso}", "summary", sweep_summarize(runs), "runs", runs);
    bool valid = expect_judge(search->sweeps[tasks->scenario].expect, result, error);
    for (size_t i = 0; valid && i < count && search->goal_axis < 0 && !goal_is_of_runs(search);
         i++) {
        valid = read_goal(search, result, &tasks[i].figure, error);
    }
    note_verdicts(tasks->trial, tasks->scenario, result);
    json_decref(result);
    const char *file = search->request->drafts[tasks->scenario].file;
    return valid || error_in_file(error, file ? file : "");
}

/* Scenarios differ in scale, so their figures are joined by the geometric mean where there is one.
 */
static double joint_figure(const struct task *tasks, size_t count, int seed)
{
    double sum = 0, logarithms = 0, samples = 0;
    for (size_t i = 0; i < count; i++) {
        if (tasks[i].seed == seed) {
            sum += tasks[i].figure;
            logarithms += log(tasks[i].figure);
            samples++;
        }
    }
    return samples > 1 && isfinite(logarithms) ? exp(logarithms / samples) : sum / samples;
}

static bool conclude(struct search *search, struct task *tasks, size_t count, int seeds,
                     struct error *error)
{
    struct trial *trial = tasks->trial;
    search->run_count += count;
    for (size_t first = 0, end = 0; first < count; first = end) {
        for (; end < count && tasks[end].scenario == tasks[first].scenario; end++) {
            note_verdicts(trial, tasks[end].scenario, tasks[end].result);
        }
        if (search->reads_sweeps && !judge_sweep(search, tasks + first, end - first, error)) {
            return false;
        }
    }
    trial->miss = 0;
    const char *key;
    json_t *verdict;
    json_object_foreach(trial->verdicts, key, verdict)
    {
        trial->miss += fmin(log1p(fmax(0, excess(verdict))), NO_FIGURE_MISS);
    }
    trial->figures = memory_resize(trial->figures, (size_t)seeds, sizeof *trial->figures);
    for (; trial->seeds < seeds; trial->seeds++) {
        trial->figures[trial->seeds] = joint_figure(tasks, count, trial->seeds);
        trial->miss += isnan(trial->figures[trial->seeds]) ? NO_FIGURE_MISS : 0;
    }
    json_decref(trial->sample);
    trial->sample = json_incref(tasks->result);
    return true;
}

static void add_tasks(struct round *round, struct trial *trial, int seeds)
{
    const struct search *search = round->search;
    for (size_t scenario = 0; scenario < search->request->draft_count; scenario++) {
        const struct sweep *sweep = &search->sweeps[scenario];
        for (size_t combination = 0; combination < sweep->run_count / sweep->repeat;
             combination++) {
            for (int seed = trial->seeds; seed < seeds; seed++) {
                round->tasks = memory_reserve(round->tasks, &round->capacity, round->task_count + 1,
                                              sizeof *round->tasks);
                round->tasks[round->task_count++] = (struct task){
                    .trial = trial, .scenario = scenario, .combination = combination, .seed = seed};
            }
        }
    }
}

bool points_run(struct search *search, const struct point *points, size_t count, int seeds,
                struct error *error)
{
    struct round round = {.search = search};
    for (size_t i = 0; i < count; i++) {
        struct trial *trial = trial_at(search, &points[i]);
        if (!trial) {
            trial = &search->trials[search->trial_count++];
            *trial = (struct trial){.point = points[i], .verdicts = json_object()};
        }
        add_tasks(&round, trial, seeds);
    }
    bool ran = run_tasks(&round, error);
    for (size_t first = 0, end = 0; ran && first < round.task_count; first = end) {
        while (end < round.task_count && round.tasks[end].trial == round.tasks[first].trial) {
            end++;
        }
        ran = round.tasks[first].trial->refusal ||
              conclude(search, round.tasks + first, end - first, seeds, error);
    }
    for (size_t i = 0; i < round.task_count; i++) {
        json_decref(round.tasks[i].result);
    }
    free(round.tasks);
    free(round.pending);
    return ran;
}

void trials_finish(struct search *search)
{
    for (int i = 0; i < search->trial_count; i++) {
        free(search->trials[i].figures);
        json_decref(search->trials[i].verdicts);
        json_decref(search->trials[i].refusal);
        json_decref(search->trials[i].sample);
    }
    free(search->trials);
}
