#include "base/numbers.h"
#include "data/catalog/chunks.h"
#include "data/catalog/metadata.h"
#include "data/formats/dates.h"
#include "data/formats/records.h"
#include "data/source.h"
#include "tests/data/files.h"

#include <time.h>
#include <unistd.h>

static const char *const fields[] = {"a", "b.c"};

static struct value value_at(const struct documents *documents, const char *name, int64_t document)
{
    const struct field *field = documents_field(documents, name);
    uint64_t code;
    field->type->codes(field, &document, 1, &code);
    return field->type->value(field, code, NULL);
}

static void every_spelling_gives_the_same_documents(void **state)
{
    (void)state;
    static const char *const spellings[] = {
        "{'a':7,'b':{'c':{'$date':'2024-03-01T04:00:00Z'}}}\n{'a':'x}'}\n",
        "\xef\xbb\xbf[{'a':7,'b':{'c':{'$date':'2024-03-01T12:00:00.000+08:00'}}},{'a':'x}'}]",
        "[\r\n{'a':{'$numberInt':'7'},\r\n'b':{'c':{'$date':1709265600000}}},\r\n{'a':'x}'}\r\n]",
        "/* 1 */\n{a: NumberInt(7), b: {c: ISODate('2024-03-01T04:00Z')}}\n\n/* 2 */\n{a: `x}`}",
        ("[direct: mongos] shop> db.c.find()\n[ { a: 7, b: { c: new Date(1709265600000) } } ]\n"
         "Type 'it' for more\n[direct: mongos] shop> it\n[ { a: 'x}', } ]\nshop> "),
        "```csv\na,b.c\n7,2024-03-01T04:00Z\nx},\n```\n",
        "a,b.c\n7,2024-03-01T04:00:00.000Z\nx},\n",
        "Orders of March\r\n\r\nb.c;a;\r\n2024-03-01 04:00;'7';\r\n;;\r\n;x};",
        "a,b.c,d\nkg,(UTC),\n007,2024-03-01T04:00Z,\nx},,\nTotal,,7\n",
        "a\tb.c\r7\t2024/3/1 4:00\rx}\t\r",
    };
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        struct arena arena = {0};
        struct error error = {0};
        struct source *source = source_open(scratch_text(spellings[i]).path, fields, 2, &error);
        assert_string_equal(error.message, "");
        const struct documents *documents = source_documents(source, 0, &arena);
        assert_int_equal(documents->recorded, 2);
        assert_int_equal(value_at(documents, "a", 0).integer, 7);
        assert_memory_equal(value_at(documents, "a", 1).bytes, "x}", 2);
        assert_int_equal(value_at(documents, "b.c", 0).type, VALUE_DATE);
        assert_int_equal(value_at(documents, "b.c", 0).integer, 1709265600000);
        assert_int_equal(value_at(documents, "b.c", 1).type, VALUE_NULL);
        int32_t sizes[2];
        documents->sizes(documents, (int64_t[]){0, 1}, 2, sizes);
        assert_int_equal(sizes[0], 5 + 17 + 7 + 19);
        assert_int_equal(sizes[1], 5 + 17 + 10);
        source_close(source);
        arena_finish(&arena);
    }
}

static void a_dump_reads_as_its_export_does(void **state)
{
    (void)state;
    struct error error;
    struct source_cursor *cursor = source_cursor_open(SAMPLE "orders.json.gz", &error);
    struct scratch_file dump = scratch_open();
    const uint8_t *bson;
    size_t size;
    while (source_cursor_next(cursor, &bson, &size, &error) && bson) {
        fwrite(bson, 1, size, dump.out);
    }
    fflush(dump.out);
    source_cursor_close(cursor);
    struct source *source = source_open(dump.path, NULL, 0, &error);
    assert_int_equal(source_summarize(source).document_count, 4000);
    assert_int_equal(source_summarize(source).mean_size_bytes, 327); /* as the server says */
    source_close(source);

    assert_null(source_open(scratch_bytes("\5\0\0\0\0\20\0\0\0\0", 10).path, NULL, 0, &error));
    assert_string_equal(error.path, "offset 5");
}

static void codes_follow_the_order_of_mixed_types(void **state)
{
    (void)state;
    struct scratch_file file = scratch_text(
        "{'a':{'$maxKey':1}} {'a':{'$timestamp':{'t':1,'i':1}}} "
        "{'a':{'$date':'1950-01-01T00:00:00Z'}}"
        "{'a':true} {'a':{'$oid':'000000000000000000000001'}}"
        "{'a':{'$binary':{'base64':'AA==','subType':'00'}}} {'a':{'x':[1]}} {'a':{'x':1}}"
        "{'a':'b'} {'a':''} {'a':9007199254740993} {'a':9007199254740992.0} {'a':2.5}"
        "{'a':{'$numberDecimal':'2'}} {'a':-0.5} {'a':{'$numberDecimal':'NaN'}} {'a':null}"
        "{'a':2} {'a':2.0} {}");
    static const uint64_t expected[] = {16, 15, 14, 13, 12, 11, 10, 9, 8, 7,
                                        6,  5,  4,  3,  2,  1,  0,  3, 3, 0};
    struct arena arena = {0};
    struct source *source = source_open(file.path, fields, 1, &(struct error){0});
    const struct field *field = documents_field(source_documents(source, 0, &arena), "a");
    for (int64_t i = 0; i < (int64_t)COUNT_OF(expected); i++) {
        uint64_t code;
        field->type->codes(field, &i, 1, &code);
        assert_int_equal(code, expected[i]);
    }
    source_close(source);
    arena_finish(&arena);
}

static void bad_input_says_where_and_why(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {"", "", "empty"},
        {"[]", "", "empty"},
        {"a,b\n", "", "empty"},
        {"{'a':1}\n\n{'a':}\n", "line 3", "not valid"},
        {"{'a':1}\n{'a':1\n{'a':1}\n", "line 2", "brace"},
        {"{'a':1}\n{'a':'x\n{'a':1}\n", "line 2", "quote"},
        {"[{'a':1},\n", "line 2", "array"},
        {"{'a':1}\nexported 1 record\n", "line 2", "exported"},
        {"{_id: ObjectId('0')}", "line 1", "shell"},
        {"{'control':{'version':1,'min':{},'max':{}},'meta':1,'data':{}}", "line 1", "metadata"},
        {"{'control':{'version':4,'min':{},'max':{}},'data':{}}", "line 1", "mongoexport"},
        {"{a: 1,\n b: [Object]}", "line 2", "mongoexport"},
        {"[{a: 1}]\nType 'it' for more\n", "line 2", "only its first"},
        {"[{a: 1},\n... 5 more items\n]", "line 2", "only its first"},
        {"{'a':{'$oid':'z5f1c0de00ff000000000a01'}}", "line 1", "z5f1"},
        {"{'a':{'$numberDecimal':'1,5'}}", "line 1", "1,5"},
        {"{'a':'\xe9'}", "line 1", "UTF-8"},
        {"\xff\xfe{", "", "UTF-16"},
        {"a,b\n1,2\n1,2,3\n4,5\n", "line 3", "row has 3"},
        {"a,b\n1,'x\ny'\n1,'2\n", "line 4", "quote"},
        {"1,2\n3,4\n", "line 1", "header"},
        {"a,b\n\xe9,1\n", "line 2", "UTF-8"},
        {"a;b\n31/01/2024;1\n", "", "2024-01-31"},
        {"a;b\n1,5;1\n", "", "decimal comma"},
        {"a;b\n１２．５;1\n", "", "full-width"},
        {"a;b\n$1.50;1\n", "", "currency sign"},
        {"a;b\n15 €;1\n", "", "currency sign"},
        {"{'a':1}\n{'a':[]}\n", "line 2", "array"},
        {"{'x':1}\n", "", "no document has"},
        {"{'A':1}\n", "", "\"A\""},
        {"a;b\n1\u00a0550;1\n", "", "thousands"},
        {"{'a':1}\n{}\n", "line 2", "missing"},
        {"{'a':{'$undefined':true}}", "line 1", "undefined"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct error error = {0};
        struct scratch_file file = scratch_text(cases[i][0]);
        struct source *source = source_open(file.path, fields, 2, &error);
        assert_false(source && source_check_field(source, "a", FIELD_IN_KEY, false, &error));
        assert_contains(error.message, cases[i][2]);
        assert_string_equal(error.path, cases[i][1]);
        assert_string_equal(error.file, file.path);
        source_close(source);
    }
}

/* The file's first document, as relaxed Extended JSON with single quotes and no spaces. */
static void assert_first_document(const char *text, const char *expected)
{
    struct scratch_file file = scratch_text(text);
    struct records records;
    struct record record;
    struct error error;
    bson_t document;
    assert_true(records_init(&records, file.path, RECORDS_DOCUMENTS, &error));
    assert_true(records_next(&records, &record, &error));
    assert_true(bson_init_static(&document, record.bson, record.size));
    char *json = bson_as_relaxed_extended_json(&document, NULL), *out = json;
    for (const char *in = json; *in; in++) {
        if (*in != ' ') {
            *out++ = *in == '"' ? '\'' : *in;
        }
    }
    *out = '\0';
    assert_string_equal(json, expected);
    bson_free(json);
    records_finish(&records);
}

static void values_get_their_types_back(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"_id,t[0],t[1],t[10],t[2]\n000000000000000000000012,a,,d,c\n",
         "{'_id':{'$oid':'000000000000000000000012'},'t':['a','c','d']}"},
        {"a[0].b,a[1].b,m[0][0],n.0,y.2024,w [1]\n1,2,3,4,5,6\n",
         "{'a':[{'b':1},{'b':2}],'m':[[3]],'n':[4],'w[1]':6,'y':{'2024':5}}"},
        {"_ID,text\nObjectId(65f1c0de0000000000000001),65f1c0de0000000000000002\n",
         "{'_id':{'$oid':'65f1c0de0000000000000001'},'text':'65f1c0de0000000000000002'}"},
        {"a,b\n1000000000000000000000001,0.5\n",
         "{'a':{'$numberDecimal':'1000000000000000000000001'},'b':0.5}"},
        {"{'a':{'b':9223372036854776000}}", "{'a':{'b':9223372036854775808.0}}"},
        {"{'a':{'$minKey':1.0},'b':{'$maxKey':true},'c':{'$timestamp':{'t':10.0,'i':2.0}}}",
         "{'a':{'$minKey':1},'b':{'$maxKey':1},'c':{'$timestamp':{'t':10,'i':2}}}"},
        {"{'a':100000000000000000000,'b':{'$date':'2024-03-01'}}",
         "{'a':1e+20,'b':{'$date':'2024-03-01T00:00:00Z'}}"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_first_document(cases[i][0], cases[i][1]);
    }
}

static void a_pipe_can_be_read_twice(void **state)
{
    (void)state;
    static const char text[] = "{\"a\":1}\n{\"a\":2}\n";
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    assert_int_equal(write(ends[1], text, strlen(text)), strlen(text));
    close(ends[1]);
    dup2(ends[0], STDIN_FILENO);
    for (int i = 0; i < 2; i++) {
        struct source *source = source_open(i ? "/dev/stdin" : "-", fields, 1, &(struct error){0});
        assert_non_null(source);
        assert_int_equal(source_summarize(source).document_count, 2);
        source_close(source);
    }
}

static void order_and_lines_survive_many_batches(void **state)
{
    (void)state;
    enum { COUNT = 30000 };
    struct scratch_file file = scratch_open();
    for (int i = 0; i < COUNT; i++) {
        fprintf(file.out, "{\"a\":%d,\"text\":\"\\\\\\\"{%*s\"}\n", i, i == 9 ? 3 << 20 : i % 400,
                "");
    }
    struct arena arena = {0};
    struct error error;
    struct source *source = source_open(file.path, fields, 1, &error);
    const struct documents *documents = source_documents(source, 0, &arena);
    for (int i = 0; i < COUNT; i++) {
        assert_int_equal(value_at(documents, "a", i).integer, i);
    }
    source_close(source);
    arena_finish(&arena);
    fputs("{\"a\":tru}\n", file.out);
    assert_null(source_open(file.path, fields, 1, &error));
    assert_string_equal(error.path, "line 30001");
}

static void dates_agree_with_the_calendar(void **state)
{
    (void)state;
    for (time_t time = -4000000000; time < 8000000000; time += 9999991) {
        char text[40];
        int64_t milliseconds;
        size_t length = strftime(text, sizeof text, "%FT%T.25Z", gmtime(&time));
        assert_true(date_from_text(text, length, &milliseconds));
        assert_int_equal(milliseconds, time * 1000 + 250);
    }
    static const char *const others[] = {"2024-13-01", "2023-02-29", "2024-01", "2024-01-01x"};
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        assert_false(date_from_text(others[i], strlen(others[i]), &(int64_t){0}));
    }
}

static void a_real_catalog_is_read(void **state)
{
    (void)state;
    struct arena arena = {0};
    struct error error;
    struct exported_chunks table;
    struct key_pattern key = {&(struct key_field){"customer", false}, 1, false};
    assert_true(catalog_read_chunks_of(RECORDED "chunks.json", NULL, &key, &arena, &table, &error));
    assert_int_equal(table.chunk_count, 4);
    assert_int_equal(table.shard_count, 2);
    assert_memory_equal(table.chunks[2].min.values->bytes, "C10000", 6);
    assert_string_equal(table.shard_names[table.chunks[2].shard], "shard02");

    struct scratch_file gap =
        scratch_text("{'min':{'customer':{'$minKey':1}},'max':{'customer':1},'shard':'a'}"
                     "{'min':{'customer':2},'max':{'customer':{'$maxKey':1}},'shard':'a'}");
    assert_false(catalog_read_chunks_of(gap.path, NULL, &key, &arena, &table, &error));
    assert_contains(error.message, "gaps");

    struct exported_indexes found;
    assert_true(catalog_read_indexes(RECORDED "orders.metadata.json", &arena, &found, &error));
    assert_int_equal(found.index_count, 2);
    assert_true(found.indexes[0].unique && found.indexes[0].field_count == 2);
    assert_true(found.indexes[1].fields[0].hashed && !found.indexes[1].unique);
    arena_finish(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_spelling_gives_the_same_documents),
        cmocka_unit_test(a_dump_reads_as_its_export_does),
        cmocka_unit_test(codes_follow_the_order_of_mixed_types),
        cmocka_unit_test(bad_input_says_where_and_why),
        cmocka_unit_test(values_get_their_types_back),
        cmocka_unit_test(a_pipe_can_be_read_twice),
        cmocka_unit_test(order_and_lines_survive_many_batches),
        cmocka_unit_test(dates_agree_with_the_calendar),
        cmocka_unit_test(a_real_catalog_is_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
