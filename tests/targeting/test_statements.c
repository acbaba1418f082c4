/* What the stored answers cannot show: shapes, limits, joins, and releases that are not recorded.
 */
#include "base/numbers.h"
#include "data/queries/statement.h"
#include "models/workload/write_rules.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

struct bench {
    struct arena arena;
    struct pool pool;
    struct filter_reader reader;
    struct replay log;
};

static int set_up(void **state)
{
    struct bench *bench = *state = memory_allocate(1, sizeof *bench);
    bench->pool.arena = &bench->arena;
    bench->reader.pool = &bench->pool;
    bench->log.fields = bench->reader.fields;
    return 0;
}

static int tear_down(void **state)
{
    arena_finish(&((struct bench *)*state)->arena);
    free(*state);
    return 0;
}

/* The text is JSON with single quotes. */
static struct replay_operation read_text(struct bench *bench, enum replay_command command,
                                         const char *text)
{
    char *json = arena_format(&bench->arena, "%s", text);
    for (char *quote; (quote = strchr(json, '\''));) {
        *quote = '"';
    }
    bson_t *document = bson_new_from_json((const uint8_t *)json, -1, NULL),
           wrapper = BSON_INITIALIZER;
    assert_non_null(document);
    bson_iter_t element = element_of_document(&wrapper, bson_get_data(document), document->len);
    struct replay_operation operation = {.command = command};
    if (command == COMMAND_AGGREGATE) {
        statement_read_pipeline(&bench->reader, &element, &operation);
    } else {
        statement_read_write(&bench->reader, &element, &element, &operation);
    }
    bson_destroy(&wrapper);
    bson_destroy(document);
    return operation;
}

static struct keyed_log keyed_by_a(struct bench *bench, const char *release_name)
{
    static const struct key_field a = {"a", false};
    static const struct collection_spec collection = {.shard_key = {&a, 1, false}};
    const struct release *release = releases;
    while (strcmp(release->name, release_name) != 0) {
        release++;
    }
    return (struct keyed_log){&bench->log, &collection.shard_key, &collection, release};
}

static void shapes_show_no_values(void **state)
{
    static const struct {
        enum replay_command command;
        const char *statement, *shape;
    } cases[] = {
        {COMMAND_UPDATE, "{'q':{'owner':'ann'},'u':{'$set':{'owner':{'name':'bo'}}},'multi':true}",
         "updateMany({\"owner\": ?}, {\"$set\": {\"owner\": ?}})"},
        {COMMAND_UPDATE, "{'q':{'_id':1},'u':{'a\\\\\\n':[1]},'upsert':true}",
         "replaceOne({\"_id\": ?}, {\"a\\\\\\u000a\": ?}, {upsert: true})"},
        {COMMAND_DELETE, "{'q':{'$or':[{'a':{'$in':[1,2]}},{'b':{'c':1}}]},'limit':1}",
         "deleteOne({\"$or\": [{\"a\": {\"$in\": ?}}, {\"b\": ?}]})"},
        {COMMAND_FIND_AND_MODIFY, "{'update':[{'$unset':'a'}]}",
         "findOneAndUpdate({}, [{\"$unset\": ?}])"},
        {COMMAND_FIND_AND_MODIFY, "{'query':{'a':1},'remove':true}",
         "findOneAndDelete({\"a\": ?})"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_string_equal(read_text(*state, cases[i].command, cases[i].statement).write->shape,
                            cases[i].shape);
    }
}

static void a_long_shape_is_cut_between_characters(void **state)
{
    struct bench *bench = *state;
    const char *name = "";
    for (int i = 0; i < 300; i++) {
        name = arena_format(&bench->arena, "%s\xc3\xa9", name);
    }
    const char *shape =
        read_text(bench, COMMAND_DELETE, arena_format(&bench->arena, "{'q':{'%s':1}}", name))
            .write->shape;
    assert_true(bson_utf8_validate(shape, strlen(shape), false));
    assert_string_equal(shape + strlen(shape) - 5, "\xc3\xa9...");
}

static void writes_that_differ_only_in_values_share_their_description(void **state)
{
    const struct replay_write *first =
        read_text(*state, COMMAND_UPDATE, "{'q':{'a':1},'u':{'$set':{'a':2}}}").write;
    assert_ptr_equal(first,
                     read_text(*state, COMMAND_UPDATE, "{'q':{'a':3},'u':{'$set':{'a':4}}}").write);
    assert_ptr_not_equal(
        first, read_text(*state, COMMAND_UPDATE, "{'q':{'a':3},'u':{'$set':{'a':3}}}").write);
}

static void a_sort_and_limit_count_while_they_apply_to_stored_documents(void **state)
{
    static const struct {
        const char *stages, *sort;
        int64_t limit;
        bool summarizes, reads_all;
    } cases[] = {
        {"{'$set':{'n':'$a'}},{'$sort':{'n':1}},{'$skip':20},{'$limit':10}", "a", 30, false, false},
        {"{'$set':{'n':{'$size':'$a'}}},{'$sort':{'n':1}},{'$limit':10}", "", 0, false, true},
        {"{'$unwind':'$a'},{'$limit':10}", "", 0, false, false},
        {"{'$group':{'_id':'$a'}},{'$sort':{'_id':1}},{'$limit':10}", "", 0, true, true},
        {"{'$limit':10},{'$count':'n'}", "", 10, true, true},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct bench *bench = *state;
        struct replay_operation read =
            read_text(bench, COMMAND_AGGREGATE,
                      arena_format(&bench->arena, "{'pipeline':[%s]}", cases[i].stages));
        assert_string_equal(read.sort ? read.sort : "", cases[i].sort);
        assert_int_equal(read.limit, cases[i].limit);
        assert_int_equal(read.summarizes, cases[i].summarizes);
        assert_int_equal(read.reads_all, cases[i].reads_all);
    }
}

static void a_join_fixes_its_field_to_an_unknown_value(void **state)
{
    struct keyed_log keyed = keyed_by_a(*state, "8.0");
    struct replay_operation join =
        read_text(*state, COMMAND_AGGREGATE,
                  "{'pipeline':[{'$match':{'$expr':{'$eq':['$a','$$v']}}}],'let':{'v':'$_id'}}");
    assert_true(key_filter_bounds(&keyed, &join, 0, 0).unknown);
    assert_int_equal(key_filter_reach(&keyed, &join), REACH_SINGLE_SHARD);
}

static void a_key_is_immutable_before_4_2(void **state)
{
    struct replay_operation change =
        read_text(*state, COMMAND_UPDATE, "{'q':{'a':1},'u':{'$inc':{'a':1}}}");
    struct keyed_log old = keyed_by_a(*state, "3.2"), later = keyed_by_a(*state, "4.2");
    assert_int_equal(write_judge(&old, &change).refusal, REFUSED_KEY_IMMUTABLE);
    assert_int_equal(write_judge(&later, &change).refusal, WRITE_ACCEPTED);
    assert_true(write_judge(&later, &change).changes_key);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(shapes_show_no_values),
        TEST(a_long_shape_is_cut_between_characters),
        TEST(writes_that_differ_only_in_values_share_their_description),
        TEST(a_sort_and_limit_count_while_they_apply_to_stored_documents),
        TEST(a_join_fixes_its_field_to_an_unknown_value),
        TEST(a_key_is_immutable_before_4_2),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
