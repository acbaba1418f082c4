/* Finds the values of some keys at which a scenario's expectations hold and a goal is best.
 *
 * The goal is a varied key or a figure of the result. A strategy looks only at the trials so far,
 * and names the points that it wants next. Those run together on all cores, and no answer depends
 * on how many there are. The best point must then hold on seeds that the search has not used. */
#pragma once

#include "study/batch.h"

enum { SEARCH_SEEDS_MAX = 1000, SEARCH_TRIES_MAX = 10000 };

struct search_request {
    const struct draft *drafts; /* every point runs on each */
    size_t draft_count;
    char *const *ranges; /* each PATH=RANGE */
    size_t range_count;
    const char *goal;
    bool maximizes;
    int seeds; /* 0 for the scenario's `repeat`, or else 3 */
    int tries; /* points at most; 0 for a number that suits the ranges */
    int jobs;
    struct inputs *inputs; /* may be NULL */
    /* Optional. Gives a draft its parameters, whose names are then no paths. Any thread may call
     * it. */
    bool (*shape)(const void *context, struct draft *draft, const json_t *parameters,
                  struct error *error);
    const void *context;
    void (*progress)(const struct batch_progress *progress);
};

/* The result that docs/sweeps.md describes; NULL on failure. */
json_t *search_run(const struct search_request *request, struct error *error);
