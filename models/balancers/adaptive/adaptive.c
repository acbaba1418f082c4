/* shardsim's own balancer. It watches the shards' counters (evidence.c), and only when they differ
 * by more than chance does it look at chunks: it finds where the load lies (density.c) and moves
 * the thinnest slices that carry the excess (relief.c). What has to move anyway moves in stripes
 * (stripes.c). Every move stops its donor for a moment, so moves under load are rationed. */
#include "base/numbers.h"
#include "models/balancers/adaptive/evidence.h"
#include "models/balancers/adaptive/relief.h"
#include "models/balancers/adaptive/stripes.h"

#include <math.h>

/* A shard this busy makes clients wait longer than any move would. */
#define SATURATED 0.75

/* An imbalance from which the whole ration may be spent; lesser matters leave half of it. */
#define URGENT 1.1

/* Operations a second from which every round may bring news. */
#define BRISK 10

struct adaptive {
    double confidence, tolerance, move_cost, moves_per_minute, move_burst, size_limit;
    int64_t stripes, stripe_ns, bulk_ns, max_chunks;

    struct evidence evidence;
    struct frontier frontier;
    double spent;   /* of the ration */
    double caution; /* the logarithm of a factor on `confidence` */
    bool is_suspicious, has_moved, is_evening_sizes;

    /* After a look that found no move: what to put up with, and until when. */
    double incurable;
    int64_t retry_ns, patience_ns;
    int64_t chores_ns, sizes_even_ns;
};

static double stripe_bytes(const struct adaptive *self, const struct plan *plan)
{
    return fmin(plan->mean_bytes / (double)self->stripes, (double)plan->cluster->chunk_size_bytes);
}

/* A larger cluster has less of its load on any one donor, but every move still sends all routers to
 * refresh. */
static double ration_scale(const struct shardsim_cluster *cluster)
{
    return sqrt(fmax(1, cluster->shard_count / 8.0));
}

/* Short rounds, as nothing can be decided until the last move has ended. */
static int32_t moves_in_a_round(const struct shardsim_cluster *cluster)
{
    return 8 + 2 * cluster->shard_count + (int32_t)(cluster->chunk_count / 256);
}

static void evict(const struct adaptive *self, struct plan *plan)
{
    for (struct piece *piece = plan->first; piece; piece = piece->next) {
        if (plan->cluster->shards[piece->shard].draining) {
            plan_cut_down(plan, piece, 2 * stripe_bytes(self, plan), "to share it out");
        }
    }
    plan_evict(plan);
}

static void merge_fragments(const struct adaptive *self, struct plan *plan)
{
    size_t most = (size_t)self->max_chunks * plan->live_count;
    plan_merge_coldest(plan, most / 2, INFINITY, -1);
    double share = 2 / (double)self->max_chunks; /* of a shard, in two average chunks */
    plan_merge_coldest(plan, most, share * plan->mean_load, 2 * share * plan->mean_bytes);
}

static bool has_a_starved_shard(const struct shardsim_cluster *cluster)
{
    int64_t total = 0, least = INT64_MAX, live = 0;
    for (int32_t i = 0; i < cluster->shard_count; i++) {
        if (!cluster->shards[i].draining) {
            total += cluster->shards[i].bytes;
            least = min64(least, cluster->shards[i].bytes);
            live++;
        }
    }
    return 4 * least * live < total && sizes_are_uneven(cluster, 1);
}

/* Sizes may be uneven for the sake of the last load, which may come back; so only a large
 * difference starts the evening out. */
static void plan_while_idle(struct adaptive *self, struct shardsim_cluster *cluster)
{
    self->is_evening_sizes |=
        sizes_are_uneven(cluster, self->size_limit) || has_a_starved_shard(cluster);
    if (!self->is_evening_sizes && !chunks_are_astray(cluster)) {
        return;
    }
    struct plan plan;
    plan_init(&plan, cluster, 0, self->size_limit);
    plan.moves_left = moves_in_a_round(cluster);
    evict(self, &plan);
    if (self->is_evening_sizes) {
        stripes_even_sizes(&plan, stripe_bytes(self, &plan));
    }
    self->is_evening_sizes &= plan.first_moved != NULL;
    plan_finish(&plan);
}

/* Samples say how a shard's load is shared among its chunks, and its counter how much it is. */
static void measure_pieces(const struct adaptive *self, struct plan *plan, int scale,
                           struct sample_filter filter)
{
    for (int32_t i = 0; i < plan->cluster->shard_count; i++) {
        struct planned_shard *shard = &plan->shards[i];
        double counted = evidence_rate(&self->evidence, i, scale), sampled = 0;
        for (size_t slot = 0; slot < shard->piece_count; slot++) {
            struct piece *piece = shard->pieces[slot];
            struct sampled_rate rate = density_rate(plan->cluster, piece->chunk, filter);
            piece->load = rate.below;
            sampled += rate.all;
        }
        double factor = sampled > 0 ? fmin(counted / sampled, 1.5) : 0;
        shard->fixed_load = counted;
        for (size_t slot = 0; slot < shard->piece_count; slot++) {
            shard->pieces[slot]->load *= factor;
            shard->fixed_load -= shard->pieces[slot]->load;
        }
    }
    plan_recount(plan);
}

static bool is_saturated(const struct evidence *evidence)
{
    for (int32_t i = 0; i < evidence->shard_count; i++) {
        if (evidence->shards[i].utilization > SATURATED) {
            return true;
        }
    }
    return false;
}

static int32_t moves_allowed(const struct adaptive *self, const struct shardsim_cluster *cluster,
                             bool is_urgent)
{
    double left = ((is_urgent ? 1 : 0.5) * self->move_burst - self->spent) * ration_scale(cluster);
    return (int32_t)fmax(0, fmin(left, moves_in_a_round(cluster)));
}

static void note_outcome(struct adaptive *self, const struct plan *plan, struct verdict verdict)
{
    int64_t now_ns = plan->cluster->now_ns;
    self->has_moved = plan->first_moved != NULL;
    if (self->has_moved) {
        self->patience_ns = self->retry_ns = 0;
    } else {
        self->patience_ns = min64(2 * self->patience_ns + SECOND_NS, MINUTE_NS);
        self->retry_ns = self->chores_ns = now_ns + self->patience_ns;
        self->incurable = verdict.mean > 0 ? (verdict.most + verdict.error) / verdict.mean : 1;
    }
}

static void rebalance(struct adaptive *self, struct shardsim_cluster *cluster,
                      struct verdict verdict, bool is_uneven)
{
    bool is_free = is_uneven && is_saturated(&self->evidence);
    int32_t allowed = is_free ? moves_in_a_round(cluster)
                              : moves_allowed(self, cluster, verdict.most > URGENT * verdict.mean);
    if (allowed == 0 && !chunks_are_astray(cluster)) {
        return;
    }
    double seconds = (double)(cluster->now_ns - verdict.since_ns) / SECOND_NS;
    struct sample_filter filter = {verdict.since_ns, ~(shardsim_key)0};
    if (self->frontier.speed > 0) {
        filter.below = frontier_key(&self->frontier, cluster, -seconds);
    }

    struct plan plan;
    plan_init(&plan, cluster, 0, self->size_limit);
    measure_pieces(self, &plan, verdict.scale, filter);
    plan.moves_left = moves_in_a_round(cluster);
    evict(self, &plan);
    int32_t evictions = plan.move_count;

    /* Load comes first, but must not keep sizes waiting for ever. */
    bool is_overdue = cluster->now_ns - self->sizes_even_ns > cluster->window_ns;
    plan.moves_left = evictions > 0 || (is_uneven && !is_overdue) ? 0 : (allowed + 1) / 2;
    plan_shrink(&plan, self->size_limit * plan.mean_bytes);
    merge_fragments(self, &plan);

    plan.moves_left = allowed - (plan.move_count - evictions);
    relief_plan(&plan,
                (struct relief_terms){.filter = filter,
                                      .grain = fmax(verdict.tolerance / 2, 1.5 * verdict.error),
                                      .move_cost_bytes = 1 + self->move_cost * plan.mean_bytes});
    self->spent += is_free ? 0 : (plan.move_count - evictions) / ration_scale(cluster);
    note_outcome(self, &plan, verdict);
    plan_finish(&plan);
}

/* If rising inserts are more than one shard should take, the shards take turns. Returns the
 * operations of one turn, or 0. Turns lengthen as chunks multiply, which bounds their number. */
static double take_turns(struct adaptive *self, struct shardsim_cluster *cluster)
{
    double crowding =
        (double)cluster->chunk_count / (double)self->max_chunks / cluster->shard_count;
    double seconds = (double)self->stripe_ns / SECOND_NS * exp2(fmin(crowding, 8));
    double load = self->frontier.speed > 0 ? frontier_load(&self->frontier, cluster, seconds) : 0;
    if (load <= 0.8 * self->evidence.total_rate / cluster->shard_count) {
        return 0;
    }
    self->spent += frontier_deal(&self->frontier, cluster, seconds) * 0.25 / ration_scale(cluster);
    return load * seconds;
}

/* Sizes and fragments can wait for a full ration, and for loads that are well enough known. */
static bool has_chores(const struct adaptive *self, const struct shardsim_cluster *cluster,
                       struct verdict verdict)
{
    bool is_at_leisure =
        self->spent == 0 && verdict.error < 0.02 * verdict.mean + verdict.tolerance;
    bool is_untidy = cluster->chunk_count > self->max_chunks * cluster->shard_count ||
                     sizes_are_uneven(cluster, self->size_limit);
    return cluster->now_ns >= self->chores_ns && cluster->now_ns > self->evidence.since_ns &&
           (chunks_are_astray(cluster) || (is_at_leisure && is_untidy && verdict.mean > 0));
}

/* An imbalance must show twice, in separate operations. One that has wandered off by then, as the
 * load on the newest documents does, raises the bar for the next. And what went before a change
 * would blur its size. */
static bool is_confirmed(struct adaptive *self, const struct shardsim_cluster *cluster,
                         struct verdict verdict)
{
    bool repeats = evidence_repeats(&self->evidence, cluster, verdict);
    if (self->is_suspicious && !repeats) {
        self->caution += 0.3;
    }
    self->is_suspicious = !repeats || verdict.is_change;
    return !self->is_suspicious;
}

static void plan_under_load(struct adaptive *self, struct shardsim_cluster *cluster)
{
    int64_t chunks = cluster->chunk_count;
    struct excuse excuse = {.imbalance = cluster->now_ns < self->retry_ns ? self->incurable : 1,
                            .operations = take_turns(self, cluster)};
    if (cluster->chunk_count != chunks) {
        return;
    }
    struct verdict verdict = evidence_weigh(&self->evidence, cluster, self->tolerance, excuse);
    double bar = self->confidence * exp(self->caution) * (self->is_suspicious ? 0.8 : 1);
    bool is_uneven = verdict.deviations > bar;
    if (is_uneven && !is_confirmed(self, cluster, verdict)) {
        evidence_forget(&self->evidence);
        return;
    }
    if (is_uneven || has_chores(self, cluster, verdict)) {
        rebalance(self, cluster, verdict, is_uneven);
    }
}

/* A load that has brought in nearly all the data is often over soon, and the data can then be dealt
 * out in finer stripes than the ration allows. */
static bool is_bulk_load(const struct adaptive *self)
{
    return self->frontier.growth * (double)self->bulk_ns / SECOND_NS >
           (double)self->frontier.documents;
}

static void adaptive_plan(void *state, struct shardsim_cluster *cluster)
{
    struct adaptive *self = state;
    double minutes = (double)(cluster->now_ns - self->evidence.looked_ns) / MINUTE_NS;
    self->spent = fmax(0, self->spent - minutes * self->moves_per_minute);
    self->caution *= exp(-minutes * MINUTE_NS / (double)cluster->window_ns);
    evidence_update(&self->evidence, cluster);
    frontier_update(&self->frontier, cluster);
    if (!sizes_are_uneven(cluster, self->size_limit)) {
        self->sizes_even_ns = cluster->now_ns;
    }
    if (self->has_moved) {
        evidence_forget(&self->evidence);
        self->has_moved = false;
    }

    if (evidence_is_idle(&self->evidence)) {
        self->spent = 0;
        plan_while_idle(self, cluster);
        return;
    }
    if (!is_bulk_load(self) || chunks_are_astray(cluster)) {
        plan_under_load(self, cluster);
    } else {
        evidence_forget(&self->evidence);
    }
    if (self->evidence.since_ns == cluster->now_ns || self->evidence.total_rate >= BRISK) {
        shardsim_stay_awake(cluster);
    }
}

static void adaptive_finish(void *state)
{
    struct adaptive *self = state;
    evidence_finish(&self->evidence);
}

const struct shardsim_policy adaptive_policy = {
    .abi_version = SHARDSIM_ABI_VERSION,
    .name = "adaptive",
    .help = "shardsim's own: moves thin slices of the hottest keys, within seconds of a shift.",
    .state_size = sizeof(struct adaptive),
    .params =
        (const struct shardsim_param[]){
            POLICY_PARAM(adaptive, "confidence", confidence, REAL, "4.5", "0", NULL,
                         "Standard deviations of chance that an imbalance must exceed."),
            POLICY_PARAM(adaptive, "tolerance", tolerance, REAL, "0.005", "0", NULL,
                         "Share above the mean load that is never worth a move."),
            POLICY_PARAM(adaptive, "move_cost", move_cost, REAL, "0.02", "0", "1",
                         "What a move costs besides its bytes, as a share of a shard's bytes."),
            POLICY_PARAM(
                adaptive, "moves_per_minute", moves_per_minute, REAL, "18", "0", "1e9",
                "Ration of moves under load. Past 8 shards it grows as their square root."),
            POLICY_PARAM(adaptive, "move_burst", move_burst, REAL, "60", "2", "1e9",
                         "Moves of that ration that can be saved up."),
            POLICY_PARAM(adaptive, "stripes", stripes, COUNT, "64", "1", "100000",
                         "Stripes per shard in which data moves to even out sizes."),
            POLICY_PARAM(adaptive, "stripe_time", stripe_ns, DURATION, "2s", "1s", "365d",
                         "A shard's turn at taking inserts with a rising key."),
            POLICY_PARAM(adaptive, "bulk_time", bulk_ns, DURATION, "20s", "0s", NULL,
                         "It waits while inserts would double the collection within this time."),
            POLICY_PARAM(adaptive, "max_chunks", max_chunks, COUNT, "512", "2", "100000",
                         "Chunks per shard above which cold fragments are joined."),
            SIZE_LIMIT_PARAM(adaptive),
            {0},
        },
    .round = "250ms",
    .pause = "10ms",
    .window = "10min",
    .counts_writes = true,
    .plan = adaptive_plan,
    .finish = adaptive_finish,
};
