/* Plots of one run, mostly over time, and of the few combinations of a sweep over time. */
#include "base/numbers.h"
#include "report/collections.h"
#include "report/parts.h"

#include <math.h>
#include <stdlib.h>

enum { DOCUMENTS, LOAD, STORAGE, THROUGHPUT, LATENCY, IMBALANCE, COLLECTIONS };
const char *const series_plot_names[] = {
    "documents", "load", "storage", "throughput", "latency", "imbalance", "collections", NULL,
};

enum { LINES_MAX = 8, FEW_POINTS = 30, STEPPED_POINTS_MAX = 200, SPIKE_FACTOR = 30 };

struct line {
    const char *name;
    const json_t *series; /* gives the times */
    double *values;
};

struct chart {
    struct arena arena;
    struct line lines[LINES_MAX];
    size_t line_count;
};

static size_t point_count(const json_t *series)
{
    return json_array_size(json_object_get(series, "time"));
}

static double *add_line(struct chart *chart, const json_t *series, const char *name)
{
    double *values = arena_allocate(&chart->arena, point_count(series) + 1, sizeof *values);
    chart->lines[chart->line_count++] = (struct line){name, series, values};
    return values;
}

static void add_up(double *values, const json_t *series, const json_t *column, double unit)
{
    for (size_t i = 0; i < point_count(series); i++) {
        values[i] += read_number_at(column, i) / unit;
    }
}

static void add_column(struct chart *chart, const json_t *series, const char *name, const char *key)
{
    add_up(add_line(chart, series, name), series, json_object_get(series, key), 1);
}

static void write_row(struct csv *csv, const struct chart *chart, size_t line, double x, double y)
{
    csv_number(csv, x);
    for (size_t i = 0; i < chart->line_count; i++) {
        csv_number(csv, i == line ? y : NAN);
    }
    csv_end_row(csv);
}

/* A rate holds over its whole interval; a level is what was found at the interval's end. */
static void write_line(struct csv *csv, const struct chart *chart, size_t index, double time_unit,
                       bool is_rate)
{
    const struct line *line = &chart->lines[index];
    const json_t *starts = json_object_get(line->series, "start");
    const json_t *ends = json_object_get(line->series, "time");
    size_t count = json_array_size(ends);
    for (size_t i = 0; i < count; i++) {
        if (is_rate && count <= STEPPED_POINTS_MAX) {
            write_row(csv, chart, index, read_number_at(starts, i) / time_unit, line->values[i]);
        }
        write_row(csv, chart, index, read_number_at(ends, i) / time_unit, line->values[i]);
    }
}

struct extent {
    double end, largest, geometric_mean;
};

static struct extent measure(const struct chart *chart)
{
    struct extent extent = {0};
    double logarithms = 0, positives = 0;
    for (const struct line *line = chart->lines; line < chart->lines + chart->line_count; line++) {
        const json_t *times = json_object_get(line->series, "time");
        extent.end = fmax(extent.end, json_number_value(read_last(times)));
        for (size_t point = 0; point < json_array_size(times); point++) {
            if (line->values[point] > 0) {
                extent.largest = fmax(extent.largest, line->values[point]);
                logarithms += log(line->values[point]);
                positives++;
            }
        }
    }
    extent.geometric_mean = exp(logarithms / positives);
    return extent;
}

static void add_plot(struct plots *plots, struct chart *chart, int name, const char *axis,
                     struct extent extent)
{
    static const struct {
        const char *name;
        double seconds;
    } units[] = {{"s", 1}, {"min", 60}, {"h", 3600}, {"d", 86400}};
    size_t index = COUNT_OF(units) - 1;
    while (index > 0 && extent.end < 5 * units[index].seconds) {
        index--;
    }
    bool is_rate = name != DOCUMENTS && name != STORAGE;
    const char *settings = arena_format(
        &chart->arena,
        "set xlabel 'Simulated time (%s)'; set ylabel '%s'; end = %g; lines = %zu; dots = %d; "
        "spike = %d",
        units[index].name, axis, extent.end / units[index].seconds, chart->line_count,
        !is_rate && point_count(chart->lines[0].series) <= FEW_POINTS,
        is_rate && extent.largest > SPIKE_FACTOR * extent.geometric_mean);
    struct csv *csv = plots_add(plots, series_plot_names[name], "lines.gp", settings);
    csv_text(csv, "time");
    for (size_t i = 0; i < chart->line_count; i++) {
        csv_text(csv, chart->lines[i].name);
    }
    csv_end_row(csv);
    for (size_t i = 0; i < chart->line_count; i++) {
        write_line(csv, chart, i, units[index].seconds, is_rate);
    }
}

/* Draws the chart unless it has nothing to show, and empties it. */
static void draw(struct plots *plots, struct chart *chart, int name, const char *axis)
{
    struct extent extent = measure(chart);
    if (extent.largest > 0 && extent.end > 0) {
        add_plot(plots, chart, name, axis, extent);
    }
    arena_finish(&chart->arena);
    *chart = (struct chart){0};
}

static void add_shard_columns(double *values, const json_t *series, const json_t *shard,
                              const char *const *keys)
{
    for (; *keys; keys++) {
        add_up(values, series, json_object_get(shard, *keys), 1);
    }
}

/* Too many lines cannot be told apart, so a large cluster shows its extremes and its mean. */
static void add_extremes(struct chart *chart, const json_t *series, const char *const *keys)
{
    const json_t *shards = json_object_get(series, "shards");
    size_t index, count = json_array_size(shards);
    double *most =
        add_line(chart, series, arena_format(&chart->arena, "most of %zu shards", count));
    double *mean = add_line(chart, series, "mean"), *least = add_line(chart, series, "least");
    json_t *shard;
    json_array_foreach(shards, index, shard)
    {
        double *values = memory_allocate(point_count(series) + 1, sizeof *values);
        add_shard_columns(values, series, shard, keys);
        for (size_t i = 0; i < point_count(series); i++) {
            most[i] = fmax(most[i], values[i]);
            mean[i] += values[i] / (double)count;
            least[i] = index == 0 ? values[i] : fmin(least[i], values[i]);
        }
        free(values);
    }
}

/* The sum of the columns named by `keys`, for each shard. */
static void add_shards(struct chart *chart, const json_t *series, const char *const *keys)
{
    const json_t *shards = json_object_get(series, "shards");
    if (json_array_size(shards) > LINES_MAX) {
        add_extremes(chart, series, keys);
        return;
    }
    size_t index;
    json_t *shard;
    json_array_foreach(shards, index, shard)
    {
        add_shard_columns(add_line(chart, series, read_text(shard, "name")), series, shard, keys);
    }
}

static void add_run_plots(struct plots *plots, const json_t *series)
{
    struct chart chart = {0};
    add_shards(&chart, series, (const char *[]){"documents", NULL});
    draw(plots, &chart, DOCUMENTS, "Documents");
    add_shards(&chart, series, (const char *[]){"reads", "writes", NULL});
    draw(plots, &chart, LOAD, "Operations/s on a shard");

    double *allocated = add_line(&chart, series, "allocated");
    double *data = add_line(&chart, series, "data");
    size_t index;
    json_t *shard;
    json_array_foreach(json_object_get(series, "shards"), index, shard)
    {
        add_up(allocated, series, json_object_get(shard, "allocated_bytes"), MIB);
        add_up(data, series, json_object_get(shard, "data_bytes"), MIB);
    }
    draw(plots, &chart, STORAGE, "Storage on all shards (MiB)");

    add_column(&chart, series, "completed", metric_name(M_THROUGHPUT));
    add_column(&chart, series, "failed", "failed");
    draw(plots, &chart, THROUGHPUT, metrics[M_THROUGHPUT].axis);
    add_column(&chart, series, "p50", metric_name(M_P50));
    add_column(&chart, series, "p99", metric_name(M_P99));
    draw(plots, &chart, LATENCY, "Latency of a request (ms)");
    add_column(&chart, series, "load imbalance", metric_name(M_LOAD_IMBALANCE));
    draw(plots, &chart, IMBALANCE, metrics[M_LOAD_IMBALANCE].axis);
}

static void add_stacks(struct plots *plots, const json_t *run)
{
    json_t *stacks = holdings_stacks(run), *cell, *shard;
    if (!stacks) {
        return;
    }
    const json_t *layers = json_object_get(stacks, "layers"),
                 *shards = read_value(stacks, "shards");
    bool large = metric_sum(read_value(read_last(read_value(run, "phases")), "shards"),
                            M_DATA_BYTES) > (double)(GIB * json_array_size(shards));
    char settings[256];
    snprintf(settings, sizeof settings,
             "set xlabel '%s (%s)'; layers = %zu; bars = %zu; height = 190 + 24 * bars",
             read_text(stacks, "title"), large ? "GiB" : "MiB", json_array_size(layers),
             json_array_size(shards));
    struct csv *csv = plots_add(plots, series_plot_names[COLLECTIONS], "stacks.gp", settings);
    size_t row, column;
    csv_text(csv, "shard");
    json_array_foreach(layers, column, cell)
    {
        csv_value(csv, cell);
    }
    csv_end_row(csv);
    json_array_foreach(shards, row, shard)
    {
        csv_text(csv, read_text(shard, "name"));
        json_array_foreach(json_object_get(shard, "bytes"), column, cell)
        {
            csv_number(csv, json_number_value(cell) / (large ? GIB : MIB));
        }
        csv_end_row(csv);
    }
    json_decref(stacks);
}

static void add_overlays(struct plots *plots, const json_t *result)
{
    static const int overlays[][2] = {
        {THROUGHPUT, M_THROUGHPUT}, {LATENCY, M_P99}, {IMBALANCE, M_LOAD_IMBALANCE}};
    json_t *runs = read_first_runs(result), *run;
    json_t *varied = read_varied_parameters(json_object_get(result, "summary"));
    /* A big sweep hands over the series of its first runs only. */
    bool complete = json_object_get(read_last(runs), "series");
    for (size_t i = 0; complete && i < COUNT_OF(overlays); i++) {
        enum metric_id metric = overlays[i][1];
        struct chart chart = {0};
        size_t index;
        json_array_foreach(runs, index, run)
        {
            add_column(&chart, json_object_get(run, "series"),
                       combination_label(&chart.arena, run, varied, false), metric_name(metric));
        }
        draw(plots, &chart, overlays[i][0], metrics[metric].axis);
    }
    json_decref(varied);
    json_decref(runs);
}

void series_plots_add(struct plots *plots, const json_t *result)
{
    if (json_object_get(result, "phases")) {
        add_run_plots(plots, json_object_get(result, "series"));
        add_stacks(plots, result);
    } else if (json_array_size(json_object_get(result, "summary")) <= LINES_MAX) {
        add_overlays(plots, result);
    }
}
