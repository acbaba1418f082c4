/* shardsim's own balancer. A move slows the clients of both its shards, so it moves for load only
 * where that pays. For the rest it is `data_size`. A round goes through these files:
 *
 *   gauges.c     how loaded each shard is
 *   allowance.c  how much moving the clients can bear
 *   donors.c     which shards give now
 *   terms.c      how much time a donor's relief is worth, at its pace.c
 *   density.c    where on the donor its load lies, by a survey.c
 *   front.c      which keys its load is entering
 *   relief.c     which keys go to which shard
 *   transfer.c   the cuts and moves for that */
#include "base/memory.h"
#include "base/numbers.h"
#include "models/balancers/adaptive/state.h"
#include "models/balancers/builtin.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Under load, sizes are left alone while the fullest shard has under so much of the mean. */
#define EVEN_ENOUGH 1.05

/* Once the emptiest shard has so much of the mean load, sizes are evened out only now and then. */
#define LOADED_ENOUGH 0.8
#define EVENING_PAUSE_NS MINUTE_NS

/* Operations a second from which every round may bring news. */
#define BRISK 10

static void add_shards(struct adaptive *self, int32_t count)
{
    self->donors = memory_resize(self->donors, count, sizeof *self->donors);
    self->excused_bytes = memory_resize(self->excused_bytes, count, sizeof *self->excused_bytes);
    for (; self->shard_count < count; self->shard_count++) {
        self->donors[self->shard_count] = (struct donor){0};
        self->excused_bytes[self->shard_count] = 0;
    }
}

/* Takes in the time since the last round, and what its moves achieved. Returns whether any
 * were for load. */
static bool catch_up(struct adaptive *self, const struct shardsim_cluster *cluster)
{
    if (cluster->shard_count > self->shard_count) {
        add_shards(self, cluster->shard_count);
    }
    if (self->idle_ns_per_byte == 0) {
        self->idle_ns_per_byte = cluster->move_ns_per_byte;
    }
    int64_t since_ns = self->gauges.looked_ns, steady_since_ns = self->gauges.steady_since_ns;
    gauges_update(&self->gauges, cluster, self->has_asked);
    bool has_moved = donors_collect(self, cluster, since_ns);
    if (self->gauges.steady_since_ns != steady_since_ns) {
        self->worst_share = 0;
        memset(self->donors, 0, (size_t)self->shard_count * sizeof *self->donors);
        allowance_restart(&self->allowance);
    }
    if (cluster->now_ns > since_ns) {
        allowance_update(&self->allowance, cluster, &self->gauges,
                         (double)(cluster->now_ns - since_ns), has_moved);
    }
    return has_moved;
}

/* Whether sizes are uneven for some other reason than the moves for load, and now is the time. */
static bool needs_evening(struct adaptive *self, const struct shardsim_cluster *cluster)
{
    const struct gauges *gauges = &self->gauges;
    double mean = mean_shard_bytes(cluster), most = 0, least = INFINITY, emptiest_load = 0;
    int64_t limit =
        gauges->is_idle ? 0 : (int64_t)((self->size_limit - 1) * mean) + size_gap_bytes(cluster);
    for (int32_t i = 0; i < self->shard_count; i++) {
        self->excused_bytes[i] = max64(-limit, min64(self->excused_bytes[i], limit));
        double bytes = (double)(cluster->shards[i].bytes - self->excused_bytes[i]);
        most = fmax(most, bytes);
        if (bytes < least && !cluster->shards[i].draining) {
            least = bytes;
            emptiest_load = gauges->shards[i].load;
        }
    }
    /* Once the emptiest shard has its share of the load, filling it can only slow the clients. */
    bool can_wait = emptiest_load > LOADED_ENOUGH * gauges->mean_load &&
                    !sizes_are_uneven(cluster, self->size_limit) &&
                    cluster->now_ns < self->evened_ns + EVENING_PAUSE_NS;
    return gauges->is_idle || (!can_wait && (most > EVEN_ENOUGH * mean || least < mean / 2));
}

static void adaptive_plan(void *state, struct shardsim_cluster *cluster)
{
    struct adaptive *self = state;
    /* MongoDB's balancer pauses after its moves, which spares the clients. */
    bool pauses = !catch_up(self, cluster) && cluster->moved_last_round;
    bool is_relieving = donors_relieve(self, cluster);
    bool evens_out = !is_relieving && needs_evening(self, cluster);
    bool does_chores = !pauses && (evens_out || chunks_are_astray(cluster));
    self->has_asked = is_relieving || does_chores;
    if (does_chores) {
        data_size_round(cluster, evens_out, self->excused_bytes);
        self->evened_ns = cluster->now_ns;
    }
    if (is_relieving || pauses || self->gauges.own_rate >= BRISK) {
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
            POLICY_PARAM(adaptive, "late_share", allowance.late_share, REAL, "0.004", "0", "1",
                         "Share of the requests that moves may push beyond the usual p99."),
            POLICY_PARAM(adaptive, "slow", allowance.slow_ns, DURATION, "4ms", "0s", NULL,
                         "Mean time of a request from which moves may start on full credit."),
            POLICY_PARAM(adaptive, "tolerance", tolerance, REAL, "0.02", "0", NULL,
                         "Share above the mean load that is never worth a move."),
            POLICY_PARAM(adaptive, "haste", haste, REAL, "4", "0", NULL,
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
