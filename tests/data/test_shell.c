#include "base/numbers.h"
#include "data/formats/shell.h"
#include "tests/data/files.h"

/* In the Extended JSON, single quotes stand for double ones. */
static void assert_reads_as(const char *text, enum shell_dialect dialect, const char *json)
{
    char *quoted = bson_strdup(json);
    for (char *quote = quoted; (quote = strchr(quote, '\''));) {
        *quote = '"';
    }
    bson_t *expected = bson_new_from_json((const uint8_t *)quoted, -1, NULL);
    assert_non_null(expected);
    bson_t document = BSON_INITIALIZER;
    struct shell_reading reading = shell_read_document(text, strlen(text), dialect, &document);
    if (reading.outcome != SHELL_READ || !bson_equal(&document, expected)) {
        fail_msg("%s was read as %s", text, bson_as_canonical_extended_json(&document, NULL));
    }
    assert_int_equal(reading.used, strrchr(text, '}') + 1 - text);
    for (size_t length = 0; length < reading.used; length++) {
        bson_reinit(&document);
        char *part = bson_malloc(length + 1);
        memcpy(part + 1, text, length);
        assert_int_not_equal(shell_read_document(part + 1, length, dialect, &document).outcome,
                             SHELL_READ);
        bson_free(part);
    }
    bson_destroy(&document);
    bson_destroy(expected);
    bson_free(quoted);
}

static void what_shells_print_is_read(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"{ _id: ObjectId('65f1c0de0000000000000001'), 'a b': [ 1, -2.5, null, ], é: true }",
         "{'_id':{'$oid':'65f1c0de0000000000000001'},'a b':[1,-2.5,null],'é':true}"},
        {"{\"a\" : ISODate(\"1969-12-31T23:59:59Z\"), b: new Date(5), c: 1970-01-01T00:00:01.000Z}",
         "{'a':{'$date':-1000},'b':{'$date':5},'c':{'$date':1000}}"},
        {"{a: NumberLong(3), b: Long('-9007199254740993'), c: NumberInt(4), d: Double(4)}",
         "{'a':{'$numberLong':'3'},'b':-9007199254740993,'c':4,'d':4.0}"},
        {"{a: NumberDecimal(\"1.10\"), b: Decimal128('1E+30'), c: -Infinity}",
         "{'a':{'$numberDecimal':'1.10'},'b':{'$numberDecimal':'1E+30'},"
         "'c':{'$numberDouble':'-Infinity'}}"},
        {"{a: BinData(0,\"YWI=\"), b: Binary.createFromBase64('YWI=', 128),"
         " c: Binary(Buffer.from(\"6162\", \"hex\"), 0)}",
         "{'a':{'$binary':{'base64':'YWI=','subType':'00'}},"
         "'b':{'$binary':{'base64':'YWI=','subType':'80'}},"
         "'c':{'$binary':{'base64':'YWI=','subType':'00'}}}"},
        {"{a: UUID('00112233-4455-6677-8899-aabbccddeeff')}",
         "{'a':{'$uuid':'00112233-4455-6677-8899-aabbccddeeff'}}"},
        {"{a: Timestamp(2, 1), b: Timestamp({ t: 4000000000, i: 1 })}",
         "{'a':{'$timestamp':{'t':2,'i':1}},'b':{'$timestamp':{'t':4000000000,'i':1}}}"},
        {"{a: MinKey(), b: MaxKey, c: { \"$minKey\" : 1 }, d: {$gt: 2}}",
         "{'a':{'$minKey':1},'b':{'$maxKey':1},'c':{'$minKey':1},'d':{'$gt':2}}"},
        {"{a: /[/]}/i /* } */, // }\n b: Code('f()'), c: DBRef('books', 7)}",
         "{'a':{'$regularExpression':{'pattern':'[/]}','options':'i'}},'b':{'$code':'f()'},"
         "'c':{'$ref':'books','$id':7}}"},
        {"{a: 'one\\n' +\n \"two\\x21\\ud83d\\ude00\", b: `\\\\`}",
         "{'a':'one\\ntwo!😀','b':'\\\\'}"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_reads_as(cases[i][0], SHELL_PRINTED, cases[i][1]);
    }
}

static void what_text_logs_print_is_read(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"{ a.b c: \"say \"hi\" C:\\\", n: [ 1, 2.0, inf.0 ], e: {}, $db: \"x\" } planSummary",
         "{'a.b c':'say \\'hi\\' "
         "C:\\\\','n':[1,2.0,{'$numberDouble':'Infinity'}],'e':{},'$db':'x'}"},
        {"{ _id: ObjectId('65f1c0de0000000000000001'), at: new Date(7), b: BinData(0, 6162) }",
         "{'_id':{'$oid':'65f1c0de0000000000000001'},'at':{'$date':7},"
         "'b':{'$binary':{'base64':'YWI=','subType':'00'}}}"},
        {"{ r: /^a/b/i, $where: function() { return f(1, 2); }, k: MinKey }",
         "{'r':{'$regularExpression':{'pattern':'^a/b','options':'i'}},"
         "'$where':{'$code':'function() { return f(1, 2); }'},'k':{'$minKey':1}}"},
        {"{ d: 1234567890123456789012345 }",
         "{'d':{'$numberDecimal':'1234567890123456789012345'}}"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_reads_as(cases[i][0], SHELL_LOGGED, cases[i][1]);
    }
}

static void trouble_is_named_and_placed(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        enum shell_outcome outcome;
        size_t used;
    } cases[] = {
        {"{ a: { b: [Object] } }", SHELL_ELIDED, 10},
        {"{ a: [ 1, ... 5 more items ] }", SHELL_ELIDED, 10},
        {"{ a: 'x'... 9 more characters }", SHELL_ELIDED, 8},
        {"{ a: ObjectId('0') }", SHELL_UNREADABLE, 5},
        {"{ a: tru }", SHELL_UNREADABLE, 5},
        {"{ a: 'x", SHELL_CUT_OFF, 7},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        bson_t document = BSON_INITIALIZER;
        struct shell_reading reading =
            shell_read_document(cases[i].text, strlen(cases[i].text), SHELL_PRINTED, &document);
        assert_int_equal(reading.outcome, cases[i].outcome);
        assert_int_equal(reading.used, cases[i].used);
        bson_destroy(&document);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_shells_print_is_read),
        cmocka_unit_test(what_text_logs_print_is_read),
        cmocka_unit_test(trouble_is_named_and_placed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
