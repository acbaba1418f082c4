#include "study/json/extended.h"

#include "data/formats/dates.h"
#include "data/formats/extended_json.h"
#include "data/values.h"
#include "study/json/file.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define YEAR_1000_MS INT64_C(-30610224000000)
#define YEAR_10000_MS INT64_C(253402300800000)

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

/* For the types that have one spelling, which libbson knows. */
static json_t *canonical_json(const struct value *value)
{
    bson_t holder = BSON_INITIALIZER;
    value_to_bson(&holder, "", value);
    char *text = bson_as_canonical_extended_json(&holder, NULL);
    json_t *member = text ? json_loads(text, 0, NULL) : NULL;
    json_t *json = json_incref(json_object_get(member, ""));
    json_decref(member);
    bson_free(text);
    bson_destroy(&holder);
    return json ? json : json_null();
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
    case VALUE_INTEGER:
        return json_integer(value->integer);
    case VALUE_REAL:
        return value_is_decimal(value) ? canonical_json(value) : real_json(value->real);
    case VALUE_STRING:
        return json_textn(value->bytes, value->length);
    case VALUE_OBJECT:
    case VALUE_ARRAY:
        return members_json(value);
    case VALUE_BOOL:
        return json_boolean(value->integer);
    case VALUE_DATE:
        return wrap("$date", value->integer >= 0 && value->integer < YEAR_10000_MS
                                 ? date_json(value->integer)
                                 : wrap("$numberLong", json_sprintf("%" PRId64, value->integer)));
    default:
        return canonical_json(value);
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

/* A mistyped wrapper, such as $minkey, would pass for an object. Only a DBRef starts so. */
static bool is_unknown_wrapper(const struct value *value)
{
    const char *name = value->type == VALUE_OBJECT && value->length ? value->members[0].name : "";
    return *name == '$' && strcmp(name, "$ref") != 0;
}

bool value_from_json(const json_t *json, struct arena *arena, struct value *value,
                     struct error *error)
{
    if (json_is_array(json)) {
        return error_input(error, "a key cannot hold a list; give one value");
    }
    char *text = memory_checked(json_dumps(json, JSON_ENCODE_ANY | JSON_COMPACT));
    struct pool pool = {.arena = arena};
    bson_t holder = BSON_INITIALIZER;
    bson_iter_t element;
    bool read = extended_json_append(&holder, "", 0, text) &&
                bson_iter_init_find(&element, &holder, "") &&
                value_from_bson(&element, &pool, value) && !is_unknown_wrapper(value);
    if (read) {
        *value = value_keep(*value, &pool);
    } else {
        error_input(error,
                    "cannot read %.80s as a key's value; write Extended JSON of at most %d levels, "
                    "like {\"$minKey\": 1}, {\"$date\": \"2024-03-31\"} or "
                    "{\"$oid\": \"65f1c0de0000000000000000\"}",
                    text, TEXT_DEPTH_MAX);
    }
    bson_destroy(&holder);
    free(text);
    return read;
}
