/* The rows of a trace, each read for what it asks. */
#pragma once

#include "data/formats/csv_rows.h"
#include "data/traces/trace.h"

struct trace_row {
    const char *key; /* valid until the next row is read; NULL at the end of the file */
    enum trace_action action;
    long double time_ns;
    int64_t size_bytes, count;
};

struct trace_rows {
    const struct trace_layout *layout;
    struct input input;
    struct csv_rows csv;
    size_t cells[TRACE_ROLES]; /* from 1; 0 for none */
    size_t width;              /* of most rows */
    char separator;
    bool started;        /* the titles and the header are behind */
    int64_t joined_keys; /* that hold the separator without quotes */
};

bool trace_rows_init(struct trace_rows *rows, const char *path, const struct trace_layout *layout,
                     struct error *error);
void trace_rows_finish(struct trace_rows *rows);

/* An error names the line. */
bool trace_rows_next(struct trace_rows *rows, struct trace_row *row, struct error *error);
