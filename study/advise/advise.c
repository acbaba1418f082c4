#include "study/advise/advise.h"

#include "study/advise/method.h"
#include "study/advise/propose.h"
#include "study/advise/ranking.h"
#include "study/advise/trials.h"
#include "study/advise/wording.h"
#include "study/json/file.h"
#include "study/result_json.h"

static bool check_keys(const struct subject *subject, const struct candidate *candidates,
                       size_t count, struct error *error)
{
    for (size_t i = 0; i < count; i++) {
        const struct key_pattern *key = &candidates[i].key;
        for (size_t part = 0; part < key->field_count; part++) {
            if (!subject_allows(subject, key->fields[part].name, error)) {
                return false;
            }
        }
    }
    return true;
}

static json_t *advice_json(const struct subject *subject, const struct candidate *ranked,
                           size_t count, json_t *notes, struct arena *arena)
{
    json_t *keys = json_array();
    for (size_t i = 0; i < count; i++) {
        json_array_append_new(keys, candidate_json(&ranked[i], subject, arena));
    }
    json_t *findings =
        json_pack("[o]", json_text(wording_of_verdict(ranked, count, subject, arena)));
    json_array_extend(findings, notes);
    method_describe(subject, ranked, count, findings, arena);
    return json_pack("{sisssosIsIsIsIso}", "format", RESULT_FORMAT, "version", SHARDSIM_VERSION,
                     "findings", findings, "shards", (json_int_t)subject->shards, "size_bytes",
                     (json_int_t)subject->size_bytes, "scale", (json_int_t)subject->scale,
                     "unusable_operations", (json_int_t)(subject->log ? subject->log->unusable : 0),
                     "keys", keys);
}

static json_t *try_keys(const struct subject *subject, const json_t *keys, json_t *notes,
                        struct error *error)
{
    struct arena arena = {0};
    size_t count = json_array_size(keys);
    struct candidate *candidates = arena_allocate(&arena, count, sizeof *candidates);
    for (size_t i = 0; i < count; i++) {
        candidates[i].key = pattern_from_json(json_array_get(keys, i), &arena);
        candidates[i].text = pattern_text(&candidates[i].key, &arena);
        candidates[i].number = i;
    }
    json_t *advice = NULL, *summary = NULL;
    bool ok = check_keys(subject, candidates, count, error) &&
              trials_run(subject, candidates, count, error);
    if (ok) {
        ranking_sort(candidates, count, subject);
    }
    if (ok && (subject->request->seeds == 1 ||
               (summary = trials_repeat(subject, candidates, count, error)))) {
        advice = advice_json(subject, candidates, count, notes, &arena);
        json_object_set_new(advice, "summary", summary);
    }
    for (size_t i = 0; i < count; i++) {
        for (size_t start = 0; start < subject->start_count; start++) {
            json_decref(candidates[i].starts[start].scenario);
        }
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
