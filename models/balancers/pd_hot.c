/* TiKV PD's hot-region scheduler, formula v2 on one dimension. A region is a chunk and a store a
 * shard. It moves a hot chunk whose load would bring a pair of shards close together, and splits
 * one that carries much of its shard's load.
 *
 * PD counts moves under way against both ends until its reports have caught up. Here a chunk's
 * history moves with it, so only the moves of the same round are pending. */
#include "base/numbers.h"
#include "models/balancers/plan.h"

#include <math.h>

struct pd_hot {
    double tolerance, hot_load, min_load, split_share, size_limit;
    int64_t recent_ns, max_moves;
};

struct pass {
    const struct pd_hot *pd;
    double *recent, *history; /* each shard's load when the round began */
    double mean_history;
    double tenth_load; /* of the donor at hand */
};

static double load_of_rank(const struct planned_shard *shard, int rank)
{
    double bar = INFINITY;
    for (int i = 0; i < rank; i++) {
        double next = 0;
        for (size_t slot = 0; slot < shard->piece_count; slot++) {
            double load = shard->pieces[slot]->load;
            next = load < bar ? fmax(next, load) : next;
        }
        bar = next;
    }
    return bar > 0 ? bar : INFINITY;
}

/* 3 for a load that balances the pair, 2 for less, 1 for a little more, 0 to reject. */
static int grade(const struct pass *pass, double high, double low, double load, bool pending)
{
    double balanced = 1 - pass->pd->tolerance;
    double least = (balanced * high - low) / (1 + balanced);
    double most = (high - balanced * low) / (1 + balanced);
    bool balances = load >= least && load <= most;
    if (low >= (balanced - 0.02) * high) {
        return 0;
    }
    if (low >= (balanced - 0.08) * high) {
        return balances && !pending ? 3 : 0;
    }
    double smallest = fmin(fmin(0.2 * least, 0.02 * low), pass->tenth_load);
    if (load < smallest || load > most + 0.2 * (high - low - most - smallest)) {
        return 0;
    }
    return balances ? 3 : load < least ? 2 : 1;
}

static double score(const void *context, const struct plan *plan, const struct piece *piece,
                    int32_t recipient)
{
    const struct pass *pass = context;
    double margin = 1 + pass->pd->tolerance;
    double high = pass->recent[piece->shard], low = pass->recent[recipient];
    if (piece->why || high <= low || piece->load < pass->pd->min_load ||
        piece->load < pass->pd->hot_load || margin * low >= plan->mean_load ||
        margin * pass->history[recipient] >= pass->mean_history) {
        return 0;
    }
    double leaving = fabs(high - plan->shards[piece->shard].load);
    double arriving = fabs(plan->shards[recipient].load - low);
    double amplifier = 1 + 2 * high / (high - low);
    if (high - amplifier * leaving <= low + amplifier * arriving) {
        return 0;
    }
    int points = grade(pass, high - leaving, low + arriving, piece->load, leaving + arriving > 0);
    double lean = piece->load / high; /* breaks ties: the hottest, unless it overshoots */
    return points == 0 ? 0 : points + (points == 1 ? -lean : lean) / 2;
}

static void pass_init(struct pass *pass, struct plan *plan)
{
    const struct shardsim_cluster *cluster = plan->cluster;
    pass->recent = arena_allocate(&plan->arena, cluster->shard_count, sizeof *pass->recent);
    pass->history = arena_allocate(&plan->arena, cluster->shard_count, sizeof *pass->history);
    for (const struct piece *piece = plan->first; piece; piece = piece->next) {
        double load = shardsim_load(cluster, piece->chunk, cluster->window_ns);
        pass->recent[piece->shard] += piece->load;
        pass->history[piece->shard] += load;
        pass->mean_history += load / plan->live_count;
    }
}

static bool is_uniform(const struct pd_hot *self, const struct plan *plan)
{
    double squares = 0;
    for (int32_t i = 0; i < plan->live_count; i++) {
        squares += pow(plan->shards[plan->by_load[i]].load - plan->mean_load, 2);
    }
    return sqrt(squares / plan->live_count) <= self->tolerance * plan->mean_load;
}

static void schedule(const struct pd_hot *self, struct plan *plan)
{
    struct pass pass = {.pd = self};
    pass_init(&pass, plan);
    double margin = 1 + self->tolerance;
    int64_t operators = 0;
    for (int32_t donor; operators < self->max_moves && (donor = plan_hottest(plan)) >= 0;) {
        struct planned_shard *from = &plan->shards[donor];
        if (pass.recent[donor] <= margin * plan->mean_load ||
            pass.history[donor] <= margin * pass.mean_history) {
            from->set_aside = true;
            continue;
        }
        struct piece *hottest = plan_hottest_piece(plan, donor);
        if (hottest && hottest->load >= self->hot_load &&
            hottest->load > self->split_share * from->load &&
            plan_halve_load(plan, hottest, "too hot a region")) {
            operators++;
            continue;
        }
        pass.tenth_load = load_of_rank(from, 10);
        struct move move = plan_best_move(plan, donor, score, &pass);
        if (move.piece) {
            plan_assign(plan, move.piece, move.recipient, "a hot region");
            operators++;
        } else {
            from->set_aside = true;
        }
    }
}

static void pd_hot_plan(void *state, struct shardsim_cluster *cluster)
{
    const struct pd_hot *self = state;
    struct plan plan;
    if (!plan_init(&plan, cluster, min64(self->recent_ns, cluster->window_ns), self->size_limit)) {
        return;
    }
    plan_do_chores(&plan);
    if (!is_uniform(self, &plan)) {
        schedule(self, &plan);
    }
    plan_finish(&plan);
}

const struct shardsim_policy pd_hot_policy = {
    .abi_version = SHARDSIM_ABI_VERSION,
    .name = "pd_hot",
    .help = "TiKV PD's hot-region scheduler: moves hot chunks that would level a pair of shards.",
    .state_size = sizeof(struct pd_hot),
    .params =
        (const struct shardsim_param[]){
            POLICY_PARAM(pd_hot, "recent", recent_ns, DURATION, "50s", "1ms", NULL,
                         "Span of the current load; the window is the history that must agree."),
            POLICY_PARAM(pd_hot, "tolerance", tolerance, REAL, "0.05", "0", "0.5",
                         "Share by which a shard must be off the mean to give or to take."),
            POLICY_PARAM(pd_hot, "hot_load", hot_load, REAL, "32", "0", NULL,
                         "Operations a second from which a chunk is hot. PD asks 32 of writes and "
                         "128 of reads."),
            POLICY_PARAM(pd_hot, "min_load", min_load, REAL, "10", "0", NULL,
                         "Operations a second below which no chunk moves."),
            POLICY_PARAM(pd_hot, "split_share", split_share, REAL, "0.2", "0", "1",
                         "Share of its shard's load above which a hot chunk is split."),
            POLICY_PARAM(pd_hot, "max_moves", max_moves, COUNT, "4", "1", NULL,
                         "Moves and splits under way at once."),
            SIZE_LIMIT_PARAM(pd_hot),
            {0},
        },
    .window = "5min",
    .counts_writes = true,
    .plan = pd_hot_plan,
};
