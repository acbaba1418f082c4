/* Real servers' logs of one series of operations, which tests/logs/record.py lists. */
#include "base/numbers.h"
#include "sim/random.h"
#include "tests/logs/describe.h"

#include <zlib.h>

/* Who can tell of an operation. */
enum witness {
    ROUTER = 1,
    SHARDS = 2,
    JOINING = 4, /* a release that can join a sharded collection */
    KEYLESS = 8, /* one that has two-phase writes and bulkWrite */
};

static const struct {
    const char *text;
    unsigned needs;
    size_t repeats;
} series[] = {
    {"find order=5 limit 101", 0, 0},
    {"find sku=s7 limit 4", 0, 1},
    {"find order limit 101", 0, 0},
    {"find order limit 199", 0, 0},
    {"find sku at limit 101", 0, 0},
    {"count", 0, 0},
    {"count sku=s8", 0, 0},
    {"aggregate sku=s9", 0, 0},
    {"distinct sku=s10", 0, 0},
    {"aggregate sku=s11 limit 3", 0, 0},
    {"aggregate order=6", 0, 0},
    {"aggregate n limit 101", 0, 0},
    {"aggregate n limit 799", 0, 0},
    {"aggregate order=7", JOINING, 0},
    {"aggregate order=?", JOINING, 7},
    {"aggregate order=9", JOINING, 0},
    {"aggregate sku=s12", JOINING, 0},
    {"aggregate n=0 order=11 limit 101", SHARDS, 0},
    {"aggregate n=0 sku=s13 limit 101", SHARDS, 0},
    {"insert 1", 0, 0},
    {"insert 6 unordered", 0, 0},
    {"update order=13", SHARDS, 0},
    {"update _id=500", SHARDS, 0},
    {"update sku=s14", SHARDS | KEYLESS, 0},
    {"updateMany sku=s15", SHARDS, 0},
    {"update order=14 _id=42", SHARDS, 0},
    {"findAndModify order=15", 0, 0},
    {"delete order=16", SHARDS, 0},
    {"delete sku=s17", SHARDS | KEYLESS, 0},
    {"deleteMany sku=s18", SHARDS, 0},
    {"update order=17", SHARDS, 0},
    {"update order=217", SHARDS, 0},
    {"delete order=18", SHARDS, 0},
    {"findAndModify sku=s16", KEYLESS, 0},
    {"insert 1", KEYLESS, 0},
    {"update order=20", KEYLESS, 0},
    {"delete order=221", KEYLESS, 0},
    {"update upsert _id=3000 order=22", SHARDS, 0}, /* by $merge */
    {"find order=23 limit 101", SHARDS, 0},         /* the router's line is cut before its filter */
};

static const char *expected(unsigned witness)
{
    const char *texts[2 * COUNT_OF(series)];
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(series); i++) {
        for (size_t j = 0; !(series[i].needs & ~witness) && j <= series[i].repeats; j++) {
            texts[count++] = series[i].text;
        }
    }
    return join_sorted(texts, count);
}

static const char *read_lines(const char *path)
{
    return describe(read_log(path, "shop.lines", NULL));
}

/* The lines of both files, in an order that the seed gives. */
static struct scratch_file shuffle(const char *first, const char *second, uint64_t seed)
{
    enum { LINES_MAX = 1000, LINE_BYTES = 1 << 16 };
    const char *lines[LINES_MAX];
    char *line = arena_allocate(&arena, LINE_BYTES, 1);
    size_t count = 0;
    for (const char *const *path = (const char *[]){first, second, NULL}; *path; path++) {
        gzFile file = gzopen(*path, "r");
        for (; count < LINES_MAX && gzgets(file, line, LINE_BYTES); count++) {
            size_t place =
                random_below(random_at(random_stream(seed, "lines"), (int64_t)count), count + 1);
            lines[count] = place < count ? lines[place] : NULL;
            lines[place] = arena_format(&arena, "%s", line);
        }
        gzclose(file);
    }
    struct scratch_file file = scratch_open();
    for (size_t i = 0; i < count; i++) {
        fputs(lines[i], file.out);
    }
    return file;
}

TEST(shards_tell_of_each_operation_once)
{
    assert_string_equal(read_lines(RECORDED "8.0-shards.log.gz"),
                        expected(SHARDS | JOINING | KEYLESS));
    assert_string_equal(read_lines(RECORDED "8.0-profiles.json.gz"),
                        expected(SHARDS | JOINING | KEYLESS));
    assert_string_equal(read_lines(RECORDED "6.0-shards.log.gz"), expected(SHARDS | JOINING));
    assert_string_equal(read_lines(RECORDED "4.2-shards.log.gz"), expected(SHARDS));
}

TEST(a_router_tells_the_same_and_says_what_it_lacks)
{
    const struct replay *log = read_log(RECORDED "8.0-router.log.gz", "shop.lines", NULL);
    assert_string_equal(describe(log), expected(ROUTER | JOINING | KEYLESS));
    assert_contains(log->note, "10 with no filter in the log (mongos leaves out those of updates");
    assert_contains(log->note, "2 with a filter that the log cut short");
    assert_contains(log->note, "1 that write into it by $merge or $out");
    assert_int_equal(log->unusable, 13);
}

TEST(joined_logs_give_the_same_in_any_order)
{
    const struct replay *first = NULL;
    for (uint64_t seed = 0; seed < 4; seed++) {
        struct scratch_file file =
            shuffle(RECORDED "8.0-router.log.gz", RECORDED "8.0-shards.log.gz", seed);
        const struct replay *log = read_log(file.path, "shop.lines", NULL);
        assert_string_equal(describe(log), expected(SHARDS | JOINING | KEYLESS));
        assert_null(strstr(log->note, "no filter"));
        first = first ? first : log;
        for (size_t i = 0; i < log->operation_count; i++) {
            assert_string_equal(describe_operation(log, &log->operations[i]),
                                describe_operation(first, &first->operations[i]));
            assert_int_equal(log->operations[i].at_ns, first->operations[i].at_ns);
        }
    }
}

/* On one shard, each release accepts every write, and the router adds only what it refused. */
TEST(a_router_adds_nothing_to_its_shards)
{
    static const char *const logs[][2] = {
        {RECORDED "6.0-shards.log.gz", RECORDED "6.0-router.log.gz"},
        {RECORDED "4.2-shards.log.gz", RECORDED "4.2-router.log.gz"}};
    const size_t refused[] = {0, 1}; /* 4.2 has no $unionWith */
    for (size_t i = 0; i < COUNT_OF(logs); i++) {
        const struct replay *both =
            read_log(shuffle(logs[i][0], logs[i][1], 1).path, "plain.lines", NULL);
        assert_int_equal(both->operation_count,
                         read_log(logs[i][0], "plain.lines", NULL)->operation_count + refused[i]);
        assert_contains(describe(both), "update order=17; update order=217; update sku=s14; ");
        assert_null(strstr(both->note, "no filter"));
    }
}

TEST(a_time_series_is_not_counted_with_its_buckets)
{
    assert_string_equal(describe(read_log(RECORDED "8.0-shards.log.gz", NULL,
                                          "dump/shop/system.buckets.readings.bson")),
                        "find probe=1 at limit 101; insert 1; ");
}

TEST(sampled_queries_keep_their_filters)
{
    const struct replay *log = read_log(RECORDED "8.0-sampled.json.gz", NULL, NULL);
    assert_int_equal(log->operation_count, 32);
    assert_int_equal(log->span_ns, 0);
    assert_contains(describe(log), "count; count sku=s8; delete order=16; ");
    assert_contains(describe(log), "update upsert _id=3000 order=22; updateMany sku=s15; ");
}

TEST(one_server_gives_limits_sorts_and_batches)
{
    static const struct {
        const char *path;
        int64_t kinds[OPERATION_KINDS], unusable;
    } logs[] = {
        {RECORDED "shard.log", {9, 2, 3, 2}, 1},
        {RECORDED "profile.json", {9, 2, 3, 2}, 1},
        {RECORDED "router.log", {9, 2, 0, 1}, 4},
    };
    for (size_t i = 0; i < COUNT_OF(logs); i++) {
        const struct replay *log = read_log(logs[i].path, NULL, NULL);
        int64_t kinds[OPERATION_KINDS] = {0};
        for (size_t j = 0; j < log->operation_count; j++) {
            kinds[log->operations[j].kind]++;
        }
        assert_memory_equal(kinds, logs[i].kinds, sizeof kinds);
        assert_int_equal(log->unusable, logs[i].unusable);
        assert_int_equal(log->inserted, 4);
        assert_int_equal(log->operations[0].limit, 7);
        assert_string_equal(log->operations[0].sort, "placed");
        assert_contains(describe(log), "find store=1 limit 710; find store=1 limit 900; ");
        assert_contains(log->note, "1 on other collections");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shards_tell_of_each_operation_once),
        cmocka_unit_test(a_router_tells_the_same_and_says_what_it_lacks),
        cmocka_unit_test(joined_logs_give_the_same_in_any_order),
        cmocka_unit_test(a_router_adds_nothing_to_its_shards),
        cmocka_unit_test(a_time_series_is_not_counted_with_its_buckets),
        cmocka_unit_test(sampled_queries_keep_their_filters),
        cmocka_unit_test(one_server_gives_limits_sorts_and_batches),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    arena_finish(&arena);
    return failed;
}
