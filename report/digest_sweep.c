#include "report/digest.h"

#include "base/numbers.h"
#include "report/reading.h"

#include <math.h>

enum {
    SUMMARY_PHASES_MAX = 6000, /* over all combinations */
    DETAIL_BYTES_MAX = 3 << 20,
    OVERLAID_MAX = 8,
};

/* As many as fit. */
static json_t *digest_details(const json_t *runs)
{
    json_t *digests = json_array(), *run;
    size_t index, size = 0;
    json_array_foreach(runs, index, run)
    {
        if (size < DETAIL_BYTES_MAX && json_object_get(run, "phases")) {
            json_t *digest = digest_run(run);
            json_object_set_new(digest, "combination", json_integer((json_int_t)index));
            size += json_dumpb(digest, NULL, 0, DIGEST_FLAGS);
            json_array_append_new(digests, digest);
        }
    }
    return digests;
}

/* The few series that share a chart; NULL if there are too many runs, or one has none. */
static json_t *digest_overlay(const json_t *runs)
{
    static const char *const columns[] = {"time", "load_imbalance", "p99_ms", "throughput",
                                          "migrations"};
    json_t *digests = json_array(), *run, *decision;
    size_t index, place;
    json_array_foreach(runs, index, run)
    {
        if (index == OVERLAID_MAX || !read_value(run, "series")) {
            json_decref(digests);
            return NULL;
        }
        json_t *series = json_object(), *failures = json_array();
        for (size_t i = 0; i < COUNT_OF(columns); i++) {
            json_object_set(series, columns[i], read_value(read_value(run, "series"), columns[i]));
        }
        json_array_foreach(read_value(run, "decisions"), place, decision)
        {
            if (read_value(decision, "failure")) {
                json_array_append(failures, decision);
            }
        }
        json_array_append_new(digests, json_pack("{sososo}", "series", series, "phases",
                                                 digest_phases(run), "decisions", failures));
    }
    return digests;
}

/* Each metric as [mean, low, high]. */
static json_t *digest_metrics(json_t *phase)
{
    json_t *digest = json_object(), *figure;
    const char *key;
    json_object_foreach(phase, key, figure)
    {
        if (isfinite(read_number(figure, "mean"))) {
            json_object_set_new(digest, key,
                                json_pack("[O, O?, O?]", read_value(figure, "mean"),
                                          read_value(figure, "low"), read_value(figure, "high")));
        }
    }
    return digest;
}

/* From the name of each metric that a sweep summarises to its heading and unit. */
static json_t *digest_headings(void)
{
    static const char *const units[] = {
        [UNIT_COUNT] = "count",     [UNIT_BYTES] = "bytes",
        [UNIT_SECONDS] = "seconds", [UNIT_MILLISECONDS] = "milliseconds",
        [UNIT_RATE] = "rate",       [UNIT_RATIO] = "ratio",
        [UNIT_FLAG] = "count",
    };
    json_t *headings = json_object();
    for (enum metric_id id = 0; id < METRIC_COUNT; id++) {
        if (metric_is_in(id, IN_SWEEPS)) {
            json_object_set_new(headings, metric_name(id),
                                json_pack("[ss]", metrics[id].heading, units[metrics[id].unit]));
        }
    }
    return headings;
}

/* The phases from `first` to `end`, and after them their members, as in the first combination. */
static json_t *digest_combination(const json_t *summary, size_t index, size_t first, size_t end,
                                  json_t *names)
{
    const json_t *phases = read_value(json_array_get(summary, index), "phases");
    json_t *digests = json_array(), *member;
    for (size_t phase = first; phase < end; phase++) {
        json_array_append_new(digests, digest_metrics(json_array_get(phases, phase)));
    }
    for (size_t phase = first, place; phase < end; phase++) {
        const json_t *model =
            json_array_get(read_value(json_array_get(summary, 0), "phases"), phase);
        const json_t *members = read_value(json_array_get(phases, phase), "of");
        json_array_foreach(json_object_get(model, "of"), place, member)
        {
            json_array_append_new(digests, digest_metrics(json_array_get(members, place)));
            if (index == 0) {
                json_array_append_new(names, json_sprintf("phase %zu.%zu (%s)", phase, place,
                                                          read_text(member, "do")));
            }
        }
    }
    return digests;
}

json_t *digest_sweep(const json_t *result)
{
    const json_t *summary = json_object_get(result, "summary");
    size_t index, phase_count = 0, opening = 0;
    json_t *combination;
    json_array_foreach(summary, index, combination)
    {
        phase_count = max64(phase_count, json_array_size(json_object_get(combination, "phases")));
    }
    if (phase_count == 0) {
        return NULL;
    }
    struct arena arena = {0};
    read_compared_phases(summary, &opening, 1);
    size_t kept = max64(1, SUMMARY_PHASES_MAX / json_array_size(summary));
    size_t end = phase_count <= kept ? phase_count : opening + 1, first = end - min64(end, kept);
    json_t *varied = read_varied_parameters(summary), *names = json_array(), *rows = json_array();
    for (size_t phase = first; phase < end; phase++) {
        json_array_append_new(names, json_string(phase_label(&arena, result, phase)));
    }
    json_array_foreach(summary, index, combination)
    {
        json_t *phases = digest_combination(summary, index, first, end, names);
        json_array_append_new(rows,
                              json_pack("{s:s, s:O*, s:o}", "label",
                                        combination_label(&arena, combination, varied, false),
                                        "runs", read_value(combination, "runs"), "phases", phases));
    }
    arena_finish(&arena);
    json_t *runs = read_first_runs(result);
    json_t *digest = json_pack("{s:o, s:o, s:o, s:i, s:i, s:o, s:o*, s:o}", "metrics",
                               digest_headings(), "varied", varied, "phases", names,
                               "phases_left_out", (int)(phase_count - (end - first)),
                               "opening_phase", (int)(opening - first), "combinations", rows,
                               "overlay", digest_overlay(runs), "runs", digest_details(runs));
    json_decref(runs);
    return digest;
}
