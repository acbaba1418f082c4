#include "study/sweep/runner.h"

#include <stdlib.h>
#include <string.h>

struct survey {
    struct runner *runner;
    struct stamper *stamper; /* may be NULL */
};

static struct stamp stamp_without_seed(json_t *resolved)
{
    json_t *copy = json_copy(resolved);
    json_object_del(copy, "seed");
    struct stamp stamp = stamp_of_json(copy);
    json_decref(copy);
    return stamp;
}

/* The seed decides nothing about loading, so one run stands for its combination. */
static bool draft_combination(void *context, size_t combination, struct draft *draft,
                              struct error *error)
{
    const struct sweep *sweep = &((struct survey *)context)->runner->sweep;
    return sweep_draft(sweep, combination * sweep->repeat, draft, error);
}

static bool stamp_combination(void *context, size_t combination,
                              const struct loaded_scenario *loaded, struct error *error)
{
    (void)error;
    const struct survey *survey = context;
    survey->runner->scenarios[combination] = stamp_without_seed(loaded->resolved);
    if (survey->stamper) {
        stamper_add(survey->stamper, combination, loaded->resolved);
        for (size_t i = 0; i < json_array_size(loaded->files); i++) {
            stamper_add_file(survey->stamper, json_string_value(json_array_get(loaded->files, i)));
        }
    }
    return true;
}

static bool survey_sweep(struct runner *runner, struct stamper *stamper, struct error *error)
{
    const struct sweep *sweep = &runner->sweep;
    struct batch batch = {
        .count = sweep->run_count / sweep->repeat,
        .jobs = runner->jobs,
        .inputs = runner->inputs,
        .context = &(struct survey){runner, stamper},
        .draft = draft_combination,
        .checked = stamp_combination,
    };
    runner->scenarios = memory_allocate(batch.count, sizeof *runner->scenarios);
    size_t failed;
    return batch_check(&batch, &failed, error) || sweep_blame(sweep, failed * sweep->repeat, error);
}

bool runner_init(struct runner *runner, const struct draft *draft, int jobs, bool stamped,
                 struct error *error)
{
    *runner = (struct runner){.inputs = inputs_create(), .jobs = jobs};
    if (!sweep_init(&runner->sweep, draft, error)) {
        return false;
    }
    if (!stamped) {
        return survey_sweep(runner, NULL, error);
    }
    const struct sweep *sweep = &runner->sweep;
    struct stamper stamper;
    stamper_init(&stamper);
    json_t *shape = json_pack("[OOI]", sweep->grids, sweep->expect, (json_int_t)sweep->repeat);
    stamper_add(&stamper, 0, shape);
    json_decref(shape);
    bool valid = survey_sweep(runner, &stamper, error);
    runner->stamp = stamper_stamp(&stamper);
    stamper_finish(&stamper);
    return valid;
}

bool runner_plan(struct runner *runner, const char *const *folder, struct part part,
                 struct error *error)
{
    const struct sweep *sweep = &runner->sweep;
    json_t *label = json_pack("{sssssIsIsO}", "stamp", runner->stamp.text, "version",
                              SHARDSIM_VERSION, "runs", (json_int_t)sweep->run_count, "parts",
                              (json_int_t)part.count, "expect", sweep->expect);
    if (!store_create(&runner->store, folder, label, error)) {
        return false;
    }
    runner->pending = memory_allocate(sweep->run_count, sizeof *runner->pending);
    for (size_t run = part.index - 1; run < sweep->run_count; run += part.count) {
        if (store_check(&runner->store, run) == STORED_RUN) {
            runner->saved_count++;
        } else {
            runner->pending[runner->pending_count++] = run;
        }
    }
    return true;
}

static bool draft_pending(void *context, size_t index, struct draft *draft, struct error *error)
{
    const struct runner *runner = context;
    return sweep_draft(&runner->sweep, runner->pending[index], draft, error);
}

static bool save_pending(void *context, size_t index, json_t *result, struct error *error)
{
    struct runner *runner = context;
    size_t run = runner->pending[index];
    struct stamp scenario = stamp_without_seed(json_object_get(result, "scenario"));
    if (strcmp(scenario.text, runner->scenarios[run / runner->sweep.repeat].text) != 0) {
        return error_input(error, "a hardware profile changed during the sweep; restore it to go "
                                  "on, or keep it to start anew");
    }
    json_t *labelled =
        json_pack("{sosO}", "parameters", sweep_parameters(&runner->sweep, run), "seed",
                  json_object_get(json_object_get(result, "scenario"), "seed"));
    json_object_update(labelled, result);
    bool saved = store_save(&runner->store, run, labelled, error);
    json_decref(labelled);
    return saved;
}

bool runner_run(struct runner *runner, bool brief, struct amendment amendment,
                void (*progress)(const struct batch_progress *progress), struct error *error)
{
    struct batch batch = {
        .count = runner->pending_count,
        .jobs = runner->jobs,
        .inputs = runner->inputs,
        .brief = brief,
        .amendment = amendment,
        .context = runner,
        .draft = draft_pending,
        .finished = save_pending,
        .progress = progress,
    };
    size_t failed;
    return batch_simulate(&batch, &failed, error) ||
           sweep_blame(&runner->sweep, runner->pending[failed], error);
}

void runner_finish(struct runner *runner)
{
    store_finish(&runner->store);
    sweep_finish(&runner->sweep);
    inputs_destroy(runner->inputs);
    free(runner->scenarios);
    free(runner->pending);
}
