#include "study/sweep/runner.h"

#include <stdlib.h>

struct survey {
    const struct sweep *sweep;
    struct stamper stamper;
};

/* The seed decides nothing about loading, so one run stands for its combination. */
static bool draft_combination(void *context, size_t combination, struct draft *draft,
                              struct error *error)
{
    const struct sweep *sweep = ((struct survey *)context)->sweep;
    return sweep_draft(sweep, combination * sweep->repeat, draft, error);
}

static bool stamp_combination(void *context, size_t combination,
                              const struct loaded_scenario *loaded, struct error *error)
{
    (void)error;
    struct stamper *stamper = &((struct survey *)context)->stamper;
    stamper_add(stamper, combination, loaded->resolved);
    for (size_t i = 0; i < json_array_size(loaded->files); i++) {
        stamper_add_file(stamper, json_string_value(json_array_get(loaded->files, i)));
    }
    return true;
}

bool runner_init(struct runner *runner, const struct draft *draft, int jobs, bool stamped,
                 struct error *error)
{
    *runner = (struct runner){.inputs = inputs_create(), .jobs = jobs};
    if (!sweep_init(&runner->sweep, draft, error)) {
        return false;
    }
    const struct sweep *sweep = &runner->sweep;
    struct survey survey = {.sweep = sweep};
    if (stamped) {
        stamper_init(&survey.stamper);
        json_t *shape = json_pack("[OOI]", sweep->grids, sweep->expect, (json_int_t)sweep->repeat);
        stamper_add(&survey.stamper, 0, shape);
        json_decref(shape);
    }
    struct batch batch = {
        .count = sweep->run_count / sweep->repeat,
        .jobs = runner->jobs,
        .inputs = runner->inputs,
        .context = &survey,
        .draft = draft_combination,
        .checked = stamped ? stamp_combination : NULL,
    };
    size_t failed;
    bool valid =
        batch_check(&batch, &failed, error) || sweep_blame(sweep, failed * sweep->repeat, error);
    runner->stamp = stamper_stamp(&survey.stamper);
    stamper_finish(&survey.stamper);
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
    json_t *labelled =
        json_pack("{sosO}", "parameters", sweep_parameters(&runner->sweep, run), "seed",
                  json_object_get(json_object_get(result, "scenario"), "seed"));
    json_object_update(labelled, result);
    bool saved = store_save(&runner->store, run, labelled, error);
    json_decref(labelled);
    return saved;
}

bool runner_run(struct runner *runner, bool brief,
                void (*progress)(const struct batch_progress *progress), struct error *error)
{
    struct batch batch = {
        .count = runner->pending_count,
        .jobs = runner->jobs,
        .inputs = runner->inputs,
        .brief = brief,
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
    free(runner->pending);
}
