/* A scenario's expectations, held against its result. */
#pragma once

#include "study/load/params.h"

extern const struct section expect_section;

/* Checks and resolves a scenario's `expect`, which may be NULL. */
bool expect_load(json_t *expectations, struct error *error);

/* Whether the path leads into a sweep's result, and not into that of each run. */
bool expect_path_is_of_sweep(const char *path);
bool expect_is_of_sweep(const json_t *expectation);

/* Whether the brief of a result has every figure that they bound. */
bool expect_fits_brief(const json_t *expectations);

/* The number, flag or null at a path of a result; NULL if there is none. A loan. */
json_t *expect_figure(const json_t *result, const char *path, struct error *error);

/* Adds the verdicts to the result as `expect`. `expectations` is that key of a resolved scenario,
 * and may be NULL. A path that leads to no number or null is an error. The result of a sweep is
 * held against the expectations that are of it, and a run against the others. */
bool expect_judge(const json_t *expectations, json_t *result, struct error *error);

/* Whether every verdict in a result, and in each of its runs, is a pass. */
bool expect_passed(const json_t *result);

/* Finds mistaken paths before the run, in an outline of its result: see result_json_outline(). */
bool expect_foresee(const json_t *expectations, const json_t *outline, struct error *error);
