#include "models/values/decimal.h"

#include <endian.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef __int128 wide;

enum { DIGITS = 34, EXPONENT_BIAS = 6176 };

#define TEN_TO_THE_17 ((wide)INT64_C(100000000000000000))
#define COEFFICIENT_LIMIT (TEN_TO_THE_17 * TEN_TO_THE_17)

static struct decimal stretched(bool negative, wide magnitude, int exponent)
{
    if (!magnitude) {
        return (struct decimal){0};
    }
    for (; magnitude < COEFFICIENT_LIMIT / 10; exponent--) {
        magnitude *= 10;
    }
    return (struct decimal){negative ? -magnitude : magnitude, exponent, false};
}

/* IEEE 754's binary encoding: a sign, 14 bits of exponent and 113 of coefficient. A coefficient
 * that is too large counts as zero, as does the form whose exponent starts with two ones. */
struct decimal decimal_from_bytes(const char *bytes)
{
    uint64_t words[2];
    memcpy(words, bytes, sizeof words);
    uint64_t high = le64toh(words[1]);
    wide magnitude = (wide)(high & ((UINT64_C(1) << 49) - 1)) << 64 | le64toh(words[0]);
    bool zero = (high >> 61 & 3) == 3 || magnitude >= COEFFICIENT_LIMIT;
    return stretched(high >> 63, zero ? 0 : magnitude, (int)(high >> 49 & 0x3fff) - EXPONENT_BIAS);
}

struct decimal decimal_from_integer(int64_t integer)
{
    return stretched(integer < 0, integer < 0 ? -(wide)integer : integer, 0);
}

struct decimal decimal_from_real(double real)
{
    /* No double has so many zeros or nines in a row that rounding here would hide a digit. */
    enum { PRINTED_DIGITS = 2 * DIGITS };
    char text[PRINTED_DIGITS + 16];
    snprintf(text, sizeof text, "%.*e", PRINTED_DIGITS - 1, fabs(real));
    wide magnitude = text[0] - '0';
    const char *next = text + strlen("1.");
    for (int i = 1; i < DIGITS; i++) {
        magnitude = magnitude * 10 + (*next++ - '0');
    }
    int exponent = (int)strtol(strchr(next, 'e') + 1, NULL, 10) - (DIGITS - 1);
    struct decimal number = stretched(real < 0, magnitude, exponent);
    number.cut = next[strspn(next, "0")] != 'e';
    return number;
}

static int sign_of(wide number)
{
    return (number > 0) - (number < 0);
}

int decimal_compare(struct decimal a, struct decimal b)
{
    int sign = sign_of(a.coefficient);
    if (sign == sign_of(b.coefficient) && a.exponent != b.exponent) {
        return a.exponent > b.exponent ? sign : -sign;
    }
    return a.coefficient == b.coefficient ? sign * (a.cut - b.cut)
                                          : sign_of(a.coefficient - b.coefficient);
}

int64_t decimal_round(struct decimal number)
{
    if (number.exponent < -DIGITS) {
        return 0;
    }
    wide unit = 1;
    for (int i = number.exponent; i < 0; i++) {
        unit *= 10;
    }
    int sign = sign_of(number.coefficient);
    wide whole = number.coefficient / unit, twice_rest = 2 * sign * (number.coefficient % unit);
    whole += twice_rest > unit || (twice_rest == unit && whole % 2) ? sign : 0;
    return whole > INT64_MAX ? INT64_MAX : whole < INT64_MIN ? INT64_MIN : (int64_t)whole;
}

bool decimal_is_short(struct decimal number)
{
    return number.coefficient % (TEN_TO_THE_17 * 100) == 0;
}
