#include "models/balancers/adaptive/allowance.h"

#include "base/numbers.h"

#include <math.h>

#define TAIL 0.01 /* the share of the requests that lie beyond the p99 */

/* Until a move shows otherwise, it is taken to lengthen requests by at least this share. */
#define LEAST_SLOWING 0.2

/* For about so long a donor serves nothing at a move's end, and its counters do not show that. */
#define COMMIT_NS 2e7

#define LEAST_MOVE_NS 2e8 /* of a donor's time, for a survey and a move of some use */

#define REQUESTS_TO_TIME 200

/* Uses of a shard's cores from which it is swamped, and stays so. */
#define FULL 0.99
#define NEARLY_FULL 0.85

/* Below this load, a shard's clients queue for its disk. */
#define DISK_BOUND_LOAD 0.6

#define QUEUE_GONE_NS (10 * SECOND_NS)

/* The share of the requests that become late if the mean one takes so much longer. Either all times
 * grow alike, and have an exponential tail, or some quick requests wait for a move's whole turn. */
static double toll_of(const struct allowance *allowance, double delay_ns, double held_share)
{
    double usual_ns = fmax(allowance->usual_ns, 1);
    double stretched = pow(TAIL, usual_ns / (usual_ns + delay_ns)) - TAIL;
    double held_up =
        fmin(1, fmax(held_share, delay_ns / MOVE_TURN_NS)) * exp(-usual_ns / MOVE_TURN_NS);
    return fmax(0, fmax(stretched, held_up));
}

/* Quick requests that wait for the cores do not count, as one more job makes that queue explode. */
static bool requests_are_slow(const struct allowance *allowance, const struct gauges *gauges)
{
    bool has_cause = 3 * gauges->work_ns >= (double)allowance->slow_ns;
    for (int32_t i = 0; i < gauges->shard_count; i++) {
        has_cause |= gauges->shards[i].is_queueing && gauges->shards[i].load < DISK_BOUND_LOAD;
    }
    return has_cause && allowance->usual_ns >= (double)allowance->slow_ns;
}

/* A move fills a shard too, and so does the queue that it leaves. */
static void watch_for_swamping(struct allowance *allowance, const struct gauges *gauges)
{
    bool has_rested =
        !allowance->moved_ns || gauges->looked_ns > allowance->moved_ns + QUEUE_GONE_NS;
    bool is_full = false, is_swamped = false;
    for (int32_t i = 0; i < gauges->shard_count; i++) {
        const struct gauge *gauge = &gauges->shards[i];
        bool has_too_much = gauge->load >= FULL && (has_rested || allowance->is_slow);
        is_full |= gauge->use >= FULL && has_rested;
        is_swamped |= allowance->is_swamped ? gauge->use >= NEARLY_FULL
                                            : has_too_much && gauge->use >= FULL_USE;
    }
    /* A few requests on one core would still wait much longer behind a move's turn. */
    bool hides_turns =
        gauges->cores != 1 || allowance->usual_ns > fmax(1.5 * MOVE_TURN_NS, 3 * gauges->work_ns);
    allowance->is_swamped = hides_turns && (is_swamped || (is_full && allowance->was_full));
    allowance->was_full = is_full;
}

/* Relief can hide from the mean that some requests are held up, so those are counted apart. */
static void charge_moves(struct allowance *allowance, const struct gauges *gauges,
                         double elapsed_ns)
{
    struct tally step = gauges->step;
    double delay_ns = fmax(0, step.request_ns / step.requests - allowance->usual_ns);
    double held_share = gauges->cores <= 1 ? gauges->moving_share : 0;
    allowance->credit_ns -= toll_of(allowance, delay_ns, held_share) * elapsed_ns;
    allowance->evidence = fmin(allowance->evidence, REQUESTS_TO_TIME) + step.requests;
    double weight = step.requests / allowance->evidence;
    allowance->delay_ns += weight * (delay_ns - allowance->delay_ns);
    allowance->held_share += weight * (held_share - allowance->held_share);
}

static void learn_the_usual(struct allowance *allowance, struct tally step, double windows)
{
    struct tally *calm = &allowance->calm;
    double fade = exp(-step.requests / REQUESTS_TO_TIME);
    double memory = allowance->usual_ns > 0 ? exp(-4 * windows) : 0;
    calm->requests = fade * calm->requests + step.requests;
    calm->request_ns = fade * calm->request_ns + step.request_ns;
    allowance->usual_ns =
        fmax(allowance->usual_ns * exp(-windows), calm->request_ns / calm->requests);
    /* Without news from a move, the delay returns to a guess. */
    double guess_ns = fmax(MOVE_TURN_NS, LEAST_SLOWING * allowance->usual_ns);
    allowance->delay_ns = guess_ns + memory * (allowance->delay_ns - guess_ns);
    allowance->held_share *= memory;
    allowance->evidence = fmax(memory * allowance->evidence, REQUESTS_TO_TIME / 10.0);
}

void allowance_update(struct allowance *allowance, const struct shardsim_cluster *cluster,
                      const struct gauges *gauges, double elapsed_ns, bool has_moved)
{
    double window_ns = (double)cluster->window_ns;
    allowance->moved_ns = has_moved ? cluster->now_ns : allowance->moved_ns;
    if (gauges->step.requests <= 0 || gauges->is_idle) {
        return;
    }
    if (has_moved && allowance->usual_ns > 0) {
        charge_moves(allowance, gauges, elapsed_ns);
    }
    if (!has_moved || allowance->is_swamped || allowance->usual_ns == 0) {
        learn_the_usual(allowance, gauges->step, elapsed_ns / window_ns);
    }
    allowance->restarts *= exp(-4 * elapsed_ns / window_ns);
    allowance->is_slow = requests_are_slow(allowance, gauges);
    if (elapsed_ns >= SECOND_NS / 2.0) { /* in less, a move's commit makes the donor look idle */
        watch_for_swamping(allowance, gauges);
    }
    /* An overload sets the p99 by itself, so what moves have cost is then of no account. */
    double credit_ns = allowance->is_swamped ? fmax(allowance->credit_ns, 0) : allowance->credit_ns;
    /* The collections share the earnings by their operations. */
    credit_ns += allowance->late_share * elapsed_ns * gauges->own_rate / gauges->rate;
    allowance->credit_ns = fmin(credit_ns, allowance->late_share * window_ns);
}

void allowance_restart(struct allowance *allowance)
{
    allowance->calm = (struct tally){0};
    allowance->restarts += allowance->usual_ns > 0;
    allowance->usual_ns = 0;
}

/* The queue that a pause leaves is worked off only in the shard's spare time. */
static double with_its_queue(const struct gauges *gauges, int32_t shard, double pause_ns)
{
    const struct gauge *gauge = &gauges->shards[shard];
    return gauge->rate / fmax(gauges->rate, 1e-9) * pause_ns / fmax(1 - gauge->load, 1 - FULL_USE);
}

void allowance_pay_commits(struct allowance *allowance, const struct gauges *gauges, int32_t donor,
                           int32_t moves)
{
    double toll = exp(-2 * allowance->usual_ns / COMMIT_NS);
    allowance->credit_ns -= moves * toll * with_its_queue(gauges, donor, COMMIT_NS);
}

double allowance_pay_lookups(struct allowance *allowance, const struct gauges *gauges,
                             int32_t shard, double work_ns)
{
    double toll = toll_of(allowance, allowance->delay_ns, 1 / pow(fmax(1, gauges->cores), 2));
    double cost_ns = allowance->is_swamped ? 0 : toll * with_its_queue(gauges, shard, work_ns);
    allowance->credit_ns -= cost_ns;
    return cost_ns / fmax(allowance->late_share, TAIL / 100);
}

/* Moves may start on an advance of half a window's earnings. The quicker the requests, the more a
 * move's turns delay them, so they advance less, and less still if the load keeps changing. */
static double funds_ns(const struct allowance *allowance, const struct shardsim_cluster *cluster)
{
    double trust = allowance->is_slow
                       ? 1
                       : sqrt(fmin(1, allowance->usual_ns / (double)allowance->slow_ns)) /
                             (1 + allowance->restarts);
    double advance_ns = trust * (double)cluster->window_ns / 2;
    return allowance->credit_ns + allowance->late_share * advance_ns;
}

bool allowance_covers_a_start(const struct allowance *allowance,
                              const struct shardsim_cluster *cluster, const struct gauges *gauges,
                              int32_t donor)
{
    double toll = toll_of(allowance, 0, 1 / pow(fmax(1, gauges->cores), 2));
    return allowance->is_slow ||
           funds_ns(allowance, cluster) >= toll * with_its_queue(gauges, donor, LEAST_MOVE_NS);
}

double allowance_moving_ns(const struct allowance *allowance,
                           const struct shardsim_cluster *cluster, double waiting_ns)
{
    double net_toll =
        toll_of(allowance, allowance->delay_ns, allowance->held_share) - allowance->late_share;
    return allowance->is_swamped || net_toll <= 0
               ? INFINITY
               : (funds_ns(allowance, cluster) + allowance->late_share * waiting_ns) / net_toll;
}

double allowance_stake_ns(const struct allowance *allowance, const struct shardsim_cluster *cluster)
{
    return 2 * funds_ns(allowance, cluster);
}
