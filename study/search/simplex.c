/* GSL's minimiser calls for one value at a time, and a search wants to run many points at once. So
 * each descent is replayed from its start over the trials so far, until it needs a new one. */
#include "study/search/strategies.h"

#include "base/numbers.h"

#include <gsl/gsl_multimin.h>
#include <gsl/gsl_qrng.h>
#include <math.h>
#include <stdlib.h>

enum {
    COVER_SHARE = 3,     /* a third of the tries cover the space */
    NEIGHBOUR_SHARE = 8, /* an eighth are kept for the best one's neighbours */
    DESCENT_TRIES = 12,  /* that a descent needs for each axis */
    DESCENTS_MAX = 8,
    ITERATIONS_MAX = 1000,
};
#define FIRST_STEP 0.15
#define LAST_STEP 0.002

struct descent {
    const struct search *search;
    struct wishes *wishes;
    struct point start;
    int axes[AXES_MAX]; /* those that have an order to follow */
    size_t axis_count;
    bool waits; /* for a point that it has asked for */
};

static double score_at(const gsl_vector *places, void *context)
{
    struct descent *descent = context;
    struct point point = descent->start;
    double outside = 0;
    for (size_t i = 0; i < descent->axis_count; i++) {
        double place = gsl_vector_get(places, i);
        point.at[descent->axes[i]] = axis_index(&descent->search->axes[descent->axes[i]], place);
        outside += fmax(0, fabs(place - 0.5) - 0.5);
    }
    descent->waits = descent->waits || wish_for(descent->search, descent->wishes, &point);
    /* The slope beyond an end leads the simplex back. */
    return descent->waits
               ? 0
               : trial_score(descent->search, trial_at(descent->search, &point)) + 1e-6 * outside;
}

static void descend(struct descent descent)
{
    size_t count = descent.axis_count;
    double places[AXES_MAX], steps[AXES_MAX];
    for (size_t i = 0; i < count; i++) {
        const struct axis *axis = &descent.search->axes[descent.axes[i]];
        places[i] = axis_place(axis, descent.start.at[descent.axes[i]]);
        steps[i] = copysign(fmax(FIRST_STEP, 1.0 / axis_size(axis)), 0.5 - places[i]);
    }
    gsl_vector_view start = gsl_vector_view_array(places, count);
    gsl_vector_view step = gsl_vector_view_array(steps, count);
    gsl_multimin_function function = {score_at, count, &descent};
    gsl_multimin_fminimizer *minimizer =
        memory_checked(gsl_multimin_fminimizer_alloc(gsl_multimin_fminimizer_nmsimplex2, count));
    int status = gsl_multimin_fminimizer_set(minimizer, &function, &start.vector, &step.vector);
    for (int i = 0; i < ITERATIONS_MAX && !status && !descent.waits &&
                    gsl_multimin_fminimizer_size(minimizer) > LAST_STEP;
         i++) {
        status = gsl_multimin_fminimizer_iterate(minimizer);
    }
    gsl_multimin_fminimizer_free(minimizer);
}

/* Sobol's sequence leaves no large hole, however many of its points are taken. */
static void cover(const struct search *search, int count, struct wishes *wishes)
{
    gsl_qrng *sequence =
        memory_checked(gsl_qrng_alloc(gsl_qrng_sobol, (unsigned)search->axis_count));
    for (int i = 0; i < count; i++) {
        double places[AXES_MAX];
        struct point point = {0};
        gsl_qrng_get(sequence, places);
        for (int axis = 0; axis < search->axis_count; axis++) {
            point.at[axis] = axis_index(&search->axes[axis], places[axis]);
        }
        wish_for(search, wishes, &point);
    }
    gsl_qrng_free(sequence);
}

/* The best of the first `count` trials that scores worse than `above`. */
static const struct trial *next_best(const struct search *search, int count, double above)
{
    const struct trial *next = NULL;
    for (int i = 0; i < count && i < search->trial_count; i++) {
        double score = trial_score(search, &search->trials[i]);
        if (score > above && (!next || score < trial_score(search, next))) {
            next = &search->trials[i];
        }
    }
    return next;
}

static void descend_from_best(const struct search *search, int covered, struct wishes *wishes)
{
    struct descent descent = {.search = search, .wishes = wishes};
    for (int i = 0; i < search->axis_count; i++) {
        if (search->axes[i].is_ordered && axis_size(&search->axes[i]) > 1) {
            descent.axes[descent.axis_count++] = i;
        }
    }
    if (descent.axis_count == 0) {
        return;
    }
    int64_t afforded = (COVER_SHARE - 1) * covered / (DESCENT_TRIES * (int)descent.axis_count);
    const struct trial *start = next_best(search, covered, -INFINITY);
    for (int64_t left = max64(1, min64(afforded, DESCENTS_MAX)); start && left > 0; left--) {
        descent.start = start->point;
        descend(descent);
        start = next_best(search, covered, trial_score(search, start));
    }
}

/* The next values and the ends of each ordered axis, and all the values of any other. */
static void try_neighbours(const struct search *search, struct point centre, struct wishes *wishes)
{
    for (int i = 0; i < search->axis_count; i++) {
        const struct axis *axis = &search->axes[i];
        int size = axis_size(axis), step = (int)max64(1, size / 50);
        struct point point = centre;
        for (point.at[i] = 0; point.at[i] < size; point.at[i]++) {
            if (!axis->is_ordered || abs(point.at[i] - centre.at[i]) == step || point.at[i] == 0 ||
                point.at[i] == size - 1) {
                wish_for(search, wishes, &point);
            }
        }
    }
}

void simplex_wish(const struct search *search, int tries, struct wishes *wishes)
{
    int covered = (int)max64(1, tries / COVER_SHARE);
    if (search->trial_count == 0) {
        cover(search, covered, wishes);
    } else if (search->trial_count < tries - tries / NEIGHBOUR_SHARE) {
        descend_from_best(search, covered, wishes);
    }
    if (wishes->count == 0 && search->trial_count < tries) {
        try_neighbours(search, next_best(search, tries, -INFINITY)->point, wishes);
    }
}
