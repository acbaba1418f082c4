#include "study/batch.h"

#include "base/numbers.h"
#include "models/simulate.h"
#include "study/expect.h"
#include "study/result_json.h"

#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>

struct pool;
typedef bool run_task(struct pool *pool, size_t run, const struct loaded_scenario *loaded,
                      struct error *error);

/* Runs are handed out in order, so every run before a failed one has been tried too. */
struct pool {
    const struct batch *batch;
    run_task *task;
    pthread_mutex_t lock;
    size_t next, done, failed_run;
    struct error *error;
};

struct watch {
    struct pool *pool;
    const struct scenario *scenario;
};

static void report_progress(void *context, size_t phase, double done, int64_t now_ns)
{
    const struct watch *watch = context;
    struct pool *pool = watch->pool;
    if (pool->batch->progress && pthread_mutex_trylock(&pool->lock) == 0) {
        pool->batch->progress(
            &(struct batch_progress){.runs_done = pool->done,
                                     .run_count = pool->batch->count,
                                     .phase = phase,
                                     .phase_count = watch->scenario->phase_count,
                                     .phase_name = watch->scenario->phases[phase].name,
                                     .phase_done = done,
                                     .now_ns = now_ns});
        pthread_mutex_unlock(&pool->lock);
    }
}

static bool check_run(struct pool *pool, size_t run, const struct loaded_scenario *loaded,
                      struct error *error)
{
    const json_t *expectations = json_object_get(loaded->resolved, "expect");
    json_t *outline = expectations ? result_json_outline(&loaded->scenario) : NULL;
    bool valid = expect_foresee(expectations, outline, error);
    json_decref(outline);
    const struct batch *batch = pool->batch;
    return valid && (!batch->checked || batch->checked(batch->context, run, loaded, error));
}

static bool simulate_run(struct pool *pool, size_t run, const struct loaded_scenario *loaded,
                         struct error *error)
{
    const struct batch *batch = pool->batch;
    struct watch watch = {pool, &loaded->scenario};
    struct result result = {0};
    bool ran =
        simulate(&loaded->scenario, &(struct progress){report_progress, &watch}, &result, error);
    const json_t *expectations = json_object_get(loaded->resolved, "expect");
    bool brief = batch->brief && expect_fits_brief(expectations);
    json_t *json = !ran    ? NULL
                   : brief ? result_json_brief(loaded, &result)
                           : result_json(loaded, &result);
    arena_finish(&result.arena);
    ran = ran && expect_judge(expectations, json, error);
    if (ran && batch->amendment.apply) {
        batch->amendment.apply(batch->amendment.context, json);
    }
    ran = ran && batch->finished(batch->context, run, json, error);
    json_decref(json);
    if (batch->count > 1) {
        report_progress(&watch, 0, NAN, 0);
    }
    return ran;
}

static bool check_and_simulate(struct pool *pool, size_t run, const struct loaded_scenario *loaded,
                               struct error *error)
{
    return check_run(pool, run, loaded, error) && simulate_run(pool, run, loaded, error);
}

static bool do_task(struct pool *pool, size_t run, struct error *error)
{
    struct draft draft = {0};
    struct loaded_scenario loaded = {0};
    bool done = pool->batch->draft(pool->batch->context, run, &draft, error) &&
                scenario_load(&draft, pool->batch->inputs, &loaded, error) &&
                pool->task(pool, run, &loaded, error);
    if (!done && draft.file && error->kind == ERROR_INPUT) {
        error_in_file(error, draft.file);
    }
    loaded_scenario_finish(&loaded);
    draft_finish(&draft);
    return done;
}

static void *work(void *context)
{
    struct pool *pool = context;
    pthread_mutex_lock(&pool->lock);
    while (pool->next < pool->failed_run) {
        size_t run = pool->next++;
        pthread_mutex_unlock(&pool->lock);
        struct error error = {0};
        bool done = do_task(pool, run, &error);
        pthread_mutex_lock(&pool->lock);
        pool->done++;
        if (!done && run < pool->failed_run) {
            pool->failed_run = run;
            *pool->error = error;
        }
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

/* The cores that this process may use, which a batch scheduler may have narrowed. */
static int usable_cores(void)
{
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

static bool for_each_run(const struct batch *batch, run_task *task, size_t *failed_run,
                         struct error *error)
{
    struct pool pool = {
        .batch = batch,
        .task = task,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .failed_run = batch->count,
        .error = error,
    };
    size_t jobs = (size_t)min64(batch->jobs ? batch->jobs : usable_cores(), (int64_t)batch->count);
    pthread_t *helpers = memory_allocate(jobs, sizeof *helpers);
    size_t started = 0;
    while (started + 1 < jobs && pthread_create(&helpers[started], NULL, work, &pool) == 0) {
        started++;
    }
    work(&pool);
    while (started > 0) {
        pthread_join(helpers[--started], NULL);
    }
    free(helpers);
    *failed_run = pool.failed_run;
    return pool.failed_run == batch->count;
}

bool batch_check(const struct batch *batch, size_t *failed_run, struct error *error)
{
    return for_each_run(batch, check_run, failed_run, error);
}

bool batch_simulate(const struct batch *batch, size_t *failed_run, struct error *error)
{
    return for_each_run(batch, simulate_run, failed_run, error);
}

bool batch_run(const struct batch *batch, size_t *failed_run, struct error *error)
{
    if (batch->count == 1) {
        return for_each_run(batch, check_and_simulate, failed_run, error);
    }
    struct batch sharing = *batch;
    struct inputs *own = batch->inputs ? NULL : inputs_create();
    sharing.inputs = own ? own : batch->inputs;
    bool done =
        batch_check(&sharing, failed_run, error) && batch_simulate(&sharing, failed_run, error);
    inputs_destroy(own);
    return done;
}

struct collector {
    const struct draft *drafts;
    json_t **results;
    bool trim;
};

static bool copy_draft(void *context, size_t run, struct draft *draft, struct error *error)
{
    (void)error;
    *draft = draft_copy(&((struct collector *)context)->drafts[run]);
    return true;
}

static bool keep_result(void *context, size_t run, json_t *result, struct error *error)
{
    (void)error;
    struct collector *collector = context;
    if (collector->trim) {
        result_json_trim(result);
    }
    collector->results[run] = json_incref(result);
    return true;
}

json_t *batch_results(const struct draft *drafts, size_t count, const struct batch_options *options,
                      struct error *error)
{
    struct collector collector = {drafts, memory_allocate(count, sizeof(json_t *)), options->trim};
    struct batch batch = {
        .count = count,
        .jobs = options->jobs,
        .inputs = options->inputs,
        .brief = options->trim,
        .context = &collector,
        .draft = copy_draft,
        .finished = keep_result,
        .progress = options->progress,
    };
    size_t failed_run;
    json_t *results = batch_run(&batch, &failed_run, error) ? json_array() : NULL;
    for (size_t i = 0; i < count; i++) {
        json_array_append(results, collector.results[i]);
        json_decref(collector.results[i]);
    }
    free(collector.results);
    return results;
}
