/* Draws k from 0 to count - 1 with weight (k + 1) ^ -exponent, in constant time and little memory.
 * The first ZIPF_HEAD values are exact. Later ones are drawn evenly within bands 1/256 as wide as
 * their rank, each band with its exact weight. */
#pragma once

#include "base/memory.h"
#include "sim/random.h"

enum { ZIPF_HEAD = 512 };

struct zipf {
    uint64_t count;
    double exponent;
    size_t band_count;
    struct zipf_band {
        uint64_t first;
        uint32_t keep; /* Walker's alias method: the chance, of 2^32, that a draw stays here */
        uint32_t alias;
    } * bands;         /* with one more, whose `first` is `count` */
    double *head_mass; /* the weight below each k up to ZIPF_HEAD */
    double mass;
};

void zipf_init(struct zipf *zipf, uint64_t count, double exponent, struct arena *arena);

/* The chance of a value from `first` to `last`. */
double zipf_share(const struct zipf *zipf, uint64_t first, uint64_t last);

static inline uint64_t zipf_draw(const struct zipf *zipf, uint64_t bits)
{
    uint128 scaled = (uint128)bits * zipf->band_count;
    uint32_t own = (uint32_t)(scaled >> 64);
    const struct zipf_band *band = &zipf->bands[own];
    uint32_t leaves = -(uint32_t)((uint32_t)(scaled >> 32) >= band->keep);
    band = &zipf->bands[own ^ ((own ^ band->alias) & leaves)];
    return band->first + random_below(bits * RANDOM_STRIDE, band[1].first - band->first);
}
