/* Writes CSV that pandas, R and spreadsheets read as it is. Set `out` and zero the rest. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdio.h>

struct csv {
    FILE *out;
    bool for_plot; /* text becomes a short label that gnuplot reads, and a gap becomes NaN */
    bool in_row;
};

/* Text that a spreadsheet would take for a formula gets an apostrophe in front. */
void csv_text(struct csv *csv, const char *text);
/* NAN leaves the cell empty. */
void csv_number(struct csv *csv, double number);
/* NULL and null leave the cell empty; an object or an array is written as JSON. */
void csv_value(struct csv *csv, const json_t *value);
void csv_end_row(struct csv *csv);
/* A whole row of text: csv_heading(csv, "policy", "moved_bytes", NULL). */
__attribute__((sentinel)) void csv_heading(struct csv *csv, ...);
