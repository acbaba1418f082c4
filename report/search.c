#include "report/search.h"

#include "base/numbers.h"
#include "report/parts.h"
#include "report/search_trials.h"
#include "report/text.h"

#include <string.h>

enum { ROWS_PRINTED = 12, ROWS_ON_PAGE = 500, EXPECTATIONS_SHOWN = 3, RUN_FINDINGS_SHOWN = 6 };

static void add_row(struct table *table, struct arena *arena, const json_t *search,
                    const json_t *trial, size_t expectations)
{
    const char *path;
    const json_t *value;
    table_row(table, NULL);
    json_object_foreach(read_value(trial, "parameters"), path, value)
    {
        table_cell(table, "%s", value_label(arena, value));
    }
    if (!search_goal_is_key(search)) {
        table_cell(table, "%s", search_figure_label(arena, read_value(trial, "value")));
    }
    for (size_t i = 0; i < expectations; i++) {
        value = read_value(json_array_get(read_value(trial, "expect"), i), "value");
        table_cell(table, "%s", value ? search_figure_label(arena, value) : "-");
    }
    table_cell(table, "%.0f", read_number(trial, "seeds"));
    table_cell(table, "%s",
               search_is_best(search, trial)  ? "best"
               : search_passed(trial)         ? "passes"
               : read_value(trial, "refused") ? "invalid"
                                              : "fails");
}

/* "phases.-1.throughput" becomes "throughput". */
static const char *without_phase(const char *path)
{
    const char *dot =
        strncmp(path, "phases.", strlen("phases.")) ? NULL : strchr(path + strlen("phases."), '.');
    return dot ? dot + 1 : path;
}

/* Paths make wide headings, so they lose their phases unless that leaves two alike. */
static void shorten_headings(json_t *headings, size_t first)
{
    json_t *seen = json_object();
    for (size_t i = first; i < json_array_size(headings); i++) {
        json_object_set_new(seen, without_phase(json_string_value(json_array_get(headings, i))),
                            json_null());
    }
    bool distinct = first + json_object_size(seen) == json_array_size(headings);
    for (size_t i = first; distinct && i < json_array_size(headings); i++) {
        json_array_set_new(
            headings, i,
            json_string(without_phase(json_string_value(json_array_get(headings, i)))));
    }
    json_decref(seen);
}

/* At most `rows` trials, around the best. */
static struct table tried_table(const json_t *search, int64_t rows)
{
    struct arena arena = {0};
    struct table table = {0};
    const char *path;
    const json_t *range, *expectations = search_expectations(search);
    size_t shown = (size_t)min64((int64_t)json_array_size(expectations), EXPECTATIONS_SHOWN);
    table_row(&table, NULL);
    json_object_foreach(read_value(search, "vary"), path, range)
    {
        table_cell(&table, "%s", path);
    }
    if (!search_goal_is_key(search)) {
        table_cell(&table, "%s", search_goal(search));
    }
    for (size_t i = 0; i < shown; i++) {
        table_cell(&table, "%s", read_text(json_array_get(expectations, i), "path"));
    }
    shorten_headings(json_array_get(table.rows, 0), json_object_size(read_value(search, "vary")));
    table_cell(&table, "Seeds");
    table_cell(&table, "Outcome");
    struct ranked *ranks = search_rank(&arena, search);
    int64_t count = (int64_t)json_array_size(read_value(search, "tried"));
    int64_t first = max64(0, min64((int64_t)search_centre(search, ranks) - rows / 2, count - rows));
    for (int64_t i = first; i < count && i < first + rows; i++) {
        add_row(&table, &arena, search, ranks[i].trial, shown);
    }
    arena_finish(&arena);
    return table;
}

static void print_findings(const json_t *findings, size_t count_max, FILE *out)
{
    for (size_t i = 0; i < json_array_size(findings) && i < count_max; i++) {
        text_print_paragraph(out, "* ", json_string_value(json_array_get(findings, i)));
    }
}

void search_print(const json_t *search, FILE *out)
{
    size_t count = json_array_size(read_value(search, "tried"));
    fprintf(out, "Points tried: %zu, in %s runs%s\n\n", count,
            format_count(read_number(search, "simulations")).text,
            count > ROWS_PRINTED ? ". These are the nearest to the best:" : "");
    struct table table = tried_table(search, ROWS_PRINTED);
    table_print(&table, out);
    table_finish(&table);
    fputc('\n', out);
    print_findings(read_value(search, "findings"), SIZE_MAX, out);
    if (json_array_size(read_value(search, "best.findings"))) {
        fputs("\nIn a run at the best point:\n", out);
        print_findings(read_value(search, "best.findings"), RUN_FINDINGS_SHOWN, out);
    }
}

void search_report(struct report *report, const json_t *search)
{
    struct table table = tried_table(search, ROWS_ON_PAGE);
    report_add_table(report, "Points tried", &table);
    table_finish(&table);
    table_row(&table, "Finding", NULL);
    size_t index;
    const json_t *finding;
    json_array_foreach(read_value(search, "best.findings"), index, finding)
    {
        table_row(&table, json_string_value(finding), NULL);
    }
    if (json_array_size(table.rows) > 1) {
        report_add_table(report, "In a run at the best point", &table);
    }
    table_finish(&table);
    search_files_add(report, search);
}
