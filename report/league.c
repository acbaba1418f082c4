#include "report/league.h"

#include "base/numbers.h"
#include "report/reading.h"
#include "report/text.h"

#include <math.h>

struct column {
    const char *key, *heading;
    int decimals;
    bool with_interval;
};

static const struct column columns[] = {
    {"excess", "Excess load", 3, true},
    {"moved", "Moved", 2, true},
    {"p99_ratio", "Worst p99", 2, true},
    {"size_imbalance", "Size imbalance", 2, false},
    {"migrations", "Moves", 0, false},
    {"thrashing", "Thrashing", 0, false},
    {"load_imbalance", "Load imbalance", 3, true},
    {"converge_seconds", "Converges, s", 0, false},
    {"p50_ms", "p50, ms", 2, false},
    {"p99_ms", "p99, ms", 2, true},
    {"p999_ms", "p99.9, ms", 2, false},
};

enum { STANDINGS_COLUMNS = 6 };

static double score(const json_t *row, const char *key, const char *end)
{
    return read_number(json_object_get(row, key), end);
}

static void add_score(struct table *table, const json_t *row, struct column column)
{
    double mean = score(row, column.key, "mean"), half = score(row, column.key, "high") - mean;
    if (isnan(mean)) {
        table_cell(table, "-");
    } else if (column.with_interval && !isnan(half)) {
        table_cell(table, "%.*f ± %.*f", column.decimals, mean, column.decimals, half);
    } else {
        table_cell(table, "%.*f", column.decimals, mean);
    }
}

static struct table scores_table(const json_t *rows, size_t column_count)
{
    struct table table = {0};
    table_row(&table, "Policy", NULL);
    for (size_t i = 0; i < column_count; i++) {
        table_cell(&table, "%s", columns[i].heading);
    }
    size_t index;
    const json_t *row;
    json_array_foreach(rows, index, row)
    {
        table_row(&table, read_text(row, "policy"), NULL);
        for (size_t i = 0; i < column_count; i++) {
            add_score(&table, row, columns[i]);
        }
    }
    return table;
}

static struct table excess_table(const json_t *league)
{
    struct table table = {0};
    size_t index, place;
    const json_t *scenario, *row;
    table_row(&table, "Excess load", NULL);
    json_array_foreach(read_value(read_last(read_value(league, "scenarios")), "policies"), place,
                       row)
    {
        table_cell(&table, "%s", read_text(row, "policy"));
    }
    json_array_foreach(read_value(league, "scenarios"), index, scenario)
    {
        table_row(&table, read_text(scenario, "name"), NULL);
        json_array_foreach(read_value(scenario, "policies"), place, row)
        {
            add_score(&table, row, (struct column){.key = "excess", .decimals = 3});
        }
    }
    return table;
}

json_t *league_findings(const json_t *league)
{
    const json_t *first = json_array_get(read_value(league, "standings"), 0);
    const json_t *second = json_array_get(read_value(league, "standings"), 1);
    json_t *findings = json_array();
    double ratio = score(first, "excess", "mean") / score(second, "excess", "mean");
    if (ratio < 0.995) {
        json_array_append_new(
            findings,
            json_sprintf(
                "%s leaves the least excess load: %.2f times that of %s, the next best. It "
                "moves %.2f collections' worth of bytes, against %.2f.",
                read_text(first, "policy"), ratio, read_text(second, "policy"),
                score(first, "moved", "mean"), score(second, "moved", "mean")));
    }
    json_array_append_new(
        findings,
        json_sprintf(
            "Excess load is the imbalance above what the hottest key forces, as a "
            "geometric mean over the scenarios. Moved is in collections' worth, summed. "
            "Worst p99 is over data_size's. ± is a 95%% confidence interval (seeds: %.0f).",
            read_number(league, "seeds")));
    return findings;
}

void league_print(const json_t *league, FILE *out)
{
    struct table tables[] = {excess_table(league),
                             scores_table(read_value(league, "standings"), STANDINGS_COLUMNS)};
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        table_print(&tables[i], out);
        table_finish(&tables[i]);
        fputc('\n', out);
    }
    size_t index;
    const json_t *finding;
    json_array_foreach(read_value(league, "findings"), index, finding)
    {
        text_print_paragraph(out, "", json_string_value(finding));
    }
}

static void write_interval(struct csv *csv, const json_t *row, const char *key)
{
    csv_number(csv, score(row, key, "mean"));
    csv_number(csv, score(row, key, "low"));
    csv_number(csv, score(row, key, "high"));
}

static void write_scores(struct csv *csv, const json_t *scenario)
{
    size_t index;
    const json_t *row;
    json_array_foreach(read_value(scenario, "policies"), index, row)
    {
        for (size_t i = 0; i < COUNT_OF(columns); i++) {
            csv_text(csv, read_text(scenario, "name"));
            csv_text(csv, read_text(row, "policy"));
            csv_text(csv, columns[i].key);
            write_interval(csv, row, columns[i].key);
            csv_end_row(csv);
        }
    }
}

static void add_plot(struct plots *plots, const json_t *standings)
{
    struct csv *csv = plots_add(plots, "league", "league.gp", "");
    csv_heading(csv, "policy", "moved", "moved_low", "moved_high", "excess", "excess_low",
                "excess_high", NULL);
    size_t index;
    const json_t *row;
    json_array_foreach(standings, index, row)
    {
        csv_text(csv, read_text(row, "policy"));
        write_interval(csv, row, "moved");
        write_interval(csv, row, "excess");
        csv_end_row(csv);
    }
}

static void add_table(struct report *report, const char *title, struct table table)
{
    report_add_table(report, title, &table);
    table_finish(&table);
}

void league_report(struct report *report, const json_t *league)
{
    const json_t *standings = read_value(league, "standings"), *scenario;
    report->title = "Balancer league";
    add_table(report, "Standings", scores_table(standings, STANDINGS_COLUMNS));
    add_table(report, "Excess load in each scenario", excess_table(league));
    add_plot(&report->plots, standings);

    struct csv csv = {.out = output_add(&report->files, "league.csv")};
    csv_heading(&csv, "scenario", "policy", "score", "mean", "low", "high", NULL);
    size_t index;
    json_array_foreach(read_value(league, "scenarios"), index, scenario)
    {
        write_scores(&csv, scenario);
        add_table(report, read_text(scenario, "name"),
                  scores_table(read_value(scenario, "policies"), COUNT_OF(columns)));
    }
}
