#include "data/formats/csv_cell.h"

#include "base/numbers.h"
#include "data/formats/dates.h"
#include "data/formats/extended_json.h"

#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <strings.h>

#define NARROW_SPACES "\u00a0\u202f"

static bool append_number(bson_t *document, const char *key, int key_length, const char *cell)
{
    const char *digits = cell + (*cell == '-');
    if (!strcmp(cell, "NaN") || !strcmp(cell, "+Inf") || !strcmp(cell, "-Inf") ||
        !strcmp(digits, "Infinity")) {
        return bson_append_double(document, key, key_length, strtod(cell, NULL));
    }
    if (!isdigit((unsigned char)digits[0]) || digits[strspn(digits, "0123456789.eE+-")]) {
        return false;
    }
    char *end;
    errno = 0;
    long long integer = strtoll(cell, &end, 10);
    if (!*end && !errno) {
        return (integer == (int32_t)integer
                    ? bson_append_int32(document, key, key_length, (int32_t)integer)
                    : bson_append_int64(document, key, key_length, integer));
    }
    /* A double is written with at most 17 digits, so a longer number was a decimal. */
    bson_decimal128_t decimal;
    if (strspn(digits + strspn(digits, "0."), "0123456789.") > 18 && !strchr(digits, 'e') &&
        bson_decimal128_from_string(cell, &decimal)) {
        return bson_append_decimal128(document, key, key_length, &decimal);
    }
    /* Hexadecimal ids such as 12e45 are no numbers; exports write 1.2e+46. */
    errno = 0;
    double real = strtod(cell, &end);
    return !*end && !errno && strpbrk(digits, ".+-") &&
           bson_append_double(document, key, key_length, real);
}

static bool append_object_id(bson_t *document, const char *key, int key_length, const char *cell,
                             bool bare)
{
    enum { DIGITS = 2 * sizeof(bson_oid_t) };
    bool called = !strncmp(cell, "ObjectId(", strlen("ObjectId("));
    const char *digits = called ? strchr(cell, '(') + 1 : cell;
    digits += called && (*digits == '"' || *digits == '\'');
    if (!(called || bare) || strspn(digits, "0123456789abcdefABCDEF") != DIGITS ||
        strcmp(digits + DIGITS + (called && digits[-1] == digits[DIGITS]), called ? ")" : "") !=
            0) {
        return false;
    }
    bson_oid_t id;
    bson_oid_init_from_string(&id, digits);
    return bson_append_oid(document, key, key_length, &id);
}

static bool append_json(bson_t *document, const char *key, int key_length, const char *cell)
{
    return (*cell == '[' || *cell == '{') && extended_json_append(document, key, key_length, cell);
}

void csv_cell_append(bson_t *document, const char *key, int key_length, const char *cell,
                     bool bare_ids)
{
    size_t length = strlen(cell);
    int64_t milliseconds;
    if (date_from_text(cell, length, &milliseconds)) {
        bson_append_date_time(document, key, key_length, milliseconds);
    } else if (!strcasecmp(cell, "true") || !strcasecmp(cell, "false")) {
        bson_append_bool(document, key, key_length, length == 4);
    } else if (!append_object_id(document, key, key_length, cell, bare_ids) &&
               !append_number(document, key, key_length, cell) &&
               !append_json(document, key, key_length, cell)) {
        bson_append_utf8(document, key, key_length, cell, (int)length);
    }
}

bool csv_cell_is_text(const char *cell)
{
    bson_t probe = BSON_INITIALIZER;
    bson_iter_t typed;
    csv_cell_append(&probe, "", 0, cell, true);
    bool text = bson_iter_init_find(&typed, &probe, "") && BSON_ITER_HOLDS_UTF8(&typed);
    bson_destroy(&probe);
    return text;
}

/* Each run of digits becomes a 9, and each run of letters an a. */
static void outline(const char *text, size_t length, char *shape)
{
    char last = '\0';
    for (size_t i = 0; i < length; i++) {
        unsigned char byte = (unsigned char)text[i];
        char kind = isdigit(byte) ? '9' : isalpha(byte) ? 'a' : text[i];
        if (kind != last) {
            *shape++ = last = kind;
        }
    }
    *shape = '\0';
}

static bool has_month(const char *text, size_t length)
{
    static const char months[] = "janfebmaraprmayjunjulaugsepoctnovdec";
    size_t start = 0;
    while (start < length && !isalpha((unsigned char)text[start])) {
        start++;
    }
    for (const char *month = months; *month && start + 3 <= length; month += 3) {
        if (!strncasecmp(text + start, month, 3)) {
            return true;
        }
    }
    return false;
}

static bool is_local_date(const char *text, size_t length, const char *shape)
{
    int first, second, year, end = 0;
    char separators[2][2];
    if (sscanf(text, "%2d%1[./-]%2d%1[./-]%4d%n", &first, separators[0], &second, separators[1],
               &year, &end) == 5) {
        return (!text[end] || text[end] == ' ') && first && second && min64(first, second) <= 12 &&
               max64(first, second) <= 31 &&
               (*separators[0] == '/' || (year >= 1900 && year < 2200));
    }
    return (!fnmatch("9[ -]a[ -]9*", shape, 0) || !fnmatch("a 9, 9*", shape, 0)) &&
           has_month(text, length);
}

/* As text, "$9" would sort above "$10". */
static bool is_money(const char *shape)
{
    static const char *const signs[] = {"$", "€", "£", "¥"};
    size_t amount = strspn(shape, "-9,. ");
    for (size_t i = 0; i < COUNT_OF(signs); i++) {
        size_t length = strlen(signs[i]);
        if (strncmp(shape + amount, signs[i], length) == 0) {
            const char *rest = shape + amount + length;
            return strchr(shape, '9') && !rest[strspn(rest, "-9,. ")];
        }
    }
    return false;
}

/* East Asian keyboards type U+FF0C to U+FF19 for the comma, minus, point, slash and digits. */
static bool is_in_full_width(const char *text, size_t length)
{
    size_t i = 0;
    while (i + 3 <= length && !memcmp(text + i, "\xef\xbc", 2) && (uint8_t)text[i + 2] >= 0x8c &&
           (uint8_t)text[i + 2] <= 0x99) {
        i += 3;
    }
    return length && i == length;
}

const char *csv_cell_doubt(const char *text, size_t length)
{
    if (is_in_full_width(text, length)) {
        return "a number in full-width digits; write numbers like 1234.5";
    }
    char copy[40], shape[sizeof copy];
    if (length >= sizeof copy) {
        return NULL;
    }
    memcpy(copy, text, length);
    copy[length] = '\0';
    outline(copy, length, shape);
    if (is_local_date(copy, length, shape)) {
        return "a date in a local format; write dates like 2024-01-31";
    }
    if (is_money(shape)) {
        return "an amount with a currency sign; write numbers like 1234.5";
    }
    /* A plain space or point alone may belong to a telephone number or an address. */
    const char *digits = shape + (*shape == '-');
    if (*digits == '9' && shape[strlen(shape) - 1] == '9' &&
        !digits[strspn(digits, "9,. '" NARROW_SPACES)] && strpbrk(digits, ",'" NARROW_SPACES) &&
        !strstr(digits, ", ")) {
        return "a number with a decimal comma or a thousands separator; write numbers like 1234.5";
    }
    return NULL;
}
