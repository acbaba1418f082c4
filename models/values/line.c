#include "models/values/line.h"

#include <math.h>
#include <string.h>

#define SIGN_BIT (UINT64_C(1) << 63)
#define REAL_ORIGIN (UINT64_C(1) << 48) /* the point of the lower real */

enum { BYTE_DIGITS = 8, TEXT_DIGITS_MAX = 18, REAL_POINTS_BITS = 40 };

static const char printable[] =
    " !\"#$%&'()*+,-./0123456789:;<=>?@ABCDEFGHIJKLMNOPQRSTUVWXYZ[\\]^_`"
    "abcdefghijklmnopqrstuvwxyz{|}~";

/* The first that spells both strings is used, so that made-up ones look like the real ones. */
static const char *const alphabets[] = {"0123456789", "0123456789abcdef",
                                        "abcdefghijklmnopqrstuvwxyz", printable, NULL};

static uint32_t shared_bytes(const struct value *a, const struct value *b)
{
    uint32_t count = 0;
    while (count < a->length && count < b->length && a->bytes[count] == b->bytes[count]) {
        count++;
    }
    return count;
}

static bool is_spelled_in(const char *alphabet, const struct value *text, uint32_t from)
{
    while (from < text->length && text->bytes[from] && strchr(alphabet, text->bytes[from])) {
        from++;
    }
    return from >= text->length;
}

/* The last point that is not above the text, or else the first point. */
static uint64_t text_point(const struct line *line, const struct value *text)
{
    size_t base = strlen(line->alphabet), filler = 0;
    uint64_t point = 0;
    bool spelled = true;
    for (uint32_t at = line->shared; at < line->shared + line->digits; at++) {
        size_t digit = filler;
        if (spelled && at < text->length) {
            unsigned char own = (unsigned char)text->bytes[at];
            while (digit + 1 < base && (unsigned char)line->alphabet[digit + 1] <= own) {
                digit++;
            }
            spelled = own == (unsigned char)line->alphabet[digit];
            filler = own > (unsigned char)line->alphabet[digit] ? base - 1 : 0;
        }
        point = point * base + digit;
    }
    return point;
}

static void spell_after(uint32_t shared, const struct value *high, struct line *line)
{
    const char *const *alphabet = alphabets;
    while (alphabet[1] && !(is_spelled_in(*alphabet, &line->start, shared) &&
                            is_spelled_in(*alphabet, high, shared))) {
        alphabet++;
    }
    line->shared = shared;
    line->alphabet = *alphabet;
    uint64_t base = strlen(*alphabet), points = 1;
    for (line->digits = 0; points <= SIGN_BIT / base; line->digits++) {
        points *= base;
    }
    line->last = points - 1;
    line->low = text_point(line, &line->start);
    line->high = shared_bytes(&line->start, high) < shared ? line->last : text_point(line, high);
}

static bool through_texts(const struct value *low, const struct value *high, struct line *line)
{
    uint32_t shared = value_compare(low, high) ? shared_bytes(low, high) : 0;
    while (shared && shared < low->length && (low->bytes[shared] & 0xc0) == 0x80) {
        shared--; /* to the start of a character */
    }
    spell_after(shared, high, line);
    if (line->high - line->low <= 1 && value_compare(low, high)) {
        spell_after(low->length, high, line); /* the alphabet cannot tell the two apart */
    }
    return line->shared + TEXT_DIGITS_MAX <= LINE_BYTES_MAX;
}

static uint64_t bytes_point(const struct line *line, const struct value *value)
{
    uint64_t point = 0;
    for (uint32_t i = 0; i < line->digits; i++) {
        point = point << 8 | (unsigned char)value->bytes[line->shared + i];
    }
    return point;
}

static bool through_bytes(const struct value *low, const struct value *high, struct line *line)
{
    if (low->length != high->length || low->integer != high->integer || !low->length ||
        low->length > LINE_BYTES_MAX) {
        return false;
    }
    line->digits = low->length < BYTE_DIGITS ? low->length : BYTE_DIGITS;
    uint32_t shared = value_compare(low, high) ? shared_bytes(low, high) : 0;
    line->shared = shared + line->digits > low->length ? low->length - line->digits : shared;
    line->last = UINT64_MAX >> 8 * (BYTE_DIGITS - line->digits);
    line->low = bytes_point(line, low);
    line->high = bytes_point(line, high);
    return true;
}

static double real_of(const struct value *number)
{
    return number->type == VALUE_REAL ? number->real : (double)number->integer;
}

/* Points are a few doubles apart, so that rounding keeps them in order. */
static bool through_reals(double low, double high, struct line *line)
{
    double finest = ldexp(fmax(fmax(fabs(low), fabs(high)), 1e-300), 4 - 53);
    line->start = (struct value){VALUE_REAL, .real = low};
    line->unit = fmax(finest, ldexp(high > low ? high - low : 1, -REAL_POINTS_BITS));
    line->low = REAL_ORIGIN;
    line->last = 2 * REAL_ORIGIN;
    if (!isfinite(ldexp(high - low, 16)) || !isfinite(ldexp(low, 16))) {
        return false;
    }
    line->high = REAL_ORIGIN + (uint64_t)((high - low) / line->unit);
    return true;
}

bool line_through(const struct value *low, const struct value *high, struct line *line)
{
    *line = (struct line){.start = *low, .last = UINT64_MAX};
    if (value_rank(low->type) != value_rank(high->type)) {
        return false;
    }
    switch (low->type == high->type ? low->type : VALUE_REAL) {
    case VALUE_INTEGER:
    case VALUE_DATE:
    case VALUE_TIMESTAMP:
        line->low = (uint64_t)low->integer ^ (low->type == VALUE_TIMESTAMP ? 0 : SIGN_BIT);
        line->high = line->low + ((uint64_t)high->integer - (uint64_t)low->integer);
        return true;
    case VALUE_REAL:
        return through_reals(real_of(low), real_of(high), line);
    case VALUE_STRING:
        return through_texts(low, high, line);
    case VALUE_OBJECT_ID:
    case VALUE_BINARY:
        return through_bytes(low, high, line);
    default:
        return false;
    }
}

static uint32_t write_text(const struct line *line, uint64_t point, char *bytes)
{
    uint64_t base = strlen(line->alphabet);
    uint32_t length = 0;
    for (uint32_t at = line->shared + line->digits; at > line->shared; at--, point /= base) {
        bytes[at - 1] = line->alphabet[point % base];
        length = length || !(point % base) ? length : at;
    }
    return length ? length : line->shared;
}

struct value line_value(const struct line *line, uint64_t point, char *bytes)
{
    struct value value = line->start;
    if (value.type == VALUE_REAL) {
        value.real += (double)(int64_t)(point - REAL_ORIGIN) * line->unit;
    } else if (!line->digits) {
        value.integer = (int64_t)((uint64_t)value.integer + (point - line->low));
    } else {
        if (line->shared) {
            memcpy(bytes, value.bytes, line->shared);
        }
        value.bytes = bytes;
        if (line->alphabet) {
            value.length = write_text(line, point, bytes);
            return value;
        }
        memset(bytes + line->shared, 0, value.length - line->shared);
        for (uint32_t i = line->digits; i > 0; i--, point >>= 8) {
            bytes[line->shared + i - 1] = (char)point;
        }
    }
    return value;
}
