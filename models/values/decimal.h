/* Exact arithmetic on MongoDB's decimals, as far as their order and their hash need it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { DECIMAL_BYTES = 16 };

/* coefficient * 10^exponent. Equal numbers have equal parts: the coefficient is stretched to 34
 * digits, unless it is zero, and then so is the exponent. */
struct decimal {
    __int128 coefficient;
    int exponent;
    bool cut; /* it is a double that has further digits */
};

/* From BSON's bytes, which must hold a finite number. */
struct decimal decimal_from_bytes(const char *bytes);
struct decimal decimal_from_integer(int64_t integer);

/* It must be finite. */
struct decimal decimal_from_real(double real);

int decimal_compare(struct decimal a, struct decimal b);

/* The nearest integer, the even one of two, or the end of the range that the number is past. */
int64_t decimal_round(struct decimal number);

/* Whether it has at most 15 digits, so that no other such number has the same nearest double. */
bool decimal_is_short(struct decimal number);
