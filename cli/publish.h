/* The last step of a command: its result goes to the user as the options ask. */
#pragma once

#include "cli/options.h"
#include "report/report.h"
#include "study/sweep/store.h"

/* With --out: adds `result` to the report as result.json, writes the report drawn from `drawn`
 * (often the same JSON), and says where it went. Without --out it does nothing. The caller has
 * added its own tables, plots and files, and finishes the report. */
bool publish_report(const struct options *options, struct report *report, const json_t *result,
                    const json_t *drawn, struct error *error);

/* All of it for the result of one run: --out, then --json or the summary, then failed expectations.
 * Returns the exit status. */
int publish_result(const struct options *options, const json_t *result);

/* The same for a sweep whose runs are all in the store. */
int publish_sweep(const struct options *options, struct store *store);
