/* Small logs, each written for one thing that a reader can get wrong. */
#include "base/numbers.h"
#include "tests/data/folder.h"
#include "tests/logs/describe.h"

#define PROFILED(command, more) "{'op':'command','ns':'d.$cmd','command':" command more "}\n"
#define ON(collection, stages, returned)                                                           \
    PROFILED("{'aggregate':'" collection "','pipeline':[" stages "]}", ",'nreturned':" #returned)
#define FIND(collection, filter) PROFILED("{'find':'" collection "','filter':" filter "}", "")
#define JOIN "{'$lookup':{'from':'c','localField':'x','foreignField':'k','as':'j'}}"
#define VIEW(name, on, stages)                                                                     \
    PROFILED("{'create':'" name "','viewOn':'" on "','pipeline':[" stages "]}", "")
#define LOGGED(time, attributes, more)                                                             \
    "{'t':{'$date':'2024-01-01T" time "'},'id':51803,'ctx':'conn1','attr':{'ns':'d.c'," attributes \
    "}" more "}\n"
#define TEXT(rest) "2019-05-01T10:00:00.000+0000 I COMMAND  [conn3] " rest " 12ms\n"

struct example {
    const char *log, *operations;
};

static void check(const struct example *examples, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        assert_string_equal(describe(read_log(scratch_text(examples[i].log).path, "d.c", NULL)),
                            examples[i].operations);
    }
}

TEST(a_join_reads_once_for_each_outer_document)
{
    static const struct example examples[] = {
        {ON("o", JOIN, 2), "aggregate k=?; aggregate k=?; "},
        {ON("o", JOIN, 0) ON("o", "{'$match':{'x':4}}," JOIN, 1), "aggregate k=4; "},
        {ON("o", "{'$match':{'x':4}},{'$set':{'x':'$y'}}," JOIN, 1), "aggregate k=?; "},
        {ON("o", "{'$match':{'_id':1}}," JOIN ",{'$unwind':'$j'}", 9), "aggregate k=?; "},
        {ON("o", "{'$limit':2}," JOIN ",{'$count':'n'}", 1), "aggregate k=?; aggregate k=?; "},
        {ON("o", "{'$facet':{'n':[{'$count':'n'}],'page':[{'$limit':2}," JOIN "]}}", 1),
         "aggregate k=?; aggregate k=?; "},
        {ON("o",
            "{'$lookup':{'from':'p','localField':'a','foreignField':'b','pipeline':[" JOIN "]}}",
            2),
         "aggregate k=?; aggregate k=?; "},
        {ON("o",
            "{'$lookup':{'from':'c','let':{'v':'$x'},'pipeline':[{'$match':{'$expr':{'$eq':['$k','$"
            "$v']}}},{'$limit':5}]}}",
            1),
         "aggregate k=? limit 5; "},
        {ON("o", "{'$lookup':{'from':'c','pipeline':[{'$match':{'k':3}}]}}", 50),
         "aggregate k=3; "},
        {ON("o",
            "{'$graphLookup':{'from':'c','startWith':'$x','connectToField':'k','"
            "restrictSearchWithMatch':{'on':1}}}",
            1),
         "aggregate k=? on=1; "},
        {ON("o", "{'$unionWith':'c'}", 70), "aggregate; "},
        {ON("c", "{'$match':{'a':1}}," JOIN, 1), "aggregate a=1 limit 101; aggregate k=?; "},
    };
    check(examples, COUNT_OF(examples));
}

TEST(a_view_is_read_as_its_collection)
{
    static const struct example examples[] = {
        {FIND("v", "{'k':1}") VIEW("v", "c", "{'$match':{'on':1}}"),
         "aggregate on=1 k=1 limit 101; "},
        {VIEW("w", "v", "{'$project':{'key':'$k'}}") VIEW("v", "c", "") FIND("w", "{'key':2}"),
         "aggregate k=2 limit 101; "},
        {VIEW("v", "c", "") PROFILED("{'count':'v','query':{'k':3}}", ""), "aggregate k=3; "},
        {VIEW("v", "o", JOIN) PROFILED("{'find':'v'}", ",'nreturned':2"),
         "aggregate k=?; aggregate k=?; "},
        {VIEW("v", "c", "")
             ON("o", "{'$lookup':{'from':'v','localField':'x','foreignField':'k'}}", 1),
         "aggregate k=?; "},
        {VIEW("v", "w", "") VIEW("w", "v", "{'$unionWith':'v'},{'$unionWith':'w'}") FIND("v", "{}")
             FIND("c", "{}"),
         "find limit 101; "},
        {ON("system.buckets.c",
            "{'$match':{'meta.p':1,'control.max.t':{'$_internalExprGte':5}}},{'$_"
            "internalUnpackBucket':{'metaField':'m','eventFilter':{'t':{'$gte':5}}}}",
            1),
         "aggregate m.p=1 t limit 101; "},
    };
    check(examples, COUNT_OF(examples));
}

TEST(a_dump_defines_its_views)
{
    folder_add("dump/d/c.bson", "");
    folder_add("dump/d/w.metadata.json", "{\"options\": {\"viewOn\": \"v\", \"pipeline\": []}}");
    folder_add("dump/d/v.metadata.json",
               "{\"options\": {\"viewOn\": \"c\", \"pipeline\": [{\"$match\": {\"on\": 1}}]}}");
    const struct replay *log =
        read_log(scratch_text(FIND("w", "{'k':1}") FIND("x", "{}")).path, NULL, "dump/d/c.bson");
    assert_string_equal(describe(log), "aggregate on=1 k=1 limit 101; ");
    assert_contains(log->note, "1 of them through views");
}

TEST(the_source_names_the_collection)
{
    static const char *const meant[][2] = {
        {"d.loans.json", "d.loans"},           {"loans.csv.gz", "d.loans"},
        {"d.old.loans.json", "d.old.loans"},   {"old.loans.json", "d.old.loans"},
        {"dump/e/loans.bson", "e.loans"},      {"e.loans.json", "e.loans"},
        {"sample_Loans-2024.json", "d.loans"}, {"export.json", "d.old.loans"},
    };
    folder_add("dump/e/loans.bson", "");
    folder_add("export.json", "{\"shelf\": 1}\n");
    struct scratch_file file = scratch_text(
        FIND("fines", "{'sum':1}") FIND("fines", "{'sum':2}") FIND("fines", "{'sum':3}")
            FIND("loans", "{'due':1}") FIND("loans", "{'due':1}")
                FIND("old.loans", "{'shelf':1}") "{'op':'query','ns':'e.loans','query':{}}");
    for (size_t i = 0; i < COUNT_OF(meant); i++) {
        assert_string_equal(read_log(file.path, NULL, meant[i][0])->namespace, meant[i][1]);
    }
    assert_contains(read_log(file.path, NULL, NULL)->note,
                    "on d.fines. Left out: 4 on other collections. Nothing named");
    struct error error;
    assert_null(query_log_read(file.path, NULL, "d.books.json", &arena, &error));
    assert_contains(error.message, "no operation on d.books; its busiest collection is d.fines");
}

TEST(old_profiles_keep_their_filters)
{
    static const struct example examples[] = {
        {"{'op':'query','ns':'d.c','query':{'k':1},'ntoreturn':-1}", "find k=1 limit 1; "},
        {"{'op':'query','ns':'d.c','query':{'$query':{'k':1},'$orderby':{'t':1}}}",
         "find k=1 limit 101; "},
        {"{'op':'query','ns':'d.c','query':{'query':{'k':1},'orderby':{'t':1}}}",
         "find k=1 limit 101; "},
        {"{'op':'query','ns':'d.c','query':{'find':'me'}}", "find find=me limit 101; "},
        {"{'op':'query','ns':'d.c','query':{'find':'c','filter':{'k':1}},'cursorid':7,'nreturned':"
         "101}"
         "{'op':'getmore','ns':'d.c','query':{'getMore':7,'collection':'c'},'cursorid':7,'"
         "nreturned':30}",
         "find k=1 limit 101; find k=1 limit 30; "},
        {"{'op':'update','ns':'d.c','query':{'k':1},'updateobj':{'$inc':{'n':1}},'nMatched':4}",
         "updateMany k=1; "},
        {"{'op':'update','ns':'d.c','query':{'k':1},'updateobj':{'n':1},'upsert':true}",
         "update upsert k=1; "},
        {"{'op':'remove','ns':'d.c','query':{'k':1},'ndeleted':1}", "delete k=1; "},
        {"{'op':'insert','ns':'d.c','query':{'_id':1,'count':'x'},'ninserted':1}", "insert 1; "},
        {PROFILED("{'findandmodify':'c','query':{'k':1},'remove':true}", ""),
         "findAndModify k=1; "},
    };
    check(examples, COUNT_OF(examples));
}

TEST(text_logs_keep_their_filters)
{
    static const struct example examples[] = {
        {TEXT("query d.c query: { $query: { k: 'a' b' }, $orderby: { t: -1 } } planSummary: IXSCAN "
              "{ k: 1 } ntoreturn:5 nreturned:5"),
         "find k=a\" b limit 5; "},
        {TEXT("update d.c query: { k: 1 } update: { $set: { n: 2 } } nMatched:3 locks:{ Global: { "
              "r: 1 } }")
             TEXT("command d.$cmd command: update { update: 'c', updates: 1 } reslen:55"),
         "updateMany k=1; "},
        {"host mongod: " TEXT(
             "command d.c appName: 'my app' command: count { count: 'c', query: { k: 1 } }")
             TEXT("end connection 127.0.0.1:5"),
         "count k=1; "},
        {"I\u00a0COMMAND\u00a0[conn3]\u00a0query\u00a0d.c\u00a0query:\u00a0{\u00a0k:\u00a01\u00a0}"
         "\n",
         "find k=1 limit 101; "},
    };
    check(examples, COUNT_OF(examples));
}

TEST(a_filter_that_was_cut_off_is_not_an_empty_one)
{
    static const char *const cut[] = {
        LOGGED("00:00:00Z", "'command':{'find':'c','projection':{'a':1}}",
               ",'truncated':{'command':{'projection':{'a':{}}}}"),
        LOGGED("00:00:00Z", "'command':{'count':'c','comment':'x'}",
               ",'truncated':{'command':{'truncated':{'comment':{}},'omitted':2}}"),
        LOGGED("00:00:00Z", "'type':'update','command':{'q':{'k':1}}",
               ",'truncated':{'command':{'q':{}}}"),
        PROFILED("{'$truncated':'{ find: \\'c\\', sort: { a: 1 }, projection: { a: 1, b...'}", ""),
        PROFILED("{'$truncated':'{ find: \\'c\\', filter: { a: 1, b: \\'lon...'}", ""),
        PROFILED("{'$truncated':'{ find: \\'c\\', sort: { a: 1 }, fil...'}", ""),
        TEXT("warning: log line attempted (12kB) over max size (10kB), printing beginning and end "
             "... "
             "command d.c command: find { find: 'c', projection: { a: 1, b .......... z: 1 }, "
             "filter: { k: 1 } } nreturned:1"),
    };
    for (size_t i = 0; i < COUNT_OF(cut); i++) {
        struct error error;
        assert_null(query_log_read(scratch_text(cut[i]).path, NULL, NULL, &arena, &error));
        assert_contains(error.message, "1 with a filter that the log cut short");
    }
    static const struct example whole[] = {
        {PROFILED("{'$truncated':'{ find: \\'c\\', filter: { k: 1 }, projection: { a: 1, b...'}",
                  ""),
         "find k=1 limit 101; "},
        {LOGGED("00:00:00Z", "'type':'update','command':{'q':{'k':1},'u':{'$set':{}}},'nMatched':2",
                ",'truncated':{'command':{'u':{}}}"),
         "updateMany k=1; "},
    };
    check(whole, COUNT_OF(whole));
}

#define ON_SHARD(time, version)                                                                    \
    LOGGED(time, "'command':{'count':'c','query':{'k':1},'shardVersion':" #version "}", "")

TEST(a_repeat_is_no_copy)
{
    static const struct example examples[] = {
        {FIND("c", "{'k':1}") FIND("c", "{'k':1}"), "find k=1 limit 101; find k=1 limit 101; "},
        {ON_SHARD("00:00:00.000Z", 1) ON_SHARD("00:00:00.002Z", 2), "count k=1; "},
        {ON_SHARD("00:00:00.000Z", 1) ON_SHARD("00:00:00.002Z", 1), "count k=1; count k=1; "},
        {ON_SHARD("00:00:00.000Z", 1) ON_SHARD("00:00:01.000Z", 2), "count k=1; count k=1; "},
    };
    check(examples, COUNT_OF(examples));
}

#define AT(time) LOGGED(time, "'command':{'find':'c'}", "")

TEST(a_rough_log_loses_nothing_silently)
{
    struct scratch_file file = scratch_text("about to fork {child}\nmongo-1 | " AT(
        "09:00:02.000+09:00") "{'t':{'$date':1},'attr':{\n" AT("00:00:00.000+00:00") "{'t':'cut "
                                                                                     "sho");
    const struct replay *log = read_log(file.path, NULL, NULL);
    assert_int_equal(log->operation_count, 2);
    assert_int_equal(log->operations[1].at_ns, 2 * SECOND_NS);
    assert_int_equal(log->ended_ms, 1704067202000);
    assert_contains(log->note, "2 with broken JSON, the first at line 3");
}

TEST(one_unreadable_time_leaves_the_pace)
{
    struct scratch_file file = scratch_text(
        FIND("c", "{}") AT("00:00:01Z") AT("00:00:02Z") AT("00:00:03Z") AT("00:00:04Z")
            AT("00:00:05Z") AT("00:00:06Z") AT("00:00:07Z") AT("00:00:08Z") AT("00:00:10Z"));
    assert_int_equal(read_log(file.path, NULL, NULL)->span_ns, 10 * SECOND_NS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_join_reads_once_for_each_outer_document),
        cmocka_unit_test(a_view_is_read_as_its_collection),
        cmocka_unit_test_setup_teardown(a_dump_defines_its_views, folder_enter, folder_remove),
        cmocka_unit_test_setup_teardown(the_source_names_the_collection, folder_enter,
                                        folder_remove),
        cmocka_unit_test(old_profiles_keep_their_filters),
        cmocka_unit_test(text_logs_keep_their_filters),
        cmocka_unit_test(a_filter_that_was_cut_off_is_not_an_empty_one),
        cmocka_unit_test(a_repeat_is_no_copy),
        cmocka_unit_test(a_rough_log_loses_nothing_silently),
        cmocka_unit_test(one_unreadable_time_leaves_the_pace),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    arena_finish(&arena);
    return failed;
}
