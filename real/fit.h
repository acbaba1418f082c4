/* Fits a profile's costs to measured results, by running the simulator inside GSL's
 * Levenberg-Marquardt method. docs/measuring.md describes the objective. */
#pragma once

#include "real/experiments.h"

struct fitted_cost {
    const struct param *param;
    bool used;     /* some measured figure depends on it; otherwise it keeps its starting value */
    double factor; /* the data allow it to be this many times larger or smaller (95%) */
    bool pinned;   /* it is used, and the factor is small */
};

struct fit {
    struct hardware hardware; /* the start, and afterwards the result */
    struct fitted_cost costs[sizeof(struct hardware) / sizeof(double)];
    size_t cost_count;
};

bool fit_costs(struct fit *fit, const struct experiments *experiments, int jobs,
               struct error *error);

/* For each cost its `name`, `value`, `used`, `factor` and `pinned`. */
json_t *fit_costs_json(const struct fit *fit);

/* The profile as a file has it, saying how it was made. If the measured processes shared a host, so
 * do the profile's. */
json_t *fit_profile_json(const struct fit *fit, const struct experiments *experiments);
