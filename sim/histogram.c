#include "sim/histogram.h"

#include <math.h>
#include <string.h>

void histogram_merge(struct histogram *into, const struct histogram *from)
{
    for (size_t i = 0; from->count && i < HISTOGRAM_BUCKETS; i++) {
        into->buckets[i] += from->buckets[i];
    }
    into->count += from->count;
    into->sum += from->sum;
}

void histogram_clear(struct histogram *histogram)
{
    if (histogram->count) {
        memset(histogram, 0, sizeof *histogram);
    }
}

double histogram_quantile(const struct histogram *histogram, double quantile)
{
    enum { STEPS = 1 << HISTOGRAM_BITS };
    if (!histogram->count) {
        return NAN;
    }
    int64_t rank = (int64_t)fmax(1, ceil(quantile * (double)histogram->count));
    int bucket = 0;
    for (; rank > histogram->buckets[bucket]; bucket++) {
        rank -= histogram->buckets[bucket];
    }
    double within = ((double)rank - 0.5) / (double)histogram->buckets[bucket];
    return ldexp(STEPS + bucket % STEPS + within, bucket / STEPS - 1 - HISTOGRAM_BITS);
}
