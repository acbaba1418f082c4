#include "base/numbers.h"
#include "models/monitor/scores.h"
#include "tests/core/test.h"

enum { POINTS = 6 };

/* One shard's bytes and the load's imbalance, every ten seconds of one phase. */
static struct result_phase score(const int64_t bytes[POINTS], const double imbalance[POINTS],
                                 double floor, int64_t shift_every_ns)
{
    struct series_shard shards[POINTS];
    struct series_point series[POINTS];
    for (int i = 0; i < POINTS; i++) {
        shards[i] = (struct series_shard){.data_bytes = bytes[i]};
        series[i] = (struct series_point){.start_ns = i * 10 * SECOND_NS,
                                          .end_ns = (i + 1) * 10 * SECOND_NS,
                                          .load_imbalance = imbalance[i],
                                          .load_floor = floor,
                                          .shards = &shards[i]};
    }
    struct operation_spec operation = {
        .pick = {.distribution = PICK_HOTSPOT, .shift_every_ns = shift_every_ns}};
    struct phase_spec spec = {.kind = PHASE_QUERY,
                              .load = {.operations = &operation, .operation_count = 1}};
    struct result_phase phase = {.elapsed_ns = MINUTE_NS, .shard_count = 1};
    scores_fill(&(struct scenario){.phases = &spec, .phase_count = 1},
                &(struct result){.phases = &phase, .series = series, .series_count = POINTS});
    return phase;
}

static const int64_t steady[POINTS] = {5, 5, 5, 5, 5, 5};
static const double even[POINTS] = {1, 1, 1, 1, 1, 1};

static void a_drift_scores_nothing_and_a_swing_200(void **state)
{
    (void)state;
    assert_within(score(steady, even, 1, 0).thrashing, 0, 0);
    assert_within(score((int64_t[]){0, 1, 1, 4, 8, 9}, even, 1, 0).thrashing, 0, 0);
    assert_within(score((int64_t[]){2, 5, 9, 9, 4, 2}, even, 1, 0).thrashing, 200, 1e-4);
    /* Up 8 and down 2: w = 0.25^0.8, and 100 (10 w + 2 (1 - w)) / 8. */
    assert_within(score((int64_t[]){0, 8, 6, 6, 6, 6}, even, 1, 0).thrashing, 57.9877, 1e-3);
}

static void it_converges_when_it_stays_balanced(void **state)
{
    (void)state;
    const double relapse[] = {3, 1, 1.2, 1.05, 1, 1}, never[] = {1, 1, 1, 1, 1, 1.2};
    assert_true(score(steady, even, 1, 0).converge_ns == 0);
    assert_true(score(steady, relapse, 1, 0).converge_ns == 30.0 * SECOND_NS);
    assert_true(score(steady, relapse, 1.15, 0).converge_ns == 10.0 * SECOND_NS);
    assert_true(isnan(score(steady, never, 1, 0).converge_ns));
}

static void each_jump_of_a_hot_spot_starts_the_clock(void **state)
{
    (void)state;
    const double jumps[] = {3, 1, 3, 1, 3, 3};
    assert_true(score(steady, jumps, 1, 20 * SECOND_NS).converge_ns == 10.0 * SECOND_NS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_drift_scores_nothing_and_a_swing_200),
        cmocka_unit_test(it_converges_when_it_stays_balanced),
        cmocka_unit_test(each_jump_of_a_hot_spot_starts_the_clock),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
