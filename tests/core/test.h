/* cmocka, with the headers that it needs before it. */
#pragma once

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#define TEST(name) static void name(void **state __attribute__((unused)))

#define assert_close(actual, expected, share)                                                      \
    assert_float_equal((float)(actual), (float)(expected),                                         \
                       (float)(fabs((double)(expected)) * (share)))
