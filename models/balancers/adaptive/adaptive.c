/* shardsim's own balancer. A move slows the clients of both its shards, so it moves for load only
 * where that pays: freely off a shard that clients queue for, and otherwise for a hundredth of the
 * time. It watches the shards' counters (gauges.c), finds where a donor's load lies (density.c) and
 * moves the keys with the most load for their bytes (relief.c). For the rest it is `data_size`. */
#include "base/memory.h"
#include "base/numbers.h"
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

struct donor {
    struct transfer transfer;
    int64_t received_ns;        /* its samples from before say nothing of what it then got */
    int64_t retry_ns, delay_ns; /* after it had nothing worth moving */
};

struct adaptive {
    double busy, relaxed, tolerance, calm_share, haste, size_limit;

    struct gauges gauges;
    struct donor *donors;
    int64_t *excused_bytes; /* what each shard has gained by moves for load */
    int32_t shard_count;

    bool is_strained; /* clients have queued for a shard, and the loads are not yet even */
    double peak_rate; /* since then; 0 if they queue for something other than its cores */
    double credit_ns; /* for moves while it is calm */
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
            gauges_shift(&self->gauges, cluster, i, transfer->recipient,
                         transfer->document_share * (double)moved.documents);
            self->excused_bytes[i] -= moved.bytes;
            self->excused_bytes[transfer->recipient] += moved.bytes;
            if (moved.documents > 0) {
                self->donors[transfer->recipient].received_ns = cluster->now_ns;
                has_moved = true;
            }
        }
        if (has_changed) {
            self->donors[i].retry_ns = self->donors[i].delay_ns = 0;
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
        bool is_high = gauge->load > gauges->mean_load + grain_of(self);
        if (is_high && (gauge->load >= self->busy || gauge->is_queueing)) {
            bool for_cores =
                gauge->load >= self->busy && (!self->is_strained || self->peak_rate > 0);
            double peak_rate = self->is_strained ? self->peak_rate : 0;
            self->peak_rate = for_cores ? fmax(peak_rate, gauges->rate) : 0;
            self->is_strained = true;
        }
        is_uneven |= gauge->load > level_of(self) + grain_of(self) / 2;
    }
    self->is_strained &= is_uneven;
}

/* A move takes about one client's share of its donor. That loss is made good once enough load has
 * gone, so the load must have stood for a good part of the time that this takes. */
static double patience_ns(const struct adaptive *self, const struct shardsim_cluster *cluster,
                          const struct gauge *donor)
{
    double steady_ns = (double)(self->gauges.looked_ns - self->gauges.steady_since_ns);
    double calm_ns = CALM_SAVINGS * self->calm_share * (double)cluster->window_ns;
    return fmin(steady_ns * self->haste * (1 + donor->concurrency),
                self->is_strained ? INFINITY : calm_ns);
}

static void start_transfer(struct adaptive *self, struct shardsim_cluster *cluster, int32_t shard)
{
    struct donor *donor = &self->donors[shard];
    const struct gauge *gauge = &self->gauges.shards[shard];
    struct relief_terms terms = {
        .level = cluster->shards[shard].draining ? self->gauges.mean_load : level_of(self),
        .grain = grain_of(self),
        .size_limit = self->size_limit,
        .since_ns = max64(self->gauges.steady_since_ns, donor->received_ns),
        .patience_ns = patience_ns(self, cluster, gauge),
        .budget_ns = self->is_strained ? INFINITY : self->credit_ns,
    };
    if (gauge->load <= terms.level + terms.grain || gauge->own_rate <= 0 ||
        cluster->now_ns < donor->retry_ns || terms.patience_ns <= 0 ||
        terms.budget_ns < MOVE_OVERHEAD_NS) {
        return;
    }
    donor->transfer = relief_choose(cluster, &self->gauges, shard, terms);
    bool found = transfer_is_open(&donor->transfer);
    int64_t most_ns = self->is_strained ? MINUTE_NS / 4 : cluster->window_ns / 4;
    donor->delay_ns = found ? 0 : min64(2 * donor->delay_ns + SECOND_NS, most_ns);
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
        most = fmax(most, gauges[i].load);
    }
    double least = level_of(self) + (is_open ? (most - level_of(self)) / 3 : 0);
    for (int32_t i = next_donor(self, cluster, INFINITY); i >= 0 && gauges[i].load > least;
         i = next_donor(self, cluster, gauges[i].load)) {
        struct transfer *transfer = &self->donors[i].transfer;
        if (!transfer_is_open(transfer)) {
            start_transfer(self, cluster, i);
            if (transfer_is_open(transfer)) {
                relief_continue(cluster, i, transfer);
            }
            is_open |= transfer_is_open(transfer);
            least = fmax(least, level_of(self) + is_open * (most - level_of(self)) / 3);
        }
    }
    return is_open;
}

/* Whether sizes are uneven for some other reason than the moves for load. */
static bool needs_evening(struct adaptive *self, const struct shardsim_cluster *cluster)
{
    double mean = mean_shard_bytes(cluster), most = 0;
    int64_t limit = (int64_t)((self->size_limit - 1) * mean) + size_gap_bytes(cluster);
    for (int32_t i = 0; i < self->shard_count; i++) {
        self->excused_bytes[i] = min64(self->excused_bytes[i], limit);
        most = fmax(most, (double)(cluster->shards[i].bytes - self->excused_bytes[i]));
    }
    return gauges_are_idle(&self->gauges) || most > EVEN_ENOUGH * mean;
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
            POLICY_PARAM(adaptive, "busy", busy, REAL, "0.75", "0", "1",
                         "Use of a shard's cores from which load moves off it freely."),
            POLICY_PARAM(adaptive, "relaxed", relaxed, REAL, "0.45", "0", "1",
                         "Use of its cores at which that stops, if the mean is lower."),
            POLICY_PARAM(adaptive, "tolerance", tolerance, REAL, "0.02", "0", NULL,
                         "Share above the mean load that is never worth a move."),
            POLICY_PARAM(adaptive, "calm_share", calm_share, REAL, "0.01", "0", "1",
                         "Share of the time in which load may move while no shard is busy."),
            POLICY_PARAM(adaptive, "haste", haste, REAL, "4", "0", NULL,
                         "How much longer than it has stood so far a load is expected to last."),
            SIZE_LIMIT_PARAM(adaptive),
            {0},
        },
    .round = "1s",
    .pause = "10ms",
    .window = "10min",
    .counts_writes = true,
    .plan = adaptive_plan,
    .finish = adaptive_finish,
};
