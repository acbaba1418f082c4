/* Shows the result of a search, which docs/sweeps.md describes. */
#pragma once

#include "report/report.h"

/* Sentences on the answer, and on how far it can be trusted. */
json_t *search_findings(const json_t *search);

void search_print(const json_t *search, FILE *out);

/* Adds the table of what was tried, search.csv and the plot. */
void search_report(struct report *report, const json_t *search);
