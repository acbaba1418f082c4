/* The structures behind deletions and clocks, against plain arrays. */
#include "base/numbers.h"
#include "models/documents/history.h"
#include "models/documents/number_map.h"
#include "models/workload/survivors.h"
#include "sim/random.h"
#include "tests/core/test.h"

#include <stdlib.h>

static int64_t draw(struct random *random, int64_t count)
{
    return (int64_t)random_below(random_next(random), (uint64_t)count);
}

TEST(survivors_follow_stretches_and_single_changes)
{
    enum { RANGE = 40000 };
    static bool deleted[RANGE + 100];
    struct survivors survivors = {0};
    struct random random = random_stream(1, "stretches");
    for (int step = 0; step < 40; step++) {
        int64_t first = draw(&random, RANGE), end = min64(RANGE, first + draw(&random, 9000));
        survivors_delete(&survivors, first, end);
        for (int64_t document = first; document < end; document++) {
            deleted[document] = true;
        }
        int64_t one = draw(&random, RANGE);
        survivors_toggle(&survivors, one);
        deleted[one] = !deleted[one];
        for (int64_t document = 0, rank = 0; document < RANGE + 100; rank += !deleted[document++]) {
            assert_true(survivors_has(&survivors, document) != deleted[document]);
            assert_true(survivors_below(&survivors, document) == rank);
            assert_true(deleted[document] || survivors_at(&survivors, rank) == document);
        }
    }
    survivors_finish(&survivors);
}

TEST(billions_are_deleted_at_once)
{
    struct survivors survivors = {0};
    survivors_delete(&survivors, 5, DOCUMENTS_MAX - 5);
    assert_int_equal(survivors_below(&survivors, DOCUMENTS_MAX), 10);
    assert_int_equal(survivors_at(&survivors, 5), DOCUMENTS_MAX - 5);
    survivors_finish(&survivors);
}

TEST(a_number_map_keeps_what_is_not_removed)
{
    enum { RANGE = 300 };
    int64_t values[RANGE] = {0};
    struct number_map map = {0};
    struct random random = random_stream(2, "map");
    for (int step = 0; step < 20000; step++) {
        int64_t number = draw(&random, RANGE), other = draw(&random, RANGE);
        values[number] = draw(&random, 3);
        number_map_set(&map, number, values[number]);
        assert_int_equal(number_map_get(&map, other), values[other]);
    }
    number_map_finish(&map);
}

TEST(a_history_keeps_times_in_order_and_to_the_millisecond)
{
    enum { INSERTS = 5000 };
    static int64_t times_ns[INSERTS], firsts[INSERTS];
    struct history history = {.dates = true, .documents_of = &(int64_t){0}};
    struct random random = random_stream(3, "times");
    for (int64_t i = 0, now_ns = 0; i < INSERTS; i++) {
        times_ns[i] = now_ns += i < INSERTS / 2 ? 3333333 : draw(&random, 2 * MILLISECOND_NS);
        firsts[i] = history.recorded;
        history_record(&history, &(struct operation_spec){0}, i < 4000 ? 3 : 1 + draw(&random, 3),
                       now_ns);
        assert_true(i >= INSERTS / 2 || history.times.count == 1);
    }
    for (int64_t i = 1; i < INSERTS; i++) {
        int64_t time_ns = history_time_ns(&history, firsts[i]);
        assert_true(time_ns >= history_time_ns(&history, firsts[i] - 1));
        assert_true(llabs(time_ns - times_ns[i]) < MILLISECOND_NS);
    }
    history_finish(&history);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(survivors_follow_stretches_and_single_changes),
        cmocka_unit_test(billions_are_deleted_at_once),
        cmocka_unit_test(a_number_map_keeps_what_is_not_removed),
        cmocka_unit_test(a_history_keeps_times_in_order_and_to_the_millisecond),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
