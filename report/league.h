/* Shows the result of a league, which docs/league.md describes. */
#pragma once

#include "report/report.h"

/* Sentences on who won, by how much, and what harm the winner does. */
json_t *league_findings(const json_t *league);

void league_print(const json_t *league, FILE *out);

/* Adds the tables, league.csv and the plot of shortfall against bytes moved. */
void league_report(struct report *report, const json_t *league);
