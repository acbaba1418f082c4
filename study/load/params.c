#include "study/load/params.h"

#include "base/numbers.h"
#include "study/json/file.h"
#include "study/json/nearest.h"
#include "study/load/quantity.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const struct quantity *quantity_of(const struct param *param)
{
    return param->type == PARAM_BYTES      ? &quantity_bytes
           : param->type == PARAM_DURATION ? &quantity_ns
                                           : NULL;
}

/* A long double holds every int64 and every double, so one path serves all numeric types. */
static bool parse_number(const struct param *param, const json_t *json, long double *number,
                         struct error *error)
{
    if (quantity_of(param)) {
        return quantity_parse(quantity_of(param), json, number, error);
    }
    if (!json_is_number(json)) {
        return error_input(error,
                           "expected a number; write it like %s, without quotes or separators",
                           param->type == PARAM_COUNT ? "3, 1500000 or 1.5e6" : "0.5");
    }
    *number = json_is_integer(json) ? (long double)json_integer_value(json) : json_real_value(json);
    if (param->type == PARAM_REAL) {
        *number = json_printable((double)*number);
    } else if (*number != floorl(*number)) {
        return error_input(error, "%Lg has a fraction; write a whole number", *number);
    }
    return true;
}

static long double bound(const struct param *param, const char *text, long double otherwise)
{
    json_t *json = json_from_setting(text);
    long double number;
    bool known = json && parse_number(param, json, &number, &(struct error){0});
    json_decref(json);
    return known ? number : otherwise;
}

static bool check_range(const struct param *param, long double number, struct error *error)
{
    /* What the type can hold, with room to add and multiply. */
    static const struct {
        const char *min, *max;
    } widest[] = {
        [PARAM_COUNT] = {"-9223372036854775807", "9223372036854775807"},
        [PARAM_REAL] = {"-1e300", "1e300"},
        [PARAM_BYTES] = {"0B", "1048576TiB"},
        [PARAM_DURATION] = {"0s", "36500d"},
    };
    const char *min = param->min ? param->min : widest[param->type].min;
    const char *max = param->max ? param->max : widest[param->type].max;
    if (number < bound(param, min, 0)) {
        return error_input(error, "too small; use at least %s", min);
    }
    if (number > bound(param, max, 0)) {
        return error_input(error, "too large; use at most %s", max);
    }
    return true;
}

static bool is_double(const struct param *param)
{
    return param->as_double || param->type == PARAM_REAL;
}

json_t *param_json(const struct param *param, const void *target)
{
    const void *member = (const char *)target + param->offset;
    if (param->type == PARAM_FLAG) {
        return json_boolean(*(const bool *)member);
    }
    if (param->type == PARAM_REAL) {
        double real = *(const double *)member;
        return real == floor(real) && fabs(real) < 1e15 ? json_integer((json_int_t)real)
                                                        : json_real(json_printable(real));
    }
    int64_t whole = is_double(param) ? llround(*(const double *)member) : *(const int64_t *)member;
    return quantity_of(param) ? quantity_json(quantity_of(param), whole) : json_integer(whole);
}

static bool read_number(const struct param *param, const json_t *json, void *member,
                        struct error *error)
{
    long double number = 0;
    if (!parse_number(param, json, &number, error) || !check_range(param, number, error)) {
        return false;
    }
    if (is_double(param)) {
        *(double *)member = (double)number;
    } else {
        *(int64_t *)member = (int64_t)number;
    }
    return true;
}

static bool read_choice(const struct param *param, const json_t *json, unsigned *choice,
                        struct error *error)
{
    /* `--set` makes a number of a choice such as "1". */
    char number[32] = "";
    if (json_is_number(json)) {
        snprintf(number, sizeof number, "%g", json_number_value(json));
    }
    struct nearest nearest = {.typed = json_is_string(json) ? json_string_value(json) : number};
    for (*choice = 0; param->choices[*choice]; ++*choice) {
        if (strcasecmp(nearest.typed, param->choices[*choice]) == 0) {
            return true;
        }
    }
    for (const char *const *name = param->choices; *name; name++) {
        nearest_offer(&nearest, *name);
    }
    return nearest.typed[0] ? nearest_fail(&nearest, "value", error)
                            : error_input(error, "%s; use one of: %s",
                                          json ? "expected a name" : "missing", nearest.offered);
}

struct forms_text forms_describe(unsigned forms)
{
    static const char *const names[] = {"a number", "text",      "an object",
                                        "a list",   "an object", "a list of names"};
    struct forms_text out = {""};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        size_t used = strlen(out.text);
        if (forms >> i & 1) {
            snprintf(out.text + used, sizeof out.text - used, "%s%s", used ? " or " : "", names[i]);
        }
    }
    return out;
}

static bool check_form(unsigned forms, const json_t *json, struct error *error)
{
    unsigned form = json_is_number(json)   ? FORM_NUMBER
                    : json_is_string(json) ? FORM_TEXT
                    : json_is_object(json) ? FORM_OBJECT | FORM_MAP
                    : json_is_array(json)  ? FORM_LIST | FORM_NAMES
                                           : 0;
    if (!(form & forms)) {
        return error_input(error, "wrong kind of value; write %s", forms_describe(forms).text);
    }
    for (size_t i = 0; i < json_array_size(json); i++) {
        if (!check_form(forms & FORM_NAMES ? FORM_TEXT : FORM_OBJECT, json_array_get(json, i),
                        error)) {
            return error_prepend_index(error, i);
        }
    }
    return true;
}

static bool read_value(const struct param *param, json_t *object, void *target, struct error *error)
{
    const json_t *json = json_object_get(object, param->key);
    if (param->type == PARAM_OTHER) {
        return check_form(param->forms, json, error);
    }
    void *member = (char *)target + param->offset;
    switch (param->type) {
    case PARAM_TEXT:
        *(const char **)member = json_string_value(json);
        return check_form(FORM_TEXT, json, error);
    case PARAM_FLAG:
        *(bool *)member = json_is_true(json);
        return json_is_boolean(json) || error_input(error, "write true or false, without quotes");
    case PARAM_CHOICE:
        return read_choice(param, json, member, error) &&
               !json_object_set_new(object, param->key,
                                    json_string(param->choices[*(unsigned *)member]));
    default:
        return read_number(param, json, member, error) &&
               !json_object_set_new(object, param->key, param_json(param, target));
    }
}

void params_preset(json_t *object, const char *key, json_t *value)
{
    if (json_object_get(object, key)) {
        json_decref(value);
    } else {
        json_object_set_new(object, key, value);
    }
}

bool param_read(const struct param *param, json_t *object, void *target, struct error *error)
{
    if (param->preset && !json_object_get(object, param->key)) {
        json_object_set_new(object, param->key, json_from_setting(param->preset));
    }
    if (json_object_get(object, param->key) || (param->required && param->type == PARAM_CHOICE)) {
        return read_value(param, object, target, error) || error_prepend_key(error, param->key);
    }
    if (param->required) {
        error_input(error, "missing; add it. %s", param->help);
        return error_prepend_key(error, param->key);
    }
    return true;
}

const struct param *params_find(const struct param *params, const char *key)
{
    for (; params->key; params++) {
        if (strcmp(params->key, key) == 0) {
            return params;
        }
    }
    return NULL;
}

static bool key_applies(const struct param *params, unsigned choice, const char *key)
{
    const struct param *param = params_find(params, key);
    while (param && !param_applies(param, choice)) {
        param = params_find(param + 1, key);
    }
    return param != NULL;
}

void params_drop_foreign(const struct param *params, json_t *object)
{
    unsigned choice;
    if (read_choice(params, json_object_get(object, params->key), &choice, &(struct error){0})) {
        for (const struct param *param = params; param->key; param++) {
            if (!key_applies(params, choice, param->key)) {
                json_object_del(object, param->key);
            }
        }
    }
}

static bool check_key(const struct param *params, unsigned choice, const char *key,
                      struct error *error)
{
    if (key_applies(params, choice, key)) {
        return true;
    }
    struct nearest nearest = {.typed = key};
    for (const struct param *param = params; param->key; param++) {
        if (param_applies(param, choice)) {
            nearest_offer(&nearest, param->key);
        }
    }
    if (params->type == PARAM_CHOICE && params_find(params, key)) {
        error_input(error, "\"%s\" takes no \"%s\"; its keys are: %s", params->choices[choice], key,
                    nearest.offered);
    } else {
        nearest_fail(&nearest, "key", error);
    }
    return error_prepend_key(error, key);
}

bool params_read(const struct param *params, json_t *object, void *target, struct error *error)
{
    if (!check_form(FORM_OBJECT, object, error)) {
        return false;
    }
    unsigned choice = 0;
    if (params->type == PARAM_CHOICE) {
        if (!param_read(params, object, target, error)) {
            return false;
        }
        memcpy(&choice, (char *)target + params->offset, sizeof choice);
    }
    const char *key;
    json_t *value;
    json_object_foreach(object, key, value)
    {
        if (!check_key(params, choice, key, error)) {
            return false;
        }
    }
    for (const struct param *param = params; param->key; param++) {
        if (param_applies(param, choice) && !param_read(param, object, target, error)) {
            return false;
        }
    }
    return true;
}

static void arrange_within(const struct param *param, json_t *value)
{
    const char *name;
    size_t index;
    json_t *entry;
    if (param->forms & FORM_MAP) {
        json_object_foreach(value, name, entry)
        {
            params_arrange(param->section->params, entry);
        }
        return;
    }
    json_array_foreach(value, index, entry)
    {
        params_arrange(param->section->params, entry);
    }
    params_arrange(param->section->params, value);
}

void params_arrange(const struct param *params, json_t *object)
{
    unsigned choice = 0;
    if (params->type == PARAM_CHOICE && json_object_get(object, params->key)) {
        read_choice(params, json_object_get(object, params->key), &choice, &(struct error){0});
    }
    for (const struct param *param = params; param->key; param++) {
        json_t *value = json_incref(json_object_get(object, param->key));
        if (value) {
            json_object_del(object, param->key);
            json_object_set_new(object, param->key, value);
            if (param->section && param_applies(param, choice)) {
                arrange_within(param, value);
            }
        }
    }
}
