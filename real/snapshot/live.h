/* Takes the snapshot of a running cluster. It only reads, with one request at a time, and gives
 * each request a limit. What the account may not see becomes a note in the snapshot. */
#pragma once

#include "data/snapshot/snapshot.h"

struct live_request {
    const char *uri;           /* of a mongos; it reaches no note and no error */
    int64_t sample_size;       /* the most documents from one collection; 0 to read none */
    const char *const *fields; /* to sample besides those of keys and indexes */
    size_t field_count;
    int64_t watch_ns; /* over which to measure rates; 0 not to */
    void (*progress)(const char *step, size_t done, size_t total);
};

/* The snapshot is empty, and is not complete afterwards. */
bool snapshot_read_live(struct snapshot *snapshot, const struct live_request *request,
                        struct error *error);
