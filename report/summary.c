/* The summary for a terminal. However large the result, it stays within a screen or two. */
#include "base/numbers.h"
#include "report/findings.h"
#include "report/reading.h"
#include "report/report.h"
#include "report/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    PHASES_SHOWN_MAX = 24,
    SHARDS_SHOWN_MAX = 24,
    EXTREME_SHARDS_SHOWN = 10,
    COMBINATIONS_SHOWN_MAX = 40,
    COMPARED_PHASES_MAX = 4,
    BAR_COLUMNS = 18,
    STRIP_COLUMNS = 80,
    VALUE_CHARACTERS_MAX = 48,
};

/* Of a list that is too long, only both ends are shown. Returns the index that follows `index`. */
static size_t next_shown(struct table *table, size_t index, size_t count, size_t shown_max)
{
    if (count <= shown_max || index + 1 != shown_max / 2) {
        return index + 1;
    }
    table_row(table, "...", NULL);
    return count - shown_max / 2;
}

static void print_table(struct table *table, FILE *out)
{
    fputc('\n', out);
    table_print(table, out);
    table_finish(table);
}

static void print_setup(struct arena *arena, const json_t *run, FILE *out)
{
    const json_t *scenario = json_object_get(run, "scenario");
    text_print_paragraph(
        out, "",
        arena_format(arena, "MongoDB %s, shard key %s, balancer %s, seed %s",
                     read_text(scenario, "cluster.mongodb"),
                     value_label(arena, read_value(scenario, "collection.shard_key")),
                     read_text(scenario, "balancer.policy"),
                     value_label(arena, read_value(scenario, "seed"))));
}

static const char *count_or_blank(struct arena *arena, double count)
{
    return count > 0 ? arena_format(arena, "%s", format_count(count).text) : "";
}

static bool any_has(const json_t *list, const char *key)
{
    size_t index;
    json_t *item;
    json_array_foreach(list, index, item)
    {
        if (read_number(item, key) > 0) {
            return true;
        }
    }
    return false;
}

static void print_phases(struct arena *arena, const json_t *phases, FILE *out)
{
    struct table table = {0};
    table_row(&table, "", "Phase", "Time", "Throughput", "p50", "p99", "Load imbalance",
              "Migrations", "Moved", any_has(phases, "failed_operations") ? "Failed" : "", NULL);
    size_t count = json_array_size(phases);
    for (size_t i = 0; i < count; i = next_shown(&table, i, count, PHASES_SHOWN_MAX)) {
        const json_t *phase = json_array_get(phases, i);
        double moved = read_number(phase, "moved_bytes");
        table_row(&table, arena_format(arena, "%zu", i), read_text(phase, "do"),
                  format_seconds(read_number(phase, "seconds")).text,
                  format_rate(read_number(phase, "throughput")).text,
                  format_milliseconds(read_number(phase, "latency_ms.p50")).text,
                  format_milliseconds(read_number(phase, "latency_ms.p99")).text,
                  format_ratio(read_number(phase, "load_imbalance")).text,
                  count_or_blank(arena, read_number(phase, "migrations")),
                  moved > 0 ? format_bytes(moved).text : "",
                  count_or_blank(arena, read_number(phase, "failed_operations")), NULL);
    }
    print_table(&table, out);
}

/* One figure of every shard, at the end of one phase. */
struct shares {
    const json_t *shards;
    const char *key;
    double total, largest;
};

static double amount_of(const struct shares *shares, size_t shard)
{
    return fmax(0, read_number(json_array_get(shares->shards, shard), shares->key));
}

static struct shares shares_of(const json_t *phase, const char *key)
{
    struct shares shares = {.shards = json_object_get(phase, "shards"), .key = key};
    for (size_t i = 0; i < json_array_size(shares.shards); i++) {
        shares.total += amount_of(&shares, i);
        shares.largest = fmax(shares.largest, amount_of(&shares, i));
    }
    return shares;
}

static void add_bar(struct table *table, const struct shares *shares, size_t shard)
{
    static const char *const eighths[] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█"};
    char bar[BAR_COLUMNS * sizeof "█"] = "", *end = bar;
    double amount = amount_of(shares, shard);
    int64_t length = amount > 0 ? llround(ceil(8 * BAR_COLUMNS * amount / shares->largest)) : 0;
    for (; length > 0; length -= 8) {
        end = stpcpy(end, eighths[min64(length, 8)]);
    }
    table_cell(table, "%.1f%%", amount > 0 ? 100 * amount / shares->total : 0);
    table_cell(table, "%s", bar);
}

/* A bar one character wide for each shard. */
static void print_strip(const struct shares *shares, const char *title, FILE *out)
{
    static const char *const heights[] = {"·", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    fprintf(out, "\n%s, a bar for each shard:", title);
    for (size_t i = 0; i < json_array_size(shares->shards); i++) {
        if (i % STRIP_COLUMNS == 0) {
            fprintf(out, "\n%-10s", format_shard((int64_t)i).text);
        }
        double amount = amount_of(shares, i);
        fputs(heights[amount > 0 ? (int)ceil(8 * amount / shares->largest) : 0], out);
    }
    fputc('\n', out);
}

static int fullest_first(const void *a, const void *b, void *documents)
{
    size_t left = *(const size_t *)a, right = *(const size_t *)b;
    double difference = amount_of(documents, right) - amount_of(documents, left);
    return difference != 0 ? (difference > 0 ? 1 : -1) : (left > right) - (left < right);
}

static void add_shard(struct arena *arena, struct table *table, const struct shares *documents,
                      const struct shares *load, size_t index)
{
    const json_t *shard = json_array_get(documents->shards, index);
    double bytes = read_number(shard, "data_bytes");
    table_row(table, NULL);
    table_cell(table, "%s%s", read_text(shard, "name"),
               !json_is_true(json_object_get(shard, "draining")) ? ""
               : read_number(shard, "chunks") > 0                ? " (draining)"
                                                                 : " (removed)");
    table_cell(table, "%s", format_count(amount_of(documents, index)).text);
    add_bar(table, documents, index);
    table_cell(table, "%s", isfinite(bytes) ? format_bytes(bytes).text : "-");
    table_cell(table, "%s", format_count(read_number(shard, "chunks")).text);
    table_cell(table, "%s", count_or_blank(arena, read_number(shard, "jumbo")));
    if (load->total > 0) {
        add_bar(table, load, index);
    }
}

static void print_shards(struct arena *arena, const json_t *run, FILE *out)
{
    const json_t *phases = json_object_get(run, "phases");
    struct shares documents = shares_of(read_last(phases), "documents"), load = {0};
    size_t load_phase = json_array_size(phases), count = json_array_size(documents.shards);
    while (load.total == 0 && load_phase > 0) {
        load = shares_of(json_array_get(phases, --load_phase), "operations");
    }
    const char *load_phase_name = arena_format(arena, "in phase %zu", load_phase);
    size_t *order = arena_allocate(arena, count + 1, sizeof *order), shown = SHARDS_SHOWN_MAX;
    for (size_t i = 0; i < count; i++) {
        order[i] = i;
    }
    if (count > shown) {
        shown = EXTREME_SHARDS_SHOWN;
        qsort_r(order, count, sizeof *order, fullest_first, &documents);
        print_strip(&documents, "Documents", out);
        if (load.total > 0) {
            print_strip(&load, arena_format(arena, "Load %s", load_phase_name), out);
        }
    }
    struct table table = {0};
    table_row(&table, count > shown ? "Fullest first" : "Shard", "Documents", "Share", "", "Data",
              "Chunks", any_has(documents.shards, "jumbo") ? "Jumbo" : "",
              load.total > 0 ? "Load" : NULL, load_phase_name, NULL);
    for (size_t i = 0; i < count; i = next_shown(&table, i, count, shown)) {
        add_shard(arena, &table, &documents, &load, order[i]);
    }
    print_table(&table, out);
}

static void add_estimate(struct table *table, struct estimate estimate, enum metric_id metric)
{
    if (!isfinite(estimate.mean)) {
        table_cell(table, "-");
    } else if (estimate.mean > 0 && isfinite(estimate.high)) {
        table_cell(table, "%s ±%2.0f%%", format_metric(metric, estimate.mean).text,
                   100 * (estimate.high / estimate.mean - 1));
    } else {
        table_cell(table, "%s", format_metric(metric, estimate.mean).text);
    }
}

static void print_comparison(struct arena *arena, const json_t *result, size_t phase, FILE *out)
{
    const json_t *summary = json_object_get(result, "summary");
    json_t *varied = read_varied_parameters(summary), *unused;
    const char *path;
    struct table table = {0};
    table_row(&table, NULL);
    json_object_foreach(varied, path, unused)
    {
        table_cell(&table, "%s", path);
    }
    for (enum metric_id m = 0; m < METRIC_COUNT; m++) {
        if (metric_is_in(m, IN_SWEEP_TABLES) && metrics[m].of != OF_COMMANDS) {
            table_cell(&table, "%s", metrics[m].heading);
        }
    }
    size_t count = json_array_size(summary);
    for (size_t i = 0; i < count; i = next_shown(&table, i, count, COMBINATIONS_SHOWN_MAX)) {
        const json_t *combination = json_array_get(summary, i);
        table_row(&table, NULL);
        json_object_foreach(varied, path, unused)
        {
            const json_t *value = json_object_get(read_value(combination, "parameters"), path);
            char *label = text_plain(value_label(arena, value), VALUE_CHARACTERS_MAX);
            table_cell(&table, "%s", label);
            free(label);
        }
        for (enum metric_id m = 0; m < METRIC_COUNT; m++) {
            if (metric_is_in(m, IN_SWEEP_TABLES) && metrics[m].of != OF_COMMANDS) {
                add_estimate(&table, read_estimate(combination, phase, m), m);
            }
        }
    }
    fprintf(out, "\nIn %s:", phase_label(arena, result, phase));
    print_table(&table, out);
    json_decref(varied);
}

static void print_sweep(struct arena *arena, const json_t *result, FILE *out)
{
    const json_t *summary = json_object_get(result, "summary");
    size_t runs = read_run_count(result), combinations = json_array_size(summary);
    fprintf(out, "%s run%s of %s combination%s.%s\n", format_count((double)runs).text,
            runs == 1 ? "" : "s", format_count((double)combinations).text,
            combinations == 1 ? "" : "s",
            runs > combinations ? " Means over the seeds, ± their 95% confidence interval." : "");
    size_t phases[COMPARED_PHASES_MAX];
    size_t count = read_compared_phases(summary, phases, COMPARED_PHASES_MAX);
    for (size_t i = 0; i < count; i++) {
        print_comparison(arena, result, phases[i], out);
    }
}

static void print_sentences(json_t *sentences, const char *prefix, FILE *out)
{
    size_t index;
    json_t *sentence;
    json_array_foreach(sentences, index, sentence)
    {
        fputs(index == 0 ? "\n" : "", out);
        text_print_paragraph(out, prefix, json_string_value(sentence));
    }
    json_decref(sentences);
}

void report_print(const json_t *result, FILE *out)
{
    struct arena arena = {0};
    const char *description = read_text(read_run(result, 0), "scenario.description");
    if (*description) {
        text_print_paragraph(out, "", description);
        fputc('\n', out);
    }
    if (json_object_get(result, "phases")) {
        print_setup(&arena, result, out);
        print_phases(&arena, json_object_get(result, "phases"), out);
        print_shards(&arena, result, out);
    } else {
        print_sweep(&arena, result, out);
    }
    print_sentences(findings_of(result), "* ", out);
    print_sentences(findings_of_expectations(result), "", out);
    arena_finish(&arena);
}
