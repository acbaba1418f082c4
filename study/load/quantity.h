/* Sizes and durations, which users write as a number and a unit. */
#pragma once

#include "base/error.h"

#include <jansson.h>
#include <stdint.h>

struct quantity;
extern const struct quantity quantity_bytes, quantity_ns;

/* The amount is rounded to a whole number of bytes or nanoseconds. */
bool quantity_parse(const struct quantity *quantity, const json_t *json, long double *amount,
                    struct error *error);

/* Exact, in the largest unit that keeps it whole. */
json_t *quantity_json(const struct quantity *quantity, int64_t amount);

/* The name and size of the largest unit that is no more than the amount. */
const char *quantity_unit(const struct quantity *quantity, double amount, double *size);

/* A regular expression for the JSON Schema. */
const char *quantity_pattern(const struct quantity *quantity);
