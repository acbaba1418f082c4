/* Which of a run's figures rest on hardware that nobody has described: on values that are still
 * those of a shipped profile. */
#pragma once

#include "models/result.h"

#include <jansson.h>

/* Returns the keys of the profile that are assumed and that mattered, and if there are any adds a
 * sentence to `findings`. */
json_t *assumptions_json(const struct scenario *scenario, const struct result *result,
                         json_t *findings);
