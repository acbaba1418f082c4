/* Which shards give up load, when they take samples for that, and when they rest. */
#include "base/numbers.h"
#include "models/balancers/adaptive/state.h"

#include <math.h>

#define SURVEY_NS 4e7 /* about what a survey's lookups take */

/* Surveys in vain get one part in so many of the allowance. */
#define VAIN_SURVEYS_APART 6

/* The shares of a shard's work that its samples may take. */
#define STANDING_SAMPLING_SHARE 0.0015
#define DONOR_SAMPLING_SHARE 0.006
#define HURRIED_SAMPLING_SHARE 0.05

/* Each move of the latest documents adds a chunk, so they are this far apart while clients can
 * wait. */
#define FRONT_REST_NS (10 * SECOND_NS)

/* The gauges show a front's mean load over those moves, which one more hardly changes. */
#define LATEST_SHIFT 0.3

/* A survey waits until so many samples fall in what is to move, within these limits in all. */
enum { SAMPLES_MIN = 48, SAMPLES_MAX = 256, SAMPLES_OF_THE_EXCESS = 24 };

static double excess_of(const struct adaptive *self, int32_t shard)
{
    const struct gauge *gauge = &self->gauges.shards[shard];
    return gauge->own_rate > 0 ? gauge->load - self->gauges.mean_load : 0;
}

/* Whether the load has come back as fast as it was moved away, as a sliding hot spot's does. */
static bool moves_were_in_vain(const struct adaptive *self, int32_t shard)
{
    const struct donor *donor = &self->donors[shard];
    double share = self->gauges.shards[shard].rate / self->gauges.rate;
    return donor->given_share > self->worst_share / 2 && share > 0.9 * self->worst_share;
}

static void survey_and_give(struct adaptive *self, struct shardsim_cluster *cluster, int32_t shard,
                            struct relief_terms terms)
{
    struct donor *donor = &self->donors[shard];
    donor->pace = terms.pace;
    donor->surveyed = terms.evidence;
    donor->transfer = relief_choose(cluster, &self->gauges, shard, terms, &self->front);
    transfer_start(cluster, &donor->transfer);
    double earned_ns = allowance_pay_lookups(&self->allowance, &self->gauges, shard, SURVEY_NS);
    if (transfer_is_open(&donor->transfer)) {
        donor->looks_closely = donor->transfer.kind == SEGMENT_KEY;
        donor->delay_ns = 0;
        donor->afforded_ns = 0;
        return;
    }
    /* Surveys in vain come to cost it a thousandth of a core. */
    donor->looks_closely = true;
    donor->delay_ns = min64(donor->delay_ns * 3 / 2 + SECOND_NS, (int64_t)(1000 * SURVEY_NS));
    donor->retry_ns = cluster->now_ns + donor->delay_ns;
    donor->afforded_ns = cluster->now_ns + (int64_t)(VAIN_SURVEYS_APART * earned_ns);
}

static void consider(struct adaptive *self, struct shardsim_cluster *cluster, int32_t shard)
{
    struct donor *donor = &self->donors[shard];
    self->worst_share =
        fmax(self->worst_share, self->gauges.shards[shard].rate / self->gauges.rate);
    struct relief_terms terms = terms_for(self, cluster, shard);
    bool rests = cluster->now_ns < donor->retry_ns ||
                 (cluster->now_ns < donor->afforded_ns && !self->allowance.is_swamped);
    donor->lacks_samples = false;
    if (rests || fmin(terms.budget_ns, terms.patience_ns) < terms.pace.overhead_ns) {
        return;
    }
    if (moves_were_in_vain(self, shard)) {
        donor->given_share = 0;
        donor->retry_ns = cluster->now_ns + cluster->window_ns;
        return;
    }
    double wanted =
        SAMPLES_OF_THE_EXCESS * self->gauges.shards[shard].load / excess_of(self, shard);
    donor->lacks_samples = (double)density_count_samples(cluster, shard, terms.evidence) <
                           fmax(SAMPLES_MIN, fmin(wanted, SAMPLES_MAX));
    bool borrows = donor->lacks_samples && donor->inherited.share > 0 &&
                   density_count_samples(cluster, shard, donor->inherited) >= SAMPLES_MIN / 2;
    terms.evidence = borrows ? donor->inherited : terms.evidence;
    if (!donor->lacks_samples || borrows) {
        survey_and_give(self, cluster, shard, terms);
    }
}

/* Every shard keeps a few samples ready, and a donor enough to show its lesser hot keys. A donor
 * that has too few hurries, within the time that it has to spare. */
static void limit_samples(struct adaptive *self, struct shardsim_cluster *cluster, int32_t shard,
                          bool is_donor)
{
    struct gauge *gauge = &self->gauges.shards[shard];
    double sample_ns = fmax(shardsim_meters(cluster, shard).sample_ns, 1);
    double share = (is_donor ? DONOR_SAMPLING_SHARE : STANDING_SAMPLING_SHARE) * gauge->load;
    if (is_donor && self->donors[shard].lacks_samples) {
        double spare =
            self->allowance.is_swamped ? 1 : fmin(gauge->load, fmax(1 - FULL_USE, 1 - gauge->load));
        share = spare * HURRIED_SAMPLING_SHARE;
        gauge->was_disturbed = true;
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
        consider(self, cluster, i);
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

/* A recipient's samples still hold if it got only a little. If it got most of its load, the donor's
 * let it pass some of that on at once. */
static void hand_over_samples(struct adaptive *self, const struct donor *donor, int32_t recipient,
                              double share)
{
    struct donor *heir = &self->donors[recipient];
    double part = share * self->gauges.rate / self->gauges.shards[recipient].rate;
    if (part > 1.0 / 16) {
        heir->changed_ns = self->gauges.looked_ns;
        heir->inherited = donor->surveyed;
        heir->inherited.share = part > 0.5 && self->allowance.is_swamped ? fmin(part, 1) : 0;
    }
}

/* Any move of the last chunk may have brought the end of a rising field with it. */
static void follow_front(struct adaptive *self, const struct shardsim_cluster *cluster,
                         const struct transfer *transfer)
{
    struct donor *donor = &self->donors[transfer->donor];
    const struct shardsim_chunk *last = shardsim_chunk_at(cluster, transfer->max - 1);
    if (transfer->kind == SEGMENT_TOP || !shardsim_next_chunk(cluster, last)) {
        self->front = front_at(cluster, last->min);
    } else if (transfer->kind == SEGMENT_LATEST) {
        self->front = front_at(cluster, self->front.key);
        donor->given_share = 0; /* this load is meant to come back */
        donor->changed_ns = cluster->now_ns;
        donor->retry_ns =
            cluster->now_ns + (self->allowance.is_swamped ? MILLISECOND_NS : FRONT_REST_NS);
    }
}

bool donors_collect(struct adaptive *self, const struct shardsim_cluster *cluster, int64_t since_ns)
{
    bool has_moved = false;
    for (int32_t i = 0; i < self->shard_count; i++) {
        struct donor *donor = &self->donors[i];
        struct transfer transfer = donor->transfer;
        donor->transfer = (struct transfer){0};
        struct delivery moved = transfer_collect(cluster, &transfer, since_ns);
        if (!moved.documents) {
            continue;
        }
        /* The donor's rate is better known now than when its load was new. */
        double share = transfer.document_share * (double)moved.documents *
                       self->gauges.shards[i].rate / self->gauges.rate;
        share *= transfer.kind == SEGMENT_LATEST ? LATEST_SHIFT : 1;
        gauges_shift(&self->gauges, cluster, i, transfer.recipient, share);
        allowance_pay_commits(&self->allowance, &self->gauges, i, moved.moves);
        donor->given_share += share;
        pace_learn(&donor->pace, &self->gauges, i, moved.moves, (double)moved.bytes,
                   (double)(moved.ended_ns - since_ns));
        self->pace = donor->pace.copied_ns > 0 ? donor->pace : self->pace;
        self->excused_bytes[i] -= moved.bytes;
        self->excused_bytes[transfer.recipient] += moved.bytes;
        hand_over_samples(self, donor, transfer.recipient, share);
        follow_front(self, cluster, &transfer);
        has_moved = true;
    }
    return has_moved;
}
