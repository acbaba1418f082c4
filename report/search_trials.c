#include "report/search_trials.h"

#include "study/same_json.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

bool search_maximizes(const json_t *search)
{
    return json_object_get(search, "maximize") != NULL;
}

const char *search_goal(const json_t *search)
{
    return read_text(search, search_maximizes(search) ? "maximize" : "minimize");
}

bool search_goal_is_key(const json_t *search)
{
    return json_object_get(read_value(search, "vary"), search_goal(search)) != NULL;
}

bool search_passed(const json_t *entry)
{
    return json_is_true(read_value(entry, "passed"));
}

const char *search_figure_label(struct arena *arena, const json_t *value)
{
    double figure = json_number_value(value);
    return !json_is_number(value) ? value_label(arena, value)
           : fabs(figure) >= 1000 ? arena_format(arena, "%s", format_count(figure).text)
                                  : arena_format(arena, "%.4g", figure);
}

int compare_ranked(const void *a, const void *b)
{
    const struct ranked *left = a, *right = b;
    return left->first != right->first
               ? (left->first > right->first) - (left->first < right->first)
               : (left->second > right->second) - (left->second < right->second);
}

double search_place(const json_t *search, const json_t *trial, const char *path)
{
    size_t axis = 0;
    for (void *at = json_object_iter(read_value(search, "vary"));
         at && strcmp(json_object_iter_key(at), path) != 0;
         at = json_object_iter_next(read_value(search, "vary"), at)) {
        axis++;
    }
    return read_number_at(read_value(trial, "places"), axis);
}

struct ranked *search_rank(struct arena *arena, const json_t *search)
{
    const json_t *tried = read_value(search, "tried"), *trial;
    struct ranked *ranks = arena_allocate(arena, json_array_size(tried) + 1, sizeof *ranks);
    double sign = search_maximizes(search) ? -1 : 1;
    size_t index;
    json_array_foreach(tried, index, trial)
    {
        double miss = read_number(trial, "miss");
        ranks[index] =
            search_goal_is_key(search)
                ? (struct ranked){trial, sign * search_place(search, trial, search_goal(search)),
                                  miss}
                : (struct ranked){trial, miss, miss > 0 ? 0 : sign * read_number(trial, "value")};
    }
    qsort(ranks, json_array_size(tried), sizeof *ranks, compare_ranked);
    return ranks;
}

bool search_is_best(const json_t *search, const json_t *trial)
{
    const json_t *best = read_value(search, "best.parameters");
    return best && json_same(best, read_value(trial, "parameters"));
}

size_t search_centre(const json_t *search, const struct ranked *ranks)
{
    size_t centre = 0;
    for (size_t i = 0; ranks[i].trial; i++) {
        if (search_is_best(search, ranks[i].trial)) {
            return i;
        }
        if (read_number(ranks[i].trial, "miss") < read_number(ranks[centre].trial, "miss")) {
            centre = i;
        }
    }
    return centre;
}

const json_t *search_expectations(const json_t *search)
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
