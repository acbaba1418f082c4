/* What the page's scripts get of a result: all that they show, and small enough to mail. */
#pragma once

#include <jansson.h>

enum { DIGEST_FLAGS = JSON_COMPACT | JSON_REAL_PRECISION(15) };

json_t *digest_run(const json_t *run);

/* Each phase and each member of a together, with its times. */
json_t *digest_phases(const json_t *run);

/* Adds the run's `routing` tables and its `decisions`, with the `keys` that both refer to. */
void digest_add_log(json_t *digest, const json_t *run);

/* The comparison of a sweep's combinations, with the first run of each for as many as fit. NULL
 * for any other result. */
json_t *digest_sweep(const json_t *result);
