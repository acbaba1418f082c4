#include "study/expect.h"

#include "study/json/path.h"
#include "study/result_json.h"

#include <math.h>
#include <string.h>

struct expectation {
    const char *path;
    double min, max;
};

/* clang-format off */
const struct section expect_section = {
    "expectation",
    "An entry of `expect`. In a sweep it holds for every run, unless its path starts with `runs` "
    "or `summary`.",
    (const struct param[]){
        DESCRIPTION_PARAM,
        {"path", TEXT_AT(struct expectation, path), .required = true,
         .help = "A figure of the result, such as \"phases.2.throughput\". True is 1, and false "
                 "0."},
        {"min", REAL_AT(struct expectation, min), .help = "The least that passes."},
        {"max", REAL_AT(struct expectation, max), .help = "The most that passes."},
        {0},
    },
};
/* clang-format on */

static bool fail_at(size_t index, struct error *error)
{
    error_prepend_index(error, index);
    return error_prepend_key(error, "expect");
}

bool expect_load(json_t *expectations, struct error *error)
{
    for (size_t i = 0; i < json_array_size(expectations); i++) {
        struct expectation expectation = {.min = -INFINITY, .max = INFINITY};
        if (!params_read(expect_section.params, json_array_get(expectations, i), &expectation,
                         error)) {
            return fail_at(i, error);
        }
        if (isinf(expectation.min) && isinf(expectation.max)) {
            error_input(error, "it expects nothing; add a \"min\", a \"max\" or both");
            return fail_at(i, error);
        }
        if (expectation.min > expectation.max) {
            error_input(error, "\"min\" is above \"max\"; swap them");
            return fail_at(i, error);
        }
    }
    return true;
}

static const char *path_of(const json_t *expectation)
{
    return json_string_value(json_object_get(expectation, "path"));
}

static bool starts_at(const char *path, const char *key)
{
    return strcspn(path, ".[") == strlen(key) && strncmp(path, key, strlen(key)) == 0;
}

bool expect_path_is_of_sweep(const char *path)
{
    return starts_at(path, "runs") || starts_at(path, "summary");
}

bool expect_is_of_sweep(const json_t *expectation)
{
    return expect_path_is_of_sweep(path_of(expectation));
}

bool expect_fits_brief(const json_t *expectations)
{
    bool fits = true;
    for (size_t i = 0; i < json_array_size(expectations); i++) {
        fits &= result_json_brief_has(path_of(json_array_get(expectations, i)));
    }
    return fits;
}

json_t *expect_figure(const json_t *result, const char *path, struct error *error)
{
    json_t *value = json_path_get(result, path, error);
    if (json_is_number(value) || json_is_boolean(value) || json_is_null(value)) {
        return value;
    }
    error_input(error, "the result has no figure at \"%.200s\": %s", path,
                value ? "go on to a number within it" : error->message);
    return NULL;
}

static json_t *figure_of(const json_t *expectations, size_t index, const json_t *result,
                         struct error *error)
{
    json_t *value = expect_figure(result, path_of(json_array_get(expectations, index)), error);
    if (!value) {
        error_prepend_key(error, "path");
        fail_at(index, error);
    }
    return value;
}

bool expect_foresee(const json_t *expectations, const json_t *outline, struct error *error)
{
    for (size_t i = 0; i < json_array_size(expectations); i++) {
        const char *path = path_of(json_array_get(expectations, i));
        if (starts_at(path, "phases") && !strstr(path, ".shards") &&
            !strstr(path, ".collections") && !figure_of(expectations, i, outline, error)) {
            return false;
        }
    }
    return true;
}

static json_t *verdict_of(const json_t *expectation, json_t *value)
{
    const json_t *min = json_object_get(expectation, "min");
    const json_t *max = json_object_get(expectation, "max");
    double figure = json_is_true(value) ? 1 : json_number_value(value);
    bool passed = !json_is_null(value) && (!min || figure >= json_number_value(min)) &&
                  (!max || figure <= json_number_value(max));
    json_t *verdict = json_deep_copy(expectation);
    json_object_set(verdict, "value", value);
    json_object_set_new(verdict, "passed", json_boolean(passed));
    return verdict;
}

bool expect_judge(const json_t *expectations, json_t *result, struct error *error)
{
    bool is_sweep = json_object_get(result, "runs") != NULL;
    for (size_t i = 0; i < json_array_size(expectations); i++) {
        const json_t *expectation = json_array_get(expectations, i);
        if (is_sweep && !expect_is_of_sweep(expectation)) {
            continue;
        }
        json_t *value = figure_of(expectations, i, result, error);
        if (!value) {
            return false;
        }
        params_preset(result, "expect", json_array());
        json_array_append_new(json_object_get(result, "expect"), verdict_of(expectation, value));
    }
    return true;
}

bool expect_passed(const json_t *result)
{
    size_t index;
    json_t *entry;
    bool passed = true;
    json_array_foreach(json_object_get(result, "expect"), index, entry)
    {
        passed &= json_is_true(json_object_get(entry, "passed"));
    }
    json_array_foreach(json_object_get(result, "runs"), index, entry)
    {
        passed &= expect_passed(entry);
    }
    return passed;
}
