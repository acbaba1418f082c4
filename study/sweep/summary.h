/* What the seeds of each combination have in common. */
#pragma once

#include <jansson.h>

/* The `summary` of docs/results.md. Neighbours with the same `parameters` form one entry. */
json_t *sweep_summarize(const json_t *runs);
