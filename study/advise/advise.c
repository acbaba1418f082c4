#include "study/advise/advise.h"

#include "study/advise/plan.h"
#include "study/advise/propose.h"
#include "study/advise/wording.h"
#include "study/result_json.h"
#include "study/sweep/summary.h"

#include <stdlib.h>

/* Run r tries key r / seeds. */
struct trial {
    const struct subject *subject;
    struct candidate *candidates;
    size_t count, seeds;
    json_t **phases; /* of each run */
};

static bool make_draft(void *context, size_t run, struct draft *draft, struct error *error)
{
    const struct trial *trial = context;
    if (!plan_draft(trial->subject, &trial->candidates[run / trial->seeds].key, draft, error)) {
        return false;
    }
    const json_t *seed = json_object_get(draft->json, "seed");
    uint64_t next = (seed ? (uint64_t)json_integer_value(seed) : 1) + run % trial->seeds;
    return !(run % trial->seeds) ||
           draft_set(draft, "seed", json_integer((json_int_t)(next & INT64_MAX)), error);
}

static bool check_keys(const struct trial *trial, struct error *error)
{
    for (size_t i = 0; i < trial->count; i++) {
        const struct key_pattern *key = &trial->candidates[i].key;
        for (size_t part = 0; part < key->field_count; part++) {
            if (!subject_allows(trial->subject, &key->fields[part], error)) {
                return false;
            }
        }
    }
    return true;
}

static bool judge(void *context, size_t run, json_t *result, struct error *error)
{
    const struct trial *trial = context;
    trial->phases[run] = json_deep_copy(json_object_get(result, "phases"));
    if (run % trial->seeds) {
        return true;
    }
    struct candidate *candidate = &trial->candidates[run / trial->seeds];
    struct draft draft;
    bool ok = make_draft(context, run, &draft, error);
    candidate->scenario = json_incref(draft.json);
    draft_finish(&draft);
    candidate_judge(candidate, trial->subject, result);
    return ok;
}

/* Of the last phase alone, whose figures do not depend on the model's scale. */
static json_t *summary_json(const struct trial *trial)
{
    json_t *runs = json_array();
    for (size_t run = 0; run < trial->count * trial->seeds; run++) {
        const struct candidate *candidate = &trial->candidates[run / trial->seeds];
        const json_t *phases = trial->phases[candidate->number * trial->seeds + run % trial->seeds];
        json_array_append_new(runs,
                              json_pack("{s{ss}s[O]}", "parameters", "shard_key", candidate->text,
                                        "phases", json_array_get(phases, PLAN_LOAD)));
    }
    json_t *summary = sweep_summarize(runs);
    json_decref(runs);
    return summary;
}

static json_t *advice_json(const struct trial *trial, json_t *notes, struct arena *arena)
{
    const struct subject *subject = trial->subject;
    json_t *keys = json_array();
    for (size_t i = 0; i < trial->count; i++) {
        json_array_append_new(keys, candidate_json(&trial->candidates[i], subject, arena));
    }
    json_t *findings = json_array();
    json_array_append_new(
        findings, json_string(wording_of_verdict(trial->candidates, trial->count, subject, arena)));
    json_array_extend(findings, notes);
    wording_of_method(subject, trial->candidates, trial->count, findings, arena);
    return json_pack("{sisssosIsIsIsIsoso*}", "format", RESULT_FORMAT, "version", SHARDSIM_VERSION,
                     "findings", findings, "shards", (json_int_t)subject->shards, "size_bytes",
                     (json_int_t)subject->size_bytes, "scale", (json_int_t)subject->scale,
                     "unusable_operations", (json_int_t)(subject->log ? subject->log->unusable : 0),
                     "keys", keys, "summary", trial->seeds > 1 ? summary_json(trial) : NULL);
}

static json_t *try_keys(const struct subject *subject, const json_t *keys, json_t *notes,
                        struct error *error)
{
    struct arena arena = {0};
    struct trial trial = {subject, .count = json_array_size(keys),
                          .seeds = subject->request->seeds};
    trial.phases = arena_allocate(&arena, trial.count * trial.seeds, sizeof *trial.phases);
    trial.candidates = arena_allocate(&arena, trial.count, sizeof *trial.candidates);
    for (size_t i = 0; i < trial.count; i++) {
        trial.candidates[i].key = pattern_from_json(json_array_get(keys, i), &arena);
        trial.candidates[i].text = pattern_text(&trial.candidates[i].key, &arena);
        trial.candidates[i].number = i;
    }
    struct batch batch = {.count = trial.count * trial.seeds,
                          .jobs = subject->request->jobs,
                          .inputs = subject->inputs,
                          .context = &trial,
                          .draft = make_draft,
                          .finished = judge,
                          .progress = subject->request->progress};
    size_t failed_run;
    json_t *advice = NULL;
    if (check_keys(&trial, error) && batch_run(&batch, &failed_run, error)) {
        qsort(trial.candidates, trial.count, sizeof *trial.candidates, candidate_compare);
        advice = advice_json(&trial, notes, &arena);
    }
    for (size_t i = 0; i < trial.count; i++) {
        json_decref(trial.candidates[i].scenario);
    }
    for (size_t run = 0; run < batch.count; run++) {
        json_decref(trial.phases[run]);
    }
    arena_finish(&arena);
    return advice;
}

json_t *advise(const struct advise_request *request, struct error *error)
{
    struct subject subject;
    json_t *keys = json_deep_copy(request->keys), *notes = json_array(), *advice = NULL;
    if (subject_init(&subject, request, error)) {
        if (!request->only_given_keys) {
            propose_keys(&subject, keys, notes);
        }
        if (json_array_size(keys)) {
            advice = try_keys(&subject, keys, notes, error);
        } else {
            error_input(error, "there is no key to try; give one with --key");
        }
    }
    json_decref(keys);
    json_decref(notes);
    subject_finish(&subject);
    return advice;
}
