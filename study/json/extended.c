#include "study/json/extended.h"

#include "data/formats/dates.h"
#include "study/json/file.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <resolv.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define YEAR_1000_MS INT64_C(-30610224000000)
#define YEAR_10000_MS INT64_C(253402300800000)

enum { OBJECT_ID_BYTES = 12, NESTING_MAX = 100 };

bool date_parse(const char *text, int64_t *milliseconds, struct error *error)
{
    if (!date_from_text(text, strlen(text), milliseconds) || *milliseconds < YEAR_1000_MS ||
        *milliseconds >= YEAR_10000_MS) {
        return error_input(
            error, "\"%.60s\" is no date; write it like \"2024-03-31\" or \"2024-03-31T12:00:00Z\"",
            text);
    }
    return true;
}

json_t *date_json(int64_t milliseconds)
{
    if (milliseconds < YEAR_1000_MS || milliseconds >= YEAR_10000_MS) {
        return NULL;
    }
    int fraction_ms = (int)((milliseconds - YEAR_1000_MS) % 1000);
    time_t seconds = (milliseconds - fraction_ms) / 1000;
    struct tm time;
    char text[32];
    strftime(text, sizeof text, "%FT%T", gmtime_r(&seconds, &time));
    return fraction_ms ? json_sprintf("%s.%03dZ", text, fraction_ms) : json_sprintf("%sZ", text);
}

static json_t *wrap(const char *key, json_t *inner)
{
    return json_pack("{so}", key, inner);
}

static json_t *real_json(double real)
{
    if (isfinite(real)) {
        return json_printable(real) == real ? json_real(real)
                                            : wrap("$numberDouble", json_sprintf("%.17g", real));
    }
    return wrap("$numberDouble", json_string(isnan(real) ? "NaN"
                                             : real > 0  ? "Infinity"
                                                         : "-Infinity"));
}

static json_t *binary_json(const struct value *value)
{
    size_t size = (size_t)value->length / 3 * 4 + 5;
    char *text = memory_allocate(size, 1);
    b64_ntop((const unsigned char *)value->bytes, value->length, text, size);
    json_t *json = json_pack("{s{ssso}}", "$binary", "base64", text, "subType",
                             json_sprintf("%02x", (unsigned)value->integer));
    free(text);
    return json;
}

static json_t *object_id_json(const struct value *value)
{
    char text[2 * OBJECT_ID_BYTES];
    for (size_t i = 0; i < sizeof text; i++) {
        text[i] = "0123456789abcdef"[(unsigned char)value->bytes[i / 2] >> (i % 2 ? 0 : 4) & 15];
    }
    return wrap("$oid", json_stringn(text, sizeof text));
}

static json_t *members_json(const struct value *value)
{
    json_t *json = value->type == VALUE_ARRAY ? json_array() : json_object();
    for (const struct member *member = value->members; member < value->members + value->length;
         member++) {
        if (value->type == VALUE_ARRAY) {
            json_array_append_new(json, value_json(&member->value));
        } else {
            json_object_set_new(json, member->name, value_json(&member->value));
        }
    }
    return json;
}

json_t *value_json(const struct value *value)
{
    switch (value->type) {
    case VALUE_MIN_KEY:
        return wrap("$minKey", json_integer(1));
    case VALUE_MAX_KEY:
        return wrap("$maxKey", json_integer(1));
    case VALUE_INTEGER:
        return json_integer(value->integer);
    case VALUE_REAL:
        return real_json(value->real);
    case VALUE_STRING:
        return json_textn(value->bytes, value->length);
    case VALUE_OBJECT:
    case VALUE_ARRAY:
        return members_json(value);
    case VALUE_BINARY:
        return binary_json(value);
    case VALUE_OBJECT_ID:
        return object_id_json(value);
    case VALUE_BOOL:
        return json_boolean(value->integer);
    case VALUE_DATE:
        return wrap("$date", value->integer >= 0 && value->integer < YEAR_10000_MS
                                 ? date_json(value->integer)
                                 : wrap("$numberLong", json_sprintf("%" PRId64, value->integer)));
    case VALUE_TIMESTAMP:
        return json_pack("{s{sIsI}}", "$timestamp", "t",
                         (json_int_t)((uint64_t)value->integer >> 32), "i",
                         (json_int_t)(uint32_t)value->integer);
    default:
        return json_null();
    }
}

json_t *key_json(const struct key_pattern *pattern, struct key_literal key)
{
    json_t *json = json_object();
    for (size_t i = 0; i < pattern->field_count; i++) {
        json_object_set_new(json, pattern->fields[i].name, value_json(&key.values[i]));
    }
    return json;
}

static bool parse_integer(const json_t *json, int base, int64_t *integer)
{
    const char *text = json_string_value(json);
    char *end = NULL;
    errno = 0;
    *integer = text ? strtoll(text, &end, base) : 0;
    return end != text && !*end && !errno;
}

static bool parse_real(const char *text, double *real)
{
    char *end;
    *real = strtod(text, &end);
    return end != text && !*end;
}

static bool parse_object_id(const char *text, struct arena *arena, struct value *value)
{
    size_t digits = strspn(text, "0123456789abcdefABCDEF");
    if (digits != 2 * OBJECT_ID_BYTES || text[digits]) {
        return false;
    }
    char *bytes = arena_allocate(arena, OBJECT_ID_BYTES, 1);
    for (size_t i = 0; i < OBJECT_ID_BYTES; i++) {
        bytes[i] = (char)strtol((char[]){text[2 * i], text[2 * i + 1], 0}, NULL, 16);
    }
    *value = (struct value){.type = VALUE_OBJECT_ID, .length = OBJECT_ID_BYTES, .bytes = bytes};
    return true;
}

static bool parse_binary(const json_t *json, struct arena *arena, struct value *value)
{
    const json_t *text = json_object_get(json, "base64");
    size_t size = json_string_length(text) + 1;
    unsigned char *bytes = arena_allocate(arena, size, 1);
    int length = json_is_string(text) ? b64_pton(json_string_value(text), bytes, size) : -1;
    *value =
        (struct value){.type = VALUE_BINARY, .length = (uint32_t)length, .bytes = (char *)bytes};
    return length >= 0 && parse_integer(json_object_get(json, "subType"), 16, &value->integer) &&
           (uint64_t)value->integer <= UINT8_MAX;
}

static bool parse_timestamp(const json_t *json, struct value *value)
{
    json_int_t seconds = -1;
    json_int_t increment = -1;
    json_unpack((json_t *)json, "{sIsI}", "t", &seconds, "i", &increment);
    *value = (struct value){.type = VALUE_TIMESTAMP,
                            .integer = (int64_t)((uint64_t)seconds << 32 | (uint64_t)increment)};
    return (uint64_t)(seconds | increment) <= UINT32_MAX;
}

/* `{"$wrapper": inner}` */
static bool parse_wrapped(const char *wrapper, const json_t *inner, struct arena *arena,
                          struct value *value, struct error *error)
{
    const char *text = json_is_string(inner) ? json_string_value(inner) : "";
    bool valid = false;
    if (!strcmp(wrapper, "$minKey") || !strcmp(wrapper, "$maxKey")) {
        value->type = strcmp(wrapper, "$minKey") ? VALUE_MAX_KEY : VALUE_MIN_KEY;
        valid = true;
    } else if (!strcmp(wrapper, "$numberLong") || !strcmp(wrapper, "$numberInt")) {
        value->type = VALUE_INTEGER;
        valid = parse_integer(inner, 10, &value->integer);
    } else if (!strcmp(wrapper, "$numberDouble") || !strcmp(wrapper, "$numberDecimal")) {
        value->type = VALUE_REAL;
        valid = parse_real(text, &value->real);
    } else if (!strcmp(wrapper, "$date")) {
        value->type = VALUE_DATE;
        if (text[0]) {
            return date_parse(text, &value->integer, error);
        }
        value->integer = json_integer_value(inner);
        valid = json_is_integer(inner) ||
                parse_integer(json_object_get(inner, "$numberLong"), 10, &value->integer);
    } else if (!strcmp(wrapper, "$oid")) {
        valid = parse_object_id(text, arena, value);
    } else if (!strcmp(wrapper, "$binary")) {
        valid = parse_binary(inner, arena, value);
    } else if (!strcmp(wrapper, "$timestamp")) {
        valid = parse_timestamp(inner, value);
    }
    return valid ||
           error_input(error,
                       "cannot read this %.40s; write Extended JSON, like {\"$minKey\": 1}, "
                       "{\"$date\": \"2024-03-31\"} or {\"$oid\": \"65f1c0de0000000000000000\"}",
                       wrapper);
}

static bool parse_value(const json_t *json, int depth, struct arena *arena, struct value *value,
                        struct error *error);

static bool parse_members(const json_t *json, int depth, struct arena *arena, struct value *value,
                          struct error *error)
{
    if (depth == NESTING_MAX) {
        return error_input(error, "the value has over %d levels, MongoDB's limit; flatten it",
                           NESTING_MAX);
    }
    size_t count = json_object_size(json) + json_array_size(json);
    struct member *members = arena_allocate(arena, count, sizeof *members);
    *value = (struct value){.type = json_is_array(json) ? VALUE_ARRAY : VALUE_OBJECT,
                            .length = (uint32_t)count,
                            .members = members};
    void *entry = json_object_iter((json_t *)json);
    for (size_t i = 0; i < count; i++, entry = json_object_iter_next((json_t *)json, entry)) {
        members[i].name = entry ? arena_format(arena, "%s", json_object_iter_key(entry))
                                : arena_format(arena, "%zu", i);
        const json_t *inner = entry ? json_object_iter_value(entry) : json_array_get(json, i);
        if (!parse_value(inner, depth + 1, arena, &members[i].value, error)) {
            return false;
        }
    }
    return true;
}

static bool parse_value(const json_t *json, int depth, struct arena *arena, struct value *value,
                        struct error *error)
{
    *value = (struct value){.type = VALUE_NULL};
    const char *first_key = json_object_iter_key(json_object_iter((json_t *)json));
    if (first_key && first_key[0] == '$') {
        return parse_wrapped(first_key, json_object_get(json, first_key), arena, value, error);
    }
    if (json_is_object(json) || json_is_array(json)) {
        return parse_members(json, depth, arena, value, error);
    }
    if (json_is_string(json)) {
        *value = (struct value){.type = VALUE_STRING,
                                .length = (uint32_t)json_string_length(json),
                                .bytes = arena_format(arena, "%s", json_string_value(json))};
    } else if (json_is_real(json)) {
        *value = (struct value){.type = VALUE_REAL, .real = json_real_value(json)};
    } else if (json_is_integer(json)) {
        *value = (struct value){.type = VALUE_INTEGER, .integer = json_integer_value(json)};
    } else if (json_is_boolean(json)) {
        *value = (struct value){.type = VALUE_BOOL, .integer = json_is_true(json)};
    }
    return true;
}

bool value_from_json(const json_t *json, struct arena *arena, struct value *value,
                     struct error *error)
{
    if (json_is_array(json)) {
        return error_input(error, "a key cannot hold a list; give one value");
    }
    return parse_value(json, 0, arena, value, error);
}
