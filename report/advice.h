/* Shows the result of `advise`, which docs/advise.md describes. */
#pragma once

#include "report/report.h"

void advice_print(const json_t *advice, FILE *out);

/* Adds the tables, the plot, and each key's scenario as keys/RANK.json. */
void advice_add_to_report(const json_t *advice, struct report *report);
