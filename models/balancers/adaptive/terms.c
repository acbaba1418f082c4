/* How much time a donor's relief is worth, and how much of it one transfer may take. */
#include "base/numbers.h"
#include "models/balancers/adaptive/state.h"

#include <math.h>

/* Standard errors by which a load must be above the mean. */
#define CONFIDENCE 3

/* A move counts as one of at most so many clients of a disk, as it reads many pages at a time. */
#define DISK_CLIENTS 4

/* Among so many clients of a shard's cores, one move more hardly shows. */
#define MANY_CLIENTS 20

/* A transfer copies for at most so many times a move's overhead, so that news is soon heard. */
#define OVERHEADS_PER_TRANSFER 24

/* Of the throughput, to a move that seems to cost nothing. */
#define LEAST_LOSS 0.03

/* The toll ends with the first relief, so a job may be so many times as long as the allowance. */
#define JOB_OVER_ALLOWANCE 2
#define SLOW_JOB_OVER_ALLOWANCE 16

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
    return fmin(repaid_ns, fmax(useful_ns, load * load * lasting_ns));
}

struct relief_terms terms_for(const struct adaptive *self, const struct shardsim_cluster *cluster,
                              int32_t shard)
{
    const struct allowance *allowance = &self->allowance;
    const struct donor *donor = &self->donors[shard];
    const struct gauge *gauge = &self->gauges.shards[shard];
    struct pace pace = pace_expect(donor->pace, &self->gauges, shard, self->idle_ns_per_byte);
    double stake_ns = allowance_stake_ns(allowance, cluster);
    double budget_ns =
        stake_ns > 0 || allowance->is_slow ? allowance_moving_ns(allowance, cluster, 0) : 0;
    double job_ns = (allowance->is_slow ? SLOW_JOB_OVER_ALLOWANCE : JOB_OVER_ALLOWANCE) *
                    allowance_moving_ns(allowance, cluster, lasting_of(self));
    bool is_first = pace.copied_ns == 0;
    if (is_first && !allowance_covers_a_trial(allowance, &self->gauges, shard)) {
        budget_ns = 0;
    } else if (is_first && stake_ns > 0) { /* the toll is only a guess so far */
        budget_ns = fmax(budget_ns, pace.overhead_ns + stake_ns);
        job_ns = INFINITY;
    }
    /* Beyond what it can afford to lose, a transfer may be twice as long as the last. */
    double safe_ns = fmin(fmax(stake_ns, 2 * pace.copied_ns), budget_ns - pace.overhead_ns);
    return (struct relief_terms){
        .grain = grain_of(self),
        .size_limit = self->size_limit,
        .is_trial = is_first && clients_with_a_move(gauge) < MANY_CLIENTS,
        .since_ns = max64(self->gauges.steady_since_ns, donor->received_ns),
        .most_samples = donor->looks_closely ? SHARDSIM_OPERATIONS_MAX : SAMPLES_SURVEYED,
        .pace = pace,
        .patience_ns = fmin(patience_ns(self, cluster, gauge), job_ns),
        .budget_ns = budget_ns,
        .copying_ns = fmin(safe_ns, OVERHEADS_PER_TRANSFER * pace.overhead_ns),
        /* Throughput gains from any relief, but p99 only if the load is nearly always spread. */
        .chasing_share = allowance->is_swamped ? 0.5 : 0.1,
    };
}
