/* A result in the form that users keep, which docs/results.md describes. */
#pragma once

#include "models/result.h"
#include "study/load/load.h"

enum { RESULT_FORMAT = 1 };

/* Without `expect`, which study/expect.h adds. What the result lacks is left out or null. */
json_t *result_json(const struct loaded_scenario *loaded, const struct result *result);

/* Without all that grows with a run's length: the chunks, series, key space and decisions. */
json_t *result_json_brief(const struct loaded_scenario *loaded, const struct result *result);

/* Whether a path leads into a part that a brief is sure to have. */
bool result_json_brief_has(const char *path);

/* Makes a brief of a whole result. */
void result_json_trim(json_t *result);

/* The keys that each phase will have, with no figures behind them and no shards. */
json_t *result_json_outline(const struct scenario *scenario);
