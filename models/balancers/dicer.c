/* Dicer's assigner (databricks/dicer v1.0.0). It keeps slices small beside a band around the mean
 * load, then lowers a penalty for being outside that band, one best move at a time. */
#include "models/balancers/plan.h"

#include <math.h>

struct dicer {
    double capacity, tolerance, phantom, overload, underload, churn, size_limit;
    int64_t min_slices, max_slices;
};

struct band {
    const struct dicer *dicer;
    double low, high;
};

static double penalty(const struct band *band, double load, size_t slices)
{
    if (slices == 0) {
        return 100 * band->high;
    }
    if (load > band->high) {
        return band->dicer->overload * pow(load / band->high, 2) * (load - band->high);
    }
    double lack = fmax(band->low - load, 0);
    return band->dicer->underload * pow(1 + lack / band->low, 2) * lack;
}

static double saving(const void *context, const struct plan *plan, const struct piece *piece,
                     int32_t recipient)
{
    const struct band *band = context;
    const struct planned_shard *from = &plan->shards[piece->shard], *to = &plan->shards[recipient];
    if (from->piece_count == 1 && !piece->whole) {
        return 0;
    }
    int32_t home = piece->chunk->shard;
    double churn =
        band->dicer->churn * piece->load * ((piece->shard == home) - (recipient == home));
    return penalty(band, from->load, from->piece_count) + penalty(band, to->load, to->piece_count) -
           penalty(band, from->load - piece->load, from->piece_count - !piece->whole) -
           penalty(band, to->load + piece->load, to->piece_count + 1) - churn - 1e-9 * band->high;
}

/* Keeps keys that nobody asks for now from gathering on one shard. */
static void add_phantom_load(struct plan *plan, double per_shard)
{
    for (struct piece *piece = plan->first; piece && plan->mean_bytes > 0; piece = piece->next) {
        piece->load += per_shard * (double)piece->chunk->bytes / plan->mean_bytes;
    }
    plan_recount(plan);
}

/* Only a shard above the mean gives slices up, so only its own are cut. */
static void split_above(struct plan *plan, double load, size_t most_pieces, const char *why)
{
    for (struct piece *piece = plan->first; piece && plan->piece_count < most_pieces;) {
        if (piece->load <= load || plan_offered_load(plan, piece, plan->mean_load) <= load ||
            !plan_halve_load(plan, piece, why)) {
            piece = piece->next;
        }
    }
}

static void resize_slices(const struct dicer *self, struct plan *plan, double width)
{
    double most = plan->shards[plan->by_load[plan->live_count - 1]].load;
    bool is_in_band =
        fmax(most - plan->mean_load, plan->mean_load - plan_least_load(plan)) <= width;
    if (!is_in_band) {
        split_above(plan, width, SIZE_MAX, "hotter than the band is wide");
    }
    plan_merge_coldest(plan, (size_t)self->max_slices * plan->live_count, width, 0);

    /* Lowering the bar by steps splits about the hottest first. */
    size_t least = (size_t)self->min_slices * plan->live_count;
    for (int step = 1; step <= 16 && !is_in_band && plan->piece_count < least; step++) {
        split_above(plan, width * pow(0.7, step), least, "too few slices");
    }
}

static void place_slices(struct plan *plan, const struct band *band)
{
    /* The penalty is convex, so of all recipients the coldest saves the most. */
    for (int32_t donor; (donor = plan_hottest(plan)) >= 0;) {
        struct move move = plan_best_move(plan, donor, saving, band);
        if (move.piece) {
            plan_assign(plan, move.piece, move.recipient, "load outside the band");
        } else {
            plan->shards[donor].set_aside = true;
        }
    }
}

static void dicer_plan(void *state, struct shardsim_cluster *cluster)
{
    const struct dicer *self = state;
    struct plan plan;
    if (!plan_init(&plan, cluster, cluster->window_ns, self->size_limit)) {
        return;
    }
    if (plan.mean_load == 0) {
        plan_do_chores(&plan);
    } else {
        add_phantom_load(&plan,
                         self->phantom * (self->capacity > 0 ? self->capacity : plan.mean_load));
        double mean = plan.mean_load, width = self->tolerance * fmax(self->capacity, mean);
        resize_slices(self, &plan, width);
        plan_do_chores(&plan);
        place_slices(&plan, &(struct band){self, fmax(mean - width, 1e-6 * mean), mean + width});
    }
    plan_finish(&plan);
}

const struct shardsim_policy dicer_policy = {
    .abi_version = SHARDSIM_ABI_VERSION,
    .name = "dicer",
    .help = "Databricks' Dicer: keeps each shard's load in a band around the mean.",
    .state_size = sizeof(struct dicer),
    .params =
        (const struct shardsim_param[]){
            POLICY_PARAM(dicer, "capacity", capacity, REAL, "0", "0", NULL,
                         "Operations a second that one shard should bear; 0 for the mean load."),
            POLICY_PARAM(dicer, "tolerance", tolerance, REAL, "0.1", "0.001", "1",
                         "Half the band's width, over the capacity: 0.025 is tight, 0.4 loose."),
            POLICY_PARAM(dicer, "phantom", phantom, REAL, "0.01", "0", "1",
                         "Load spread evenly over the keys, as a share of the capacity."),
            POLICY_PARAM(dicer, "overload", overload, REAL, "16", "0", NULL,
                         "Weight of the penalty above the band."),
            POLICY_PARAM(dicer, "underload", underload, REAL, "4", "0", NULL,
                         "Weight of the penalty below the band."),
            POLICY_PARAM(dicer, "churn", churn, REAL, "0.25", "0", NULL,
                         "Penalty for moving a slice, over its load."),
            POLICY_PARAM(dicer, "min_slices", min_slices, COUNT, "32", "1", "100000",
                         "Slices per shard up to which the hottest split."),
            POLICY_PARAM(dicer, "max_slices", max_slices, COUNT, "64", "1", "100000",
                         "Slices per shard down to which the coldest merge."),
            SIZE_LIMIT_PARAM(dicer),
            {0},
        },
    .round = "60s",
    .pause = "60s",
    .window = "60s",
    .counts_writes = true,
    .plan = dicer_plan,
};
