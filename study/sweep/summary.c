#include "study/sweep/summary.h"

#include "base/memory.h"
#include "study/estimate.h"
#include "study/metrics.h"
#include "study/same_json.h"

#include <math.h>
#include <stdlib.h>

/* The same entry of each owner's list: a new array, with null where one has none. */
static json_t *entries_at(const json_t *owners, const char *list, size_t index)
{
    json_t *entries = json_array();
    for (size_t i = 0; i < json_array_size(owners); i++) {
        json_t *entry = json_array_get(json_object_get(json_array_get(owners, i), list), index);
        json_array_append(entries, entry ? entry : json_null());
    }
    return entries;
}

/* Summarises the phases of several runs, or the members of their togethers. */
static json_t *phases_summary(const json_t *owners, const char *list)
{
    size_t count = json_array_size(owners);
    double *samples = memory_allocate(count, sizeof *samples);
    json_t *summaries = json_array(), *first;
    size_t index;
    json_array_foreach(json_object_get(json_array_get(owners, 0), list), index, first)
    {
        json_t *phases = entries_at(owners, list, index);
        json_t *summary = json_pack("{sO*}", "do", json_object_get(first, "do"));
        for (enum metric_id id = 0; id < METRIC_COUNT; id++) {
            for (size_t i = 0; i < count; i++) {
                samples[i] =
                    metric_is_in(id, IN_SWEEPS) ? metric_get(json_array_get(phases, i), id) : NAN;
            }
            struct estimate estimate = estimate_of(samples, count);
            if (estimate.count) {
                json_object_set_new(summary, metric_name(id), estimate_json(estimate));
            }
        }
        if (json_object_get(first, "of")) {
            json_object_set_new(summary, "of", phases_summary(phases, "of"));
        }
        json_array_append_new(summaries, summary);
        json_decref(phases);
    }
    free(samples);
    return summaries;
}

static bool same_parameters(const json_t *a, const json_t *b)
{
    return json_same(json_object_get(a, "parameters"), json_object_get(b, "parameters"));
}

json_t *sweep_summarize(const json_t *runs)
{
    json_t *summary = json_array();
    for (size_t first = 0, end = 0; first < json_array_size(runs); first = end) {
        const json_t *run = json_array_get(runs, first);
        json_t *same = json_array();
        while (end < json_array_size(runs) && same_parameters(run, json_array_get(runs, end))) {
            json_array_append(same, json_array_get(runs, end++));
        }
        json_array_append_new(summary, json_pack("{sO*sIso}", "parameters",
                                                 json_object_get(run, "parameters"), "runs",
                                                 (json_int_t)(end - first), "phases",
                                                 phases_summary(same, "phases")));
        json_decref(same);
    }
    return summary;
}
