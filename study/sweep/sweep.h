/* The runs that a scenario's `sweep` and `repeat` ask for, numbered from 0. The seed changes
 * fastest, then the last path. No run is made until it is asked for. */
#pragma once

#include "study/draft.h"

enum { SWEEP_RUNS_MAX = 100000 };

struct sweep {
    struct draft base; /* without `sweep`, `repeat` and the expectations below */
    json_t *grids;     /* a list of objects, each from paths to lists of values */
    size_t *grid_ends; /* combinations up to the end of each */
    json_t *expect;    /* of the sweep as a whole */
    size_t repeat, run_count;
};

bool draft_is_sweep(const struct draft *draft);

bool sweep_init(struct sweep *sweep, const struct draft *draft, struct error *error);
void sweep_finish(struct sweep *sweep);

/* From each path that varies to its value in this run. */
json_t *sweep_parameters(const struct sweep *sweep, size_t run);
bool sweep_draft(const struct sweep *sweep, size_t run, struct draft *draft, struct error *error);
/* The same for a combination, with a seed that may lie past `repeat`; the first is 0. */
bool sweep_draft_of(const struct sweep *sweep, size_t combination, size_t seed, struct draft *draft,
                    struct error *error);

/* Adds to an error of this run which run it was. */
bool sweep_blame(const struct sweep *sweep, size_t run, struct error *error);
