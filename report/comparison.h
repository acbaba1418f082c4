/* Shows measured figures beside simulated ones, from the JSON of `shardsim compare`. */
#pragma once

#include "report/report.h"

/* Puts the tables and the plot into the report, and prints the tables unless `out` is NULL. */
void comparison_show(const json_t *comparison, struct report *report, FILE *out);
