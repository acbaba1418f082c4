#include "study/estimate.h"

#include "base/memory.h"
#include "study/json/file.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <stdlib.h>

struct estimate estimate_of(const double *samples, size_t count)
{
    struct estimate estimate = {.mean = NAN, .low = NAN, .high = NAN};
    double *known = memory_allocate(count, sizeof *known);
    for (size_t i = 0; i < count; i++) {
        if (!isnan(samples[i])) {
            known[estimate.count++] = samples[i];
        }
    }
    if (estimate.count > 0) {
        estimate.mean = gsl_stats_mean(known, 1, estimate.count);
    }
    if (estimate.count > 1) {
        double n = (double)estimate.count;
        double reach = gsl_cdf_tdist_Pinv(0.975, n - 1) *
                       gsl_stats_sd_m(known, 1, estimate.count, estimate.mean) / sqrt(n);
        estimate.low = estimate.mean - reach;
        estimate.high = estimate.mean + reach;
    }
    free(known);
    return estimate;
}

json_t *estimate_json(struct estimate estimate)
{
    json_t *json = json_pack("{so}", "mean", json_figure(estimate.mean));
    if (estimate.count > 1) {
        json_object_set_new(json, "low", json_figure(estimate.low));
        json_object_set_new(json, "high", json_figure(estimate.high));
    }
    return json;
}
