/* A log-linear histogram of durations: 64 buckets for each doubling, so quantiles are within 1%.
 * Zeroed, it is empty. */
#pragma once

#include <float.h>
#include <stdint.h>
#include <string.h>

enum { HISTOGRAM_BITS = 6, HISTOGRAM_BUCKETS = 65 << HISTOGRAM_BITS };

struct histogram {
    int64_t count;
    double sum;
    int64_t buckets[HISTOGRAM_BUCKETS];
};

/* A double's exponent and the first bits of its fraction are the bucket. Adding a half gives 0 an
 * exponent too. */
static inline void histogram_add(struct histogram *histogram, int64_t value)
{
    enum { FIRST_BUCKET = (DBL_MAX_EXP - 2) << HISTOGRAM_BITS };
    double real = (double)value, positive = real + 0.5;
    uint64_t bits;
    memcpy(&bits, &positive, sizeof bits);
    histogram->buckets[(bits >> (DBL_MANT_DIG - 1 - HISTOGRAM_BITS)) - FIRST_BUCKET]++;
    histogram->count++;
    histogram->sum += real;
}

void histogram_merge(struct histogram *into, const struct histogram *from);
void histogram_clear(struct histogram *histogram);

/* By nearest rank; NAN if it is empty. */
double histogram_quantile(const struct histogram *histogram, double quantile);
