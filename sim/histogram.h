/* A log-linear histogram of durations: 64 buckets for each doubling, so quantiles are within 1%.
 * Zeroed, it is empty. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { HISTOGRAM_BITS = 6, HISTOGRAM_BUCKETS = (64 - HISTOGRAM_BITS) << HISTOGRAM_BITS };

struct histogram {
    int64_t count;
    double sum;
    int64_t buckets[HISTOGRAM_BUCKETS];
};

/* The value is not negative. */
static inline void histogram_add(struct histogram *histogram, int64_t value)
{
    int shift = 63 - HISTOGRAM_BITS - __builtin_clzll((uint64_t)value | 1 << HISTOGRAM_BITS);
    histogram->buckets[((size_t)shift << HISTOGRAM_BITS) + (size_t)(value >> shift)]++;
    histogram->count++;
    histogram->sum += (double)value;
}

void histogram_merge(struct histogram *into, const struct histogram *from);
void histogram_clear(struct histogram *histogram);

/* By nearest rank; NAN if it is empty. */
double histogram_quantile(const struct histogram *histogram, double quantile);
