#include "base/numbers.h"
#include "data/logs/query_log.h"
#include "data/source.h"
#include "models/workload/replay.h"
#include "tests/core/test.h"
#include "tests/data/files.h"

#include <stdlib.h>

/* Document i has a = i / 10, b = i % 10 and s = "k" followed by b. */
enum { RECORDED_COUNT = 1000, GROWN = 100000 };

static const struct key_field a_b[] = {{"a", false}, {"b", false}};

struct reached {
    enum targeting targeting;
    int64_t documents, first; /* whose keys are in the operation's ranges */
    float matches;
};

static bool covers(const struct operation *operation, shardsim_key key)
{
    bool several = operation->targeting == TARGET_RANGES;
    const struct key_range *ranges = several ? operation->ranges : &operation->range;
    bool covered = operation->targeting == TARGET_ALL;
    for (size_t i = 0; !covered && i < (several ? operation->range_count : 1); i++) {
        covered = ranges[i].first <= key && key <= ranges[i].last;
    }
    return covered;
}

static struct reached reach(struct key_pattern pattern, const char *command, int64_t stored)
{
    struct arena arena = {0};
    struct error error = {0};
    struct scratch_file data = scratch_open();
    for (int i = 0; i < RECORDED_COUNT; i++) {
        fprintf(data.out, "{\"a\":%d,\"b\":%d,\"s\":\"k%d\"}\n", i / 10, i % 10, i % 10);
    }
    struct source *source = source_open(data.path, (const char *[]){"a", "b", "s"}, 3, &error);
    const struct documents *documents = source_documents(source, GROWN, &arena);
    const char *entry = arena_format(&arena, "{'op':'command','ns':'d.c','command':%s}", command);
    const struct replay *log = query_log_read(scratch_text(entry).path, NULL, NULL, &arena, &error);
    assert_string_equal(error.message, "");

    struct scenario scenario = {.cluster.release = releases, .collection.shard_key = pattern};
    struct shard_key key;
    struct operation operation;
    shard_key_init(&key, &scenario, documents);
    struct replay_player *player = replay_player_create(log, &scenario, documents, &key);
    replay_player_operation(player, 0, stored, &operation);
    struct reached reached = {operation.targeting, .matches = operation.matches};
    for (int64_t i = stored; i--;) {
        shardsim_key packed;
        shard_key_of_documents(&key, &i, 1, &packed);
        reached.documents += covers(&operation, packed);
        reached.first = covers(&operation, packed) ? i : reached.first;
    }
    replay_player_destroy(player);
    shard_key_finish(&key);
    source_close(source);
    arena_finish(&arena);
    return reached;
}

#define KEY(fields)                                                                                \
    {                                                                                              \
        fields, COUNT_OF(fields), false                                                            \
    }
#define FIND(filter) "{'find':'c','filter':" filter "}"

static void queries_follow_a_rising_field_as_it_grows(void **state)
{
    (void)state;
    const struct key_pattern key = KEY(a_b);
    struct reached newest = reach(key, FIND("{'a':{'$gte':95}}"), GROWN);
    assert_int_equal(newest.first, GROWN - 50);
    assert_within(newest.matches, 50, 1);
    struct reached middle = reach(key, FIND("{'a':50}"), GROWN);
    assert_in_range(middle.first, 49000, 52000);
    assert_int_equal(middle.documents, 10);
    assert_within(reach(key, FIND("{'b':5}"), GROWN).matches, 10000, 1);
}

static void values_of_another_type_do_not_crowd_together(void **state)
{
    (void)state;
    const struct key_pattern key = KEY(a_b);
    assert_in_range(
        reach(key, FIND("{'a':{'$in':['1','2','3','4','5']}}"), RECORDED_COUNT).documents, 40, 50);
}

static void real_logs_count_each_operation_once(void **state)
{
    (void)state;
    static const struct {
        const char *path;
        int64_t kinds[OPERATION_KINDS], unusable;
    } logs[] = {
        {RECORDED "shard.log", {9, 2, 3, 2}, 1},
        {RECORDED "profile.json", {9, 2, 3, 2}, 1},
        {RECORDED "router.log", {9, 2, 0, 1}, 4},
    };
    for (size_t i = 0; i < COUNT_OF(logs); i++) {
        struct arena arena = {0};
        const struct replay *log =
            query_log_read(logs[i].path, NULL, NULL, &arena, &(struct error){0});
        int64_t kinds[OPERATION_KINDS] = {0};
        for (size_t j = 0; j < log->operation_count; j++) {
            kinds[log->operations[j].kind]++;
        }
        assert_memory_equal(kinds, logs[i].kinds, sizeof kinds);
        assert_int_equal(log->unusable, logs[i].unusable);
        assert_int_equal(log->inserted, 4);
        assert_int_equal(log->operations[0].limit, 7);
        assert_int_equal(log->operations[3].limit, 710); /* a getMore */
        assert_string_equal(log->operations[0].sort, "placed");
        assert_contains(log->note, "1 on other collections");
        arena_finish(&arena);
    }
}

#define ENTRY(time, collection)                                                                    \
    "{'t':{'$date':'2024-01-01T" time "'},'id':51803,'attr':{'type':'command','ns':'d." collection \
    "','command':{'find':'" collection "'}}}\n"

static void a_rough_log_loses_nothing_silently(void **state)
{
    (void)state;
    struct arena arena = {0};
    struct error error;
    struct scratch_file file = scratch_text("about to fork {child}\nmongo-1 | " ENTRY(
        "09:00:02.000+09:00", "c") "{'t':{'$date':1},'attr':{\n" ENTRY("00:00:00.000+00:00", "c")
                                                ENTRY("00:00:00.000Z", "other") "{'t':'cut sho");
    const struct replay *log = query_log_read(file.path, NULL, NULL, &arena, &error);
    assert_int_equal(log->operation_count, 2);
    assert_int_equal(log->operations[1].at_ns, 2 * SECOND_NS);
    assert_contains(log->note, "2 with broken JSON, the first at line 3");
    log = query_log_read(file.path, NULL, "dump/d/other.bson", &arena, &error);
    assert_string_equal(log->namespace, "d.other");
    assert_null(query_log_read(file.path, "d.x", NULL, &arena, &error));
    assert_contains(error.message, "busiest collection is d.c");
    arena_finish(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {

        cmocka_unit_test(queries_follow_a_rising_field_as_it_grows),
        cmocka_unit_test(values_of_another_type_do_not_crowd_together),
        cmocka_unit_test(real_logs_count_each_operation_once),
        cmocka_unit_test(a_rough_log_loses_nothing_silently),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
