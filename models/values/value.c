#include "models/values/value.h"

#include "models/values/decimal.h"

#include <math.h>
#include <string.h>

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

int value_rank(enum value_type type)
{
    static const int ranks[] = {
        [VALUE_MIN_KEY] = -1,   [VALUE_NULL] = 5,    [VALUE_INTEGER] = 10,  [VALUE_REAL] = 10,
        [VALUE_STRING] = 15,    [VALUE_OBJECT] = 20, [VALUE_ARRAY] = 25,    [VALUE_BINARY] = 30,
        [VALUE_OBJECT_ID] = 35, [VALUE_BOOL] = 40,   [VALUE_DATE] = 45,     [VALUE_TIMESTAMP] = 47,
        [VALUE_REGEX] = 50,     [VALUE_CODE] = 60,   [VALUE_MAX_KEY] = 127,
    };
    return ranks[type];
}

static struct decimal exact_number(const struct value *value)
{
    return value_is_decimal(value)     ? decimal_from_bytes(value->bytes)
           : value->type == VALUE_REAL ? decimal_from_real(value->real)
                                       : decimal_from_integer(value->integer);
}

/* Rounding keeps order, so only numbers with the same nearest double need all their digits. */
static int compare_with_decimal(const struct value *a, const struct value *b)
{
    double x = a->type == VALUE_REAL ? a->real : (double)a->integer;
    double y = b->type == VALUE_REAL ? b->real : (double)b->integer;
    if (x != y) {
        return isnan(x) || x < y ? -1 : 1;
    }
    return decimal_compare(exact_number(a), exact_number(b));
}

static int compare_numbers(const struct value *a, const struct value *b)
{
    if (a->type == VALUE_INTEGER && b->type == VALUE_INTEGER) {
        return COMPARE(a->integer, b->integer);
    }
    if (value_is_decimal(a) || value_is_decimal(b)) {
        return compare_with_decimal(a, b);
    }
    /* A long double holds every int64 exactly. NaN is the lowest number. */
    long double x = a->type == VALUE_REAL ? (long double)a->real : (long double)a->integer;
    long double y = b->type == VALUE_REAL ? (long double)b->real : (long double)b->integer;
    return isnan(x) || isnan(y) ? COMPARE(!isnan(x), !isnan(y)) : COMPARE(x, y);
}

static int compare_bytes(const struct value *a, const struct value *b)
{
    size_t common = a->length < b->length ? a->length : b->length;
    int order = common ? memcmp(a->bytes, b->bytes, common) : 0;
    return order ? order : COMPARE(a->length, b->length);
}

static int compare_members(const struct value *a, const struct value *b)
{
    for (size_t i = 0; i < a->length && i < b->length; i++) {
        const struct member *x = &a->members[i];
        const struct member *y = &b->members[i];
        int order = value_rank(x->value.type) - value_rank(y->value.type);
        order = order ? order : strcmp(x->name, y->name);
        order = order ? order : value_compare(&x->value, &y->value);
        if (order) {
            return order;
        }
    }
    return COMPARE(a->length, b->length);
}

int value_compare(const struct value *a, const struct value *b)
{
    int order = value_rank(a->type) - value_rank(b->type);
    if (order) {
        return order;
    }
    switch (a->type) {
    case VALUE_INTEGER:
    case VALUE_REAL:
        return compare_numbers(a, b);
    case VALUE_STRING:
    case VALUE_OBJECT_ID:
    case VALUE_REGEX:
    case VALUE_CODE:
        return compare_bytes(a, b);
    case VALUE_OBJECT:
    case VALUE_ARRAY:
        return compare_members(a, b);
    case VALUE_BINARY:
        order = COMPARE(value_binary_length(a), value_binary_length(b));
        order = order ? order : COMPARE(a->integer, b->integer);
        return order ? order : compare_bytes(a, b);
    case VALUE_BOOL:
    case VALUE_DATE:
        return COMPARE(a->integer, b->integer);
    case VALUE_TIMESTAMP:
        return COMPARE((uint64_t)a->integer, (uint64_t)b->integer);
    default:
        return 0;
    }
}
