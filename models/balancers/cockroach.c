/* CockroachDB's store rebalancer and its splitting by load. A range is a chunk and a store a shard.
 * A store well above the mean gives its hottest ranges to the coldest store, but never so much that
 * the two change places. */
#include "base/numbers.h"
#include "models/balancers/plan.h"

#include <math.h>

struct cockroach {
    double threshold, min_excess, min_gap, min_share, split_load, split_balance, size_limit;
    int64_t interval_ns, split_keys, split_counts;

    int64_t next_rebalance_ns;
};

/* The split finder: some of the sampled keys are candidates, and the others vote. */
static void split_by_load(const struct cockroach *self, struct plan *plan, struct piece *piece)
{
    struct shardsim_sample samples[SHARDSIM_SAMPLES_MAX];
    size_t count = shardsim_samples(plan->cluster, piece->chunk, samples);
    size_t candidates = (size_t)self->split_keys;
    if (count < candidates + (size_t)self->split_counts) {
        return;
    }
    double best = self->split_balance;
    shardsim_key cut = piece->chunk->min;
    for (size_t i = 0; i < candidates; i++) {
        double left = 0, votes = (double)(count - candidates);
        for (size_t later = candidates; later < count; later++) {
            left += samples[later].key < samples[i].key;
        }
        double balance = fabs(2 * left - votes) / votes;
        if (balance < best) {
            best = balance;
            cut = samples[i].key;
        }
    }
    plan_split(plan, piece, cut, "split by load");
}

static double hottest_that_fits(const void *context, const struct plan *plan,
                                const struct piece *piece, int32_t recipient)
{
    const struct cockroach *self = context;
    const struct planned_shard *from = &plan->shards[piece->shard];
    bool has_spare_ranges = from->piece_count * plan->live_count > plan->piece_count;
    if (piece->load < self->min_share * from->load && !has_spare_ranges) {
        return 0;
    }
    double gap_after = from->load - piece->load - plan->shards[recipient].load;
    return gap_after >= self->min_gap ? piece->load : 0;
}

static void rebalance(const struct cockroach *self, struct plan *plan)
{
    double overfull =
        fmax(plan->mean_load * (1 + self->threshold), plan->mean_load + self->min_excess);
    for (int32_t donor; (donor = plan_hottest(plan)) >= 0 && plan->shards[donor].load > overfull;) {
        struct move move = plan_best_move(plan, donor, hottest_that_fits, self);
        if (move.piece) {
            plan_assign(plan, move.piece, move.recipient, "an overfull store");
        } else {
            plan->shards[donor].set_aside = true;
        }
    }
}

static void cockroach_plan(void *state, struct shardsim_cluster *cluster)
{
    struct cockroach *self = state;
    struct plan plan;
    if (!plan_init(&plan, cluster, cluster->window_ns, self->size_limit)) {
        return;
    }
    for (struct piece *piece = plan.first, *next; piece; piece = next) {
        next = piece->next;
        double load =
            shardsim_load(cluster, piece->chunk, min64(10 * SECOND_NS, cluster->window_ns));
        if (load > self->split_load &&
            load * plan_offered_load(&plan, piece, (1 + self->threshold) * plan.mean_load) >
                self->split_load * piece->load) {
            split_by_load(self, &plan, piece);
        }
    }
    plan_do_chores(&plan);
    if (cluster->now_ns >= self->next_rebalance_ns) {
        double jitter = 0.75 + 0.5 * shardsim_random(cluster);
        self->next_rebalance_ns = cluster->now_ns + (int64_t)(jitter * (double)self->interval_ns);
        rebalance(self, &plan);
    }
    plan_finish(&plan);
}

const struct shardsim_policy cockroach_policy = {
    .abi_version = SHARDSIM_ABI_VERSION,
    .name = "cockroach",
    .help = "CockroachDB's store rebalancer: overfull shards shed their hottest chunks.",
    .state_size = sizeof(struct cockroach),
    .params =
        (const struct shardsim_param[]){
            POLICY_PARAM(cockroach, "interval", interval_ns, DURATION, "60s", "0s", "365d",
                         "Time between rebalancing passes, give or take a quarter."),
            POLICY_PARAM(cockroach, "threshold", threshold, REAL, "0.1", "0", NULL,
                         "Share above the mean load from which a shard sheds."),
            POLICY_PARAM(cockroach, "min_excess", min_excess, REAL, "100", "0", NULL,
                         "Operations a second above the mean that it must also have."),
            POLICY_PARAM(cockroach, "min_gap", min_gap, REAL, "200", "0", NULL,
                         "Operations a second by which the donor, after a move, must still exceed "
                         "what the recipient had."),
            POLICY_PARAM(cockroach, "min_share", min_share, REAL, "0.001", "0", "1",
                         "Share of its shard's load below which a chunk is not worth moving."),
            POLICY_PARAM(cockroach, "split_load", split_load, REAL, "2500", "0", NULL,
                         "Operations a second from which a chunk is split."),
            POLICY_PARAM(cockroach, "split_keys", split_keys, COUNT, "20", "1", "128",
                         "Sampled keys that are tried as the cut."),
            POLICY_PARAM(cockroach, "split_counts", split_counts, COUNT, "100", "1", "128",
                         "Later operations that a cut must have been compared with."),
            POLICY_PARAM(cockroach, "split_balance", split_balance, REAL, "0.25", "0", "1",
                         "Most that the two sides of a cut may differ, over their sum."),
            SIZE_LIMIT_PARAM(cockroach),
            {0},
        },
    .pause = "10s",
    .window = "10min",
    .counts_writes = true,
    .plan = cockroach_plan,
};
