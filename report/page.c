/* Fills in page/page.html. The page gets a digest of the result, small enough to mail; its scripts
 * draw everything but the words at the top, which also show where scripts are off. */
#include "base/embedded.h"
#include "base/numbers.h"
#include "report/collections.h"
#include "report/findings.h"
#include "report/parts.h"
#include "report/run_tables.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

extern const struct embedded_file page_files[];

enum {
    SHARD_POINTS_MAX = 60000, /* over all shards of a run */
    COLLECTIONS_SHOWN_MAX = 100,
    SWEEP_DECISIONS_MAX = 1000,
    SUMMARY_PHASES_MAX = 6000, /* over all combinations */
    DETAIL_BYTES_MAX = 3 << 20,
    DUMP_FLAGS = JSON_COMPACT | JSON_REAL_PRECISION(15),
};

static json_t *rounded(double value)
{
    if (!isfinite(value)) {
        return json_null();
    }
    double size = fabs(value);
    double scale = size >= 1000 || size < 1e-12 ? 1 : pow(10, 3 - floor(log10(size)));
    return scale == 1 && size < 1e18 ? json_integer(llround(value))
                                     : json_real(round(value * scale) / scale);
}

/* The last value of each `stride` points. */
static json_t *thin_levels(const json_t *column, size_t stride)
{
    json_t *thinned = json_array();
    size_t count = json_array_size(column);
    for (size_t i = 0; i < count; i += stride) {
        json_array_append(thinned, json_array_get(column, min64(i + stride, count) - 1));
    }
    return thinned;
}

/* The shard's reads and writes a second, averaged over each `stride` points. */
static json_t *thin_load(const json_t *series, const json_t *shard, size_t stride)
{
    const json_t *starts = json_object_get(series, "start"), *ends = read_value(series, "time");
    const json_t *reads = json_object_get(shard, "reads"), *writes = read_value(shard, "writes");
    json_t *thinned = json_array();
    size_t count = json_array_size(ends);
    for (size_t first = 0; first < count; first += stride) {
        double operations = 0, seconds = 0;
        for (size_t i = first; i < first + stride && i < count; i++) {
            double span = read_number_at(ends, i) - read_number_at(starts, i);
            operations += span * fmax(0, read_number_at(reads, i) + read_number_at(writes, i));
            seconds += span;
        }
        json_array_append_new(thinned, rounded(operations / seconds));
    }
    return thinned;
}

static json_t *digest_shard_series(const json_t *series)
{
    const json_t *shards = json_object_get(series, "shards"), *times = read_value(series, "time");
    size_t index, stride = 1 + json_array_size(shards) * json_array_size(times) / SHARD_POINTS_MAX;
    json_t *digests = json_array(), *shard;
    json_array_foreach(shards, index, shard)
    {
        json_array_append_new(
            digests, json_pack("{s:s, s:o, s:o}", "name", read_text(shard, "name"), "documents",
                               thin_levels(json_object_get(shard, "documents"), stride), "load",
                               thin_load(series, shard, stride)));
    }
    return json_pack("{s:o, s:o}", "time", thin_levels(times, stride), "shards", digests);
}

static json_t *without(const json_t *object, const char *key)
{
    json_t *copy = json_copy((json_t *)object);
    json_object_del(copy, key);
    return copy;
}

/* Keys go as text, since JavaScript would round a hash. */
static json_t *key_text(const json_t *key)
{
    struct arena arena = {0};
    json_t *text = key ? json_string(value_label(&arena, key)) : NULL;
    arena_finish(&arena);
    return text;
}

static json_t *digest_decisions(const json_t *decisions, size_t count_max)
{
    json_t *digests = json_array();
    for (size_t i = 0; i < json_array_size(decisions) && i < count_max; i++) {
        json_t *digest = json_copy(json_array_get(decisions, i));
        json_object_set_new(digest, "min", key_text(json_object_get(digest, "min")));
        json_object_set_new(digest, "max", key_text(json_object_get(digest, "max")));
        json_array_append_new(digests, digest);
    }
    return digests;
}

static json_t *digest_key_space(const json_t *space)
{
    json_t *bins = json_array(), *key;
    size_t index;
    json_array_foreach(json_object_get(space, "bins"), index, key)
    {
        json_array_append_new(bins, key_text(key));
    }
    return json_pack("{s:O*, s:O*, s:o, s:O*}", "key_since", json_object_get(space, "key_since"),
                     "collection", json_object_get(space, "collection"), "bins", bins, "frames",
                     json_object_get(space, "frames"));
}

static json_t *phase_starts(const json_t *phases)
{
    json_t *digests = json_array(), *phase;
    size_t index;
    json_array_foreach(phases, index, phase)
    {
        json_array_append_new(digests, json_real(metric_get(phase, M_START)));
    }
    return digests;
}

static json_t *digest_run(const json_t *run, size_t decisions_max)
{
    const json_t *series = json_object_get(run, "series"), *phases = read_value(run, "phases");
    json_t *digest = json_object();
    json_object_set_new(digest, "findings", findings_of(run));
    json_object_set_new(digest, "phase_starts", phase_starts(phases));
    json_object_set_new(digest, "phases_table", phases_table_of(run, IN_PAGE).rows);
    json_object_set_new(digest, "commands_table", commands_table_of(run).rows);
    json_object_set_new(digest, "collections_table",
                        collections_table_of(run, COLLECTIONS_SHOWN_MAX).rows);
    json_object_set_new(digest, "stacks", holdings_stacks(run));
    json_object_set(digest, "shards", json_object_get(read_last(phases), "shards"));
    json_object_set_new(digest, "series", without(series, "shards"));
    json_object_set_new(digest, "shard_series", digest_shard_series(series));
    json_object_set_new(digest, "key_space", digest_key_space(json_object_get(run, "key_space")));
    json_object_set_new(digest, "decisions",
                        digest_decisions(json_object_get(run, "decisions"), decisions_max));
    json_object_set(digest, "decision_totals", json_object_get(run, "decision_totals"));
    /* As text, since JavaScript would round large integers and reorder keys that are numbers. */
    char *scenario =
        json_dumps(read_value(run, "scenario"), JSON_INDENT(2) | JSON_REAL_PRECISION(15));
    json_object_set_new(digest, "scenario", json_string(scenario));
    free(scenario);
    return digest;
}

/* The first run of each combination, for as many as fit. */
static json_t *digest_first_runs(const json_t *result)
{
    json_t *runs = read_first_runs(result), *digests = json_array(), *run;
    size_t index, size = 0;
    json_array_foreach(runs, index, run)
    {
        if (size < DETAIL_BYTES_MAX && json_object_get(run, "phases")) {
            json_t *digest = digest_run(run, SWEEP_DECISIONS_MAX);
            json_object_set_new(digest, "combination", json_integer(index));
            size += json_dumpb(digest, NULL, 0, DUMP_FLAGS);
            json_array_append_new(digests, digest);
        }
    }
    json_decref(runs);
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
                                json_pack("[o, o, o]", rounded(read_number(figure, "mean")),
                                          rounded(read_number(figure, "low")),
                                          rounded(read_number(figure, "high"))));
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

static json_t *digest_sweep(struct arena *arena, const json_t *result)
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
    read_compared_phases(summary, &opening, 1);
    size_t kept = max64(1, SUMMARY_PHASES_MAX / json_array_size(summary));
    size_t end = phase_count <= kept ? phase_count : opening + 1, first = end - min64(end, kept);
    json_t *varied = read_varied_parameters(summary), *names = json_array(), *rows = json_array();
    for (size_t phase = first; phase < end; phase++) {
        json_array_append_new(names, json_string(phase_label(arena, result, phase)));
    }
    json_array_foreach(summary, index, combination)
    {
        json_t *phases = digest_combination(summary, index, first, end, names);
        json_array_append_new(rows,
                              json_pack("{s:s, s:O*, s:o}", "label",
                                        combination_label(arena, combination, varied, false),
                                        "runs", read_value(combination, "runs"), "phases", phases));
    }
    return json_pack("{s:o, s:o, s:o, s:i, s:o}", "metrics", digest_headings(), "varied", varied,
                     "phases", names, "opening_phase", (int)(opening - first), "combinations",
                     rows);
}

static json_t *digest(const struct report *report, size_t own_plots, const json_t *result)
{
    struct arena arena = {0};
    json_t *pictures = json_array();
    for (size_t i = 0; i < own_plots; i++) {
        json_array_append_new(pictures, json_string(plots_svg(&report->plots, i)));
    }
    json_t *runs = json_object_get(result, "phases")
                       ? json_pack("[o]", digest_run(result, SIZE_MAX))
                       : digest_first_runs(result);
    json_t *data = json_pack("{s:O*, s:o, s:o*, s:o}", "tables", report->tables, "pictures",
                             pictures, "sweep", digest_sweep(&arena, result), "runs", runs);
    arena_finish(&arena);
    return memory_checked(data);
}

/* With no "<" in it, no text can end the script element that holds the data. */
static int write_data(const char *text, size_t size, void *out)
{
    for (size_t i = 0; i < size; i++) {
        if (text[i] == '<') {
            fputs("\\u003c", out);
        } else {
            putc_unlocked(text[i], out);
        }
    }
    return 0;
}

static void write_text(FILE *out, const char *text)
{
    for (; *text; text++) {
        fprintf(out, strchr("<>&\"'", *text) ? "&#%d;" : "%c", *text);
    }
}

static void write_items(FILE *out, json_t *sentences)
{
    size_t index;
    json_t *sentence;
    json_array_foreach(sentences, index, sentence)
    {
        fputs("<li>", out);
        write_text(out, json_string_value(sentence));
        fputs("</li>", out);
    }
    json_decref(sentences);
}

static void fill(FILE *out, const char *name, const struct report *report, size_t own_plots,
                 const json_t *result)
{
    const struct embedded_file *file = embedded_find(page_files, name);
    if (file) {
        fputs(file->text, out);
    } else if (strcmp(name, "title") == 0) {
        write_text(out, report->title ? report->title : "shardsim report");
    } else if (strcmp(name, "description") == 0) {
        write_text(out,
                   report->title ? "" : read_text(read_run(result, 0), "scenario.description"));
    } else if (strcmp(name, "findings") == 0) {
        write_items(out, findings_of(result));
    } else if (strcmp(name, "expectations") == 0) {
        write_items(out, findings_of_expectations(result));
    } else if (strcmp(name, "version") == 0) {
        write_text(out, SHARDSIM_VERSION);
    } else {
        json_t *data = digest(report, own_plots, result);
        json_dump_callback(data, write_data, out, DUMP_FLAGS);
        json_decref(data);
    }
}

void page_write(FILE *out, const struct report *report, size_t own_plots, const json_t *result)
{
    const char *rest = embedded_find(page_files, "page.html")->text;
    for (const char *blank; (blank = strstr(rest, "{{"));) {
        fwrite(rest, 1, blank - rest, out);
        rest = strstr(blank, "}}") + 2;
        char *name = memory_checked(strndup(blank + 2, rest - blank - 4));
        fill(out, name, report, own_plots, result);
        free(name);
    }
    fputs(rest, out);
}
