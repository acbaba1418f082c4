#include "data/growth/unseen.h"

#include <math.h>
#include <stdbool.h>

enum { RATES = 72, FREQUENCIES = UNSEEN_FREQUENCY_MAX + 1, ROUNDS = 400 };

/* The kinds of value in the mixture: each is expected `rate` times in a sample of this size. */
struct mixture {
    double rates[RATES], weights[RATES];
    double chances[FREQUENCIES][RATES]; /* of that frequency, given that it is in the counts */
};

static void mixture_init(struct mixture *mixture)
{
    for (int k = 0; k < RATES; k++) {
        double rate = UNSEEN_FREQUENCY_MAX * pow(0.8, k);
        double term = 1, total = 0;
        for (int frequency = 1; frequency < FREQUENCIES; frequency++) {
            term *= rate / frequency;
            total += mixture->chances[frequency][k] = term;
        }
        for (int frequency = 1; frequency < FREQUENCIES; frequency++) {
            mixture->chances[frequency][k] /= total;
        }
        mixture->rates[k] = rate;
        mixture->weights[k] = 1;
    }
}

static double likelihood(const struct mixture *mixture, int frequency)
{
    double sum = 0;
    for (int k = 0; k < RATES; k++) {
        sum += mixture->weights[k] * mixture->chances[frequency][k];
    }
    return sum;
}

/* One round of expectation and maximisation. */
static void refit(struct mixture *mixture, const double *values_seen)
{
    double weights[RATES] = {0};
    for (int frequency = 1; frequency < FREQUENCIES; frequency++) {
        if (values_seen[frequency] > 0) {
            double scale = values_seen[frequency] / likelihood(mixture, frequency);
            for (int k = 0; k < RATES; k++) {
                weights[k] += scale * mixture->weights[k] * mixture->chances[frequency][k];
            }
        }
    }
    for (int k = 0; k < RATES; k++) {
        mixture->weights[k] = fmax(weights[k], 1e-30); /* subnormal numbers are slow */
    }
}

void unseen_estimate(struct unseen *unseen)
{
    bool repeats = false;
    for (int frequency = 1; frequency < FREQUENCIES; frequency++) {
        unseen->spreads[frequency] = 1;
        repeats |= frequency > 1 && unseen->values_seen[frequency] > 0;
    }
    /* Without a value seen once there is no sign of any missed, and one or two are strays. */
    if (unseen->values_seen[1] < 3) {
        return;
    }
    if (!repeats) {
        unseen->spreads[1] = INFINITY;
        return;
    }
    struct mixture mixture;
    mixture_init(&mixture);
    for (int round = 0; round < ROUNDS; round++) {
        refit(&mixture, unseen->values_seen);
    }
    for (int frequency = 1; frequency < FREQUENCIES; frequency++) {
        double expected = 0;
        for (int k = 0; k < RATES; k++) {
            expected += mixture.weights[k] * mixture.chances[frequency][k] * mixture.rates[k];
        }
        unseen->spreads[frequency] = frequency * likelihood(&mixture, frequency) / expected;
    }
}

uint32_t unseen_spread(const struct unseen *unseen, uint32_t frequency)
{
    double spread = frequency <= UNSEEN_FREQUENCY_MAX ? unseen->spreads[frequency] : 1;
    return (uint32_t)fmin(fmax(round(spread), 1), UINT32_MAX);
}
