#include "sim/zipf.h"

#include <gsl/gsl_randist.h>
#include <math.h>
#include <stdlib.h>

static uint64_t band_end(const struct zipf *zipf, uint64_t first)
{
    uint64_t end = first + (first < ZIPF_HEAD ? 1 : first / 256);
    return end < zipf->count ? end : zipf->count;
}

/* The weight of first <= k < end. Past the head, an integral is within a millionth of the sum. */
static double mass_between(const struct zipf *zipf, uint64_t first, uint64_t end)
{
    double mass = 0;
    if (first < ZIPF_HEAD) {
        uint64_t head_end = end < ZIPF_HEAD ? end : ZIPF_HEAD;
        mass = zipf->head_mass[head_end] - zipf->head_mass[first];
        first = head_end;
    }
    if (first < end) {
        double from = (double)first + 0.5;
        double growth = log1p((double)(end - first) / from);
        double power = 1 - zipf->exponent;
        mass += pow(from, power) * (power == 0 ? growth : expm1(power * growth) / power);
    }
    return mass;
}

static void link_aliases(struct zipf *zipf)
{
    double *weights = memory_allocate(zipf->band_count, sizeof *weights);
    for (size_t i = 0; i < zipf->band_count; i++) {
        weights[i] = mass_between(zipf, zipf->bands[i].first, zipf->bands[i + 1].first);
    }
    gsl_ran_discrete_t *table = memory_checked(gsl_ran_discrete_preproc(zipf->band_count, weights));
    for (size_t i = 0; i < zipf->band_count; i++) {
        /* GSL stores (i + chance) / bands. */
        double keep = table->F[i] * (double)zipf->band_count - (double)i;
        zipf->bands[i].keep = (uint32_t)fmax(0, fmin(keep * 0x1p32, UINT32_MAX));
        zipf->bands[i].alias = (uint32_t)table->A[i];
    }
    gsl_ran_discrete_free(table);
    free(weights);
}

void zipf_init(struct zipf *zipf, uint64_t count, double exponent, struct arena *arena)
{
    *zipf = (struct zipf){.count = count, .exponent = exponent};
    zipf->head_mass = arena_allocate(arena, ZIPF_HEAD + 1, sizeof *zipf->head_mass);
    for (size_t k = 0; k < ZIPF_HEAD; k++) {
        zipf->head_mass[k + 1] = zipf->head_mass[k] + pow((double)k + 1, -exponent);
    }
    zipf->mass = mass_between(zipf, 0, count);
    for (uint64_t first = 0; first < count; first = band_end(zipf, first)) {
        zipf->band_count++;
    }
    zipf->bands = arena_allocate(arena, zipf->band_count + 1, sizeof *zipf->bands);
    for (size_t i = 0; i < zipf->band_count; i++) {
        zipf->bands[i + 1].first = band_end(zipf, zipf->bands[i].first);
    }
    link_aliases(zipf);
}

double zipf_share(const struct zipf *zipf, uint64_t first, uint64_t last)
{
    return mass_between(zipf, first, last + 1) / zipf->mass;
}
