#include "report/league.h"

#include "base/numbers.h"
#include "report/reading.h"
#include "report/text.h"

#include <math.h>
#include <string.h>

struct column {
    const char *key, *heading;
    int decimals;
    bool with_interval;
};

static const struct column columns[] = {
    {"shortfall", "Shortfall", 3, true},
    {"moved", "Moved", 3, false},
    {"throughput_ratio", "Least throughput", 2, false},
    {"p99_ratio", "Worst p99", 2, false},
    {"work_imbalance", "Work imbalance", 2, false},
    {"migrations", "Moves", 0, false},
    {"throughput", "Operations/s", 0, true},
    {"p50_ms", "p50, ms", 2, false},
    {"p99_ms", "p99, ms", 2, true},
    {"p999_ms", "p99.9, ms", 2, false},
    {"size_imbalance", "Size imbalance", 2, false},
    /* These are only in the CSV file. */
    {.key = "moved_bytes"},
    {.key = "excess"},
    {.key = "load_imbalance"},
    {.key = "thrashing"},
    {.key = "converge_seconds"},
};

enum { STANDINGS_COLUMNS = 6, SCENARIO_COLUMNS = 11 };

/* Of data_size's figures: what counts as harm. */
#define HARMED_THROUGHPUT 0.95
#define HARMED_P99 1.2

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

static bool is_paced(const json_t *scenario)
{
    return json_is_true(read_value(scenario, "paced"));
}

/* The policy's row in the scenario; NULL if it did not play. */
static const json_t *row_of(const json_t *scenario, const char *policy)
{
    size_t index;
    const json_t *row;
    json_array_foreach(read_value(scenario, "policies"), index, row)
    {
        if (strcmp(read_text(row, "policy"), policy) == 0) {
            return row;
        }
    }
    return NULL;
}

static const json_t *best_besides(const json_t *scenario, const char *policy)
{
    size_t index;
    const json_t *row, *best = NULL;
    json_array_foreach(read_value(scenario, "policies"), index, row)
    {
        if (strcmp(read_text(row, "policy"), policy) != 0 &&
            !(score(row, "shortfall", "mean") >= score(best, "shortfall", "mean"))) {
            best = row;
        }
    }
    return best;
}

static const char *winner_of(const json_t *league)
{
    return read_text(json_array_get(read_value(league, "standings"), 0), "policy");
}

/* What clients get in each scenario. */
static struct table outcomes_table(const json_t *league)
{
    const char *winner = winner_of(league);
    struct table table = {0};
    table_row(&table, "Scenario", "Ranked by", "Bound", "data_size", winner, "Best other", "",
              NULL);
    size_t index;
    const json_t *scenario;
    json_array_foreach(read_value(league, "scenarios"), index, scenario)
    {
        const json_t *other = best_besides(scenario, winner);
        const json_t *rows[] = {read_value(scenario, "bound"), row_of(scenario, "data_size"),
                                row_of(scenario, winner), other};
        table_row(&table, read_text(scenario, "name"), is_paced(scenario) ? "p99" : "throughput",
                  NULL);
        for (size_t i = 0; i < COUNT_OF(rows); i++) {
            table_cell(&table, "%s",
                       is_paced(scenario)
                           ? format_milliseconds(score(rows[i], "p99_ms", "mean")).text
                           : format_rate(score(rows[i], "throughput", "mean")).text);
        }
        table_cell(&table, "%s", read_text(other, "policy"));
    }
    return table;
}

static void add_verdict(json_t *findings, const json_t *first, const json_t *second)
{
    double own = score(first, "shortfall", "mean"), other = score(second, "shortfall", "mean");
    bool is_clear = score(first, "shortfall", "high") < score(second, "shortfall", "low");
    if (own / other < 0.995) {
        json_array_append_new(
            findings,
            json_sprintf(
                "%s comes nearest to the bound: it falls short %.2f times as far as %s, the "
                "next best%s. It moves %s, against %s.",
                read_text(first, "policy"), own / other, read_text(second, "policy"),
                is_clear ? "" : ", though these seeds do not rule out chance",
                format_bytes(score(first, "moved_bytes", "mean")).text,
                format_bytes(score(second, "moved_bytes", "mean")).text));
    } else if (second && !isnan(own)) {
        json_array_append_new(findings, json_sprintf("%s and %s share the first place.",
                                                     read_text(first, "policy"),
                                                     read_text(second, "policy")));
    }
}

static void add_harm(json_t *findings, const json_t *league)
{
    const char *winner = winner_of(league);
    size_t before = json_array_size(findings), index;
    const json_t *scenario;
    json_array_foreach(read_value(league, "scenarios"), index, scenario)
    {
        double throughput = score(row_of(scenario, winner), "throughput_ratio", "mean");
        double p99 = score(row_of(scenario, winner), "p99_ratio", "mean");
        if (throughput < HARMED_THROUGHPUT || p99 > HARMED_P99) {
            json_array_append_new(
                findings, json_sprintf("%s does harm on %s: it has %.2f times the throughput of "
                                       "data_size, and %.2f times its p99.",
                                       winner, read_text(scenario, "name"), throughput, p99));
        }
    }
    if (!row_of(read_last(read_value(league, "scenarios")), "data_size")) {
        json_array_append_new(findings,
                              json_string("Harm was not looked for, as data_size did not play."));
    } else if (json_array_size(findings) == before && strcmp(winner, "data_size") != 0) {
        json_array_append_new(
            findings, json_sprintf("On no scenario is %s over %.0f%% below the throughput of "
                                   "data_size, or over %.0f%% above its p99.",
                                   winner, 100 * (1 - HARMED_THROUGHPUT), 100 * (HARMED_P99 - 1)));
    }
}

json_t *league_findings(const json_t *league)
{
    const json_t *standings = read_value(league, "standings");
    json_t *findings = json_array();
    add_verdict(findings, json_array_get(standings, 0), json_array_get(standings, 1));
    add_harm(findings, league);
    json_array_append_new(
        findings,
        json_sprintf(
            "The bound is a perfect spread of the load, at no cost. A shortfall of 1 is "
            "twice its p99 or, where clients send as fast as they can, half its throughput; the "
            "standings have the geometric mean. Moved is in collections' worth, summed. Least "
            "throughput and worst p99 are over data_size's. ± is a 95%% confidence interval "
            "(seeds: %.0f).",
            read_number(league, "seeds")));
    return findings;
}

void league_print(const json_t *league, FILE *out)
{
    struct table tables[] = {outcomes_table(league),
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
    csv_heading(csv, "policy", "moved", "moved_low", "moved_high", "shortfall", "shortfall_low",
                "shortfall_high", NULL);
    size_t index;
    const json_t *row;
    json_array_foreach(standings, index, row)
    {
        csv_text(csv, read_text(row, "policy"));
        write_interval(csv, row, "moved");
        write_interval(csv, row, "shortfall");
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
    add_table(report, "What clients get", outcomes_table(league));
    add_plot(&report->plots, standings);

    struct csv csv = {.out = output_add(&report->files, "league.csv")};
    csv_heading(&csv, "scenario", "policy", "score", "mean", "low", "high", NULL);
    size_t index;
    json_array_foreach(read_value(league, "scenarios"), index, scenario)
    {
        write_scores(&csv, scenario);
        add_table(report, read_text(scenario, "name"),
                  scores_table(read_value(scenario, "policies"), SCENARIO_COLUMNS));
    }
}
