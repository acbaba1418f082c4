/* Splits CSV into rows of cells, with libcsv. */
#pragma once

#include "data/formats/input.h"

#include <csv.h>

enum { CSV_ROWS_SNIFFED = 20 };

struct csv_rows {
    struct csv_parser parser;
    char *text; /* the cells, each ended by a zero byte */
    size_t text_size, text_capacity;
    size_t *starts;
    size_t cell_count, cell_capacity;
    size_t width;  /* up to the last cell that is not empty */
    size_t filled; /* cells that are not empty */
    bool complete;
    int64_t lines_passed, line;
};

/* The comma, semicolon, tab or bar that splits the first rows most evenly, and into how many. */
char csv_rows_separator(const struct input *input, size_t *cells);

void csv_rows_init(struct csv_rows *rows, char separator);
void csv_rows_finish(struct csv_rows *rows);

/* Passes over empty rows. At the end of the file no cell is filled. */
bool csv_rows_next(struct csv_rows *rows, struct input *input, struct error *error);

/* "" past the row's end. */
const char *csv_rows_cell(const struct csv_rows *rows, size_t cell);
