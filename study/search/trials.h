/* The points that a search has tried, and the running of more. */
#pragma once

#include "study/search/axis.h"
#include "study/search/search.h"
#include "study/sweep/sweep.h"

struct point {
    int at[AXES_MAX]; /* an index into each axis */
};

struct trial {
    struct point point;
    int seeds;        /* it has run on this many, from the first */
    double *figures;  /* the goal on each, over all the scenarios; only if the goal is a figure */
    json_t *verdicts; /* each expectation's worst */
    json_t *refusal;  /* why its scenario is invalid, if it is */
    json_t *sample;   /* of its latest runs; it has `phases` only after a check */
    double miss;      /* 0 if it passes; otherwise the sum of its relative misses */
};

struct search {
    const struct search_request *request;
    struct sweep *sweeps; /* one for each draft */
    struct axis axes[AXES_MAX];
    int axis_count;
    int goal_axis; /* -1 if the goal is a figure */
    int seeds, tries;
    bool reads_sweeps; /* the goal or an expectation is of all the seeds together */
    struct inputs *inputs;
    struct trial *trials; /* with room for `tries` */
    int trial_count;
    size_t run_count;
    struct error first_refusal;
};

/* The points that a strategy asks for. */
struct wishes {
    struct point *points;
    size_t count, capacity;
};

struct trial *trial_at(const struct search *search, const struct point *point);
/* Adds the point, unless it has been tried or is on the list. Returns whether it is untried. */
bool wish_for(const struct search *search, struct wishes *wishes, const struct point *point);

/* The mean of the goal's figure over the search's own seeds. */
double trial_figure(const struct search *search, const struct trial *trial);
/* Lower is better, and every pass is better than every miss. */
double trial_score(const struct search *search, const struct trial *trial);
/* NULL if none passes. */
struct trial *trial_best(const struct search *search);

/* From each varied path to its value. */
json_t *point_parameters(const struct search *search, const struct point *point);
/* Whether the first run of each scenario loads with these parameters. */
bool parameters_check(const struct search *search, const json_t *parameters, struct error *error);

/* Runs the points on those of the first `seeds` seeds that they lack. */
bool points_run(struct search *search, const struct point *points, size_t count, int seeds,
                struct error *error);
void trials_finish(struct search *search);
