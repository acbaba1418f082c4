/* cmocka, with the headers that it needs before it. */
#pragma once

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#define TEST(name) static void name(void **state __attribute__((unused)))

/* cmocka's own assertion on floats passes on NaN, so it is not to be used. */
#undef assert_float_equal

#define assert_within(actual, expected, margin)                                                    \
    check_within((double)(actual), (double)(expected), (double)(margin), __FILE__, __LINE__)
#define assert_close(actual, expected, share)                                                      \
    assert_within(actual, expected, fabs((double)(expected)) * (share))

static inline void check_within(double actual, double expected, double margin, const char *file,
                                int line)
{
    if (!(fabs(actual - expected) <= margin)) {
        print_error("%.9g is not within %.3g of %.9g\n", actual, margin, expected);
        _fail(file, line);
    }
}
