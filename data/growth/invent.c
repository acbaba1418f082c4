#include "data/growth/invent.h"

#include "data/growth/scale.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { SUFFIX_BYTES = 24 };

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

/* The first `length` bytes of the string, a mark and a number of fixed width. */
static struct value with_suffix(const struct value *text, size_t length, char mark, uint64_t index,
                                uint64_t count, struct field_scratch *scratch)
{
    if (length > FIELD_SCRATCH_BYTES - SUFFIX_BYTES) {
        return *text;
    }
    int digits = snprintf(NULL, 0, "%" PRIu64, count);
    memmove(scratch->bytes, text->bytes, length);
    length += snprintf(scratch->bytes + length, SUFFIX_BYTES, "%c%0*" PRIu64, mark, digits, index);
    return (struct value){
        .type = VALUE_STRING, .bytes = scratch->bytes, .length = (uint32_t)length};
}

struct value invent_between(const struct value *low, const struct value *high, uint64_t index,
                            uint64_t count, struct field_scratch *scratch)
{
    struct value value = *low;
    struct scale scale = scale_of_type(low);
    wide from = 0, to = 0;
    if (low->type == VALUE_STRING) {
        struct value last = with_suffix(low, low->length, '#', count, count, scratch);
        char mark = high && value_compare(&last, high) >= 0 ? '\1' : '#';
        value = with_suffix(low, low->length, mark, index, count, scratch);
    } else if (scale_read(&scale, low, &from)) {
        if (!high || !scale_read(&scale, high, &to)) {
            to = from + count > scale.highest ? from : from + count;
        }
        /* In two steps, as the product could overflow. */
        wide gap = to - from;
        value =
            scale_write(&scale, from + gap / count * index + gap % count * index / count, scratch);
    }
    bool crowded = to - from < count || (high && value_compare(&value, high) >= 0);
    if (is_number(low) && (crowded || (high && high->type == VALUE_REAL))) {
        double gap = high && is_number(high) ? real_of(high) - real_of(low) : 1;
        value = real_value(real_of(low) + gap * (double)index / (double)count);
    }
    if (value_compare(&value, low) < 0) {
        return *low;
    }
    return high && value_compare(&value, high) > 0 ? *high : value;
}

struct value invent_beyond(const struct value *edge, bool rising, uint64_t index, uint64_t count,
                           struct field_scratch *scratch)
{
    if (edge->type == VALUE_STRING && rising) {
        return with_suffix(edge, edge->length, '+', index, count, scratch);
    }
    if (edge->type == VALUE_STRING && edge->length && edge->bytes[edge->length - 1] > '!') {
        return with_suffix(edge, edge->length - 1, '!', count - index, count, scratch);
    }
    return *edge;
}
