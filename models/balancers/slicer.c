/* Slicer's weighted move (Adya et al., OSDI 2016). A slice is a chunk, and churn is a share of the
 * collection's bytes. A round merges cold slices, moves those that buy the most balance for their
 * churn, and halves hot ones. */
#include "base/numbers.h"
#include "models/balancers/plan.h"

#include <math.h>

/* Slices are cut only on a shard with this much of the mean load, as no other will give any. */
#define OVERLOADED 1.05

struct slicer {
    int64_t min_slices, max_slices;
    double merge_churn, move_churn, split_load, size_limit;
};

static double balance_per_churn(const void *context, const struct plan *plan,
                                const struct piece *piece, int32_t recipient)
{
    double bytes = (double)piece->bytes;
    double gap = plan->shards[piece->shard].load - plan->shards[recipient].load;
    double fall = fmin(piece->load, gap - piece->load) - 1e-9 * plan->mean_load;
    return bytes <= *(const double *)context ? fall / (bytes + 1) : 0;
}

static void move_slices(struct plan *plan, double budget_bytes)
{
    for (int32_t donor; (donor = plan_hottest(plan)) >= 0;) {
        struct move move = plan_best_move(plan, donor, balance_per_churn, &budget_bytes);
        if (move.piece) {
            budget_bytes -= (double)move.piece->bytes;
            plan_assign(plan, move.piece, move.recipient, "most balance for its churn");
        } else if (plan->cluster->zone_count > 1) {
            plan->shards[donor].set_aside = true; /* another zone may still have moves */
        } else {
            return;
        }
    }
}

static double mean_slice_load(const struct plan *plan)
{
    return plan->mean_load * plan->live_count / (double)plan->piece_count;
}

static void split_hot_slices(const struct slicer *self, struct plan *plan)
{
    double hot = self->split_load * mean_slice_load(plan);
    size_t most = (size_t)self->max_slices * plan->live_count;
    for (struct piece *piece = plan->first, *next; piece && plan->piece_count < most;
         piece = next) {
        next = piece->next;
        double load =
            piece->load < hot ? 0 : plan_offered_load(plan, piece, OVERLOADED * plan->mean_load);
        if (load >= hot && plan_can_move(plan, piece)) {
            plan_halve_bytes(plan, piece, "a hot slice");
        } else if (load > plan->mean_load / 2) {
            plan_cut_out(plan, plan_offer(plan, piece, true));
        }
    }
}

/* Slicer starts from many equal slices, and a collection often from one. */
static void make_first_slices(const struct slicer *self, struct plan *plan)
{
    double largest = 2 * plan->mean_bytes / (double)self->min_slices;
    size_t least = (size_t)self->min_slices * plan->live_count;
    if (largest >= (double)plan->cluster->chunk_size_bytes) {
        return; /* no move takes more than that anyway */
    }
    for (struct piece *piece = plan->first; piece && plan->piece_count < least;) {
        if ((double)piece->bytes <= largest || piece->load == 0 ||
            plan->shards[piece->shard].load <= OVERLOADED * plan->mean_load ||
            !plan_halve_bytes(plan, piece, "too few slices")) {
            piece = piece->next;
        }
    }
}

static void slicer_plan(void *state, struct shardsim_cluster *cluster)
{
    const struct slicer *self = state;
    struct plan plan;
    if (!plan_init(&plan, cluster, cluster->window_ns, self->size_limit)) {
        return;
    }
    double bytes = plan.mean_bytes * plan.live_count;
    make_first_slices(self, &plan);
    plan.donor_limit_bytes = max64(plan.donor_limit_bytes, (int64_t)(self->move_churn * bytes));
    plan_do_chores(&plan);
    if (plan.mean_load > 0) {
        plan_merge_coldest(&plan, (size_t)self->min_slices * plan.live_count,
                           mean_slice_load(&plan), self->merge_churn * bytes);
        move_slices(&plan, self->move_churn * bytes);
        split_hot_slices(self, &plan);
    }
    plan_finish(&plan);
}

const struct shardsim_policy slicer_policy = {
    .abi_version = SHARDSIM_ABI_VERSION,
    .name = "slicer",
    .help = "Google's Slicer: moves the slices that buy the most balance for their bytes.",
    .state_size = sizeof(struct slicer),
    .params =
        (const struct shardsim_param[]){
            POLICY_PARAM(slicer, "min_slices", min_slices, COUNT, "50", "1", "100000",
                         "Slices per shard above which cold ones merge."),
            POLICY_PARAM(slicer, "max_slices", max_slices, COUNT, "150", "1", "100000",
                         "Slices per shard below which hot ones split."),
            POLICY_PARAM(slicer, "merge_churn", merge_churn, REAL, "0.01", "0", "1",
                         "Share of the bytes that a round may move to merge slices."),
            POLICY_PARAM(slicer, "move_churn", move_churn, REAL, "0.09", "0", "1",
                         "Share of the bytes that a round may move to balance load."),
            POLICY_PARAM(slicer, "split_load", split_load, REAL, "2", "1", NULL,
                         "Load from which a slice is halved, over the mean slice's."),
            SIZE_LIMIT_PARAM(slicer),
            {0},
        },
    .round = "5min",
    .pause = "5min",
    .window = "5min",
    .counts_writes = true,
    .plan = slicer_plan,
};
