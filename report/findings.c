#include "report/findings.h"

#include "base/numbers.h"
#include "report/reading.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

enum { EXPECTATIONS_LISTED_MAX = 8, GATHERED_MAX = 24 };

static void add(json_t *sentences, const char *sentence)
{
    json_array_append_new(sentences, json_string(sentence));
}

static void describe_placement(json_t *sentences, const json_t *run)
{
    const json_t *shards = read_value(read_last(read_value(run, "phases")), "shards");
    const json_t *fullest = json_array_get(shards, 0);
    double total = 0;
    size_t index, active = 0;
    json_t *shard;
    json_array_foreach(shards, index, shard)
    {
        double documents = metric_get(shard, M_DOCUMENTS);
        total += documents;
        active += documents > 0 || !(metric_get(shard, M_DRAINING) > 0);
        fullest = documents > metric_get(fullest, M_DOCUMENTS) ? shard : fullest;
    }
    if (total > 0 && active > 1) {
        json_array_append_new(
            sentences,
            json_sprintf("The fullest of %zu shards, %s, ends with %.1f%% of the %s documents; an "
                         "even share is %.1f%%.",
                         active, read_text(fullest, "name"),
                         100 * metric_get(fullest, M_DOCUMENTS) / total, format_count(total).text,
                         100.0 / (double)active));
    }
}

static void describe_last_load(json_t *sentences, struct arena *arena, const json_t *run)
{
    const json_t *phases = read_value(run, "phases");
    for (size_t index = json_array_size(phases); index-- > 0;) {
        const json_t *phase = json_array_get(phases, index);
        double throughput = metric_get(phase, M_THROUGHPUT);
        double p99 = metric_get(phase, M_P99);
        if (throughput > 0 && isfinite(p99)) {
            add(sentences,
                arena_format(arena,
                             "In %s, throughput is %s, and 99%% of requests take at most %s.",
                             phase_label(arena, run, index), format_rate(throughput).text,
                             format_milliseconds(p99).text));
            return;
        }
    }
}

static void compare_extremes(json_t *sentences, struct arena *arena, const json_t *result,
                             size_t phase, enum metric_id metric)
{
    const json_t *summary = json_object_get(result, "summary"), *lowest = NULL, *highest = NULL;
    struct estimate low = {.mean = INFINITY}, high = {.mean = -INFINITY};
    size_t index;
    json_t *combination;
    json_array_foreach(summary, index, combination)
    {
        struct estimate estimate = read_estimate(combination, phase, metric);
        if (estimate.mean < low.mean) {
            low = estimate;
            lowest = combination;
        }
        if (estimate.mean > high.mean) {
            high = estimate;
            highest = combination;
        }
    }
    if (!lowest) {
        return;
    }
    const char *start =
        arena_format(arena, "In %s, %s", phase_label(arena, result, phase), metrics[metric].words);
    if (high.mean <= 1.02 * low.mean) {
        add(sentences, arena_format(arena, "%s is about %s%s.", start,
                                    format_metric(metric, (low.mean + high.mean) / 2).text,
                                    json_array_size(summary) > 1 ? " in every case" : ""));
        return;
    }
    json_t *varied = read_varied_parameters(summary);
    add(sentences, arena_format(arena, "%s goes from %s with %s to %s with %s%s.", start,
                                format_metric(metric, low.mean).text,
                                combination_label(arena, lowest, varied, true),
                                format_metric(metric, high.mean).text,
                                combination_label(arena, highest, varied, true),
                                isnan(low.high)        ? ", on one seed each"
                                : low.high >= high.low ? ", but the confidence intervals overlap"
                                                       : ""));
    json_decref(varied);
}

static void describe_sweep(json_t *sentences, struct arena *arena, const json_t *result)
{
    static const int compared[] = {M_THROUGHPUT, M_P99, M_LOAD_IMBALANCE};
    size_t phase;
    if (read_compared_phases(json_object_get(result, "summary"), &phase, 1)) {
        for (size_t i = 0; i < COUNT_OF(compared); i++) {
            compare_extremes(sentences, arena, result, phase, compared[i]);
        }
    }
}

/* The sentence without its figures and plurals, so that runs which differ only in those share it.
 * A unit goes with its figure, and a phase keeps its number. */
static const char *pattern_of(struct arena *arena, const char *sentence)
{
    char *pattern = arena_allocate(arena, strlen(sentence) + 1, 1), *end = pattern;
    for (bool after_figure = false, after_phase = false; *sentence;) {
        size_t length = strcspn(sentence, " ");
        bool figure = strcspn(sentence, "0123456789") < length && !after_phase;
        if (!figure && !after_figure) {
            end = mempcpy(end, sentence, length - (length && sentence[length - 1] == 's'));
        }
        after_figure = figure && isdigit((unsigned char)sentence[length - 1]);
        after_phase = strncasecmp(sentence, "phase ", strlen("phase ")) == 0;
        sentence += length + (sentence[length] != 0);
    }
    return pattern;
}

/* From each pattern to the `runs` that have it, the first `run` of them with its `text`, and
 * whether any other's text `differs`. */
static json_t *group_findings(const json_t *runs)
{
    json_t *groups = json_object(), *run, *finding;
    size_t index, place;
    json_array_foreach(runs, index, run)
    {
        json_array_foreach(json_object_get(run, "findings"), place, finding)
        {
            struct arena scratch = {0};
            const char *pattern =
                pattern_of(&scratch, json_is_string(finding) ? json_string_value(finding) : "");
            if (!json_object_get(groups, pattern)) {
                json_object_set_new(groups, pattern,
                                    json_pack("{sOsOs{}}", "text", finding, "run", run, "runs"));
            }
            json_t *group = json_object_get(groups, pattern);
            json_object_set_new(json_object_get(group, "runs"),
                                arena_format(&scratch, "%zu", index), json_true());
            if (!json_equal(json_object_get(group, "text"), finding)) {
                json_object_set_new(group, "differs", json_true());
            }
            arena_finish(&scratch);
        }
    }
    return groups;
}

/* What the runs of a sweep found, each kind of finding once. */
static void gather_findings(json_t *sentences, struct arena *arena, const json_t *result)
{
    const json_t *runs = json_object_get(result, "runs");
    json_t *groups = group_findings(runs), *group;
    json_t *varied = read_varied_parameters(json_object_get(result, "summary"));
    const char *pattern;
    size_t shown = 0;
    json_object_foreach(groups, pattern, group)
    {
        if (shown++ == GATHERED_MAX) {
            json_array_append_new(
                sentences, json_sprintf("%zu more are in the runs' own findings; --json has them.",
                                        json_object_size(groups) - GATHERED_MAX));
            break;
        }
        const json_t *run = json_object_get(group, "run");
        size_t count = json_object_size(json_object_get(group, "runs"));
        const char *label =
            json_object_size(varied) ? combination_label(arena, run, varied, true) : "";
        const char *whose = arena_format(
            arena, " (%s of %s runs; this is from %s%sseed %s.)", format_count((double)count).text,
            format_count((double)json_array_size(runs)).text, label, *label ? ", " : "",
            value_label(arena, json_object_get(run, "seed")));
        bool universal = count == json_array_size(runs) && !json_object_get(group, "differs");
        add(sentences,
            arena_format(arena, "%s%s", read_text(group, "text"), universal ? "" : whose));
    }
    json_decref(varied);
    json_decref(groups);
}

static void note_sampling(json_t *sentences, const json_t *result)
{
    double sampling = 1;
    for (size_t i = 0; i < read_run_count(result); i++) {
        sampling = fmax(sampling, read_number(read_run(result, i), "key_sampling"));
    }
    if (sampling > 1) {
        json_array_append_new(
            sentences, json_sprintf("To bound memory, chunks kept a summary with one key in %s, so "
                                    "split points and the shards' counts are estimates.",
                                    format_count(sampling).text));
    }
}

json_t *findings_of(const json_t *result)
{
    struct arena arena = {0};
    json_t *sentences = json_array();
    json_array_extend(sentences, json_object_get(result, "findings"));
    if (json_array_size(sentences) == 0) {
        describe_placement(sentences, result);
        describe_sweep(sentences, &arena, result);
        gather_findings(sentences, &arena, result);
    }
    describe_last_load(sentences, &arena, result);
    note_sampling(sentences, result);
    arena_finish(&arena);
    return sentences;
}

static const char *describe_expectation(struct arena *arena, const json_t *expectation)
{
    double min = read_number(expectation, "min"), max = read_number(expectation, "max");
    const json_t *value = json_object_get(expectation, "value");
    return arena_format(arena, "%s %s is %s; expected %s",
                        json_is_true(json_object_get(expectation, "passed")) ? "passed:"
                                                                             : "FAILED:",
                        read_text(expectation, "path"),
                        json_is_real(value) ? arena_format(arena, "%.7g", json_real_value(value))
                        : value && !json_is_null(value) ? value_label(arena, value)
                                                        : "absent",
                        isnan(max)   ? arena_format(arena, "at least %.15g", min)
                        : isnan(min) ? arena_format(arena, "at most %.15g", max)
                                     : arena_format(arena, "%.15g to %.15g", min, max));
}

struct tally {
    struct arena arena;
    json_t *failed, *passed;
};

static void tally_expectations(struct tally *tally, const json_t *owner)
{
    const char *place = "";
    if (json_object_get(owner, "parameters")) {
        place = arena_format(
            &tally->arena, " (%s, seed %s)",
            combination_label(&tally->arena, owner, json_object_get(owner, "parameters"), true),
            value_label(&tally->arena, json_object_get(owner, "seed")));
    }
    size_t index;
    json_t *expectation;
    json_array_foreach(json_object_get(owner, "expect"), index, expectation)
    {
        add(json_is_true(json_object_get(expectation, "passed")) ? tally->passed : tally->failed,
            arena_format(&tally->arena, "%s%s", describe_expectation(&tally->arena, expectation),
                         place));
    }
}

json_t *findings_of_expectations(const json_t *result)
{
    struct tally tally = {.failed = json_array(), .passed = json_array()};
    tally_expectations(&tally, result);
    size_t index;
    json_t *run;
    json_array_foreach(json_object_get(result, "runs"), index, run)
    {
        tally_expectations(&tally, run);
    }
    size_t failed = json_array_size(tally.failed), total = failed + json_array_size(tally.passed);
    json_t *lines = json_array();
    if (total <= EXPECTATIONS_LISTED_MAX) {
        json_array_extend(lines, tally.passed);
    }
    for (size_t i = 0; i < failed && i < EXPECTATIONS_LISTED_MAX; i++) {
        json_array_append(lines, json_array_get(tally.failed, i));
    }
    if (total > 1) {
        json_array_append_new(
            lines, failed ? json_sprintf("%zu of %zu expectations failed.", failed, total)
                          : json_sprintf("All %zu expectations hold.", total));
    }
    json_decref(tally.failed);
    json_decref(tally.passed);
    arena_finish(&tally.arena);
    return lines;
}
