#include "sim/histogram.h"
#include "sim/jitter.h"
#include "sim/sim.h"
#include "sim/station.h"
#include "sim/zipf.h"
#include "tests/core/test.h"

#include <stdlib.h>

#define SERVICE_NS 1e6

static double erlang_c(int servers, double load)
{
    double blocking = 1;
    for (int k = 1; k <= servers; k++) {
        blocking = load * blocking / (k + load * blocking);
    }
    return blocking / (1 - load / servers * (1 - blocking));
}

/* The mean time in a queue with Poisson arrivals. */
static double open_queue_ns(int servers, double load, double variability)
{
    enum { JOBS = 2000000 };
    struct station station;
    struct jitter service;
    struct random arrivals = random_stream(1, "arrivals");
    station_init(&station, servers);
    jitter_init(&service, variability, random_stream(1, "service"));
    int64_t now_ns = 0;
    double total_ns = 0;
    for (int i = 0; i < JOBS; i++) {
        now_ns -= (int64_t)(log(1 - random_unit(random_next(&arrivals))) * SERVICE_NS / load);
        total_ns +=
            (double)(station_serve(&station, now_ns, SERVICE_NS * jitter_next(&service)) - now_ns);
    }
    station_finish(&station);
    return total_ns / JOBS;
}

TEST(an_m_m_c_queue_waits_as_erlang_says)
{
    static const int servers[] = {1, 3, 8};
    for (size_t i = 0; i < COUNT_OF(servers); i++) {
        double load = 0.75 * servers[i];
        double wait = erlang_c(servers[i], load) / (servers[i] - load);
        assert_close(open_queue_ns(servers[i], load, 1) - SERVICE_NS, wait * SERVICE_NS, 0.03);
    }
}

TEST(an_m_g_1_queue_waits_as_pollaczek_and_khinchine_say)
{
    double wait = 0.7 / (1 - 0.7) * (1 + 0.3 * 0.3) / 2;
    assert_close(open_queue_ns(1, 0.7, 0.3) - SERVICE_NS, wait * SERVICE_NS, 0.02);
}

enum { CUSTOMERS = 6, STATIONS = 3 };
static const double demands_ns[STATIONS] = {1e6, 0.6e6, 0.3e6};
#define THINK_NS 2e6

/* Mean value analysis: cycles a nanosecond. */
static double exact_closed_throughput(void)
{
    double queues[STATIONS] = {0};
    double throughput = 0;
    for (int n = 1; n <= CUSTOMERS; n++) {
        double cycle_ns = THINK_NS;
        for (int s = 0; s < STATIONS; s++) {
            cycle_ns += demands_ns[s] * (1 + queues[s]);
        }
        throughput = n / cycle_ns;
        for (int s = 0; s < STATIONS; s++) {
            queues[s] = throughput * demands_ns[s] * (1 + queues[s]);
        }
    }
    return throughput;
}

/* A timer counts the customers at the first station, independently of their own clocks. */
struct census {
    struct timer timer;
    struct sim *sim;
    const int64_t *leaves_ns;
    double present, counts;
};

static void take_census(void *owner)
{
    struct census *census = owner;
    for (int i = 0; i < CUSTOMERS; i++) {
        census->present += census->leaves_ns[i] > census->sim->now_ns;
    }
    census->counts++;
    sim_set_timer(census->sim, &census->timer, census->sim->now_ns + 1234567);
}

TEST(a_closed_network_obeys_mean_value_analysis_and_little)
{
    struct sim sim;
    struct station stations[STATIONS];
    struct jitter service;
    int at[CUSTOMERS] = {0};
    int64_t leaves_ns[CUSTOMERS] = {0};
    struct census census = {{.fire = take_census, .owner = &census}, &sim, leaves_ns, 0, 0};
    sim_init(&sim);
    sim_use_slots(&sim, CUSTOMERS);
    sim_set_timer(&sim, &census.timer, 0);
    jitter_init(&service, 1, random_stream(2, "service"));
    for (int s = 0; s < STATIONS; s++) {
        station_init(&stations[s], 1);
    }
    for (size_t i = 0; i < CUSTOMERS; i++) {
        agenda_set(&sim.agenda, i, 0);
    }
    double visits = 0;
    double stay_ns = 0;
    while (visits < 500000 && sim_advance(&sim)) {
        for (size_t slot; sim_next_slot(&sim, &slot);) {
            int s = at[slot]++ % STATIONS;
            int64_t done_ns =
                station_serve(&stations[s], sim.now_ns, demands_ns[s] * jitter_next(&service));
            if (s == 0) {
                visits++;
                stay_ns += (double)(done_ns - sim.now_ns);
                leaves_ns[slot] = done_ns;
            }
            agenda_set(&sim.agenda, slot, done_ns + (s == STATIONS - 1 ? (int64_t)THINK_NS : 0));
        }
    }
    double throughput = visits / (double)sim.now_ns;
    assert_close(throughput * 1e9, exact_closed_throughput() * 1e9, 0.01);
    assert_close(census.present / census.counts, throughput * stay_ns / visits, 0.01);
    for (int s = 0; s < STATIONS; s++) {
        station_finish(&stations[s]);
    }
    sim_finish(&sim);
}

TEST(slots_come_in_order_across_nanoseconds_and_years)
{
    enum { SLOTS = 5000 };
    struct sim sim;
    struct random random = random_stream(3, "times");
    int64_t *due_ns = calloc(SLOTS, sizeof *due_ns);
    sim_init(&sim);
    sim_use_slots(&sim, SLOTS);
    for (size_t slot = 0; slot < SLOTS; slot++) {
        due_ns[slot] = (int64_t)(random_next(&random) >> (8 + slot % 56));
        agenda_set(&sim.agenda, slot, due_ns[slot]);
    }
    int events = 0;
    int64_t last_ns = 0;
    do {
        for (size_t slot; sim_next_slot(&sim, &slot); events++) {
            assert_true(sim.now_ns == due_ns[slot] && sim.now_ns >= last_ns);
            last_ns = sim.now_ns;
            due_ns[slot] = events < SLOTS
                               ? last_ns + (int64_t)(random_next(&random) >> (14 + events % 50))
                               : SIM_NEVER;
            agenda_set(&sim.agenda, slot, due_ns[slot]);
        }
    } while (sim_advance(&sim));
    assert_int_equal(events, 2 * SLOTS);
    assert_true(last_ns > 365 * DAY_NS);
    sim_finish(&sim);
    free(due_ns);
}

struct alarm {
    struct timer timer;
    int *fired;
    int place;
};

static void ring(void *owner)
{
    struct alarm *alarm = owner;
    alarm->place = ++*alarm->fired;
}

TEST(timers_fire_by_time_then_by_setting_and_can_be_cancelled)
{
    static const int64_t times[] = {30, 10, 30, 20, 10, 5};
    static const int places[] = {4, 1, 5, 3, 2, 0};
    struct sim sim;
    struct alarm alarms[COUNT_OF(times)];
    int fired = 0;
    sim_init(&sim);
    for (size_t i = 0; i < COUNT_OF(times); i++) {
        alarms[i] =
            (struct alarm){{.fire = ring, .owner = &alarms[i], .background = i == 1}, &fired, 0};
        sim_set_timer(&sim, &alarms[i].timer, times[i]);
    }
    sim_cancel_timer(&sim, &alarms[5].timer);
    while (sim_advance(&sim)) {
    }
    for (size_t i = 0; i < COUNT_OF(times); i++) {
        assert_int_equal(alarms[i].place, places[i]);
    }
    sim_finish(&sim);
}

TEST(zipf_draws_have_the_stated_weights)
{
    enum { VALUES = 100000, DRAWS = 2000000 };
    static const uint64_t edges[] = {0, 1, 2, 10, 511, 513, 3000, 50001, VALUES};
    static const double exponents[] = {0, 0.8, 1};
    for (size_t e = 0; e < COUNT_OF(exponents); e++) {
        struct arena arena = {0};
        struct zipf zipf;
        zipf_init(&zipf, VALUES, exponents[e], &arena);
        double *below = arena_allocate(&arena, VALUES + 1, sizeof *below);
        int *drawn = arena_allocate(&arena, VALUES, sizeof *drawn);
        for (int k = 0; k < VALUES; k++) {
            below[k + 1] = below[k] + pow(k + 1, -exponents[e]);
        }
        for (int i = 0; i < DRAWS; i++) {
            drawn[zipf_draw(&zipf, random_at(random_stream(4, ""), i))]++;
        }
        for (size_t i = 1; i < COUNT_OF(edges); i++) {
            double share = (below[edges[i]] - below[edges[i - 1]]) / below[VALUES];
            double count = 0;
            for (uint64_t k = edges[i - 1]; k < edges[i]; k++) {
                count += drawn[k];
            }
            assert_close(zipf_share(&zipf, edges[i - 1], edges[i] - 1), share, 1e-5);
            assert_close(count, share * DRAWS, 4.5 / sqrt(share * DRAWS));
        }
        arena_finish(&arena);
    }
}

TEST(a_shuffle_hits_every_number_once)
{
    for (int width = 1; width <= 12; width++) {
        bool seen[1 << 12] = {false};
        for (uint64_t n = 0; n < 1U << width; n++) {
            uint64_t shuffled = random_shuffled(random_stream(5, ""), n, width);
            assert_true(shuffled < 1U << width && !seen[shuffled]);
            seen[shuffled] = true;
        }
    }
}

TEST(quantiles_are_within_one_percent)
{
    struct histogram *histogram = calloc(1, sizeof *histogram);
    assert_true(isnan(histogram_quantile(histogram, 0.5)));
    for (int64_t i = 1; i <= 10000; i++) {
        histogram_add(histogram, i * i * i);
    }
    assert_close(histogram_quantile(histogram, 0.5), pow(5000, 3), 0.01);
    assert_close(histogram_quantile(histogram, 0.999), pow(9990, 3), 0.01);
    free(histogram);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_m_m_c_queue_waits_as_erlang_says),
        cmocka_unit_test(an_m_g_1_queue_waits_as_pollaczek_and_khinchine_say),
        cmocka_unit_test(a_closed_network_obeys_mean_value_analysis_and_little),
        cmocka_unit_test(slots_come_in_order_across_nanoseconds_and_years),
        cmocka_unit_test(timers_fire_by_time_then_by_setting_and_can_be_cancelled),
        cmocka_unit_test(zipf_draws_have_the_stated_weights),
        cmocka_unit_test(a_shuffle_hits_every_number_once),
        cmocka_unit_test(quantiles_are_within_one_percent),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
