#include "sim/scheduler.h"
#include "tests/core/test.h"

#include <stdlib.h>

#define MS INT64_C(1000000)

static struct scheduler *cores(int64_t count, struct scheduling rules)
{
    return scheduler_create(count, rules, random_stream(1, "cores"));
}

static int64_t serve(struct scheduler *scheduler, int64_t now_ns, double work_ns)
{
    return scheduler_serve(scheduler, now_ns, work_ns, &(double){0});
}

/* The mean wait of jobs of 1 ms that keep the cores this busy, with Poisson arrivals. */
static double mean_wait_ms(int64_t count, double affinity, double busy)
{
    enum { JOBS = 400000 };
    struct scheduler *scheduler = cores(count, (struct scheduling){3 * MS, .affinity = affinity});
    struct random arrivals = random_stream(1, "arrivals");
    int64_t now_ns = 0;
    double total_ns = 0;
    for (int i = 0; i < JOBS; i++) {
        now_ns -=
            (int64_t)(log(1 - random_unit(random_next(&arrivals))) * MS / busy / (double)count);
        total_ns += (double)(serve(scheduler, now_ns, MS) - now_ns);
    }
    free(scheduler);
    return total_ns / JOBS / MS - 1;
}

TEST(cores_that_keep_their_jobs_are_each_an_m_d_1_queue)
{
    assert_close(mean_wait_ms(4, 1, 0.6), 0.6 / (2 * (1 - 0.6)), 0.03);
    assert_true(mean_wait_ms(4, 0, 0.6) < mean_wait_ms(4, 0.5, 0.6));
    assert_true(mean_wait_ms(64, 0.5, 0.6) < 0.001);
}

TEST(a_short_job_waits_for_one_slice_of_a_long_one)
{
    struct scheduler *scheduler = cores(1, (struct scheduling){.slice_ns = 2 * MS});
    assert_int_equal(serve(scheduler, 0, 100 * MS), 100 * MS);
    assert_int_equal(serve(scheduler, 51 * MS, MS), 53 * MS);
    assert_true(scheduler_is_full(scheduler, 100 * MS + MS / 2));
    assert_false(scheduler_is_full(scheduler, 101 * MS));
    free(scheduler);
}

/* One client sends long jobs and another short ones, each as soon as its last is done. */
TEST(long_and_short_jobs_together_get_one_core_and_no_more)
{
    struct scheduler *scheduler = cores(1, (struct scheduling){.slice_ns = 2 * MS});
    const double work_ns[] = {30 * MS, MS};
    int64_t due_ns[] = {0, 0};
    double done_ns[] = {0, 0};
    while (due_ns[0] < 60000 * MS) {
        int next = due_ns[1] < due_ns[0];
        due_ns[next] = serve(scheduler, due_ns[next], work_ns[next]);
        done_ns[next] += work_ns[next];
    }
    assert_close(done_ns[0] + done_ns[1], 60000 * MS, 0.01);
    assert_close(done_ns[0], 2 * done_ns[1], 0.15); /* a slice for each short job */
    free(scheduler);
}

/* The further work of so many jobs of 0.2 ms that come at once after the host has been idle. */
static double warm_up_ms(int64_t idle_ns, int jobs)
{
    struct scheduler *scheduler = cores(2, (struct scheduling){3 * MS, .wake_ns = 2 * MS});
    double total_ns = 0;
    int64_t done_ns = 0;
    for (int i = 0; i < jobs; i++) {
        done_ns = scheduler_serve(scheduler, i ? done_ns : idle_ns, 0.2 * MS, &total_ns);
    }
    free(scheduler);
    assert_close((double)(done_ns - idle_ns), jobs * 0.2 * MS + total_ns, 1e-3);
    return total_ns / MS;
}

TEST(an_idle_host_cools_and_the_next_few_jobs_warm_it)
{
    assert_true(warm_up_ms(0, 100) == 0);
    assert_close(warm_up_ms(INT64_C(3000000000000000000), 100), 2, 1e-3);
    assert_close(warm_up_ms(10 * MS, 100), 2 * (1 - exp(-1)), 1e-3);
    assert_true(warm_up_ms(10 * MS, 1) < warm_up_ms(10 * MS, 100) / 3);
    assert_true(warm_up_ms(10 * MS, 30) > warm_up_ms(10 * MS, 100) * 0.95);
}

TEST(each_process_does_its_chores_as_a_second_begins)
{
    struct scheduler *scheduler =
        cores(1, (struct scheduling){3 * MS, .chore_ns = 2 * MS, .processes = 3});
    assert_int_equal(serve(scheduler, 7001 * MS, MS), 7007 * MS);
    assert_int_equal(serve(scheduler, 7500 * MS, MS), 7501 * MS);
    free(scheduler);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cores_that_keep_their_jobs_are_each_an_m_d_1_queue),
        cmocka_unit_test(a_short_job_waits_for_one_slice_of_a_long_one),
        cmocka_unit_test(long_and_short_jobs_together_get_one_core_and_no_more),
        cmocka_unit_test(an_idle_host_cools_and_the_next_few_jobs_warm_it),
        cmocka_unit_test(each_process_does_its_chores_as_a_second_begins),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
