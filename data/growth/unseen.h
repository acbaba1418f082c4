/* How much a sample overstates the values that it happens to hold.
 *
 * A value seen twice among a thousand rare ones is not a five-hundredth of the collection; the
 * rest of that share belongs to values that the sample missed. Good and Turing's estimate of its
 * true frequency is noisy, so it is read from a mixture of Poisson distributions fitted to the
 * counts, which is the smooth form of the same idea. */
#pragma once

#include <stdint.h>

enum { UNSEEN_FREQUENCY_MAX = 40 }; /* commoner values are taken as they are */

struct unseen {
    double values_seen[UNSEEN_FREQUENCY_MAX + 1]; /* how many values occur that many times */
    double spreads[UNSEEN_FREQUENCY_MAX + 1];     /* that frequency over the estimated true one */
};

/* Fills in the spreads. If no value repeats they are infinite. */
void unseen_estimate(struct unseen *unseen);

/* The spread of a value of any frequency, as a whole number from 1 to UINT32_MAX. */
uint32_t unseen_spread(const struct unseen *unseen, uint32_t frequency);
