/* Measured figures beside simulated ones. docs/measuring.md describes the JSON. */
#pragma once

#include "real/experiments.h"

/* `simulated` is an array with a result for each experiment. */
json_t *comparison_json(const struct experiments *experiments, const json_t *simulated);

/* Takes each experiment's result from those that the user gave. NULL if one is missing. */
json_t *comparison_match(const struct experiments *experiments, const json_t *candidates,
                         struct error *error);
