#include "base/numbers.h"
#include "models/documents/generated.h"
#include "real/driver/encode.h"
#include "real/driver/mongo.h"
#include "study/json/file.h"
#include "study/load/load.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

static const char SCENARIO[] =
    "{\"collection\": {\"shard_key\": {\"n\": 1}, \"document_size\": \"200B\", \"fields\": {"
    "\"n\": {\"generator\": \"sequence\", \"start\": 100, \"step\": 10},"
    "\"name\": {\"generator\": \"zipf\", \"values\": 1000, \"exponent\": 1},"
    "\"label\": {\"generator\": \"compose\", \"parts\": [\"n\", \"name\"]}}},"
    "\"phases\": [{\"do\": \"insert\", \"documents\": 1000},"
    "{\"do\": \"query\", \"operations\": 1, \"range\": {\"field\": \"n\", \"width\": 30}}]}";

static struct loaded_scenario loaded;
static const struct documents *documents;

static int load(void **state)
{
    (void)state;
    struct error error;
    struct draft draft = {.json = json_text_read(SCENARIO, strlen(SCENARIO), &error)};
    bool ok = scenario_load(&draft, NULL, &loaded, &error) &&
              (documents = documents_of(&loaded.scenario, loaded.scenario.collections,
                                        &loaded.arena, &error));
    draft_finish(&draft);
    return !ok;
}

static int unload(void **state)
{
    (void)state;
    loaded_scenario_finish(&loaded);
    return 0;
}

static void documents_have_their_size_whatever_their_values(void **state)
{
    (void)state;
    char padding[200];
    memset(padding, 'x', sizeof padding);
    for (int64_t i = 0; i < 1000; i++) {
        bson_t document = BSON_INITIALIZER;
        encode_document(&document, documents, i, padding);
        assert_int_equal(document.len, 200);
        assert_int_equal(member_number(&document, "n"), 100 + 10 * i);
        assert_true(bson_validate(&document, BSON_VALIDATE_UTF8, NULL));
        bson_destroy(&document);
    }
}

static void a_range_stops_short_of_its_width(void **state)
{
    (void)state;
    struct operation query = {.spec = loaded.scenario.phases[1].load.operations, .document = 5};
    bson_t filter = BSON_INITIALIZER;
    encode_filter(&filter, documents, &query);
    assert_int_equal(member_number(&filter, "n.$gte"), 150);
    assert_int_equal(member_number(&filter, "n.$lte"), 170);
    bson_destroy(&filter);
}

static void keys_of_every_type_come_back_as_they_went(void **state)
{
    (void)state;
    const struct member members[] = {{"0", {.type = VALUE_BOOL, .integer = 1}}};
    const struct member nested[] = {{"list", {VALUE_ARRAY, 1, .members = members}}};
    const struct value values[] = {
        {.type = VALUE_MIN_KEY},
        {.type = VALUE_NULL},
        {.type = VALUE_INTEGER, .integer = INT64_MIN},
        {.type = VALUE_REAL, .real = 0.5},
        {VALUE_STRING, 2, .bytes = "ab"},
        {VALUE_OBJECT, 1, .members = nested},
        {VALUE_BINARY, 3, .integer = 5, .bytes = "a\0c"},
        {VALUE_OBJECT_ID, 12, .bytes = "twelve bytes"},
        {.type = VALUE_DATE, .integer = -1},
        {.type = VALUE_TIMESTAMP, .integer = INT64_C(7) << 32 | 9},
        {.type = VALUE_MAX_KEY},
    };
    const struct key_pattern pattern = {&(struct key_field){.name = "a.b"}, 1, false};
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        bson_t chunk = BSON_INITIALIZER;
        encode_key(&chunk, "min", &pattern, (struct key_literal){&values[i]});
        struct key_literal back = decode_key(&chunk, "min", &loaded.arena);
        assert_null(decode_key(&chunk, "max", &loaded.arena).values);
        bson_destroy(&chunk);
        assert_int_equal(back.values[0].type, values[i].type);
        assert_int_equal(value_compare(&back.values[0], &values[i]), 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(documents_have_their_size_whatever_their_values),
        cmocka_unit_test(a_range_stops_short_of_its_width),
        cmocka_unit_test(keys_of_every_type_come_back_as_they_went),
    };
    return cmocka_run_group_tests(tests, load, unload);
}
