/* The summary for a terminal. However large the result, it stays within a screen or two. */
#include "base/numbers.h"
#include "report/collections.h"
#include "report/findings.h"
#include "report/headroom.h"
#include "report/report.h"
#include "report/run_tables.h"
#include "report/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    PHASES_SHOWN_MAX = 24,
    LOADS_SHOWN_MAX = 8,
    COLLECTIONS_SHOWN_MAX = 12,
    SHARDS_SHOWN_MAX = 24,
    EXTREME_SHARDS_SHOWN = 10,
    COMBINATIONS_SHOWN_MAX = 40,
    COMPARED_PHASES_MAX = 4,
    BAR_COLUMNS = 18,
    STRIP_COLUMNS = 80,
    VALUE_CHARACTERS_MAX = 48,
};

/* Of a table that is too long, only both ends are shown. */
static void print_table(struct table table, size_t rows_max, FILE *out)
{
    size_t count = json_array_size(table.rows);
    struct table shown = {json_array()};
    for (size_t i = 0; i < count; i++) {
        if (i <= rows_max / 2 || i + rows_max / 2 >= count || count <= rows_max + 1) {
            json_array_append(shown.rows, json_array_get(table.rows, i));
        } else if (i == rows_max / 2 + 1) {
            table_row(&shown, "...", NULL);
        }
    }
    if (count) {
        fputc('\n', out);
        table_print(&shown, out);
    }
    table_finish(&shown);
    table_finish(&table);
}

static const char *describe_data(struct arena *arena, const json_t *run)
{
    json_t *keys = json_object_get(run, "shard_keys");
    if (json_object_size(keys) > 1) {
        return arena_format(arena, "%s collections",
                            format_count((double)json_object_size(keys)).text);
    }
    const json_t *key = keys ? json_object_iter_value(json_object_iter(keys))
                             : read_value(run, "scenario.collection.shard_key");
    return json_is_object(key) ? arena_format(arena, "shard key %s", value_label(arena, key))
                               : "no shard key";
}

static void print_setup(struct arena *arena, const json_t *run, FILE *out)
{
    const json_t *scenario = json_object_get(run, "scenario");
    text_print_paragraph(out, "",
                         arena_format(arena, "MongoDB %s, %s, balancer %s, seed %s",
                                      read_text(scenario, "cluster.mongodb"),
                                      describe_data(arena, run),
                                      read_text(scenario, "balancer.policy"),
                                      value_label(arena, read_value(scenario, "seed"))));
}

/* One figure of every shard, at the end of one phase. */
struct shares {
    const json_t *shards;
    enum metric_id metric;
    double total, largest;
};

static double amount_of(const struct shares *shares, size_t shard)
{
    return fmax(0, metric_get(json_array_get(shares->shards, shard), shares->metric));
}

static struct shares shares_of(const json_t *phase, enum metric_id metric)
{
    struct shares shares = {.shards = json_object_get(phase, "shards"), .metric = metric};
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
    fprintf(out, "\n%s, a bar for each shard:", title);
    for (size_t i = 0; i < json_array_size(shares->shards); i++) {
        if (i % STRIP_COLUMNS == 0) {
            fprintf(out, "\n%-9s ", read_text(json_array_get(shares->shards, i), "name"));
        }
        fputs(text_column_bar(amount_of(shares, i) / shares->largest), out);
    }
    fputc('\n', out);
}

static void add_sizes(struct table *table, const struct shares *sizes, size_t index)
{
    const json_t *shard = json_array_get(sizes->shards, index);
    bool holds = metric_get(shard, M_CHUNKS) > 0 || metric_get(shard, M_DOCUMENTS) > 0;
    enum metric_id other = sizes->metric == M_DOCUMENTS ? M_DATA_BYTES : M_DOCUMENTS;
    table_row(table, NULL);
    table_cell(table, "%s%s", read_text(shard, "name"),
               !(metric_get(shard, M_DRAINING) > 0) ? ""
               : holds                              ? " (draining)"
                                                    : " (removed)");
    table_cell(table, "%s", format_metric(sizes->metric, amount_of(sizes, index)).text);
    add_bar(table, sizes, index);
    table_cell(table, "%s", format_metric(other, metric_get(shard, other)).text);
    table_cell(table, "%s", format_count(metric_get(shard, M_CHUNKS)).text);
    double jumbo = metric_get(shard, M_JUMBO);
    table_cell(table, "%s", jumbo > 0 ? format_count(jumbo).text : "");
}

static void print_shards(struct arena *arena, const json_t *run, FILE *out)
{
    const json_t *phases = json_object_get(run, "phases");
    struct holdings holdings = holdings_of(arena, run, SIZE_MAX);
    /* The documents of different collections differ in size. */
    bool by_bytes = holdings.collections > 0, any_unsharded = false;
    const char *measure = by_bytes ? "Data" : "Documents";
    struct shares sizes = shares_of(read_last(phases), by_bytes ? M_DATA_BYTES : M_DOCUMENTS),
                  load = {0};
    size_t load_phase = json_array_size(phases), count = json_array_size(sizes.shards);
    while (load.total == 0 && load_phase > 0) {
        load = shares_of(json_array_get(phases, --load_phase), M_SHARD_OPERATIONS);
    }
    for (size_t i = 0; i < count; i++) {
        any_unsharded |= holdings.unsharded_bytes[i] > 0;
    }
    const char *load_phase_name = arena_format(arena, "in phase %zu", load_phase);
    bool crowded = count > SHARDS_SHOWN_MAX;
    if (crowded) {
        print_strip(&sizes, measure, out);
        if (load.total > 0) {
            print_strip(&load, arena_format(arena, "Load %s", load_phase_name), out);
        }
    }
    struct table table = {0};
    table_row(&table, crowded ? "Fullest first" : "Shard", measure, "Share", "",
              by_bytes ? "Documents" : "Data", "Chunks",
              metric_sum(sizes.shards, M_JUMBO) > 0 ? "Jumbo" : "",
              any_unsharded ? "Unsharded" : "", load.total > 0 ? "Load" : NULL, load_phase_name,
              NULL);
    const size_t *order = read_shard_order(arena, sizes.shards, sizes.metric, crowded);
    for (size_t i = 0; i < count; i++) {
        double unsharded = holdings.unsharded_bytes[order[i]];
        add_sizes(&table, &sizes, order[i]);
        table_cell(&table, "%s", unsharded > 0 ? format_bytes(unsharded).text : "");
        if (load.total > 0) {
            add_bar(&table, &load, order[i]);
        }
    }
    print_table(table, crowded ? EXTREME_SHARDS_SHOWN : SHARDS_SHOWN_MAX, out);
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

static bool is_compared(enum metric_id id, bool of_command)
{
    return metric_is_in(id, IN_SWEEP_TABLES) &&
           (of_command ? metric_is_in(id, IN_COMMAND_TABLES) : metrics[id].of != OF_COMMANDS);
}

/* `member` is SIZE_MAX for the phase itself. */
static const json_t *figures_of(const json_t *combination, size_t phase, size_t member)
{
    const json_t *figures = json_array_get(json_object_get(combination, "phases"), phase);
    return member == SIZE_MAX ? figures : json_array_get(json_object_get(figures, "of"), member);
}

static bool is_command(const json_t *figures)
{
    return isfinite(read_estimate_in(figures, M_COMMAND_BYTES).mean);
}

static void print_comparison(struct arena *arena, const json_t *result, size_t phase, size_t member,
                             FILE *out)
{
    const json_t *summary = json_object_get(result, "summary");
    const json_t *first = figures_of(json_array_get(summary, 0), phase, member);
    json_t *varied = read_varied_parameters(summary), *unused, *combination;
    const char *path;
    struct table table = {0};
    table_row(&table, NULL);
    json_object_foreach(varied, path, unused)
    {
        table_cell(&table, "%s", path);
    }
    for (enum metric_id id = 0; id < METRIC_COUNT; id++) {
        if (is_compared(id, is_command(first))) {
            table_cell(&table, "%s", metrics[id].heading);
        }
    }
    size_t index;
    json_array_foreach(summary, index, combination)
    {
        table_row(&table, NULL);
        json_object_foreach(varied, path, unused)
        {
            const json_t *value = json_object_get(read_value(combination, "parameters"), path);
            char *label = text_plain(value_label(arena, value), VALUE_CHARACTERS_MAX);
            table_cell(&table, "%s", label);
            free(label);
        }
        for (enum metric_id id = 0; id < METRIC_COUNT; id++) {
            if (is_compared(id, is_command(first))) {
                add_estimate(&table, read_estimate_in(figures_of(combination, phase, member), id),
                             id);
            }
        }
    }
    fprintf(out, "\nIn %s:",
            member == SIZE_MAX
                ? phase_label(arena, result, phase)
                : arena_format(arena, "phase %zu.%zu (%s)", phase, member, read_text(first, "do")));
    print_table(table, COMBINATIONS_SHOWN_MAX, out);
    json_decref(varied);
}

/* The first few commands, but for a phase that has been shown. */
static void print_command_comparisons(struct arena *arena, const json_t *result, size_t shown_phase,
                                      FILE *out)
{
    const json_t *first = json_array_get(json_object_get(result, "summary"), 0);
    size_t shown = 0;
    for (size_t phase = 0; figures_of(first, phase, SIZE_MAX); phase++) {
        /* From SIZE_MAX, the count wraps round to the first member. */
        for (size_t member = phase == shown_phase ? 0 : SIZE_MAX; figures_of(first, phase, member);
             member++) {
            if (is_command(figures_of(first, phase, member)) && shown++ < COMPARED_PHASES_MAX) {
                print_comparison(arena, result, phase, member, out);
            }
        }
    }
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
        print_comparison(arena, result, phases[i], SIZE_MAX, out);
    }
    print_command_comparisons(arena, result, count ? phases[0] : SIZE_MAX, out);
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
        bool long_run = json_array_size(json_object_get(result, "phases")) > PHASES_SHOWN_MAX;
        print_table(phases_table_of(result, IN_TABLES), PHASES_SHOWN_MAX / (long_run ? 2 : 1), out);
        print_table(headroom_table_of(result), long_run ? LOADS_SHOWN_MAX : PHASES_SHOWN_MAX, out);
        print_table(commands_table_of(result), PHASES_SHOWN_MAX, out);
        print_shards(&arena, result, out);
        print_table(collections_table_of(result, COLLECTIONS_SHOWN_MAX), COLLECTIONS_SHOWN_MAX,
                    out);
    } else {
        print_sweep(&arena, result, out);
    }
    print_sentences(findings_of(result), "* ", out);
    print_sentences(findings_of_expectations(result), "", out);
    arena_finish(&arena);
}
