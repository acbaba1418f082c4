/* A router turns a query on a time series into one on its buckets. This turns it back. */
#pragma once

#include "data/values.h"

/* Appends the items of a pipeline, with a $match in place of the stage that unpacks buckets.
 * `meta_field`, which may be NULL, serves where no stage names one. */
void buckets_append_stages(bson_t *to, const bson_iter_t *stages, const char *meta_field);
