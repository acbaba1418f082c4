/* The parts of a result that follow the run over time. */
#pragma once

#include "models/result.h"

#include <jansson.h>

json_t *series_json(const struct scenario *scenario, const struct result *result);
json_t *key_space_json(const struct result *result);
