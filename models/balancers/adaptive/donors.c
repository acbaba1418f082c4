/* Which shards give up load, when they take samples for that, and when they rest. */
#include "base/numbers.h"
#include "models/balancers/adaptive/density.h"
#include "models/balancers/adaptive/state.h"

#include <math.h>

/* Standard errors by which a load must be above the mean. */
#define CONFIDENCE 3

/* From this use on, its clients wait for its cores and not for its disk. */
#define FULL_USE 0.9

/* A move counts as one of at most so many clients of a disk, as it reads many pages at a time. */
#define DISK_CLIENTS 4

/* Among so many clients of a shard's cores, one move more hardly shows. */
#define MANY_CLIENTS 20

/* Besides its copying, a move takes about this long. It also queues at its donor for so many
 * requests, and for each turn of its bookkeeping. */
#define MOVE_OVERHEAD_NS 2e8
#define MOVE_REQUESTS 3
#define BOOKKEEPING_NS 3e7

/* A transfer copies for at most so many times that overhead, so that news is soon heard. */
#define OVERHEADS_PER_TRANSFER 24

#define LEAST_LOSS 0.03

#define SURVEY_NS 4e7 /* about what a survey's lookups take */

/* Surveys in vain get one part in so many of the allowance. */
#define VAIN_SURVEYS_APART 6

/* The shares of a shard's work that its samples may take. */
#define SAMPLING_SHARE 0.01
#define HURRIED_SAMPLING_SHARE 0.05

enum { SAMPLES_MIN = 48, SAMPLES_MAX = 256, SAMPLES_OF_THE_EXCESS = 24, SAMPLES_SURVEYED = 1024 };

/* A smaller difference of load is not worth a move. */
static double grain_of(const struct adaptive *self)
{
    return fmax(self->tolerance * self->gauges.mean_load, CONFIDENCE * self->gauges.error);
}

static double excess_of(const struct adaptive *self, int32_t shard)
{
    const struct gauge *gauge = &self->gauges.shards[shard];
    return gauge->own_rate > 0 ? gauge->load - self->gauges.mean_load : 0;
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

/* Whether the load has come back as fast as it was moved away, as a sliding hot spot's does. */
static bool moves_were_in_vain(struct adaptive *self, int32_t shard)
{
    struct donor *donor = &self->donors[shard];
    double share = self->gauges.shards[shard].rate / self->gauges.rate;
    donor->first_share = donor->given_share > 0 ? fmax(share, donor->first_share) : share;
    return donor->given_share > donor->first_share / 2 && share > 0.9 * donor->first_share;
}

static double overhead_of(const struct adaptive *self, double request_ns)
{
    double turns = BOOKKEEPING_NS / fmax(MOVE_TURN_NS, self->gauges.work_ns);
    return MOVE_OVERHEAD_NS + (MOVE_REQUESTS + turns) * request_ns;
}

static struct relief_terms terms_for(const struct adaptive *self,
                                     const struct shardsim_cluster *cluster, int32_t shard)
{
    const struct donor *donor = &self->donors[shard];
    const struct gauge *gauge = &self->gauges.shards[shard];
    double overhead_ns = overhead_of(self, gauge->request_ns);
    /* A move queues with the clients, so it gets quicker as they do. */
    double ns_per_byte =
        donor->copying_ns == 0
            ? self->first_ns_per_byte
            : fmax(fmin(donor->pace.ns_per_byte, self->first_ns_per_byte),
                   donor->pace.ns_per_byte * fmin(1, gauge->request_ns / donor->request_ns));
    double budget_ns = allowance_moving_ns(&self->allowance, cluster, 0);
    double stake_ns = allowance_stake_ns(&self->allowance, cluster);
    /* The toll ends with the first relief, long before the whole job does. */
    double job_ns = (self->allowance.is_slow ? 16 : 2) *
                    allowance_moving_ns(&self->allowance, cluster, lasting_of(self));
    if (donor->copying_ns == 0 && stake_ns > 0) { /* the toll is only a guess so far */
        budget_ns = fmax(budget_ns, overhead_ns + stake_ns);
        job_ns = INFINITY;
    }
    double safe_ns = fmax(stake_ns, 2 * donor->copying_ns);
    return (struct relief_terms){
        .grain = grain_of(self),
        .size_limit = self->size_limit,
        .is_trial = donor->copying_ns == 0 && clients_with_a_move(gauge) < MANY_CLIENTS,
        .since_ns = max64(self->gauges.steady_since_ns, donor->received_ns),
        .most_samples = donor->looks_closely ? SHARDSIM_OPERATIONS_MAX : SAMPLES_SURVEYED,
        .pace = {overhead_ns, ns_per_byte},
        .patience_ns = fmin(patience_ns(self, cluster, gauge), job_ns),
        .chasing_share = self->allowance.is_swamped ? 0.5 : 0.1,
        .budget_ns = budget_ns,
        .copying_ns =
            fmin(fmin(safe_ns, budget_ns - overhead_ns), OVERHEADS_PER_TRANSFER * overhead_ns),
    };
}

static void start_transfer(struct adaptive *self, struct shardsim_cluster *cluster, int32_t shard)
{
    struct donor *donor = &self->donors[shard];
    const struct gauge *gauge = &self->gauges.shards[shard];
    struct relief_terms terms = terms_for(self, cluster, shard);
    donor->lacks_samples = false;
    if (cluster->now_ns < (self->allowance.is_swamped
                               ? donor->retry_ns
                               : max64(donor->retry_ns, donor->afforded_ns)) ||
        fmin(terms.budget_ns, terms.patience_ns) < terms.pace.overhead_ns) {
        return;
    }
    if (moves_were_in_vain(self, shard)) {
        donor->given_share = 0;
        donor->retry_ns = cluster->now_ns + cluster->window_ns;
        return;
    }
    double wanted = SAMPLES_OF_THE_EXCESS * gauge->load / excess_of(self, shard);
    donor->lacks_samples = (double)density_count_samples(cluster, shard, terms.since_ns) <
                           fmax(SAMPLES_MIN, fmin(wanted, SAMPLES_MAX));
    if (donor->lacks_samples) {
        return;
    }
    donor->pace = terms.pace;
    donor->request_ns = gauge->request_ns;
    donor->transfer = relief_give(cluster, &self->gauges, shard, terms);
    donor->looks_closely = !transfer_is_open(&donor->transfer) || donor->transfer.is_one_key;
    /* The queue that it leaves is worked off only in the shard's spare time. */
    double earned_ns =
        allowance_spend(&self->allowance, SURVEY_NS / fmax(1 - gauge->load, 1 - FULL_USE));
    /* Surveys in vain come to cost it a thousandth of a core. */
    donor->delay_ns = transfer_is_open(&donor->transfer)
                          ? 0
                          : min64(donor->delay_ns * 3 / 2 + SECOND_NS, (int64_t)(1000 * SURVEY_NS));
    donor->retry_ns = cluster->now_ns + donor->delay_ns;
    donor->afforded_ns =
        donor->delay_ns ? cluster->now_ns + (int64_t)(VAIN_SURVEYS_APART * earned_ns) : 0;
}

/* Where requests are so dear that samples cost next to nothing, every shard takes them. Elsewhere
 * only a donor does, within the time that it has to spare, and in a hurry if it has none. */
static void limit_samples(struct adaptive *self, struct shardsim_cluster *cluster, int32_t shard,
                          bool is_donor)
{
    struct gauge *gauge = &self->gauges.shards[shard];
    const struct donor *donor = &self->donors[shard];
    double sample_ns = fmax(shardsim_meters(cluster, shard).sample_ns, 1), share = 0;
    if (sample_ns * gauge->rate < SAMPLING_SHARE * gauge->load * SECOND_NS) {
        share = 1;
    } else if (is_donor) {
        bool hurries = donor->lacks_samples || transfer_is_open(&donor->transfer);
        double spare =
            self->allowance.is_swamped ? 1 : fmin(gauge->load, fmax(1 - FULL_USE, 1 - gauge->load));
        share = spare * (hurries ? HURRIED_SAMPLING_SHARE : SAMPLING_SHARE / 2);
        gauge->was_disturbed |= hurries;
    }
    shardsim_limit_samples(cluster, shard, share * SECOND_NS / sample_ns);
}

/* The most loaded shard that is free, and below the last one; -1 if there is none. */
static int32_t next_donor(const struct adaptive *self, const struct shardsim_cluster *cluster,
                          double below)
{
    const struct gauge *gauges = self->gauges.shards;
    int32_t donor = -1;
    for (int32_t i = 0; i < self->shard_count; i++) {
        if (!cluster->shards[i].busy && gauges[i].own_rate > 0 && gauges[i].load < below &&
            (donor < 0 || gauges[i].load > gauges[donor].load)) {
            donor = i;
        }
    }
    return donor;
}

bool donors_relieve(struct adaptive *self, struct shardsim_cluster *cluster)
{
    /* A shard with little excess waits, as the others' moves may yet change what it should give. */
    double least = grain_of(self);
    for (int32_t i = 0; i < self->shard_count; i++) {
        least = fmax(least, self->donors[i].delay_ns < MINUTE_NS / 4 ? excess_of(self, i) / 3 : 0);
    }
    bool is_open = false;
    for (int32_t i = next_donor(self, cluster, INFINITY); i >= 0 && excess_of(self, i) > least;
         i = next_donor(self, cluster, self->gauges.shards[i].load)) {
        start_transfer(self, cluster, i);
        is_open |= transfer_is_open(&self->donors[i].transfer);
    }
    for (int32_t i = 0; i < self->shard_count; i++) {
        if (excess_of(self, i) <= grain_of(self)) {
            self->donors[i].given_share = 0;
        }
        limit_samples(self, cluster, i, excess_of(self, i) > least);
    }
    return is_open;
}

/* The overhead is known only roughly, so a small move says little of the time for a byte. */
static void learn_pace(struct adaptive *self, int32_t shard, struct delivery moved, double took_ns)
{
    struct donor *donor = &self->donors[shard];
    donor->request_ns = fmax(donor->request_ns, self->gauges.shards[shard].request_ns);
    double overhead_ns = moved.moves * overhead_of(self, donor->request_ns);
    double bytes = (double)max64(moved.bytes, 1);
    double least = (took_ns - 2 * overhead_ns) / bytes, most = (took_ns - overhead_ns / 2) / bytes;
    if (most > 0 && bytes * donor->pace.ns_per_byte > overhead_ns / 100) {
        donor->pace.ns_per_byte = fmax(least, fmin(donor->pace.ns_per_byte, most));
        donor->copying_ns = bytes * donor->pace.ns_per_byte;
    }
}

bool donors_collect(struct adaptive *self, const struct shardsim_cluster *cluster, int64_t since_ns)
{
    bool has_moved = false;
    for (int32_t i = 0; i < self->shard_count; i++) {
        struct donor *donor = &self->donors[i];
        struct transfer transfer = donor->transfer;
        donor->transfer = (struct transfer){0};
        struct delivery moved = relief_collect(cluster, &transfer, since_ns);
        if (!moved.documents) {
            continue;
        }
        double share = transfer.document_share * (double)moved.documents;
        gauges_shift(&self->gauges, cluster, i, transfer.recipient, share);
        donor->given_share += share;
        learn_pace(self, i, moved, (double)(moved.ended_ns - since_ns));
        self->excused_bytes[i] -= moved.bytes;
        self->excused_bytes[transfer.recipient] += moved.bytes;
        if (share > self->gauges.shards[transfer.recipient].rate / self->gauges.rate / 8) {
            self->donors[transfer.recipient].received_ns = cluster->now_ns;
        }
        has_moved = true;
    }
    return has_moved;
}
