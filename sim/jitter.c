#include "sim/jitter.h"

#include "base/numbers.h"

#include <math.h>
#include <stddef.h>

/* The integral of the exponential's quantile function over the top `tail` of probability. */
static double tail_mass(double tail)
{
    return tail > 0 ? tail * (1 - log(tail)) : 0;
}

void jitter_init(struct jitter *jitter, double variability, struct random stream)
{
    const size_t count = COUNT_OF(jitter->factors);
    jitter->stream = stream;
    /* Each entry is the mean of its slice of the distribution, so the table's mean is exact. */
    double above = 0;
    for (size_t i = 0; i < count; i++) {
        double mass = tail_mass((double)(i + 1) / (double)count);
        jitter->factors[i] =
            (float)(1 - variability + variability * (mass - above) * (double)count);
        above = mass;
    }
}
