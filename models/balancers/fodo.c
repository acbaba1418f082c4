/* FODO: a shard's load is the number of queries that touched its chunks in the window. While the
 * most and the least loaded shard differ by more than a threshold, it moves the chunk that narrows
 * the gap most. With no queries in the window it balances by size. */
#include "base/numbers.h"
#include "models/balancers/plan.h"

#include <math.h>

struct fodo {
    double threshold, noise, size_limit;
};

static double narrowing(const void *context, const struct plan *plan, const struct piece *piece,
                        int32_t recipient)
{
    double gap = plan->shards[piece->shard].load - plan->shards[recipient].load;
    return gap > *(const double *)context ? gap - fabs(gap - 2 * piece->load) - 1e-6 * gap : 0;
}

static void even_loads(struct plan *plan, double tolerance)
{
    for (int32_t donor; (donor = plan_hottest(plan)) >= 0;) {
        double gap = plan->shards[donor].load - plan_least_load(plan);
        if (gap <= tolerance) {
            return;
        }
        struct move move = plan_best_move(plan, donor, narrowing, &tolerance);
        struct piece *hottest = plan_hottest_piece(plan, donor);
        /* Orphans may bar the least loaded shard, and halves that nobody takes are no help. */
        int32_t taker = hottest ? plan_coldest_taker(plan, hottest) : -1;
        gap = taker < 0 ? 0 : plan->shards[donor].load - plan->shards[taker].load;
        if (taker >= 0 && gap > tolerance && move.score < gap / 4 && hottest->load > gap / 2 &&
            plan_halve_load(plan, hottest, "too hot to help")) {
            continue;
        }
        if (move.piece) {
            plan_assign(plan, move.piece, move.recipient, "uneven query counts");
        } else {
            plan->shards[donor].set_aside = true;
        }
    }
}

static void fodo_plan(void *state, struct shardsim_cluster *cluster)
{
    const struct fodo *self = state;
    double operations = 0;
    for (int32_t i = 0; i < cluster->shard_count; i++) {
        operations += cluster->shards[i].operations;
    }

    struct plan plan;
    if (!plan_init(&plan, cluster, cluster->window_ns, self->size_limit)) {
        return;
    }
    plan_do_chores(&plan);
    double queries =
        fmin(plan.mean_load * (double)cluster->window_ns / SECOND_NS, operations / plan.live_count);
    double tolerance = fmax(self->threshold * queries, self->noise * sqrt(2 * queries));
    if (queries > 0) {
        even_loads(&plan, tolerance / queries * plan.mean_load);
    }
    plan_finish(&plan);
}

const struct shardsim_policy fodo_policy = {
    .abi_version = SHARDSIM_ABI_VERSION,
    .name = "fodo",
    .help = "The paper's balancer: evens out the queries of the last month.",
    .state_size = sizeof(struct fodo),
    .params =
        (const struct shardsim_param[]){
            POLICY_PARAM(fodo, "threshold", threshold, REAL, "0.1", "0", NULL,
                         "Gap between two shards' loads that starts a move, over the mean load."),
            POLICY_PARAM(fodo, "noise", noise, REAL, "4", "0", NULL,
                         "Standard deviations of chance that the gap must also exceed."),
            SIZE_LIMIT_PARAM(fodo),
            {0},
        },
    .window = "30d",
    .plan = fodo_plan,
};
