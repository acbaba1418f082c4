/* What several seeds say about one figure. */
#pragma once

#include <jansson.h>

/* The mean and its 95% confidence interval by Student's t. What cannot be known is NAN. */
struct estimate {
    double mean, low, high;
    size_t count;
};

/* Samples that are NAN are left out. */
struct estimate estimate_of(const double *samples, size_t count);

/* `mean`, with `low` and `high` if there were several samples. */
json_t *estimate_json(struct estimate estimate);
