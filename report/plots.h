/* Draws plots with gnuplot, from the scripts in plots/. plots/style.gp says what a script may
 * count on. Users' text reaches gnuplot only as data. A zeroed list of plots is empty. */
#pragma once

#include "base/output.h"
#include "report/csv.h"

enum { PLOT_FORMATS = 3 };
extern const char *const plot_endings[PLOT_FORMATS];

struct plots {
    struct plot *first;
    size_t count;
};

/* Adds a plot that `script`, such as "lines.gp", draws. Write its table, heading first, to the CSV
 * that comes back. `settings` is gnuplot code to run before the script, and never users' text. */
struct csv *plots_add(struct plots *plots, const char *name, const char *script,
                      const char *settings);

/* Adds plots/NAME.svg, .png and .pdf to the output. If it fails, as it does without gnuplot,
 * it has added no picture, and the output is still good to commit. */
bool plots_draw(struct plots *plots, struct output *output, struct error *error);
/* After a draw, the plot's SVG text; NULL if it has none. */
const char *plots_svg(const struct plots *plots, size_t index);
void plots_finish(struct plots *plots);
