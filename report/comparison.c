#include "report/comparison.h"

#include "base/numbers.h"
#include "report/reading.h"

#include <math.h>

static const enum metric_id compared[] = {M_THROUGHPUT, M_P50, M_P99};

static void add_percent(struct table *table, double share, bool with_sign)
{
    if (isnan(share)) {
        table_cell(table, "-");
    } else {
        table_cell(table, with_sign && fabs(share) > 0.005 ? "%+.0f%%" : "%.0f%%",
                   fabs(share) > 0.005 ? 100 * share : 0);
    }
}

static void add_phase(struct table *table, const json_t *row, bool starts_scenario)
{
    table_row(table, starts_scenario ? read_text(row, "scenario") : "", NULL);
    table_cell(table, "%.0f", read_number(row, "phase"));
    table_cell(table, "%s", read_text(row, "do"));
    table_cell(table, "%s", format_rate(read_number(row, "throughput.measured")).text);
    add_percent(table, read_number(row, "throughput.spread"), false);
    table_cell(table, "%s", format_rate(read_number(row, "throughput.simulated")).text);
    add_percent(table, read_number(row, "throughput.error"), true);
    for (size_t i = 1; i < COUNT_OF(compared); i++) {
        const json_t *latency = read_value(row, metric_name(compared[i]));
        table_cell(table, "%s", format_milliseconds(read_number(latency, "measured")).text);
        add_percent(table, read_number(latency, "error"), true);
    }
}

static struct table phases_table(const json_t *rows)
{
    struct table table = {0};
    table_row(&table, "Scenario", "Phase", "", "Measured", "Spread", "Simulated", "Error",
              "Real p50", "Error", "Real p99", "Error", NULL);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        add_phase(&table, row,
                  !i || !json_equal(read_value(row, "scenario"),
                                    read_value(json_array_get(rows, i - 1), "scenario")));
    }
    return table;
}

static struct table errors_table(const json_t *errors)
{
    static const char *const keys[] = {"median", "p90", "max", "median_spread", "p90_spread"};
    struct table table = {0};
    table_row(&table, "", "Median error", "9 in 10 within", "Worst", "Median spread",
              "9 in 10 within", NULL);
    for (size_t i = 0; i < COUNT_OF(compared); i++) {
        table_row(&table, metrics[compared[i]].heading, NULL);
        for (size_t k = 0; k < COUNT_OF(keys); k++) {
            add_percent(&table, read_number(read_value(errors, metric_name(compared[i])), keys[k]),
                        false);
        }
    }
    return table;
}

static struct table costs_table(const json_t *costs)
{
    struct table table = {0};
    table_row(&table, "Cost", "Value", "Within a factor of", "", NULL);
    struct arena arena = {0};
    for (size_t i = 0; i < json_array_size(costs); i++) {
        const json_t *cost = json_array_get(costs, i), *value = read_value(cost, "value");
        table_row(&table, read_text(cost, "name"),
                  json_is_string(value) ? json_string_value(value) : value_label(&arena, value),
                  format_ratio(read_number(cost, "factor")).text,
                  json_is_true(read_value(cost, "pinned")) ? ""
                  : json_is_true(read_value(cost, "used")) ? "not pinned down"
                                                           : "not exercised, so left as it was",
                  NULL);
    }
    arena_finish(&arena);
    return table;
}

static void show(struct table table, const char *title, struct report *report, FILE *out)
{
    if (out) {
        fprintf(out, "%s%s\n", report->tables ? "\n" : "", title);
        table_print(&table, out);
    }
    report_add_table(report, title, &table);
    table_finish(&table);
}

/* A figure without an error was not predicted. It is drawn only where no other is. */
static void add_plot(const json_t *rows, const json_t *errors, struct plots *plots)
{
    struct csv *csv = plots_add(plots, "comparison", "comparison.gp", "width = 1200; height = 430");
    csv_heading(csv, "scenario", "phase", "throughput", "throughput_low", "throughput_high",
                "throughput_simulated", "p50_ms", "p50_ms_low", "p50_ms_high", "p50_ms_simulated",
                "p99_ms", "p99_ms_low", "p99_ms_high", "p99_ms_simulated", NULL);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        csv_text(csv, read_text(row, "scenario"));
        csv_number(csv, read_number(row, "phase"));
        for (size_t k = 0; k < COUNT_OF(compared); k++) {
            const json_t *figures = read_value(row, metric_name(compared[k]));
            bool given =
                isnan(read_number(figures, "error")) &&
                !isnan(read_number(read_value(errors, metric_name(compared[k])), "median"));
            double measured = given ? NAN : read_number(figures, "measured");
            double reach = 1 + fmax(read_number(figures, "spread"), 0);
            csv_number(csv, measured);
            csv_number(csv, measured / reach);
            csv_number(csv, measured * reach);
            csv_number(csv, read_number(figures, "simulated"));
        }
        csv_end_row(csv);
    }
}

static void add_verdicts(const json_t *comparison, struct report *report)
{
    static const char *const names[COUNT_OF(compared)] = {"throughput", "median latency",
                                                          "p99 latency"};
    struct arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(compared); i++) {
        const json_t *errors =
            read_value(read_value(comparison, "errors"), metric_name(compared[i]));
        if (!isnan(read_number(errors, "median"))) {
            report_add_verdict(
                report,
                arena_format(&arena,
                             "The simulated %s is typically off by %.0f%%, and at worst by %.0f%%.",
                             names[i], 100 * read_number(errors, "median"),
                             100 * read_number(errors, "max")));
        }
    }
    if (read_value(comparison, "costs")) {
        report_add_verdict(
            report, "The costs were fitted to these same loads, so expect larger errors on others. "
                    "To use them, "
                    "give profile.json, beside this page, as a scenario's cluster.hardware.");
    }
    arena_finish(&arena);
}

void comparison_show(const json_t *comparison, struct report *report, FILE *out)
{
    const json_t *rows = read_value(comparison, "comparison");
    const json_t *costs = read_value(comparison, "costs");
    add_verdicts(comparison, report);
    show(phases_table(rows), "Each load, measured and simulated", report, out);
    show(errors_table(read_value(comparison, "errors")), "Errors, and the real runs' own spread",
         report, out);
    report_add_note(
        report,
        "An error is the simulated figure over the measured one, less 1. The spread is half the "
        "range of the real runs, over their median.");
    /* A terminal is read from its end, and a page from its top. */
    size_t last = json_array_size(report->tables) - 1;
    json_array_insert(report->tables, 0, json_array_get(report->tables, last));
    json_array_remove(report->tables, last + 1);
    if (costs) {
        show(costs_table(costs), "Fitted costs", report, out);
    }
    if (json_array_size(rows)) {
        add_plot(rows, read_value(comparison, "errors"), &report->plots);
    }
}
