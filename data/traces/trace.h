/* A trace: plain CSV with a row for each request to one key, as caches and disks publish them. */
#pragma once

#include "base/memory.h"
#include "models/replay_log.h"

enum trace_role { TRACE_KEY, TRACE_TIME, TRACE_OPERATION, TRACE_SIZE, TRACE_COUNT, TRACE_ROLES };

enum trace_action { TRACE_READ, TRACE_WRITE, TRACE_DELETE, TRACE_IGNORE, TRACE_ACTIONS };

/* Zeroed for one that the trace lacks. */
struct trace_column {
    const char *heading;
    size_t number; /* from 1, if it has no heading */
};

struct trace_layout {
    struct trace_column columns[TRACE_ROLES];
    const char *field;    /* of the documents, which holds the key */
    int64_t time_unit_ns; /* 0 for seconds, unless the times are too large for that */
    struct path_list names[TRACE_ACTIONS]; /* of operations, before the usual ones */
};

struct trace {
    struct replay replay;
    const struct value *keys; /* the distinct ones, as they first appear */
    const int32_t *sizes;     /* the largest of each; NULL without such a column */
    size_t key_count;
};

/* The trace is made in the arena. NULL, with an error that names the file, on failure. */
const struct trace *trace_read(const char *path, const struct trace_layout *layout,
                               struct arena *arena, struct error *error);
