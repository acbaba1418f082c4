/* Random numbers, inlined. A stream is named, so one source of randomness never shifts another, and
 * it is counter-based, so its n-th number can be had without the ones before. */
#pragma once

#include <stdint.h>

__extension__ typedef unsigned __int128 uint128;

struct random {
    uint64_t state;
};

#define RANDOM_STRIDE UINT64_C(0x9e3779b97f4a7c15) /* 2^64 over the golden ratio */

/* SplitMix64's output function. */
static inline uint64_t random_mix(uint64_t x)
{
    x = (x ^ x >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    x = (x ^ x >> 27) * UINT64_C(0x94d049bb133111eb);
    return x ^ x >> 31;
}

static inline uint64_t random_mix_wide(uint128 x)
{
    return random_mix((uint64_t)x + (uint64_t)(x >> 64) * RANDOM_STRIDE);
}

static inline struct random random_stream(uint64_t seed, const char *name)
{
    uint64_t state = random_mix(seed + RANDOM_STRIDE);
    for (; *name; name++) {
        state = random_mix(state + RANDOM_STRIDE + (unsigned char)*name);
    }
    return (struct random){state};
}

static inline uint64_t random_at(struct random stream, int64_t index)
{
    return random_mix(stream.state + (uint64_t)index * RANDOM_STRIDE);
}

static inline struct random random_substream(struct random stream, int64_t index)
{
    return (struct random){random_at(stream, index)};
}

static inline uint64_t random_next(struct random *stream)
{
    return random_mix(stream->state += RANDOM_STRIDE);
}

/* Random bits as one of 0 to count - 1. */
static inline uint64_t random_below(uint64_t bits, uint64_t count)
{
    return (uint64_t)((uint128)bits * count >> 64);
}

/* Random bits as a number in [0, 1). */
static inline double random_unit(uint64_t bits)
{
    return (double)(int64_t)(bits >> 11) * 0x1p-53;
}

/* A shuffle of the numbers below 2^width, for a width from 1 to 63. Each step is invertible. */
static inline uint64_t random_shuffled(struct random stream, uint64_t number, int width)
{
    uint64_t mask = (UINT64_C(1) << width) - 1;
    for (int round = 0; round < 3; round++) {
        number = (number + (stream.state >> 11 * round)) * UINT64_C(0xbf58476d1ce4e5b9) & mask;
        number ^= number >> (width + 1) / 2;
    }
    return number;
}
