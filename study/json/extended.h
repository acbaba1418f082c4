/* Key values as MongoDB's Extended JSON. */
#pragma once

#include "base/memory.h"
#include "models/scenario.h"

#include <jansson.h>

/* Relaxed, but for the numbers that plain JSON would not bring back. */
json_t *value_json(const struct value *value);
json_t *key_json(const struct key_pattern *pattern, struct key_literal key);

/* Relaxed or canonical. The value's parts are made in the arena. */
bool value_from_json(const json_t *json, struct arena *arena, struct value *value,
                     struct error *error);

/* ISO 8601, from "2024-03-01" to "2024-03-01T12:00:00.250+08:00"; UTC if it names no zone. */
bool date_parse(const char *text, int64_t *milliseconds, struct error *error);
/* NULL outside the years 1000 to 9999. */
json_t *date_json(int64_t milliseconds);
