#include "models/balancers/adaptive/gauges.h"

#include "base/memory.h"
#include "base/numbers.h"

#include <math.h>
#include <stdlib.h>

/* Each memory's span, as a share of the window: from 1 s to 10 min by default. */
static const double spans[MEMORIES] = {1.0 / 600, 1.0 / 150, 1.0 / 40, 1.0 / 12, 1.0 / 4, 1};

/* Over this memory's span, a new share becomes the usual one. */
enum { SETTLING = 2 };

#define REQUESTS_TO_JUDGE 32

/* A memory is contradicted by a share that is off by so many standard deviations, and by so much.
 */
#define CHANGE_DEVIATIONS 4.5
#define CHANGE_SHARE 0.08

/* A shard's share that is off by so much means that the load has gone elsewhere. */
#define UPHEAVAL_SHARE 0.5

/* About how far off the estimate is of what a move shifts. */
#define SHIFT_ERROR 0.15

/* Of the counts from before another collection's move. */
#define KEPT_WHEN_UNSURE 0.1

/* Costs within this factor of the busiest shard's are taken for noise. */
#define SAME_COST 1.12

/* Below this use of its cores, a shard's idle work may make its operations look dearer. */
#define WELL_USED 0.5

#define THROTTLED_NS 6e7 /* most of a CPU limit's usual period */

/* A queue drains more slowly on fewer cores, so a shard with half as many counts as 6% fuller. */
#define FEW_CORES_EXPONENT 0.08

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

static struct tally total_of(const struct gauges *gauges, int memory)
{
    struct tally total = {0};
    for (int32_t i = 0; i < gauges->shard_count; i++) {
        total = blend(total, 1, gauges->shards[i].memories[memory], 1);
    }
    return total;
}

static double seconds_between(int64_t from_ns, int64_t to_ns)
{
    return (double)(to_ns - from_ns) / SECOND_NS;
}

/* Makes a memory so much of another, or of itself. */
static void overwrite(struct gauges *gauges, int memory, int source, double part)
{
    for (int32_t i = 0; i < gauges->shard_count; i++) {
        struct tally *memories = gauges->shards[i].memories;
        memories[memory] = blend(memories[source], part, memories[source], 0);
    }
    gauges->seconds[memory] = part * gauges->seconds[source];
}

static void count(struct gauges *gauges, const struct shardsim_cluster *cluster)
{
    double seconds = seconds_between(gauges->looked_ns, cluster->now_ns);
    double windows = seconds / seconds_between(0, cluster->window_ns), fades[MEMORIES];
    for (int k = 0; k < MEMORIES; k++) {
        fades[k] = exp(-windows / spans[k]);
        gauges->seconds[k] = gauges->seconds[k] * fades[k] + seconds;
    }
    gauges->step = (struct tally){0};
    gauges->moving_share = 0;
    for (int32_t i = 0; i < gauges->shard_count; i++) {
        struct gauge *gauge = &gauges->shards[i];
        struct tally counters = read_counters(cluster, i);
        struct tally step = blend(counters, 1, gauge->counters, -1);
        gauge->counters = counters;
        for (int k = 0; k < MEMORIES; k++) {
            gauge->memories[k] = blend(gauge->memories[k], fades[k], step, 1);
        }
        gauge->use = step.busy_ns / SECOND_NS / seconds;
        gauge->extra_use =
            fmax(0, gauge->use - step.operations * gauge->cost_ns / SECOND_NS / seconds);
        gauge->unpriced = blend(gauge->unpriced, 1, step, 1);
        gauge->was_disturbed |=
            cluster->moved_last_round || (cluster->shards[i].busy && !cluster->shards[i].taken);
        gauges->step = blend(gauges->step, 1, step, 1);
    }
    gauges->shifted *= fades[SETTLING];
    gauges->peak_rate *= fades[LONGEST];
    gauges->looked_ns = cluster->now_ns;
}

static double share_of(const struct gauge *gauge, int memory, struct tally total)
{
    return total.operations > 0 ? gauge->memories[memory].operations / total.operations : 0;
}

/* Whether a shard's share in the memory contradicts that in the longest. */
static bool contradicts(const struct gauges *gauges, int memory)
{
    struct tally recent = total_of(gauges, memory), past = total_of(gauges, LONGEST);
    for (int32_t i = 0; i < gauges->shard_count && recent.operations > 0; i++) {
        double then = share_of(&gauges->shards[i], LONGEST, past);
        double scale = fmax(then, 1.0 / gauges->shard_count);
        /* Few requests have a longer tail than the normal curve. */
        double chance =
            CHANGE_DEVIATIONS * sqrt(scale / recent.requests / 1.5) + 3 / recent.requests;
        if (fabs(share_of(&gauges->shards[i], memory, recent) - then) >
            fmax(CHANGE_SHARE * scale, chance)) {
            return true;
        }
    }
    return false;
}

/* Whether a shard's share is far from its usual one, by more than recent moves explain. */
static bool is_upheaval(const struct gauges *gauges)
{
    struct tally total = total_of(gauges, LONGEST);
    for (int32_t i = 0; i < gauges->shard_count; i++) {
        const struct gauge *gauge = &gauges->shards[i];
        double gap = fabs(share_of(gauge, LONGEST, total) - gauge->usual_share) - gauges->shifted;
        if (gap > UPHEAVAL_SHARE * fmax(gauge->usual_share, 1.0 / gauges->shard_count)) {
            return true;
        }
    }
    return false;
}

static struct gauge *busiest_of(struct gauges *gauges)
{
    struct gauge *busiest = gauges->shards;
    for (int32_t i = 1; i < gauges->shard_count; i++) {
        if (gauges->shards[i].memories[LONGEST].operations >
            busiest->memories[LONGEST].operations) {
            busiest = &gauges->shards[i];
        }
    }
    return busiest;
}

static void notice_change(struct gauges *gauges, const struct shardsim_cluster *cluster,
                          double windows)
{
    int memory = 0;
    while (memory < LONGEST && !contradicts(gauges, memory)) {
        memory++;
    }
    for (int longer = memory + 1; longer < MEMORIES; longer++) {
        overwrite(gauges, longer, memory, 1);
    }
    struct gauge *busiest = busiest_of(gauges);
    bool is_new =
        gauges->is_idle || gauges->rate == 0 || (memory < LONGEST && busiest->is_arriving);
    bool has_jumped = memory < LONGEST && !is_new && is_upheaval(gauges);
    if (has_jumped) {
        int64_t since_ns = cluster->now_ns - (int64_t)(spans[memory] * (double)cluster->window_ns);
        gauges->steady_since_ns = max64(gauges->steady_since_ns, since_ns);
        gauges->peak_rate = 0;
        is_new = true;
    }
    struct tally total = total_of(gauges, LONGEST);
    double weight = is_new ? 1 : -expm1(-windows / spans[SETTLING]);
    for (int32_t i = 0; i < gauges->shard_count; i++) {
        struct gauge *gauge = &gauges->shards[i];
        gauge->is_arriving = has_jumped && gauge == busiest;
        gauge->usual_share += weight * (share_of(gauge, LONGEST, total) - gauge->usual_share);
    }
}

/* The longest memory whose rate agrees with those of all shorter ones. */
static int memory_of_the_rate(const struct gauges *gauges)
{
    double least = 0, most = INFINITY;
    for (int k = 0; k < MEMORIES; k++) {
        double requests = total_of(gauges, k).requests, chance = 2 * sqrt(requests) + 4;
        double rate = requests / gauges->seconds[k];
        if (rate < least || rate > most) {
            return k - 1;
        }
        least = fmax(least, rate - chance / gauges->seconds[k]);
        most = fmin(most, rate + chance / gauges->seconds[k]);
    }
    return LONGEST;
}

static void measure_rate(struct gauges *gauges, const struct shardsim_cluster *cluster)
{
    int memory = memory_of_the_rate(gauges);
    struct tally total = total_of(gauges, memory);
    double windows = gauges->seconds[memory] / seconds_between(0, cluster->window_ns);
    gauges->rate = total.operations / gauges->seconds[memory];
    gauges->peak_rate = fmax(gauges->peak_rate, gauges->rate);
    gauges->is_idle = total.requests / windows < REQUESTS_TO_JUDGE * gauges->shard_count;
    for (int k = 0; k < MEMORIES && gauges->is_idle; k++) {
        overwrite(gauges, k, k, 0);
        gauges->steady_since_ns = gauges->looked_ns;
    }
}

/* Of an operation on the shard, if it is as much work as on the busiest one. */
static double usual_cost_ns(const struct gauges *gauges, const struct gauge *gauge)
{
    return gauges->cost_ns * gauges->cores / gauge->cores;
}

/* Moves and deletions only ever add to the busy time, so a lower cost is believed at once. */
static void revise_cost(const struct gauges *gauges, struct gauge *gauge)
{
    struct tally fresh = gauge->unpriced;
    if (fresh.requests < REQUESTS_TO_JUDGE && !gauges->is_idle) {
        return;
    }
    double cost_ns = fresh.busy_ns / fresh.operations;
    double weight = fresh.requests / (fresh.requests + 5 * REQUESTS_TO_JUDGE);
    double seconds = seconds_between(gauge->priced_ns, gauges->looked_ns);
    if (gauges->is_idle) {
        gauge->cost_ns = 0;
    } else if (gauge->cost_ns == 0 && gauge->was_disturbed && gauges->cost_ns > 0) {
        gauge->cost_ns = fmin(cost_ns, usual_cost_ns(gauges, gauge));
    } else if (gauge->cost_ns == 0 ||
               (gauges->steady_since_ns >= gauge->priced_ns && !gauge->was_disturbed)) {
        gauge->cost_ns = cost_ns;
    } else if (cost_ns < gauge->cost_ns || !gauge->was_disturbed) {
        gauge->cost_ns = fmin(gauge->cost_ns + weight * (cost_ns - gauge->cost_ns),
                              gauge->cost_ns * (1 + seconds / COST_RISE_SECONDS));
    }
    gauge->unpriced = (struct tally){0};
    gauge->priced_ns = gauges->looked_ns;
    gauge->was_disturbed = false;
}

/* How long requests take, from the shortest memory that has enough of them. */
static void time_requests(const struct gauges *gauges, struct gauge *gauge)
{
    int k = 0;
    while (k < LONGEST && gauge->memories[k].requests < REQUESTS_TO_JUDGE) {
        k++;
    }
    struct tally recent = gauge->memories[k];
    /* A shard that has used up its CPU limit stands still, and does not time the wait for that. */
    bool is_throttled = gauge->cores < 1 && gauge->use >= FULL_USE;
    gauge->request_ns =
        fmax(recent.request_ns / fmax(recent.requests, 1), is_throttled ? THROTTLED_NS : 0);
    gauge->concurrency =
        gauge->request_ns * recent.requests / fmax(gauges->seconds[k] * SECOND_NS, 1);
}

static double request_cost_ns(const struct gauge *gauge)
{
    const struct tally *past = &gauge->memories[LONGEST];
    return gauge->cost_ns * past->operations / past->requests;
}

/* The time that requests spend on a shard, over the work that they bring. */
static double stretch_of(const struct gauge *gauge)
{
    return gauge->request_ns / request_cost_ns(gauge);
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
    struct tally past = total_of(gauges, LONGEST);
    double scale = past.operations > 0 ? gauges->rate / past.operations : 0;
    double most_work = 0, least_stretch = INFINITY, live = 0, live_cores = 0, most_cores = 0;
    gauges->mean_load = gauges->own_rate = gauges->cost_ns = 0;
    for (int32_t i = 0; i < gauges->shard_count; i++) {
        struct gauge *gauge = &gauges->shards[i];
        gauge->rate = scale * gauge->memories[LONGEST].operations;
        gauge->own_rate = fmin(gauge->rate, scale * gauge->memories[LONGEST].own_operations);
        gauges->own_rate += gauge->own_rate;
        if (gauge->rate * gauge->cost_ns > most_work) {
            most_work = gauge->rate * gauge->cost_ns;
            gauges->cost_ns = gauge->cost_ns;
            gauges->cores = gauge->cores;
            gauges->work_ns = gauges->cores * request_cost_ns(gauge);
        }
        if (gauge->cost_ns > 0 && gauge->request_ns > 0) {
            least_stretch = fmin(least_stretch, stretch_of(gauge));
        }
        live += !cluster->shards[i].draining;
        live_cores += cluster->shards[i].draining ? 0 : gauge->cores;
        most_cores = fmax(most_cores, gauge->cores);
    }
    for (int32_t i = 0; i < gauges->shard_count; i++) {
        struct gauge *gauge = &gauges->shards[i];
        gauge->load = gauge->rate * believed_cost_ns(gauge, usual_cost_ns(gauges, gauge)) /
                      SECOND_NS * pow(most_cores / gauge->cores, FEW_CORES_EXPONENT);
        gauge->is_queueing =
            gauge->cost_ns > 0 && gauge->concurrency >= 4 && stretch_of(gauge) > 2 * least_stretch;
        gauges->mean_load += gauge->load * gauge->cores / live_cores;
    }
    gauges->error = gauges->mean_load * sqrt(live / fmax(past.requests, 1));
}

void gauges_update(struct gauges *gauges, const struct shardsim_cluster *cluster, bool has_asked)
{
    if (cluster->shard_count > gauges->shard_count) {
        gauges->shards =
            memory_resize(gauges->shards, cluster->shard_count, sizeof *gauges->shards);
        for (; gauges->shard_count < cluster->shard_count; gauges->shard_count++) {
            struct shardsim_meters meters = shardsim_meters(cluster, gauges->shard_count);
            gauges->shards[gauges->shard_count] =
                (struct gauge){.cores = meters.cores, .detour_ns = meters.detour_ns};
        }
    }
    if (cluster->now_ns > gauges->looked_ns) {
        for (int k = 0; k < MEMORIES && gauges->is_unsure; k++) {
            overwrite(gauges, k, k, KEPT_WHEN_UNSURE);
        }
        gauges->is_unsure =
            cluster->moved_last_round && !has_asked && gauges->own_rate < 0.9 * gauges->rate;
        double windows = (double)(cluster->now_ns - gauges->looked_ns) / (double)cluster->window_ns;
        count(gauges, cluster);
        notice_change(gauges, cluster, windows);
        measure_rate(gauges, cluster);
        for (int32_t i = 0; i < gauges->shard_count; i++) {
            revise_cost(gauges, &gauges->shards[i]);
            time_requests(gauges, &gauges->shards[i]);
        }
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
    const struct gauge *from = &gauges->shards[donor], *to = &gauges->shards[recipient];
    gauges->moving_share +=
        (from->extra_use * from->rate + to->extra_use * to->rate) / fmax(gauges->rate, 1e-9);
    /* The share is an estimate, and leaves the memories no more exact than so many requests. */
    double worth = 1 / (gauges->shard_count * pow(SHIFT_ERROR * share, 2));
    for (int k = 0; k < MEMORIES; k++) {
        struct tally total = total_of(gauges, k);
        shift(&gauges->shards[donor].memories[k], &gauges->shards[recipient].memories[k],
              share * total.operations);
        overwrite(gauges, k, k, fmin(1, worth / total.requests));
    }
    gauges->shifted += share;
    derive(gauges, cluster);
}

void gauges_finish(struct gauges *gauges)
{
    free(gauges->shards);
}
