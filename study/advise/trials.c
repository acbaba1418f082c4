#include "study/advise/trials.h"

#include "study/advise/plan.h"
#include "study/sweep/summary.h"

#include <stdlib.h>

/* Each key has a run for each start, and perhaps one more that times a migration. */
struct trials {
    const struct subject *subject;
    struct candidate *candidates;
    size_t runs_each;
    json_t **copies; /* the phases of that last run, for each key */
};

static bool make_draft(void *context, size_t run, struct draft *draft, struct error *error)
{
    const struct trials *trials = context;
    const struct subject *subject = trials->subject;
    const struct key_pattern *key = &trials->candidates[run / trials->runs_each].key;
    size_t start = run % trials->runs_each;
    return start < subject->start_count
               ? plan_trial(subject, key, subject->loaded_bytes[start], draft, error)
               : plan_copy(subject, key, subject->loaded_bytes[start - 1], draft, error);
}

static bool take_result(void *context, size_t run, json_t *result, struct error *error)
{
    const struct trials *trials = context;
    struct candidate *candidate = &trials->candidates[run / trials->runs_each];
    size_t start = run % trials->runs_each;
    if (start == trials->subject->start_count) {
        trials->copies[run / trials->runs_each] = json_deep_copy(json_object_get(result, "phases"));
        return true;
    }
    if (start == 0) {
        candidate_study(candidate, trials->subject); /* here, to share the threads */
    }
    struct outcome *outcome = &candidate->starts[start];
    outcome->loaded_bytes = trials->subject->loaded_bytes[start];
    outcome_read(outcome, trials->subject, result);
    struct draft draft;
    bool ok = make_draft(context, run, &draft, error);
    outcome->scenario = json_incref(draft.json);
    draft_finish(&draft);
    return ok;
}

bool trials_run(const struct subject *subject, struct candidate *candidates, size_t count,
                struct error *error)
{
    size_t fullest = subject->start_count - 1, failed_run;
    bool times_copy =
        subject->loaded_bytes[fullest] && subject->model_chunk_bytes < subject->chunk_size_bytes;
    struct trials trials = {subject, candidates, subject->start_count + times_copy,
                            memory_allocate(count, sizeof(json_t *))};
    struct batch batch = {.count = count * trials.runs_each,
                          .jobs = subject->request->jobs,
                          .inputs = subject->inputs,
                          .context = &trials,
                          .draft = make_draft,
                          .finished = take_result,
                          .progress = subject->request->progress};
    bool ok = batch_simulate(&batch, &failed_run, error);
    for (size_t i = 0; i < count; i++) {
        if (ok && times_copy) {
            outcome_add_copying(&candidates[i].starts[fullest], subject, trials.copies[i]);
        }
        if (ok) {
            candidate_conclude(&candidates[i], subject);
        }
        json_decref(trials.copies[i]);
    }
    free(trials.copies);
    return ok;
}

json_t *trials_repeat(const struct subject *subject, const struct candidate *candidates,
                      size_t count, struct error *error)
{
    const struct advise_request *request = subject->request;
    size_t run_count = count * request->seeds;
    struct draft *drafts = memory_allocate(run_count, sizeof *drafts);
    for (size_t run = 0; run < run_count; run++) {
        json_t *json =
            json_deep_copy(candidate_outcome(&candidates[run / request->seeds])->scenario);
        const json_t *seed = json_object_get(json, "seed");
        uint64_t next = (seed ? (uint64_t)json_integer_value(seed) : 1) + run % request->seeds;
        json_object_set_new(json, "seed", json_integer((json_int_t)(next & INT64_MAX)));
        drafts[run] = (struct draft){.json = json, .allow_plugins = true}; /* it has run already */
    }
    struct batch_options options = {request->jobs, subject->inputs, true, request->progress};
    json_t *results = batch_results(drafts, run_count, &options, error), *runs = json_array();
    for (size_t run = 0; run < run_count; run++) {
        json_t *phases = json_object_get(json_array_get(results, run), "phases");
        json_array_append_new(runs, json_pack("{s{ss}s[O*]}", "parameters", "shard_key",
                                              candidates[run / request->seeds].text, "phases",
                                              json_array_get(phases, TRIAL_LOAD)));
        draft_finish(&drafts[run]);
    }
    json_t *summary = results ? sweep_summarize(runs) : NULL;
    json_decref(runs);
    json_decref(results);
    free(drafts);
    return summary;
}
