/* Compares a sweep's combinations: as lines where it sweeps a number, and otherwise as bars. */
#include "base/numbers.h"
#include "report/parts.h"
#include "report/reading.h"

#include <math.h>
#include <stdlib.h>

const char *const sweep_plot_names[] = {
    "compare-throughput", "compare-latency", "compare-imbalance", "compare-moved", NULL,
};
static const int plotted[] = {
    M_THROUGHPUT,
    M_P99,
    M_LOAD_IMBALANCE,
    M_MOVED_BYTES,
};

enum { PANELS_MAX = 3, LINES_MAX = 8, BARS_MAX = 40, TREND_POINTS_MIN = 3 };

struct mark {
    const json_t *combination;
    const char *label;
    size_t line; /* from 1; for bars, each has its own */
    double x;
};

struct comparison {
    struct arena arena;
    const json_t *result;
    struct mark *marks;
    size_t mark_count;
    const char *swept; /* the path of the number on the x axis; NULL for bars */
    json_t *lines;     /* each line's label, to its number */
};

/* How many values the parameter takes; none unless all are numbers. */
static size_t count_numbers(struct arena *arena, const json_t *summary, const char *path)
{
    json_t *seen = json_object(), *combination;
    size_t index;
    json_array_foreach(summary, index, combination)
    {
        const json_t *value = json_object_get(json_object_get(combination, "parameters"), path);
        if (!json_is_number(value)) {
            json_object_clear(seen);
            break;
        }
        json_object_set(seen, value_label(arena, value), json_null());
    }
    size_t count = json_object_size(seen);
    json_decref(seen);
    return count;
}

static const char *choose_swept(struct arena *arena, const json_t *summary, json_t *varied)
{
    const char *path, *swept = NULL;
    size_t most = TREND_POINTS_MIN - 1;
    json_t *unused;
    json_object_foreach(varied, path, unused)
    {
        size_t count = count_numbers(arena, summary, path);
        if (count > most) {
            most = count;
            swept = arena_format(arena, "%s", path);
        }
    }
    return swept;
}

static int along_lines(const void *a, const void *b)
{
    const struct mark *left = a, *right = b;
    return left->line != right->line ? (left->line > right->line) - (left->line < right->line)
                                     : (left->x > right->x) - (left->x < right->x);
}

static void arrange(struct comparison *comparison, bool as_lines)
{
    const json_t *summary = json_object_get(comparison->result, "summary");
    json_t *varied = read_varied_parameters(summary), *combination;
    comparison->swept = as_lines ? choose_swept(&comparison->arena, summary, varied) : NULL;
    json_object_del(varied, comparison->swept);
    json_object_clear(comparison->lines);
    size_t index;
    json_array_foreach(summary, index, combination)
    {
        struct mark mark = {.combination = combination, .line = index + 1};
        mark.label = combination_label(&comparison->arena, combination, varied, false);
        if (comparison->swept) {
            json_t *lines = comparison->lines;
            if (!json_object_get(lines, mark.label)) {
                json_object_set_new(lines, mark.label, json_integer(json_object_size(lines) + 1));
            }
            mark.line = json_integer_value(json_object_get(lines, mark.label));
            mark.x = json_number_value(
                json_object_get(json_object_get(combination, "parameters"), comparison->swept));
        }
        comparison->marks[index] = mark;
    }
    qsort(comparison->marks, comparison->mark_count, sizeof *comparison->marks, along_lines);
    json_decref(varied);
}

static bool has_values(const struct comparison *comparison, size_t phase, enum metric_id metric)
{
    for (size_t i = 0; i < comparison->mark_count; i++) {
        if (read_estimate(comparison->marks[i].combination, phase, metric).mean > 0) {
            return true;
        }
    }
    return false;
}

static void write_panel(struct csv *csv, const struct comparison *comparison, size_t panel,
                        size_t phase, enum metric_id metric)
{
    double unit = metrics[metric].unit == UNIT_BYTES ? MIB : 1;
    for (size_t i = 0; i < comparison->mark_count; i++) {
        const struct mark *mark = &comparison->marks[i];
        struct estimate estimate = read_estimate(mark->combination, phase, metric);
        csv_number(csv, (double)panel);
        csv_number(csv, (double)mark->line);
        if (comparison->swept) {
            csv_number(csv, mark->x);
        } else {
            csv_text(csv, mark->label);
        }
        csv_number(csv, estimate.mean / unit);
        csv_number(csv, fmin(estimate.low, estimate.mean) / unit);
        csv_number(csv, fmax(estimate.high, estimate.mean) / unit);
        csv_end_row(csv);
    }
}

static void add_plot(struct plots *plots, struct comparison *comparison, const char *name,
                     enum metric_id metric)
{
    struct arena *arena = &comparison->arena;
    size_t phases[PANELS_MAX], panels = 0;
    size_t count =
        read_compared_phases(json_object_get(comparison->result, "summary"), phases, PANELS_MAX);
    const char *titles = "";
    for (size_t i = 0; i < count; i++) {
        if (has_values(comparison, phases[i], metric)) {
            titles = arena_format(arena, "%s \"In %s\"", titles,
                                  phase_label(arena, comparison->result, phases[i]));
            phases[panels++] = phases[i];
        }
    }
    if (panels == 0) {
        return;
    }
    const char *settings = arena_format(
        arena, "axis = '%s'; titles = '%s'; panels = %zu; lines = %zu; bars = %zu; height = %zu",
        metrics[metric].axis, titles, panels, json_object_size(comparison->lines),
        comparison->mark_count,
        panels * (comparison->swept ? 400 : 150 + 26 * comparison->mark_count));
    struct csv *csv = plots_add(plots, name, comparison->swept ? "trend.gp" : "bars.gp", settings);
    const char *headings[] = {"panel", "line", comparison->swept ? comparison->swept : "label",
                              "mean",  "low",  "high"};
    for (size_t i = 0; i < COUNT_OF(headings); i++) {
        csv_text(csv, headings[i]);
    }
    const char *label;
    json_t *unused;
    json_object_foreach(comparison->lines, label, unused)
    {
        csv_text(csv, label);
    }
    csv_end_row(csv);
    for (size_t i = 0; i < panels; i++) {
        write_panel(csv, comparison, i + 1, phases[i], metric);
    }
}

void sweep_plots_add(struct plots *plots, const json_t *result)
{
    struct comparison comparison = {
        .result = result,
        .mark_count = json_array_size(json_object_get(result, "summary")),
        .lines = json_object(),
    };
    comparison.marks =
        arena_allocate(&comparison.arena, comparison.mark_count + 1, sizeof *comparison.marks);
    arrange(&comparison, true);
    if (json_object_size(comparison.lines) > LINES_MAX) {
        arrange(&comparison, false);
    }
    /* A larger sweep has no picture that could be read; the page and summary.csv hold it all. */
    if (comparison.swept || comparison.mark_count <= BARS_MAX) {
        for (size_t i = 0; i < COUNT_OF(plotted); i++) {
            add_plot(plots, &comparison, sweep_plot_names[i], plotted[i]);
        }
    }
    json_decref(comparison.lines);
    arena_finish(&comparison.arena);
}
