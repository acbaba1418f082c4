/* The monitor's record over time. When it is full, neighbouring points are joined, and new ones
 * span twice as long. Zeroed but for `shard_total`, it is empty. */
#pragma once

#include "models/result.h"

struct series {
    struct series_point *points;
    size_t count, capacity;
    size_t shard_total;
    int64_t step_ns; /* the least that a point should span */
};

/* Returns a zeroed point at the end, with its shards. */
struct series_point *series_append(struct series *series);

/* Joins the last point to the one before, if both start from `since_ns` on and the last is so short
 * that its rates would be noise. */
void series_absorb_sliver(struct series *series, int64_t since_ns);

/* Copies the points into the result. */
void series_publish(const struct series *series, struct result *result);
void series_finish(struct series *series);
