/* Shows a result to people. It reads only the JSON of docs/results.md: one run, or a sweep with
 * `runs` and `summary`. Either may have `findings`. */
#pragma once

#include "report/plots.h"
#include "report/table.h"

/* The summary for a terminal. */
void report_print(const json_t *result, FILE *out);

/* What --out writes. Set `files.folder` and zero the rest. A command adds result.json, and anything
 * else of its own, to `files` and `plots`, and then calls report_write(). */
struct report {
    struct output files;
    struct plots plots;
    const char *title;   /* of the page; NULL for a run's */
    const char *subject; /* follows the title: the files that it is about */
    json_t *verdicts, *tables, *commands;
    struct error
        no_plots; /* afterwards, why there are none, if it has a kind: print it and go on */
};

/* Call this before the run: output_prepare() for every name that a report uses. */
bool report_prepare(const char *folder, struct error *error);

/* Puts a sentence at the top of the page, before the result's own findings. */
void report_add_verdict(struct report *report, const char *text);

/* Puts a table on the page, below the findings. */
void report_add_table(struct report *report, const char *title, const struct table *table);

/* Puts a legend or a remark under the table that was added last. */
void report_add_note(struct report *report, const char *text);

/* Lines for the reader to run, with a button that copies them. The first that are added open the
 * page, and any others close it. */
void report_add_commands(struct report *report, const char *title, const char *text);

/* Adds the CSV files, the plots and report.html, and commits all the files together. */
bool report_write(struct report *report, const json_t *result, struct error *error);
void report_finish(struct report *report);
