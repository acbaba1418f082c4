/* Runs parts of a twin whose files have been written. */
#pragma once

#include "study/batch.h"
#include "study/metrics.h"

struct twin_place {
    const json_t *twin;
    const char *file; /* its scenario's path, from whose folder the other files are found */
    struct inputs *inputs;
    void (*progress)(const struct batch_progress *progress);
};

/* NULL, with an error, on failure. See result_json_trim() for `trim`. */
json_t *twin_run(const struct twin_place *place, json_t *scenario, bool trim, struct error *error);

/* A figure of each of a phase's first `count` shards, from the list under `owner.shards`. */
double *shard_figures(const json_t *owner, enum metric_id id, size_t count, struct arena *arena);
