#include "study/sweep/summary.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "study/estimate.h"
#include "study/same_json.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const struct metric {
    const char *name, *key, *inner_key;
} metrics[] = {
    {"seconds", "seconds", NULL},
    {"throughput", "throughput", NULL},
    {"p50_ms", "latency_ms", "p50"},
    {"p99_ms", "latency_ms", "p99"},
    {"p999_ms", "latency_ms", "p999"},
    {"load_imbalance", "load_imbalance", NULL},
    {"size_imbalance", "size_imbalance", NULL},
    {"migrations", "migrations", NULL},
    {"moved_bytes", "moved_bytes", NULL},
};

static const json_t *phase_of(const json_t *runs, size_t run, size_t phase)
{
    return json_array_get(json_object_get(json_array_get(runs, run), "phases"), phase);
}

static json_t *phase_summary(const json_t *runs, size_t first, size_t count, size_t phase)
{
    json_t *summary = json_pack("{sO*}", "do", json_object_get(phase_of(runs, first, phase), "do"));
    double *samples = memory_allocate(count, sizeof *samples);
    for (const struct metric *metric = metrics; metric < metrics + COUNT_OF(metrics); metric++) {
        for (size_t i = 0; i < count; i++) {
            const json_t *value = json_object_get(phase_of(runs, first + i, phase), metric->key);
            value = metric->inner_key ? json_object_get(value, metric->inner_key) : value;
            samples[i] = json_is_number(value) ? json_number_value(value) : NAN;
        }
        struct estimate estimate = estimate_of(samples, count);
        if (estimate.count) {
            json_object_set_new(summary, metric->name, estimate_json(estimate));
        }
    }
    free(samples);
    return summary;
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
        while (end < json_array_size(runs) && same_parameters(run, json_array_get(runs, end))) {
            end++;
        }
        json_t *phases = json_array();
        for (size_t phase = 0; phase_of(runs, first, phase); phase++) {
            json_array_append_new(phases, phase_summary(runs, first, end - first, phase));
        }
        json_array_append_new(summary, json_pack("{sO*sIso}", "parameters",
                                                 json_object_get(run, "parameters"), "runs",
                                                 (json_int_t)(end - first), "phases", phases));
    }
    return summary;
}
