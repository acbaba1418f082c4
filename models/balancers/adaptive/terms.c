/* How much time a donor's relief is worth, and how much of it one transfer may take. */
#include "base/numbers.h"
#include "models/balancers/adaptive/state.h"

#include <math.h>

/* Standard errors by which a load must be above the mean. */
#define CONFIDENCE 3

/* A move counts as one of at most so many clients of a disk, as it reads many pages at a time. */
#define DISK_CLIENTS 4

/* Of one of the donor's cores, while it moves. */
#define MOVE_USE 0.3

/* A transfer copies for at most so many times a move's overhead, so that news is soon heard. */
#define OVERHEADS_PER_TRANSFER 10

/* Of the throughput, to a move that seems to cost nothing. */
#define LEAST_LOSS 0.03

/* The toll ends with the first relief, so a job may be so many times as long as the allowance. */
#define JOB_OVER_ALLOWANCE 16

/* A swamped donor starts with a short transfer, as a little relief may be all that it needs. */
#define OVERHEADS_AT_FIRST 2

/* Beyond what it can afford to lose, a transfer may be so many times as long as the last. */
#define TRANSFER_GROWTH 4

enum { SAMPLES_SURVEYED = 1024 };

double grain_of(const struct adaptive *self)
{
    return fmax(self->tolerance * self->gauges.mean_load, CONFIDENCE * self->gauges.error);
}

/* The donor's clients, if a move counted as one of them. */
static double clients_with_a_move(const struct gauge *donor)
{
    bool lacks_cores = donor->use >= FULL_USE;
    return 1 + (lacks_cores ? donor->concurrency : fmin(donor->concurrency, DISK_CLIENTS));
}

/* A load is trusted to last for a few times as long as it has stood. */
static double lasting_of(const struct adaptive *self)
{
    return self->haste * (double)(self->gauges.looked_ns - self->gauges.steady_since_ns);
}

/* Keys are worth moving if, at their rate, the donor's whole load would go in this time. */
static double patience_ns(const struct adaptive *self, const struct shardsim_cluster *cluster,
                          const struct gauge *donor)
{
    double lasting_ns = lasting_of(self);
    /* A move takes about one client's share of its donor, unless it was seen to take less. The
     * relief must make that good. */
    double clients = clients_with_a_move(donor);
    double loss = fmin(1 / (clients * fmax(1, clients / 8)),
                       LEAST_LOSS + self->allowance.delay_ns / self->allowance.usual_ns);
    double repaid_ns = lasting_ns / loss;
    /* The wait that there is to save grows as in a simple queue. A lull prepares for the peak. */
    double load =
        donor->is_queueing ? 1 : fmin(donor->load * self->gauges.peak_rate / self->gauges.rate, 1);
    double useful_ns = 1.5 * (double)cluster->window_ns * load * load / fmax(1 - load, 0.15);
    return fmin(repaid_ns, fmax(useful_ns, load * load * lasting_ns / 2));
}

/* Whether the donor's clients fare better even during a move than the busiest shard's did before
 * any. Quick requests do not, as each that meets a move's turn is late. */
static bool is_covered_by_relief(const struct adaptive *self, const struct gauge *donor)
{
    const struct gauges *gauges = &self->gauges;
    double worst_load = self->worst_share * gauges->rate * gauges->cost_ns / SECOND_NS;
    return self->allowance.usual_ns > 2 * MOVE_TURN_NS &&
           donor->load + MOVE_USE / fmax(1, gauges->cores) < worst_load;
}

struct relief_terms terms_for(const struct adaptive *self, const struct shardsim_cluster *cluster,
                              int32_t shard)
{
    const struct allowance *allowance = &self->allowance;
    const struct donor *donor = &self->donors[shard];
    const struct gauge *gauge = &self->gauges.shards[shard];
    struct pace pace =
        pace_expect(donor->pace, self->pace, &self->gauges, shard, self->idle_ns_per_byte);
    double stake_ns = allowance_stake_ns(allowance, cluster);
    double budget_ns =
        stake_ns > 0 || allowance->is_slow ? allowance_moving_ns(allowance, cluster, 0) : 0;
    double job_ns = JOB_OVER_ALLOWANCE * allowance_moving_ns(allowance, cluster, lasting_of(self));
    if (allowance->is_swamped) {
        stake_ns = OVERHEADS_AT_FIRST * pace.overhead_ns;
    } else if (is_covered_by_relief(self, gauge)) {
        budget_ns = job_ns = stake_ns = INFINITY;
    } else if (pace.copied_ns == 0 &&
               !allowance_covers_a_start(allowance, cluster, &self->gauges, shard)) {
        budget_ns = 0;
    } else if (pace.copied_ns == 0 && stake_ns > 0) { /* the toll is only a guess so far */
        budget_ns = fmax(budget_ns, pace.overhead_ns + stake_ns);
        job_ns = INFINITY;
    }
    double safe_ns =
        fmin(fmax(stake_ns, TRANSFER_GROWTH * pace.copied_ns), budget_ns - pace.overhead_ns);
    return (struct relief_terms){
        .grain = grain_of(self),
        .size_limit = self->size_limit,
        .may_relay =
            allowance->is_swamped && (donor->given_share > 0 || donor->inherited.share > 0),
        .evidence = {shard, 1, max64(self->gauges.steady_since_ns, donor->changed_ns),
                     donor->looks_closely ? SHARDSIM_OPERATIONS_MAX : SAMPLES_SURVEYED},
        .pace = pace,
        .patience_ns = fmin(patience_ns(self, cluster, gauge), job_ns),
        .budget_ns = budget_ns,
        .copying_ns = fmin(safe_ns, OVERHEADS_PER_TRANSFER * pace.overhead_ns),
        /* Throughput gains from any relief, but p99 only if the load is nearly always spread. */
        .chasing_share = allowance->is_swamped ? 0.5 : 0.1,
    };
}
