/* Reads the result of a search, for the files that show it. A trial is an entry of its `tried`. */
#pragma once

#include "report/reading.h"

/* The path of the goal, which is a varied key or else a figure. */
const char *search_goal(const json_t *search);
bool search_goal_is_key(const json_t *search);
bool search_maximizes(const json_t *search);

/* The verdicts of the first trial that ran, which name every expectation; NULL if none ran. */
const json_t *search_expectations(const json_t *search);

/* Of a trial, or of one of its verdicts. */
bool search_passed(const json_t *entry);
bool search_is_best(const json_t *search, const json_t *trial);

/* Where the trial lies in the range of a varied key, from 0 to 1. */
double search_place(const json_t *search, const json_t *trial, const char *path);

const char *search_figure_label(struct arena *arena, const json_t *value);

struct ranked {
    const json_t *trial;
    double first, second; /* lower comes earlier */
};
int compare_ranked(const void *a, const void *b);

/* All trials and then an empty entry. For a goal that is a key, they run from its best value to its
 * worst. For a figure, the passes come by that figure, and then the misses by their size. */
struct ranked *search_rank(struct arena *arena, const json_t *search);

/* The index among those of the best trial, or else of the nearest miss. */
size_t search_centre(const json_t *search, const struct ranked *ranks);
