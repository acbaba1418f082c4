/* A search's plot and its CSV file. */
#include "base/numbers.h"
#include "report/parts.h"
#include "report/search_trials.h"

#include <math.h>
#include <stdlib.h>

#define TICK_DISTANCE 0.1 /* between labels, as a share of the axis */

/* For a goal that is a key, the plot shows the expectation that most often decided. */
static size_t deciding_expectation(const json_t *search)
{
    size_t deciding = 0, most = 0, index;
    for (size_t i = 0; i < json_array_size(search_expectations(search)); i++) {
        size_t misses = 0;
        const json_t *trial;
        json_array_foreach(read_value(search, "tried"), index, trial)
        {
            misses += !search_passed(json_array_get(read_value(trial, "expect"), i));
        }
        deciding = misses > most ? i : deciding;
        most = misses > most ? misses : most;
    }
    return deciding;
}

static void write_panel(struct csv *csv, struct arena *arena, const json_t *search, size_t panel,
                        const char *path)
{
    struct ranked *ranks = search_rank(arena, search);
    size_t count = json_array_size(read_value(search, "tried"));
    size_t deciding = deciding_expectation(search);
    for (size_t i = 0; i < count; i++) {
        ranks[i].first = search_place(search, ranks[i].trial, path);
    }
    qsort(ranks, count, sizeof *ranks, compare_ranked);
    double low = ranks->first, width = fmax(ranks[count - 1].first - low, 1e-9), tick = -1;
    double best = (search_place(search, read_value(search, "best"), path) - low) / width;
    for (size_t i = 0; i < count; i++) {
        const json_t *trial = ranks[i].trial;
        const json_t *verdict = search_goal_is_key(search)
                                    ? json_array_get(read_value(trial, "expect"), deciding)
                                    : NULL;
        const json_t *value = read_value(search_goal_is_key(search) ? verdict : trial, "value");
        double place = (ranks[i].first - low) / width;
        bool has_tick = place == best ||
                        (place - tick >= TICK_DISTANCE && !(fabs(place - best) < TICK_DISTANCE));
        tick = has_tick ? place : tick;
        csv_number(csv, (double)panel);
        csv_number(csv, place);
        csv_number(csv, json_is_boolean(value)  ? json_is_true(value)
                        : json_is_number(value) ? json_number_value(value)
                                                : NAN);
        csv_number(csv, search_passed(trial) + search_is_best(search, trial));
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
    struct csv *csv =
        plots_add(plots, "search", "search.gp",
                  arena_format(&arena, "panels = %zu; bounded = %d; height = %zu", panels,
                               search_goal_is_key(search), 100 + 320 * panels));
    const json_t *deciding =
        json_array_get(search_expectations(search), deciding_expectation(search));
    const char *headings[] = {
        "panel",
        "place",
        search_goal_is_key(search) ? read_text(deciding, "path") : search_goal(search),
        "outcome",
        "tick",
        "label",
        "min",
        "max"};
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
    const json_t *expectations = search_expectations(search), *trial, *value;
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

void search_files_add(struct report *report, const json_t *search)
{
    add_plot(&report->plots, search);
    write_tried(&(struct csv){.out = output_add(&report->files, "search.csv")}, search);
}
