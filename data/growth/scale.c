#include "data/growth/scale.h"

#include "base/numbers.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <time.h>

enum { ID_BYTES = 12, ID_BITS = 8 * ID_BYTES, UUID_BYTES = 16, REAL_BITS = 80, PROBES = 64 };
enum { YEAR, MONTH, DAY, HOUR, MINUTE, SECOND, MILLISECOND, CALENDAR_PARTS };

static const char decimal[] = "0123456789", hex[] = "0123456789abcdef",
                  upper_hex[] = "0123456789ABCDEF", base32[] = "0123456789ABCDEFGHJKMNPQRSTVWXYZ";

static const int part_digits[CALENDAR_PARTS] = {4, 2, 2, 2, 2, 2, 3};
static const int64_t part_ms[CALENDAR_PARTS] = {[DAY] = 86400000, 3600000, 60000, 1000, 1};

static bool is_id(const struct value *value)
{
    return (value->type == VALUE_OBJECT_ID || value->type == VALUE_BINARY) &&
           value->length >= ID_BYTES && value->length <= FIELD_SCRATCH_BYTES;
}

static bool read_whole(const struct value *pattern, const struct value *value, wide *number)
{
    if (value->type != pattern->type || value->length != pattern->length ||
        (value->type == VALUE_BINARY && value->integer != pattern->integer)) {
        return false;
    }
    *number = value->type == VALUE_TIMESTAMP ? (wide)(uint64_t)value->integer
              : is_id(value)                 ? 0
                                             : value->integer;
    for (int i = 0; is_id(value) && i < ID_BYTES; i++) {
        *number = *number << 8 | (uint8_t)value->bytes[i];
    }
    return true;
}

static struct value write_whole(struct value value, wide number, struct field_scratch *scratch)
{
    if (!is_id(&value)) {
        value.integer = (int64_t)number;
        return value;
    }
    value.bytes = memcpy(scratch->bytes, value.bytes, value.length);
    for (int i = ID_BYTES - 1; i >= 0; i--, number >>= 8) {
        scratch->bytes[i] = (char)number;
    }
    return value;
}

static bool read_real(const struct scale *scale, const struct value *value, wide *number)
{
    double real = value->type == VALUE_REAL      ? value->real
                  : value->type == VALUE_INTEGER ? (double)value->integer
                                                 : NAN;
    real = ldexp(real, scale->exponent);
    if (!(fabs(real) <= (double)scale->highest)) {
        return false;
    }
    *number = (wide)real;
    return true;
}

/* A date's text, and where each of its parts stands. */
struct calendar {
    char text[FIELD_SCRATCH_BYTES];
    int count, places[CALENDAR_PARTS], parts[CALENDAR_PARTS];
};

/* An offset from UTC is left as it is, since the text sorts without regard to it. */
static bool split_calendar(const struct value *value, struct calendar *date)
{
    static const char *const separators[CALENDAR_PARTS] = {"", "-/.", "-/.", "T _-", ":", ":", "."};
    static const int lowest[CALENDAR_PARTS] = {1900, 1, 1},
                     highest[CALENDAR_PARTS] = {9999, 12, 31, 23, 59, 60, 999};
    if (value->type == VALUE_INTEGER) {
        snprintf(date->text, sizeof date->text, "%" PRId64, value->integer);
    } else if (value->type == VALUE_STRING && value->length < sizeof date->text) {
        *(char *)mempcpy(date->text, value->bytes, value->length) = 0;
    } else {
        return false;
    }
    const char *next = date->text;
    for (date->count = 0; date->count < CALENDAR_PARTS; date->count++) {
        int part = date->count, number = 0, digits = 0;
        const char *start = next + (*next && strchr(separators[part], *next));
        for (; digits < part_digits[part] && isdigit((unsigned char)start[digits]); digits++) {
            number = number * 10 + start[digits] - '0';
        }
        if (digits < part_digits[part]) {
            break;
        }
        if (number < lowest[part] || number > highest[part]) {
            return false;
        }
        date->places[part] = (int)(start - date->text);
        date->parts[part] = number;
        next = start + digits;
    }
    for (int part = date->count; part < CALENDAR_PARTS; part++) {
        date->parts[part] = lowest[part];
    }
    bool ends = date->count > HOUR ? date->count == CALENDAR_PARTS || !isdigit((unsigned char)*next)
                                   : !*next;
    return date->count > MONTH && ends;
}

static bool read_calendar(const struct scale *scale, const struct value *value, wide *number)
{
    struct calendar date;
    if (value->type != scale->pattern.type || !split_calendar(value, &date)) {
        return false;
    }
    const int *parts = date.parts;
    if (scale->parts <= DAY) {
        *number = (parts[YEAR] - 1970) * 12 + parts[MONTH] - 1;
        return true;
    }
    struct tm day = {
        .tm_year = parts[YEAR] - 1900, .tm_mon = parts[MONTH] - 1, .tm_mday = parts[DAY]};
    int64_t ms = (int64_t)timegm(&day) * 1000;
    for (int part = HOUR; part < scale->parts; part++) {
        ms += parts[part] * part_ms[part];
    }
    *number = ms / part_ms[scale->parts - 1];
    return true;
}

static struct value write_calendar(const struct scale *scale, int64_t number,
                                   struct field_scratch *scratch)
{
    struct calendar date;
    split_calendar(&scale->pattern, &date);
    int64_t ms = number * part_ms[scale->parts - 1], fraction = (ms % 1000 + 1000) % 1000;
    struct tm time;
    gmtime_r(&(time_t){(ms - fraction) / 1000}, &time);
    int parts[CALENDAR_PARTS] = {time.tm_year + 1900, time.tm_mon + 1, time.tm_mday, time.tm_hour,
                                 time.tm_min,         time.tm_sec,     (int)fraction};
    if (scale->parts <= DAY) {
        int months = (int)number + 1970 * 12;
        parts[YEAR] = months / 12;
        parts[MONTH] = months % 12 + 1;
    }
    for (int part = 0; part < date.count; part++) {
        for (int i = part_digits[part]; i--; parts[part] /= 10) {
            date.text[date.places[part] + i] = (char)('0' + parts[part] % 10);
        }
    }
    struct value value = scale->pattern;
    if (value.type == VALUE_INTEGER) {
        value.integer = strtoll(date.text, NULL, 10);
    } else {
        value.bytes = memcpy(scratch->bytes, date.text, value.length);
    }
    return value;
}

/* Dashes are punctuation, and digits past the first ID_BITS are left as the pattern has them. */
static bool read_numeral(const struct scale *scale, const struct value *value, wide *number)
{
    const struct value *pattern = &scale->pattern;
    if (value->type != VALUE_STRING || value->length != pattern->length ||
        memcmp(value->bytes, pattern->bytes, scale->prefix_length) != 0) {
        return false;
    }
    size_t base = strlen(scale->alphabet);
    *number = 0;
    wide weight = 1;
    for (size_t i = scale->prefix_length; i < value->length && weight <= scale->highest; i++) {
        const char *digit = memchr(scale->alphabet, value->bytes[i], base);
        if (pattern->bytes[i] == '-' ? value->bytes[i] != '-' : !digit) {
            return false;
        }
        if (digit) {
            *number = *number * (wide)base + (digit - scale->alphabet);
            weight *= (wide)base;
        }
    }
    return true;
}

static struct value write_numeral(const struct scale *scale, wide number,
                                  struct field_scratch *scratch)
{
    struct value value = scale->pattern;
    value.bytes = memcpy(scratch->bytes, value.bytes, value.length);
    wide base = (wide)strlen(scale->alphabet), weight = 1;
    size_t end = scale->prefix_length;
    while (weight <= scale->highest) {
        weight *= value.bytes[end++] == '-' ? 1 : base;
    }
    while (end-- > scale->prefix_length) {
        if (value.bytes[end] != '-') {
            scratch->bytes[end] = scale->alphabet[number % base];
            number /= base;
        }
    }
    return value;
}

bool scale_read(const struct scale *scale, const struct value *value, wide *number)
{
    switch (scale->kind) {
    case SCALE_WHOLE:
        return read_whole(&scale->pattern, value, number);
    case SCALE_REAL:
        return read_real(scale, value, number);
    case SCALE_CALENDAR:
        return read_calendar(scale, value, number);
    case SCALE_NUMERAL:
        return read_numeral(scale, value, number);
    default:
        return false;
    }
}

struct value scale_write(const struct scale *scale, wide number, struct field_scratch *scratch)
{
    switch (scale->kind) {
    case SCALE_REAL:
        return (struct value){VALUE_REAL, .real = ldexp((double)number, -scale->exponent)};
    case SCALE_CALENDAR:
        return write_calendar(scale, (int64_t)number, scratch);
    case SCALE_NUMERAL:
        return write_numeral(scale, number, scratch);
    default:
        return write_whole(scale->pattern, number, scratch);
    }
}

struct scale scale_of_type(const struct value *value)
{
    struct scale scale = {SCALE_WHOLE, *value, .lowest = INT64_MIN, .highest = INT64_MAX};
    if (is_id(value) || value->type == VALUE_TIMESTAMP) {
        scale.lowest = 0;
        scale.highest = ((wide)1 << (is_id(value) ? ID_BITS : 64)) - 1;
    } else if (value->type != VALUE_INTEGER && value->type != VALUE_DATE) {
        scale.kind = SCALE_NONE;
    }
    scale.step_ms = value->type == VALUE_DATE;
    return scale;
}

static struct scale real_scale(const struct value *value)
{
    double real = value->type == VALUE_REAL      ? value->real
                  : value->type == VALUE_INTEGER ? (double)value->integer
                                                 : NAN;
    wide limit = (wide)1 << 124;
    return (struct scale){isfinite(real) ? SCALE_REAL : SCALE_NONE, *value, -limit, limit,
                          .exponent = isnormal(real) ? REAL_BITS - ilogb(real) : REAL_BITS};
}

static struct scale calendar_scale(const struct value *value)
{
    struct calendar date;
    if (!split_calendar(value, &date) || date.parts[YEAR] > 2200) {
        return (struct scale){0};
    }
    double step_ms = date.count > DAY ? (double)part_ms[date.count - 1] : YEAR_MS / 12;
    return (struct scale){SCALE_CALENDAR,
                          *value,
                          (wide)(-69 * YEAR_MS / step_ms),
                          (wide)(8029 * YEAR_MS / step_ms),
                          step_ms,
                          .parts = date.count};
}

static struct scale numeral_scale(const struct value *value, const char *alphabet)
{
    if (value->type != VALUE_STRING || value->length > FIELD_SCRATCH_BYTES) {
        return (struct scale){0};
    }
    size_t base = strlen(alphabet), start = value->length;
    while (start && (value->bytes[start - 1] == '-' ||
                     (value->bytes[start - 1] && strchr(alphabet, value->bytes[start - 1])))) {
        start--;
    }
    wide count = 1;
    for (size_t i = start; i < value->length && count * (wide)base <= (wide)1 << ID_BITS; i++) {
        count *= value->bytes[i] == '-' ? 1 : (wide)base;
    }
    return (struct scale){count > 1 ? SCALE_NUMERAL : SCALE_NONE, *value, .highest = count - 1,
                          .alphabet = alphabet, .prefix_length = start};
}

static size_t numeral_length(const struct scale *scale)
{
    return scale->kind == SCALE_NUMERAL ? scale->pattern.length - scale->prefix_length : 0;
}

static bool is_hex(const struct scale *scale)
{
    return scale->alphabet == hex || scale->alphabet == upper_hex;
}

static bool is_shaped_as_object_id(const struct scale *scale)
{
    return scale->pattern.type == VALUE_OBJECT_ID || (is_hex(scale) && numeral_length(scale) == 24);
}

bool scale_has_object_ids(const struct scale *scale)
{
    return scale->step_ms > 0 && is_shaped_as_object_id(scale);
}

static bool is_decimal(const struct scale *scale)
{
    return scale->alphabet == decimal ||
           (scale->kind == SCALE_WHOLE && scale->pattern.type == VALUE_INTEGER);
}

bool scale_counts(const struct scale *scale)
{
    return is_decimal(scale) && scale->step_ms == 0;
}

/* How long a step would be if the values were times, as their shape suggests. */
static double step_by_shape(const struct scale *scale, wide example)
{
    const struct value *pattern = &scale->pattern;
    size_t length = numeral_length(scale);
    if (is_shaped_as_object_id(scale) || pattern->type == VALUE_TIMESTAMP) {
        return ldexp(1000, pattern->type == VALUE_TIMESTAMP ? -32 : -64);
    }
    if ((pattern->type == VALUE_BINARY && pattern->length == UUID_BYTES) ||
        (is_hex(scale) && (length == 32 || length == 36))) {
        return ldexp(1, -48); /* a UUID of version 7 starts with 48 bits of milliseconds */
    }
    if (scale->alphabet == base32 && length == 26) {
        return ldexp(1, -45); /* and a ULID with 50 */
    }
    if (!is_decimal(scale) && scale->kind != SCALE_REAL) {
        return 0;
    }
    double step_ms = ldexp(1000, -scale->exponent);
    for (int i = 0; i < 3 && (double)example * step_ms > 1000 * YEAR_MS; i++) {
        step_ms /= 1000; /* milliseconds, microseconds or nanoseconds */
    }
    return step_ms;
}

/* Ids and numbers are times if they all lie in a likely stretch of years. */
static void find_step(struct scale *scale, wide low, wide high)
{
    double step_ms = step_by_shape(scale, high);
    double from = 1970 + (double)low * step_ms / YEAR_MS,
           to = 1970 + (double)high * step_ms / YEAR_MS;
    if (scale->step_ms == 0 && from >= 2005 && to < 2050 &&
        (to - from < 20 || is_shaped_as_object_id(scale))) {
        scale->step_ms = step_ms;
    }
}

/* The probes are in order. Those of another type than the middle one have no say. Of the scales
 * that fit, the first wins, unless a later one shows the values to be times. */
static struct scale fit_scale(const struct value *probes, size_t count)
{
    const struct value *middle = &probes[count / 2];
    const struct scale scales[] = {
        calendar_scale(middle),
        scale_of_type(middle),
        real_scale(middle),
        numeral_scale(middle, decimal),
        numeral_scale(middle, hex),
        numeral_scale(middle, upper_hex),
        numeral_scale(middle, base32),
    };
    struct scale best = {0};
    for (const struct scale *scale = scales; scale < scales + COUNT_OF(scales); scale++) {
        wide numbers[PROBES];
        size_t alike = 0, read = 0;
        for (size_t i = 0; scale->kind && i < count; i++) {
            alike += value_rank(probes[i].type) == value_rank(middle->type);
            read += scale_read(scale, &probes[i], &numbers[read]);
        }
        if (read && read >= alike - alike / 20) {
            struct scale found = *scale;
            find_step(&found, numbers[read / 20], numbers[read - 1 - read / 20]);
            if (found.step_ms > 0) {
                return found;
            }
            best = best.kind ? best : found;
        }
    }
    return best;
}

struct scale scale_of_column(const struct column *column)
{
    struct value probes[PROBES];
    size_t count = BSON_MIN(column->value_count, PROBES);
    for (size_t i = 0; i < count; i++) {
        probes[i] = column->values[(2 * i + 1) * column->value_count / (2 * count)];
    }
    return fit_scale(probes, count);
}

struct scale scale_of_value(const struct value *value)
{
    return fit_scale(value, 1);
}

bool scale_is_random(const struct scale *scale, const struct column *column)
{
    wide low, high;
    return scale->lowest == 0 && scale->highest > UINT32_MAX && column->value_count >= PROBES &&
           scale_read(scale, &column->values[column->value_count / 8], &low) &&
           scale_read(scale, &column->values[column->value_count * 7 / 8], &high) &&
           high - low > scale->highest / 2;
}
