/* Units and the small arithmetic that every module needs. */
#pragma once

#include <stdint.h>

#define MICROSECOND_NS INT64_C(1000)
#define MILLISECOND_NS INT64_C(1000000)
#define SECOND_NS INT64_C(1000000000)
#define MINUTE_NS (60 * SECOND_NS)
#define HOUR_NS (60 * MINUTE_NS)
#define DAY_NS (24 * HOUR_NS)

#define KIB INT64_C(1024)
#define MIB (1024 * KIB)
#define GIB (1024 * MIB)
#define TIB (1024 * GIB)

/* For code on the path of every operation, whose callers pass constants that should shape it. */
#define ALWAYS_INLINE static inline __attribute__((always_inline))
/* For the rest of that code's cases, which would otherwise crowd its registers. */
#define OUT_OF_LINE static __attribute__((noinline, unused))
/* Also compiles the function for newer processors. Its results are the same on all. */
#if defined(__x86_64__) && !defined(__clang__)
#define FOR_EACH_PROCESSOR __attribute__((target_clones("arch=x86-64-v3", "default")))
#else
#define FOR_EACH_PROCESSOR
#endif
/* Makes the compiler keep a value as it is, where it would work it out anew at greater cost. */
#define OPAQUE(variable) __asm__("" : "+r"(variable))
/* Lets the compiler drop later tests of the condition. The sanitized build checks it. */
#define ASSUME(condition) ((condition) ? (void)0 : __builtin_unreachable())
#define RARELY(condition) __builtin_expect(!!(condition), 0)

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

static inline int64_t min64(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t max64(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

/* For numbers that are not NaN, these take one instruction where fmin and fmax take a call. */
static inline double min_real(double a, double b)
{
    return a < b ? a : b;
}

static inline double max_real(double a, double b)
{
    return a > b ? a : b;
}

/* How many bits it takes to write the value; none for zero. */
static inline int bit_width(uint64_t value)
{
    return value ? 64 - __builtin_clzll(value) : 0;
}
