/* shardsim's own balancer. A move slows the clients of both its shards, so it moves for load only
 * where that pays: freely off a shard that clients queue for, and otherwise for a hundredth of the
 * time. It watches the shards' counters (gauges.c), finds where a donor's load lies (density.c) and
 * moves the keys with the most load for their bytes (relief.c). For the rest it is `data_size`. */
#include "base/memory.h"
#include "base/numbers.h"
#include "models/balancers/adaptive/density.h"
#include "models/balancers/adaptive/relief.h"
#include "models/balancers/builtin.h"

#include <math.h>
#include <stdlib.h>

/* Standard errors by which a load must be above the level. */
#define CONFIDENCE 3

/* Under load, sizes are left alone while the fullest shard has under so much of the mean. */
#define EVEN_ENOUGH 1.05

/* While it is calm, it starts only on what it could finish with the credit of so many windows. */
#define CALM_SAVINGS 4

/* Operations a second from which every round may bring news. */
#define BRISK 10

/* A shard whose cores are used this much is strained, however quick its requests are. */
#define SATURATED 0.95

/* From this use on, its clients wait for its cores and not for its disk. */
#define FULL_USE 0.9

/* A move counts as one of at most so many clients of a disk, as it reads many pages at a time. */
#define DISK_CLIENTS 4

/* Among so many clients of a shard's cores, one move more hardly shows. */
#define MANY_CLIENTS 20

/* The first survey of a load is in a hurry, and one after a survey in vain looks closely. */
enum { FIRST_SAMPLES = 64, USUAL_SAMPLES = 192, CLOSE_SAMPLES = 640 };

enum { CHUNK_SIZES_PER_TRANSFER = 16 };

struct donor {
    struct transfer transfer;
    int64_t received_ns; /* its samples from before say nothing of what it then got */
    int64_t sampling_ns; /* when it began to take samples; 0 while it takes none */
    /* Of all operations: its share before it began to give, and what it should have given since. */
    double first_share, given_share;
    int64_t retry_ns, delay_ns; /* after it had nothing worth moving */
};

struct adaptive {
    double busy, relaxed, tolerance, calm_share, haste, size_limit;
    int64_t slow_ns;

    struct gauges gauges;
    struct donor *donors;
    int64_t *excused_bytes; /* what each shard has gained by moves for load */
    int32_t shard_count;

    bool is_strained;   /* clients have queued for a shard, and the loads are not yet even */
    double peak_rate;   /* since then; 0 if they queue for something other than its cores */
    double moved_bytes; /* for load */
    double credit_ns;   /* for moves while it is calm */
};

static void add_shards(struct adaptive *self, int32_t count)
{
    self->donors = memory_resize(self->donors, count, sizeof *self->donors);
    self->excused_bytes = memory_resize(self->excused_bytes, count, sizeof *self->excused_bytes);
    for (; self->shard_count < count; self->shard_count++) {
        self->donors[self->shard_count] = (struct donor){0};
        self->excused_bytes[self->shard_count] = 0;
    }
}

/* Takes in the time since the last round, and what its moves achieved. */
static void catch_up(struct adaptive *self, const struct shardsim_cluster *cluster)
{
    if (cluster->shard_count > self->shard_count) {
        add_shards(self, cluster->shard_count);
    }
    int64_t since_ns = self->gauges.looked_ns, steady_since_ns = self->gauges.steady_since_ns;
    gauges_update(&self->gauges, cluster);
    bool has_changed = self->gauges.steady_since_ns != steady_since_ns, has_moved = false;
    for (int32_t i = 0; i < self->shard_count; i++) {
        struct transfer *transfer = &self->donors[i].transfer;
        if (transfer_is_open(transfer)) {
            struct shardsim_chunk moved = relief_collect(cluster, transfer, since_ns);
            double share = transfer->document_share * (double)moved.documents;
            gauges_shift(&self->gauges, cluster, i, transfer->recipient, share);
            self->donors[i].given_share += share;
            self->moved_bytes += (double)moved.bytes;
            self->excused_bytes[i] -= moved.bytes;
            self->excused_bytes[transfer->recipient] += moved.bytes;
            if (moved.documents > 0) {
                self->donors[transfer->recipient].received_ns = cluster->now_ns;
                has_moved = true;
            }
        }
        if (has_changed) {
            self->donors[i].retry_ns = self->donors[i].delay_ns = 0;
            self->donors[i].given_share = 0;
        }
        if (self->gauges.is_stale && !transfer->is_wide) {
            *transfer = (struct transfer){0};
        }
    }
    double elapsed_ns = (double)(cluster->now_ns - since_ns);
    self->credit_ns += elapsed_ns * (self->calm_share - (has_moved && !self->is_strained));
    self->credit_ns = fmin(self->credit_ns, self->calm_share * (double)cluster->window_ns);
    self->is_strained &= !has_changed;
}

static double grain_of(const struct adaptive *self)
{
    return fmax(self->tolerance * self->gauges.mean_load, CONFIDENCE * self->gauges.error);
}

/* What to bring the shards down to. It follows the rate, so a lull is used to prepare for the next
 * peak. */
static double level_of(const struct adaptive *self)
{
    bool has_peak = self->is_strained && self->peak_rate > 0;
    return fmax(self->gauges.mean_load,
                has_peak ? self->relaxed * self->gauges.rate / self->peak_rate : 0);
}

static void watch_strain(struct adaptive *self)
{
    const struct gauges *gauges = &self->gauges;
    bool is_uneven = false;
    for (int32_t i = 0; i < self->shard_count; i++) {
        const struct gauge *gauge = &gauges->shards[i];
        bool is_slow = gauge->request_ns >= (double)self->slow_ns;
        bool lacks_cores = gauge->load >= (is_slow ? self->busy : fmax(self->busy, SATURATED));
        if (gauge->load > gauges->mean_load + grain_of(self) &&
            (lacks_cores || (is_slow && gauge->is_queueing))) {
            bool for_cores = lacks_cores && (!self->is_strained || self->peak_rate > 0);
            double peak_rate = self->is_strained ? self->peak_rate : 0;
            self->peak_rate = for_cores ? fmax(peak_rate, gauges->rate) : 0;
            self->is_strained = true;
        }
        is_uneven |= gauge->load > level_of(self) + grain_of(self) / 2;
    }
    self->is_strained &= is_uneven;
}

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

/* Returns whether any transfer is open. */
static bool relieve(struct adaptive *self, struct shardsim_cluster *cluster)
{
    const struct gauge *gauges = self->gauges.shards;
    bool is_open = false;
    for (int32_t i = 0; i < self->shard_count; i++) {
        struct transfer *transfer = &self->donors[i].transfer;
        bool is_enough = gauges[i].load <= fmax(level_of(self), gauges[transfer->recipient].load);
        if (is_enough && !transfer->is_wide) {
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

/* Whether sizes are uneven for some other reason than the moves for load. */
static bool needs_evening(struct adaptive *self, const struct shardsim_cluster *cluster)
{
    double mean = mean_shard_bytes(cluster), most = 0;
    bool is_idle = gauges_are_idle(&self->gauges);
    int64_t limit =
        is_idle ? 0 : (int64_t)((self->size_limit - 1) * mean) + size_gap_bytes(cluster);
    for (int32_t i = 0; i < self->shard_count; i++) {
        self->excused_bytes[i] = max64(-limit, min64(self->excused_bytes[i], limit));
        most = fmax(most, (double)(cluster->shards[i].bytes - self->excused_bytes[i]));
    }
    return is_idle || most > EVEN_ENOUGH * mean;
}

static void adaptive_plan(void *state, struct shardsim_cluster *cluster)
{
    struct adaptive *self = state;
    catch_up(self, cluster);
    watch_strain(self);
    bool is_relieving = relieve(self, cluster);
    bool evens_out = !is_relieving && needs_evening(self, cluster);
    if (evens_out || chunks_are_astray(cluster)) {
        data_size_round(cluster, evens_out, self->excused_bytes);
    }
    if (is_relieving || (self->gauges.rate >= BRISK && !gauges_are_idle(&self->gauges))) {
        shardsim_stay_awake(cluster);
    }
}

static void adaptive_finish(void *state)
{
    struct adaptive *self = state;
    gauges_finish(&self->gauges);
    free(self->donors);
    free(self->excused_bytes);
}

const struct shardsim_policy adaptive_policy = {
    .abi_version = SHARDSIM_ABI_VERSION,
    .name = "adaptive",
    .help = "shardsim's own: moves the hottest keys off a busy shard, and is data_size otherwise.",
    .state_size = sizeof(struct adaptive),
    .params =
        (const struct shardsim_param[]){
            POLICY_PARAM(adaptive, "busy", busy, REAL, "0.6", "0", "1",
                         "Use of a shard's cores from which load moves off it, if it is slow."),
            POLICY_PARAM(adaptive, "slow", slow_ns, DURATION, "4ms", "0s", NULL,
                         "Mean time of a request from which a shard is slow."),
            POLICY_PARAM(adaptive, "relaxed", relaxed, REAL, "0.45", "0", "1",
                         "Use of its cores at which that stops, if the mean is lower."),
            POLICY_PARAM(adaptive, "tolerance", tolerance, REAL, "0.02", "0", NULL,
                         "Share above the mean load that is never worth a move."),
            POLICY_PARAM(adaptive, "calm_share", calm_share, REAL, "0.01", "0", "1",
                         "Share of the time in which load may move while no shard is strained."),
            POLICY_PARAM(adaptive, "haste", haste, REAL, "2", "0", NULL,
                         "How soon it trusts a load to last until its moves have paid off."),
            SIZE_LIMIT_PARAM(adaptive),
            {0},
        },
    .round = "1s",
    .pause = "10ms",
    .window = "10min",
    .counts_writes = true,
    .samples_on_demand = true,
    .plan = adaptive_plan,
    .finish = adaptive_finish,
};
