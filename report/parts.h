/* The parts of what --out writes, for report.c to put together. Each list of names ends with NULL.
 */
#pragma once

#include "report/report.h"

extern const char *const csv_file_names[];
void csv_files_add(struct output *output, const json_t *result);

extern const char *const series_plot_names[];
void series_plots_add(struct plots *plots, const json_t *result);

extern const char *const sweep_plot_names[];
void sweep_plots_add(struct plots *plots, const json_t *result);

/* The page draws the usual plots itself, and shows the command's own: the first `own_plots`. */
void page_write(FILE *out, const struct report *report, size_t own_plots, const json_t *result);

/* Adds search.csv and the plot of what a search tried. */
void search_files_add(struct report *report, const json_t *search);
