/* A scenario's expectations, held against its result. */
#pragma once

#include "base/error.h"

#include <jansson.h>

/* Adds the verdicts to the result as `expect`. `expectations` is that key of a resolved scenario,
 * and may be NULL. A path that leads to no number or null is an error. */
bool expect_judge(const json_t *expectations, json_t *result, struct error *error);

/* Whether every verdict in a result, and in each of its runs, is a pass. */
bool expect_passed(const json_t *result);
