/* shardsim's own balancer. A move slows the clients of both its shards, so it moves for load only
 * where that pays: freely off a shard that clients queue for, and otherwise for a hundredth of the
 * time. It watches the shards' counters (gauges.c), decides which shards give and when (donors.c),
 * finds where their load lies (density.c) and moves the keys with the most load for their bytes
 * (relief.c). For the rest it is `data_size`. */
#include "base/memory.h"
#include "base/numbers.h"
#include "models/balancers/adaptive/state.h"
#include "models/balancers/builtin.h"

#include <math.h>
#include <stdlib.h>

/* Under load, sizes are left alone while the fullest shard has under so much of the mean. */
#define EVEN_ENOUGH 1.05

/* Operations a second from which every round may bring news. */
#define BRISK 10

/* A shard whose cores are used this much is strained, however quick its requests are. */
#define SATURATED 0.95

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
    bool is_relieving = donors_relieve(self, cluster);
    bool evens_out = !is_relieving && needs_evening(self, cluster);
    if (evens_out || chunks_are_astray(cluster)) {
        data_size_round(cluster, evens_out, self->excused_bytes);
    }
    double own_rate = 0;
    for (int32_t i = 0; i < self->shard_count; i++) {
        own_rate += self->gauges.shards[i].own_rate;
    }
    if (is_relieving || (own_rate >= BRISK && !gauges_are_idle(&self->gauges))) {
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
