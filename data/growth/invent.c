#include "data/growth/invent.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

typedef __int128 wide;

enum { WIDE_BYTES = 12, SUFFIX_BYTES = 24 };

static bool is_number(const struct value *value)
{
    return value->type == VALUE_INTEGER || value->type == VALUE_REAL;
}

static double real_of(const struct value *value)
{
    return value->type == VALUE_REAL ? value->real : (double)value->integer;
}

static struct value real_value(double real)
{
    return (struct value){.type = VALUE_REAL, .real = real};
}

static bool has_wide_bytes(const struct value *value)
{
    return (value->type == VALUE_OBJECT_ID || value->type == VALUE_BINARY) &&
           value->length >= WIDE_BYTES && value->length <= FIELD_SCRATCH_BYTES;
}

/* Whether the value can be counted with, as an integer or by its first bytes. */
static bool is_countable(const struct value *value)
{
    return value->type == VALUE_INTEGER || value->type == VALUE_DATE ||
           value->type == VALUE_TIMESTAMP || has_wide_bytes(value);
}

static bool count_alike(const struct value *a, const struct value *b)
{
    return b && is_countable(a) && a->type == b->type && a->length == b->length &&
           (a->type != VALUE_BINARY || a->integer == b->integer);
}

static wide wide_of(const struct value *value)
{
    if (!has_wide_bytes(value)) {
        return value->type == VALUE_TIMESTAMP ? (wide)(uint64_t)value->integer : value->integer;
    }
    wide number = 0;
    for (int i = 0; i < WIDE_BYTES; i++) {
        number = number << 8 | (uint8_t)value->bytes[i];
    }
    return number;
}

static wide wide_limit(const struct value *value, bool upper)
{
    if (has_wide_bytes(value)) {
        return upper ? ((wide)1 << 8 * WIDE_BYTES) - 1 : 0;
    }
    if (value->type == VALUE_TIMESTAMP) {
        return upper ? (wide)UINT64_MAX : 0;
    }
    return upper ? INT64_MAX : INT64_MIN;
}

static struct value with_wide(struct value value, wide number, struct field_scratch *scratch)
{
    if (!has_wide_bytes(&value)) {
        value.integer = (int64_t)number;
        return value;
    }
    value.bytes = memcpy(scratch->bytes, value.bytes, value.length);
    for (int i = WIDE_BYTES - 1; i >= 0; i--, number >>= 8) {
        scratch->bytes[i] = (char)number;
    }
    return value;
}

/* The first `length` bytes of the string, a mark and a number of fixed width. */
static struct value with_suffix(const struct value *text, size_t length, char mark, uint64_t index,
                                uint64_t count, struct field_scratch *scratch)
{
    if (length > FIELD_SCRATCH_BYTES - SUFFIX_BYTES) {
        return *text;
    }
    int digits = snprintf(NULL, 0, "%" PRIu64, count);
    memcpy(scratch->bytes, text->bytes, length);
    length += snprintf(scratch->bytes + length, SUFFIX_BYTES, "%c%0*" PRIu64, mark, digits, index);
    return (struct value){
        .type = VALUE_STRING, .bytes = scratch->bytes, .length = (uint32_t)length};
}

struct value invent_between(const struct value *low, const struct value *high, uint64_t index,
                            uint64_t count, struct field_scratch *scratch)
{
    struct value value = *low;
    if (low->type == VALUE_STRING) {
        struct value last = with_suffix(low, low->length, '#', count, count, scratch);
        char mark = high && value_compare(&last, high) >= 0 ? '\1' : '#';
        value = with_suffix(low, low->length, mark, index, count, scratch);
    } else if (is_countable(low)) {
        wide from = wide_of(low);
        wide gap = count_alike(low, high) ? wide_of(high) - from : (wide)count;
        gap = from + gap > wide_limit(low, true) ? 0 : gap;
        value = with_wide(*low, from + gap / count * index, scratch);
    }
    bool crowded = !value_compare(&value, low) || (high && value_compare(&value, high) >= 0);
    if (is_number(low) && (crowded || (high && high->type == VALUE_REAL))) {
        double gap = high && is_number(high) ? real_of(high) - real_of(low) : 1;
        value = real_value(real_of(low) + gap * (double)index / (double)count);
    }
    if (value_compare(&value, low) < 0) {
        return *low;
    }
    return high && value_compare(&value, high) > 0 ? *high : value;
}

struct value invent_beyond(const struct value *start, const struct value *edge, uint64_t steps,
                           uint64_t index, uint64_t count, struct field_scratch *scratch)
{
    bool rising = value_compare(start, edge) < 0;
    wide sign = rising ? 1 : -1;
    if (is_countable(edge)) {
        wide from = wide_of(edge);
        wide room = (wide_limit(edge, rising) - from) * sign / count;
        wide pace = count_alike(edge, start) ? (from - wide_of(start)) * sign / steps : 1;
        pace = pace < 1 ? 1 : pace;
        return with_wide(*edge, from + sign * (pace < room ? pace : room) * index, scratch);
    }
    if (edge->type == VALUE_REAL && isfinite(edge->real)) {
        double pace = is_number(start) ? (edge->real - real_of(start)) / (double)steps : NAN;
        return real_value(edge->real + (isfinite(pace) ? pace : (double)sign) * (double)index);
    }
    if (edge->type == VALUE_STRING && rising) {
        return with_suffix(edge, edge->length, '+', index, count, scratch);
    }
    if (edge->type == VALUE_STRING && edge->length && edge->bytes[edge->length - 1] > '!') {
        return with_suffix(edge, edge->length - 1, '!', count - index, count, scratch);
    }
    return *edge;
}
