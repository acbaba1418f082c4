#include "report/search.h"

#include "base/numbers.h"
#include "report/headroom.h"
#include "report/reading.h"
#include "report/text.h"
#include "study/same_json.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { ROWS_PRINTED = 12, ROWS_ON_PAGE = 500, EXPECTATIONS_SHOWN = 3, RUN_FINDINGS_SHOWN = 6 };
#define TICK_DISTANCE 0.1

static bool maximizes(const json_t *search)
{
    return json_object_get(search, "maximize") != NULL;
}

static const char *goal_of(const json_t *search)
{
    return read_text(search, maximizes(search) ? "maximize" : "minimize");
}

static bool goal_is_key(const json_t *search)
{
    return json_object_get(read_value(search, "vary"), goal_of(search)) != NULL;
}

static bool passed(const json_t *entry)
{
    return json_is_true(read_value(entry, "passed"));
}

static const char *figure_label(struct arena *arena, const json_t *value)
{
    double figure = json_number_value(value);
    return !json_is_number(value) ? value_label(arena, value)
           : fabs(figure) >= 1000 ? arena_format(arena, "%s", format_count(figure).text)
                                  : arena_format(arena, "%.4g", figure);
}

static const char *point_label(struct arena *arena, const json_t *search, const json_t *trial)
{
    return combination_label(arena, trial, read_value(search, "vary"), true);
}

/* Why a trial failed. */
static const char *miss_label(struct arena *arena, const json_t *trial)
{
    size_t index;
    const json_t *verdict;
    json_array_foreach(read_value(trial, "expect"), index, verdict)
    {
        bool is_low = read_number(verdict, "value") < read_number(verdict, "min") ||
                      !read_value(verdict, "max");
        if (!passed(verdict)) {
            return arena_format(arena, "%s is %s, and must be at %s %s", read_text(verdict, "path"),
                                figure_label(arena, read_value(verdict, "value")),
                                is_low ? "least" : "most",
                                figure_label(arena, read_value(verdict, is_low ? "min" : "max")));
        }
    }
    return read_value(trial, "refused")
               ? arena_format(arena, "the scenario is invalid (%s)", read_text(trial, "refused"))
               : "the goal is null";
}

struct ranked {
    const json_t *trial;
    double first, second; /* lower comes earlier */
};

static int by_rank(const void *a, const void *b)
{
    const struct ranked *left = a, *right = b;
    return left->first != right->first
               ? (left->first > right->first) - (left->first < right->first)
               : (left->second > right->second) - (left->second < right->second);
}

static double place_of(const json_t *search, const json_t *trial, const char *path)
{
    size_t axis = 0;
    for (void *at = json_object_iter(read_value(search, "vary"));
         at && strcmp(json_object_iter_key(at), path) != 0;
         at = json_object_iter_next(read_value(search, "vary"), at)) {
        axis++;
    }
    return read_number_at(read_value(trial, "places"), axis);
}

/* From the best value of a key to the worst; or passes by their figure, then misses by their size.
 */
static struct ranked *rank(struct arena *arena, const json_t *search)
{
    const json_t *tried = read_value(search, "tried"), *trial;
    struct ranked *ranks = arena_allocate(arena, json_array_size(tried) + 1, sizeof *ranks);
    double sign = maximizes(search) ? -1 : 1;
    size_t index;
    json_array_foreach(tried, index, trial)
    {
        double miss = read_number(trial, "miss");
        ranks[index] =
            goal_is_key(search)
                ? (struct ranked){trial, sign * place_of(search, trial, goal_of(search)), miss}
                : (struct ranked){trial, miss, miss > 0 ? 0 : sign * read_number(trial, "value")};
    }
    qsort(ranks, json_array_size(tried), sizeof *ranks, by_rank);
    return ranks;
}

static bool is_best(const json_t *search, const json_t *trial)
{
    const json_t *best = read_value(search, "best.parameters");
    return best && json_same(best, read_value(trial, "parameters"));
}

/* The best one's rank, or that of the nearest miss. */
static size_t centre_of(const json_t *search, const struct ranked *ranks)
{
    size_t centre = 0;
    for (size_t i = 0; ranks[i].trial; i++) {
        if (is_best(search, ranks[i].trial)) {
            return i;
        }
        if (read_number(ranks[i].trial, "miss") < read_number(ranks[centre].trial, "miss")) {
            centre = i;
        }
    }
    return centre;
}

PRINTF_LIKE(2) static void say(json_t *findings, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    json_array_append_new(findings, json_vsprintf(format, arguments));
    va_end(arguments);
}

static void say_bottleneck(json_t *findings, const json_t *trial)
{
    const char *shard = read_text(trial, "bottleneck.shard");
    double headroom = read_number(trial, "headroom");
    if (headroom > 0) {
        say(findings,
            "The bottleneck there is the %s%s%s, at %.0f%% busy. That leaves headroom for %.2f "
            "times the load.",
            resource_words(read_text(trial, "bottleneck.resource")), *shard ? " " : "", shard,
            100 / headroom, headroom);
    }
}

static void say_key(json_t *findings, struct arena *arena, const json_t *search)
{
    const json_t *best = read_value(search, "best");
    const char *better = maximizes(search) ? "higher" : "lower";
    say(findings, "The %s value of %s that passes is %s%s%s.",
        maximizes(search) ? "highest" : "lowest", goal_of(search),
        value_label(arena, read_value(best, "value")),
        json_object_size(read_value(search, "vary")) > 1 ? ", at " : "",
        json_object_size(read_value(search, "vary")) > 1 ? point_label(arena, search, best) : "");
    say_bottleneck(findings, best);
    struct ranked *ranks = rank(arena, search);
    size_t centre = centre_of(search, ranks), before = centre;
    while (before > 0 && ranks[before].first == ranks[centre].first) {
        before--;
    }
    while (before > 0 && ranks[before - 1].first == ranks[before].first) {
        before--;
    }
    if (ranks[before].first != ranks[centre].first) {
        say(findings, "With %s, %s.", point_label(arena, search, ranks[before].trial),
            miss_label(arena, ranks[before].trial));
    }
    say(findings,
        "The best point passes on %.0f seeds, of which the search had not used the last %.0f.",
        read_number(best, "seeds"), read_number(search, "seeds"));
    if (read_number(search, "untried") > 0) {
        say(findings, "Every %s value that was tried fails, but not all were tried.%s", better,
            json_is_true(read_value(search, "out_of_tries")) ? " It ran out of --tries." : "");
    } else if (ranks[before].first == ranks[centre].first) {
        say(findings, "That is the end of the range, so a %s value may pass too.", better);
    } else {
        say(findings, "Every %s value in the range fails.", better);
    }
}

static void say_figure(json_t *findings, struct arena *arena, const json_t *search)
{
    const json_t *best = read_value(search, "best"), *fresh = read_value(best, "fresh");
    say(findings, "The %s %s %s is %s, at %s.", maximizes(search) ? "highest" : "lowest",
        goal_of(search), read_number(search, "untried") > 0 ? "found" : "of all the points",
        figure_label(arena, read_value(best, "value")), point_label(arena, search, best));
    const char *interval = read_number(fresh, "low") < read_number(fresh, "high")
                               ? arena_format(arena, " (95%% confidence: %s to %s)",
                                              figure_label(arena, read_value(fresh, "low")),
                                              figure_label(arena, read_value(fresh, "high")))
                               : "";
    say(findings,
        "On %.0f fresh seed%s it is %s%s. Quote this figure: the best of many tries is partly "
        "luck.",
        read_number(search, "seeds"), read_number(search, "seeds") > 1 ? "s" : "",
        figure_label(arena, read_value(fresh, "mean")), interval);
    const char *path;
    const json_t *range;
    json_object_foreach(read_value(search, "vary"), path, range)
    {
        double place = place_of(search, best, path);
        const json_t *value = json_object_get(read_value(best, "parameters"), path);
        const json_t *end = json_object_get(range, place < 0.5 ? "low" : "high");
        if (end && json_same(end, value)) {
            say(findings, "%s is at the end of its range, so a wider one may do better.", path);
        }
    }
}

json_t *search_findings(const json_t *search)
{
    struct arena arena = {0};
    json_t *findings = json_array();
    if (json_is_object(read_value(search, "best"))) {
        (goal_is_key(search) ? say_key : say_figure)(findings, &arena, search);
    } else {
        struct ranked *ranks = rank(&arena, search);
        const json_t *nearest = ranks[centre_of(search, ranks)].trial;
        say(findings, "Nothing %spasses. The nearest is %s, where %s.",
            read_number(search, "untried") > 0 ? "that was tried " : "in the ranges ",
            point_label(&arena, search, nearest), miss_label(&arena, nearest));
        say_bottleneck(findings, nearest);
    }
    arena_finish(&arena);
    return findings;
}

/* The first trial that ran has a verdict on each expectation. */
static const json_t *expectations_of(const json_t *search)
{
    size_t index;
    const json_t *trial;
    json_array_foreach(read_value(search, "tried"), index, trial)
    {
        if (!read_value(trial, "refused")) {
            return read_value(trial, "expect");
        }
    }
    return NULL;
}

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
    if (!goal_is_key(search)) {
        table_cell(table, "%s", figure_label(arena, read_value(trial, "value")));
    }
    for (size_t i = 0; i < expectations; i++) {
        value = read_value(json_array_get(read_value(trial, "expect"), i), "value");
        table_cell(table, "%s", value ? figure_label(arena, value) : "-");
    }
    table_cell(table, "%.0f", read_number(trial, "seeds"));
    table_cell(table, "%s",
               is_best(search, trial)         ? "best"
               : passed(trial)                ? "passes"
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
    const json_t *range, *expectations = expectations_of(search);
    size_t shown = (size_t)min64((int64_t)json_array_size(expectations), EXPECTATIONS_SHOWN);
    table_row(&table, NULL);
    json_object_foreach(read_value(search, "vary"), path, range)
    {
        table_cell(&table, "%s", path);
    }
    if (!goal_is_key(search)) {
        table_cell(&table, "%s", goal_of(search));
    }
    for (size_t i = 0; i < shown; i++) {
        table_cell(&table, "%s", read_text(json_array_get(expectations, i), "path"));
    }
    shorten_headings(json_array_get(table.rows, 0), json_object_size(read_value(search, "vary")));
    table_cell(&table, "Seeds");
    table_cell(&table, "Outcome");
    struct ranked *ranks = rank(&arena, search);
    int64_t count = (int64_t)json_array_size(read_value(search, "tried"));
    int64_t first = max64(0, min64((int64_t)centre_of(search, ranks) - rows / 2, count - rows));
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

/* For a goal that is a key, the plot shows the expectation that most often decided. */
static size_t deciding_expectation(const json_t *search)
{
    size_t deciding = 0, most = 0, index;
    for (size_t i = 0; i < json_array_size(expectations_of(search)); i++) {
        size_t misses = 0;
        const json_t *trial;
        json_array_foreach(read_value(search, "tried"), index, trial)
        {
            misses += !passed(json_array_get(read_value(trial, "expect"), i));
        }
        deciding = misses > most ? i : deciding;
        most = misses > most ? misses : most;
    }
    return deciding;
}

static void write_panel(struct csv *csv, struct arena *arena, const json_t *search, size_t panel,
                        const char *path)
{
    struct ranked *ranks = rank(arena, search);
    size_t count = json_array_size(read_value(search, "tried"));
    size_t deciding = deciding_expectation(search);
    for (size_t i = 0; i < count; i++) {
        ranks[i].first = place_of(search, ranks[i].trial, path);
    }
    qsort(ranks, count, sizeof *ranks, by_rank);
    double low = ranks->first, width = fmax(ranks[count - 1].first - low, 1e-9), tick = -1;
    double best = (place_of(search, read_value(search, "best"), path) - low) / width;
    for (size_t i = 0; i < count; i++) {
        const json_t *trial = ranks[i].trial;
        const json_t *verdict =
            goal_is_key(search) ? json_array_get(read_value(trial, "expect"), deciding) : NULL;
        const json_t *value = read_value(goal_is_key(search) ? verdict : trial, "value");
        double place = (ranks[i].first - low) / width;
        bool has_tick = place == best ||
                        (place - tick >= TICK_DISTANCE && !(fabs(place - best) < TICK_DISTANCE));
        tick = has_tick ? place : tick;
        csv_number(csv, (double)panel);
        csv_number(csv, place);
        csv_number(csv, json_is_boolean(value)  ? json_is_true(value)
                        : json_is_number(value) ? json_number_value(value)
                                                : NAN);
        csv_number(csv, passed(trial) + is_best(search, trial));
        csv_number(csv, has_tick);
        csv_text(csv, value_label(arena, json_object_get(read_value(trial, "parameters"), path)));
        csv_number(csv, read_number(verdict, "min"));
        csv_number(csv, read_number(verdict, "max"));
        csv_end_row(csv);
    }
}

static void add_plot(struct plots *plots, const json_t *search)
{
    struct arena arena = {0};
    json_t *ranges = read_value(search, "vary"), *range;
    size_t panels = json_object_size(ranges), panel = 0;
    struct csv *csv = plots_add(plots, "search", "search.gp",
                                arena_format(&arena, "panels = %zu; bounded = %d; height = %zu",
                                             panels, goal_is_key(search), 100 + 320 * panels));
    const json_t *deciding = json_array_get(expectations_of(search), deciding_expectation(search));
    const char *headings[] = {
        "panel",   "place", goal_is_key(search) ? read_text(deciding, "path") : goal_of(search),
        "outcome", "tick",  "label",
        "min",     "max"};
    for (size_t i = 0; i < COUNT_OF(headings); i++) {
        csv_text(csv, headings[i]);
    }
    const char *path;
    json_object_foreach(ranges, path, range)
    {
        csv_text(csv, path);
    }
    csv_end_row(csv);
    json_object_foreach(ranges, path, range)
    {
        write_panel(csv, &arena, search, ++panel, path);
    }
    arena_finish(&arena);
}

static void write_tried(struct csv *csv, const json_t *search)
{
    static const char *const keys[] = {"value", "passed", "seeds"};
    const json_t *expectations = expectations_of(search), *trial, *value;
    const char *path;
    size_t index;
    json_object_foreach(read_value(search, "vary"), path, value)
    {
        csv_text(csv, path);
    }
    json_array_foreach(expectations, index, value)
    {
        csv_text(csv, read_text(value, "path"));
    }
    csv_heading(csv, keys[0], keys[1], keys[2], NULL);
    json_array_foreach(read_value(search, "tried"), index, trial)
    {
        json_object_foreach(read_value(trial, "parameters"), path, value)
        {
            csv_value(csv, value);
        }
        for (size_t i = 0; i < json_array_size(expectations); i++) {
            csv_value(csv, read_value(json_array_get(read_value(trial, "expect"), i), "value"));
        }
        for (size_t i = 0; i < COUNT_OF(keys); i++) {
            csv_value(csv, read_value(trial, keys[i]));
        }
        csv_end_row(csv);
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
    add_plot(&report->plots, search);
    write_tried(&(struct csv){.out = output_add(&report->files, "search.csv")}, search);
}
