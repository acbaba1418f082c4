/* Random factors with a mean of 1, by which service times vary: a constant plus an exponential,
 * drawn from a table so that no logarithm is taken. */
#pragma once

#include "sim/random.h"

enum { JITTER_BITS = 11 };

struct jitter {
    struct random stream;
    float factors[1 << JITTER_BITS];
};

/* `variability` is the standard deviation: 0 for a constant, 1 for a pure exponential. */
void jitter_init(struct jitter *jitter, double variability, struct random stream);

/* For a caller with a stream of its own. */
static inline double jitter_of(const struct jitter *jitter, uint64_t bits)
{
    return jitter->factors[bits >> (64 - JITTER_BITS)];
}

static inline double jitter_next(struct jitter *jitter)
{
    /* The top bits of a linear congruential step are random enough for a table this small. */
    jitter->stream.state = jitter->stream.state * UINT64_C(0xd1342543de82ef95) + 1;
    return jitter_of(jitter, jitter->stream.state);
}
