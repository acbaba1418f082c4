/* The small readers and writers: text, quantities, keys, paths and estimates. */
#include "base/numbers.h"
#include "study/estimate.h"
#include "study/json/extended.h"
#include "study/json/file.h"
#include "study/json/path.h"
#include "study/load/quantity.h"
#include "tests/study/support.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static void assert_prints(json_t *json, const char *expected)
{
    char *text = json_dumps(json, JSON_PRINT_FLAGS | JSON_COMPACT | JSON_ENCODE_ANY);
    assert_string_equal(text, expected);
    free(text);
    json_decref(json);
}

static void assert_unreadable(const char *text, size_t size, const char *place, const char *cause)
{
    struct error error = {0};
    assert_null(json_text_read(text, size ? size : strlen(text), &error));
    assert_non_null(strstr(error.path, place));
    assert_non_null(strstr(error.message, cause));
}

static void broken_text_gets_its_cause(void **state)
{
    (void)state;
    assert_prints(json_text_read("\xEF\xBB\xBF{\r\n}\r\n", 9, NULL), "{}");
    assert_unreadable("{\n\"a\": 1,\n}", 0, "line 3", "remove the comma");
    assert_unreadable("{\"a\": [1, ]}", 0, "line 1", "remove the comma");
    assert_unreadable("{\n// note\n}", 0, "line 2", "no comments");
    assert_unreadable("{\"a\": 1, \"a\": 2}", 0, "line 1", "keep one");
    assert_unreadable("{\"a\": \"caf\xE9\"}", 0, "line 1", "UTF-8");
    assert_unreadable("{'a': 1}", 0, "line 1", "double quotes");
    assert_unreadable("{\"a\": [", 0, "line 1", "ends too soon");
    assert_unreadable("\xFF\xFE{\0}\0", 6, "", "UTF-16");
    assert_unreadable("", 0, "", "empty");
}

static void quantities_come_back_exactly(void **state)
{
    (void)state;
    uint64_t random = 1;
    for (int i = 0; i < 5000; i++) {
        random = random * 6364136223846793005U + 1442695040888963407U;
        int64_t amount = (int64_t)(random >> (2 + i % 60));
        const struct quantity *quantity = i / 60 % 2 ? &quantity_ns : &quantity_bytes;
        json_t *json = quantity_json(quantity, amount);
        long double read;
        assert_true(quantity_parse(quantity, json, &read, NULL));
        assert_int_equal((int64_t)read, amount);
        json_decref(json);
    }
    assert_prints(quantity_json(&quantity_ns, 330), "\"0.33us\"");
    assert_prints(quantity_json(&quantity_ns, 90 * MINUTE_NS), "\"90min\"");
    assert_prints(quantity_json(&quantity_bytes, 2 * GIB), "\"2GiB\"");
}

static void keys_are_relaxed_extended_json(void **state)
{
    (void)state;
    static const char *const spellings[][2] = {
        {"{\"$minKey\":1}"},
        {"{\"$maxKey\":1}"},
        {"null"},
        {"true"},
        {"\"é\""},
        {"0.1"},
        {"{\"$numberLong\":\"-9223372036854775808\"}", "-9223372036854775808"},
        {"0.30000000000000004", "{\"$numberDouble\":\"0.30000000000000004\"}"},
        {"{\"$numberDouble\":\"-Infinity\"}"},
        {"{\"$oid\":\"65f1c0de00ff000000000a01\"}"},
        {"{\"$date\":\"2024-02-29T23:30:00.25-01:00\"}",
         "{\"$date\":\"2024-03-01T00:30:00.250Z\"}"},
        {"{\"$date\":\"1969-12-31T23:59:59Z\"}", "{\"$date\":{\"$numberLong\":\"-1000\"}}"},
        {"{\"$timestamp\":{\"t\":4294967295,\"i\":2}}"},
        {"{\"$binary\":{\"base64\":\"AAH/gA==\",\"subType\":\"04\"}}"},
        {"{\"$uuid\":\"00112233-4455-6677-8899-aabbccddeeff\"}",
         "{\"$binary\":{\"base64\":\"ABEiM0RVZneImaq7zN3u/w==\",\"subType\":\"04\"}}"},
        {"{\"$date\":\"2024-3-1\"}", "{\"$date\":\"2024-03-01T00:00:00Z\"}"},
        {"{\"$numberDecimal\":\"1234567890123456789012345.60\"}"},
        {"{\"$numberDecimal\":\"7.0\"}", "7"},
        {"{\"$regularExpression\":{\"pattern\":\"^a\",\"options\":\"im\"}}"},
        {"{\"$code\":\"f()\"}"},
        {"{\"$ref\":\"books\",\"$id\":7}"},
        {"{\"b\":[1,{\"c\":null}],\"a\":\"\"}"},
    };
    struct arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        json_t *json = json_from_setting(spellings[i][0]);
        struct value value;
        assert_true(value_from_json(json, &arena, &value, &(struct error){0}));
        json_decref(json);
        assert_prints(value_json(&value), spellings[i][spellings[i][1] != NULL]);
    }
    static const char *const mistakes[] = {
        "{\"$minkey\":1}",
        "{\"$oid\":\"z5f1c0de00ff000000000a01\"}",
        "{\"$numberDouble\":\"1,5\"}",
        "{\"$numberDecimal\":\"1,5\"}",
        "{\"$date\":\"2023-02-29\"}",
        "[1]",
    };
    for (size_t i = 0; i < COUNT_OF(mistakes); i++) {
        json_t *json = json_from_setting(mistakes[i]);
        assert_false(value_from_json(json, &arena, &(struct value){0}, &(struct error){0}));
        json_decref(json);
    }
    arena_finish(&arena);
    assert_prints(value_json(&(struct value){.type = VALUE_STRING, .length = 2, .bytes = "a\xFF"}),
                  "\"a?\"");
}

static void paths_find_and_make_keys(void **state)
{
    (void)state;
    struct error error;
    json_t *json = json_from_setting("{\"a.b\": {\"c\": 1}, \"list\": [5]}");
    assert_int_equal(json_integer_value(json_path_get(json, "list[0]", &error)), 5);
    assert_null(json_path_get(json, "list.1", &error));
    assert_true(json_path_set(json, "a.b.c", json_integer(2), &error));
    assert_true(json_path_set(json, "list.1.x.0", json_integer(3), &error));
    assert_false(json_path_set(json, "list.0.x", json_integer(4), &error));
    assert_false(json_path_set(json, "list..x", json_integer(4), &error));
    assert_prints(json, "{\"a.b\":{\"c\":2},\"list\":[5,{\"x\":[3]}]}");
}

static void estimates_use_student_s_t(void **state)
{
    (void)state;
    /* The deviation is the root of 2.5, and t for four degrees of freedom is 2.776445. */
    struct estimate estimate = estimate_of((double[]){1, 2, NAN, 3, 4, 5}, 6);
    assert_prints(estimate_json(estimate), "{\"mean\":3.0,\"low\":1.03676,\"high\":4.96324}");
    assert_prints(estimate_json(estimate_of((double[]){7}, 1)), "{\"mean\":7.0}");
    assert_prints(estimate_json(estimate_of((double[]){NAN}, 1)), "{\"mean\":null}");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(broken_text_gets_its_cause),
        cmocka_unit_test(quantities_come_back_exactly),
        cmocka_unit_test(keys_are_relaxed_extended_json),
        cmocka_unit_test(paths_find_and_make_keys),
        cmocka_unit_test(estimates_use_student_s_t),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
