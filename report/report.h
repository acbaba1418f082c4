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
    const char *title; /* of the page; NULL for the usual one */
    json_t *tables;    /* see report_add_table() */
    struct error
        no_plots; /* afterwards, why there are none, if it has a kind: print it and go on */
};

/* Call this before the run: output_prepare() for every name that a report uses. */
bool report_prepare(const char *folder, struct error *error);

/* Puts a table on the page, below the findings. */
void report_add_table(struct report *report, const char *title, const struct table *table);

/* Adds the CSV files, the plots and report.html, and commits all the files together. */
bool report_write(struct report *report, const json_t *result, struct error *error);
void report_finish(struct report *report);
