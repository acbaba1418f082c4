#include "models/balancers/adaptive/gauges.h"

#include "base/memory.h"
#include "base/numbers.h"

#include <math.h>
#include <stdlib.h>

/* What the recent tally remembers: so many requests for each shard, and at least so long. */
#define RECENT_REQUESTS 150
#define RECENT_SECONDS 2

#define REQUESTS_TO_JUDGE 32 /* for each shard */

/* A shard's share has changed if it is off by so many standard deviations, and by so much. */
#define CHANGE_DEVIATIONS 5
#define CHANGE_SHARE 0.15

/* Costs within this factor of the busiest shard's are taken for noise. */
#define SAME_COST 1.12

/* Below this use of its cores, a shard's idle work may make its operations look dearer. */
#define WELL_USED 0.5

/* Deleting orphans looks like dearer operations, so a cost takes this long to rise e-fold. */
#define COST_RISE_SECONDS 200

static struct tally blend(struct tally a, double fade, struct tally b, double weight)
{
    return (struct tally){
        fade * a.operations + weight * b.operations,
        fade * a.own_operations + weight * b.own_operations,
        fade * a.requests + weight * b.requests,
        fade * a.request_ns + weight * b.request_ns,
        fade * a.busy_ns + weight * b.busy_ns,
    };
}

static struct tally read_counters(const struct shardsim_cluster *cluster, int32_t shard)
{
    struct shardsim_meters meters = shardsim_meters(cluster, shard);
    return (struct tally){meters.operations, cluster->shards[shard].operations, meters.requests,
                          meters.request_ns, cluster->shards[shard].busy_ns};
}

static struct tally total_of(const struct gauges *gauges, bool steady)
{
    struct tally total = {0};
    for (int32_t i = 0; i < gauges->shard_count; i++) {
        total = blend(total, 1, steady ? gauges->shards[i].steady : gauges->shards[i].recent, 1);
    }
    return total;
}

static double seconds_between(int64_t from_ns, int64_t to_ns)
{
    return (double)(to_ns - from_ns) / SECOND_NS;
}

static void count(struct gauges *gauges, const struct shardsim_cluster *cluster)
{
    double seconds = seconds_between(gauges->looked_ns, cluster->now_ns);
    double window = seconds_between(0, cluster->window_ns), fresh = 0;
    for (int32_t i = 0; i < gauges->shard_count; i++) {
        fresh += read_counters(cluster, i).requests - gauges->shards[i].counters.requests;
    }
    double age = fmin(seconds / RECENT_SECONDS, fresh / RECENT_REQUESTS / gauges->shard_count) +
                 seconds / (fresh > 0 ? window : RECENT_SECONDS);
    double fade = exp(-age);
    /* What a move shifts is only estimated, so the counts from before it must not linger. */
    double steady_fade = exp(-seconds / window - (cluster->moved_last_round ? age / 3 : 0));
    for (int32_t i = 0; i < gauges->shard_count; i++) {
        struct gauge *gauge = &gauges->shards[i];
        struct tally counters = read_counters(cluster, i);
        struct tally step = blend(counters, 1, gauge->counters, -1);
        gauge->counters = counters;
        double weight = -expm1(-seconds / RECENT_SECONDS), step_ns = seconds * SECOND_NS;
        gauge->use += weight * (step.busy_ns / step_ns - gauge->use);
        gauge->concurrency += weight * (step.request_ns / step_ns - gauge->concurrency);
        gauge->recent = blend(gauge->recent, fade, step, 1);
        gauge->steady = blend(gauge->steady, steady_fade, step, 1);
        gauge->unpriced = blend(gauge->unpriced, 1, step, 1);
        gauges->was_disturbed |= cluster->shards[i].busy && !cluster->shards[i].taken;
    }
    gauges->recent_seconds = gauges->recent_seconds * fade + seconds;
    gauges->steady_seconds = gauges->steady_seconds * steady_fade + seconds;
    gauges->shifted *= sqrt(fade);
    gauges->was_disturbed |= cluster->moved_last_round;
    gauges->looked_ns = cluster->now_ns;
}

static void notice_change(struct gauges *gauges)
{
    struct tally recent = total_of(gauges, false), steady = total_of(gauges, true);
    double drift = 0;
    for (int32_t i = 0; i < gauges->shard_count && recent.operations > 0; i++) {
        double now = gauges->shards[i].recent.operations / recent.operations;
        double then = gauges->shards[i].steady.operations / steady.operations;
        double scale = fmax(then, 1.0 / gauges->shard_count);
        double bar =
            fmax(CHANGE_SHARE * scale, CHANGE_DEVIATIONS * sqrt(scale / recent.requests / 2));
        drift = fabs(now - then) > bar ? fmax(drift, fabs(now - then)) : drift;
    }
    gauges->is_stale = drift > 0;
    if (gauges->is_stale || gauges_are_idle(gauges)) {
        for (int32_t i = 0; i < gauges->shard_count; i++) {
            gauges->shards[i].steady = gauges->shards[i].recent;
        }
        gauges->steady_seconds = gauges->recent_seconds;
    }
    if (drift > 2 * gauges->shifted || gauges_are_idle(gauges)) {
        gauges->steady_since_ns = gauges->looked_ns;
    }
}

/* Moves and deletions only ever add to the busy time, so a lower cost is believed at once. */
static void revise_costs(struct gauges *gauges)
{
    double seconds = seconds_between(gauges->priced_ns, gauges->looked_ns), requests = 0;
    for (int32_t i = 0; i < gauges->shard_count; i++) {
        requests += gauges->shards[i].unpriced.requests;
    }
    if (requests < 2 * REQUESTS_TO_JUDGE * gauges->shard_count && !gauges_are_idle(gauges)) {
        return;
    }
    bool is_new = gauges->steady_since_ns >= gauges->priced_ns;
    for (int32_t i = 0; i < gauges->shard_count; i++) {
        struct gauge *gauge = &gauges->shards[i];
        double cost_ns = gauge->unpriced.busy_ns / gauge->unpriced.operations;
        double weight = gauge->unpriced.requests / (gauge->unpriced.requests + RECENT_REQUESTS);
        if (gauges_are_idle(gauges)) {
            gauge->cost_ns = 0;
        } else if (gauge->unpriced.requests < REQUESTS_TO_JUDGE / 4.0) {
            continue;
        } else if (gauge->cost_ns == 0 || (is_new && !gauges->was_disturbed)) {
            gauge->cost_ns = cost_ns;
        } else if (cost_ns < gauge->cost_ns || !gauges->was_disturbed) {
            gauge->cost_ns = fmin(gauge->cost_ns + weight * (cost_ns - gauge->cost_ns),
                                  gauge->cost_ns * (1 + seconds / COST_RISE_SECONDS));
        }
        gauge->unpriced = (struct tally){0};
    }
    gauges->priced_ns = gauges->looked_ns;
    gauges->was_disturbed = false;
}

/* The time that requests spend on a shard, over the work that they bring. */
static double stretch_of(const struct gauge *gauge)
{
    return gauge->recent.request_ns / (gauge->recent.operations * gauge->cost_ns);
}

static double believed_cost_ns(const struct gauge *gauge, double usual_ns)
{
    bool is_cheaper = gauge->cost_ns > 0 && SAME_COST * gauge->cost_ns < usual_ns;
    bool is_dearer = gauge->cost_ns > SAME_COST * usual_ns &&
                     gauge->rate * gauge->cost_ns >= WELL_USED * SECOND_NS;
    return is_cheaper || is_dearer ? gauge->cost_ns : usual_ns;
}

static void derive(struct gauges *gauges, const struct shardsim_cluster *cluster)
{
    struct tally recent = total_of(gauges, false), steady = total_of(gauges, true);
    gauges->rate = recent.operations > 0 ? recent.operations / gauges->recent_seconds : 0;
    double scale = steady.operations > 0 ? gauges->rate / steady.operations : 0;
    double usual_ns = 0, most_work = 0, least_stretch = INFINITY, live = 0;
    for (int32_t i = 0; i < gauges->shard_count; i++) {
        struct gauge *gauge = &gauges->shards[i];
        gauge->rate = scale * gauge->steady.operations;
        gauge->own_rate = fmin(gauge->rate, scale * gauge->steady.own_operations);
        if (gauge->rate * gauge->cost_ns > most_work) {
            most_work = gauge->rate * gauge->cost_ns;
            usual_ns = gauge->cost_ns;
        }
        if (gauge->cost_ns > 0 && gauge->recent.requests >= REQUESTS_TO_JUDGE / 4.0) {
            least_stretch = fmin(least_stretch, stretch_of(gauge));
        }
        live += !cluster->shards[i].draining;
    }
    gauges->mean_load = 0;
    for (int32_t i = 0; i < gauges->shard_count; i++) {
        struct gauge *gauge = &gauges->shards[i];
        gauge->load = gauge->rate * believed_cost_ns(gauge, usual_ns) / SECOND_NS;
        gauge->request_ns = gauge->recent.request_ns / fmax(gauge->recent.requests, 1);
        gauge->is_queueing =
            gauge->cost_ns > 0 && gauge->concurrency >= 4 && stretch_of(gauge) > 2 * least_stretch;
        gauges->mean_load += gauge->load / live;
    }
    gauges->error = gauges->mean_load * sqrt(live / fmax(steady.requests, 1));
}

void gauges_update(struct gauges *gauges, const struct shardsim_cluster *cluster)
{
    if (cluster->shard_count > gauges->shard_count) {
        gauges->shards =
            memory_resize(gauges->shards, cluster->shard_count, sizeof *gauges->shards);
        while (gauges->shard_count < cluster->shard_count) {
            gauges->shards[gauges->shard_count++] = (struct gauge){0};
        }
    }
    if (cluster->now_ns > gauges->looked_ns) {
        count(gauges, cluster);
        notice_change(gauges);
        revise_costs(gauges);
    }
    derive(gauges, cluster);
}

static void shift(struct tally *from, struct tally *to, double operations)
{
    double share = from->operations > 0 ? fmin(1, operations / from->operations) : 0;
    struct tally moved = blend(*from, share, *from, 0);
    moved.own_operations = fmin(moved.operations, from->own_operations);
    *from = blend(*from, 1, moved, -1);
    moved.request_ns = 0; /* waiting stays behind */
    *to = blend(*to, 1, moved, 1);
}

void gauges_shift(struct gauges *gauges, const struct shardsim_cluster *cluster, int32_t donor,
                  int32_t recipient, double share)
{
    struct gauge *from = &gauges->shards[donor], *to = &gauges->shards[recipient];
    shift(&from->recent, &to->recent, share * total_of(gauges, false).operations);
    shift(&from->steady, &to->steady, share * total_of(gauges, true).operations);
    gauges->shifted += share;
    derive(gauges, cluster);
}

bool gauges_are_idle(const struct gauges *gauges)
{
    return total_of(gauges, false).requests < REQUESTS_TO_JUDGE * gauges->shard_count;
}

void gauges_finish(struct gauges *gauges)
{
    free(gauges->shards);
}
