/* Which shards give up load, when they take samples for that, and when they rest. */
#include "base/numbers.h"
#include "models/balancers/adaptive/density.h"
#include "models/balancers/adaptive/state.h"

/* While it is calm, it starts only on what it could finish with the credit of so many windows. */
#define CALM_SAVINGS 4

/* From this use on, its clients wait for its cores and not for its disk. */
#define FULL_USE 0.9

/* A move counts as one of at most so many clients of a disk, as it reads many pages at a time. */
#define DISK_CLIENTS 4

/* Among so many clients of a shard's cores, one move more hardly shows. */
#define MANY_CLIENTS 20

/* The first survey of a load is in a hurry, and one after a survey in vain looks closely. */
enum { FIRST_SAMPLES = 64, USUAL_SAMPLES = 192, CLOSE_SAMPLES = 640 };

enum { CHUNK_SIZES_PER_TRANSFER = 16 };

/* The donor's clients, if a move counted as one of them. */
static double clients_with_a_move(const struct gauge *donor)
{
    bool lacks_cores = donor->use >= FULL_USE;
    return 1 + (lacks_cores ? donor->concurrency : fmin(donor->concurrency, DISK_CLIENTS));
}

/* A move takes about one client's share of its donor. That loss is made good once enough load has
 * gone, so the load must have stood for a good part of the time that this takes. */
static double patience_ns(const struct adaptive *self, const struct shardsim_cluster *cluster,
                          const struct gauge *donor)
{
    double steady_ns = (double)(self->gauges.looked_ns - self->gauges.steady_since_ns);
    double clients = clients_with_a_move(donor);
    double calm_ns = CALM_SAVINGS * self->calm_share * (double)cluster->window_ns;
    return fmin(steady_ns * self->haste * clients * fmax(1, clients / 8),
                self->is_strained ? INFINITY : calm_ns);
}

/* Samples cost the shard work, so it takes them only when a survey lacks some. Returns from when
 * they count, or -1 while they are too few. */
static int64_t gather_samples(struct adaptive *self, const struct shardsim_cluster *cluster,
                              int32_t shard)
{
    struct donor *donor = &self->donors[shard];
    int64_t now_ns = cluster->now_ns;
    int64_t since_ns = min64(now_ns - MINUTE_NS, donor->sampling_ns ? donor->sampling_ns : now_ns);
    since_ns = max64(since_ns, max64(self->gauges.steady_since_ns, donor->received_ns));
    size_t wanted = donor->delay_ns > 5 * SECOND_NS                                ? CLOSE_SAMPLES
                    : donor->given_share > 0 || transfer_is_open(&donor->transfer) ? USUAL_SAMPLES
                                                                                   : FIRST_SAMPLES;
    if (density_count_samples(cluster, shard, since_ns) >= wanted ||
        (donor->sampling_ns && now_ns - donor->sampling_ns > cluster->window_ns / 2)) {
        donor->sampling_ns = 0;
        return since_ns;
    }
    if (!donor->sampling_ns) {
        double cost_ns = self->is_strained ? 0 : (double)wanted / self->gauges.rate * SECOND_NS;
        if (self->is_strained || self->credit_ns >= cost_ns + MOVE_OVERHEAD_NS) {
            self->credit_ns -= cost_ns;
            donor->sampling_ns = now_ns;
        }
    }
    return -1;
}

/* A shard with no time to spare is in a hurry. Any other spends a tenth of its spare time. */
static double sampling_rate(const struct adaptive *self, const struct shardsim_cluster *cluster,
                            int32_t shard)
{
    const struct gauge *gauge = &self->gauges.shards[shard];
    bool is_swamped =
        gauge->use >= FULL_USE && (gauge->load >= FULL_USE || gauge->concurrency >= MANY_CLIENTS);
    double share = is_swamped ? 0.1 : (1 - fmin(gauge->load, FULL_USE)) / 10;
    return share * SECOND_NS / fmax(shardsim_meters(cluster, shard).sample_ns, 1);
}

static bool has_excess(const struct adaptive *self, int32_t shard)
{
    const struct gauge *gauge = &self->gauges.shards[shard];
    return gauge->load > level_of(self) + grain_of(self) && gauge->own_rate > 0;
}

/* Whether the load has come back as fast as it was moved away, as a sliding hot spot's does. */
static bool moves_were_in_vain(struct adaptive *self, int32_t shard)
{
    struct donor *donor = &self->donors[shard];
    double share = self->gauges.shards[shard].rate / self->gauges.rate;
    donor->first_share = donor->given_share > 0 ? donor->first_share : share;
    return donor->given_share > 2 * fmax(0, donor->first_share - share) + 0.4 * donor->first_share;
}

static void start_transfer(struct adaptive *self, struct shardsim_cluster *cluster, int32_t shard)
{
    struct donor *donor = &self->donors[shard];
    const struct gauge *gauge = &self->gauges.shards[shard];
    double chunk_bytes = (double)cluster->chunk_size_bytes;
    struct relief_terms terms = {
        .level = level_of(self),
        .grain = grain_of(self),
        .size_limit = self->size_limit,
        /* Only a move shows how slow moves are, so the first ones are small. */
        .most_bytes = fmin(chunk_bytes / (clients_with_a_move(gauge) < MANY_CLIENTS ? 32 : 1) +
                               16 * self->moved_bytes,
                           CHUNK_SIZES_PER_TRANSFER * chunk_bytes),
        .patience_ns = patience_ns(self, cluster, gauge),
        .budget_ns = self->is_strained ? INFINITY : self->credit_ns,
    };
    if (!has_excess(self, shard) || cluster->now_ns < donor->retry_ns ||
        terms.budget_ns < MOVE_OVERHEAD_NS) {
        return;
    }
    if (moves_were_in_vain(self, shard)) {
        donor->given_share = 0;
        donor->retry_ns = cluster->now_ns + cluster->window_ns;
        return;
    }
    terms.since_ns = gather_samples(self, cluster, shard);
    if (terms.since_ns < 0) {
        return;
    }
    donor->transfer = relief_choose(cluster, &self->gauges, shard, terms);
    /* Surveys in vain come to cost it about a hundredth of its work. */
    double most_ns = fmin(100 * CLOSE_SAMPLES / gauge->rate * SECOND_NS + MINUTE_NS / 4.0,
                          (double)cluster->window_ns);
    donor->delay_ns = transfer_is_open(&donor->transfer)
                          ? 0
                          : min64(donor->delay_ns * 3 / 2 + SECOND_NS, (int64_t)most_ns);
    donor->retry_ns = cluster->now_ns + donor->delay_ns;
}

/* The most loaded shard that is free, and below the last one; -1 if there is none. */
static int32_t next_donor(const struct adaptive *self, const struct shardsim_cluster *cluster,
                          double below)
{
    const struct gauge *gauges = self->gauges.shards;
    int32_t donor = -1;
    for (int32_t i = 0; i < self->shard_count; i++) {
        if (!cluster->shards[i].busy && gauges[i].load > self->gauges.mean_load &&
            gauges[i].load < below && (donor < 0 || gauges[i].load > gauges[donor].load)) {
            donor = i;
        }
    }
    return donor;
}

bool donors_relieve(struct adaptive *self, struct shardsim_cluster *cluster)
{
    const struct gauge *gauges = self->gauges.shards;
    bool is_open = false;
    for (int32_t i = 0; i < self->shard_count; i++) {
        struct transfer *transfer = &self->donors[i].transfer;
        bool is_enough = gauges[i].load <= fmax(level_of(self), gauges[transfer->recipient].load);
        bool is_overdrawn = !self->is_strained && self->credit_ns < 0;
        if ((is_enough || is_overdrawn) && !transfer->is_wide) {
            *transfer = (struct transfer){0};
        }
        if (transfer_is_open(transfer) && !cluster->shards[i].busy &&
            !cluster->shards[transfer->recipient].busy) {
            relief_continue(cluster, i, transfer);
        }
        is_open |= transfer_is_open(transfer);
    }
    /* A shard with little excess waits, as the others' moves may yet change what it should give. */
    double most = 0;
    for (int32_t i = 0; i < self->shard_count; i++) {
        most = fmax(most, self->donors[i].delay_ns < MINUTE_NS / 4 ? gauges[i].load : 0);
    }
    double least = level_of(self) + (most - level_of(self)) / 3;
    for (int32_t i = next_donor(self, cluster, INFINITY); i >= 0 && gauges[i].load > least;
         i = next_donor(self, cluster, gauges[i].load)) {
        struct transfer *transfer = &self->donors[i].transfer;
        if (!transfer_is_open(transfer)) {
            start_transfer(self, cluster, i);
            if (transfer_is_open(transfer)) {
                relief_continue(cluster, i, transfer);
            }
            is_open |= transfer_is_open(transfer);
        }
    }
    for (int32_t i = 0; i < self->shard_count; i++) {
        struct donor *donor = &self->donors[i];
        if (self->is_strained && transfer_is_open(&donor->transfer)) {
            gather_samples(self, cluster, i); /* for the next */
        }
        donor->sampling_ns = has_excess(self, i) && gauges[i].load > least ? donor->sampling_ns : 0;
        shardsim_limit_samples(cluster, i,
                               donor->sampling_ns ? sampling_rate(self, cluster, i) : 0);
        self->gauges.was_disturbed |= donor->sampling_ns != 0;
    }
    return is_open;
}
