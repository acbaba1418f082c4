/* A table of text, for the terminal and for the report page. A zeroed table is empty. Its first row
 * is the heading. A column whose cells all start as numbers do is aligned to the right. Cells may
 * hold users' text. */
#pragma once

#include "base/error.h"

#include <jansson.h>
#include <stdio.h>

struct table {
    json_t *rows; /* arrays of strings */
};

/* Starts a row with these cells, if any: table_row(&table, "Policy", "Moved", NULL). */
__attribute__((sentinel)) void table_row(struct table *table, ...);
/* Adds a cell to the last row. */
PRINTF_LIKE(2) void table_cell(struct table *table, const char *format, ...);
void table_print(const struct table *table, FILE *out);
void table_finish(struct table *table);
