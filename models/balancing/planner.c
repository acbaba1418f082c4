#include "models/balancing/planner.h"

#include "base/numbers.h"
#include "models/balancers/builtin.h"

#include <math.h>
#include <stdlib.h>

/* A policy that counts load plans again once this share of its window's operations is new. */
#define NEWS_SHARE 0.005
#define NEWS_OPERATIONS 32 /* and at least so many */

/* Enough for a first look at the load, and too few to cost much. */
#define FIRST_SAMPLES_PER_SECOND 10

/* A policy's next round is at least this much later for each chunk that it has read. */
#define REST_PER_CHUNK_NS MILLISECOND_NS

void planner_init(struct planner *planner, const struct balancing_backend *backend,
                  size_t collection, struct plan *plan)
{
    const struct scenario *scenario = backend->scenario;
    struct chunk_table *table = backend->calls->table(backend->self, collection);
    const struct balancer_spec *spec = &scenario->balancer;
    *planner = (struct planner){
        .view = {.window_ns = spec->window_ns,
                 .zone_count = (int32_t)scenario->cluster.zone_count + 1,
                 .shards = table->shards},
        .collection = collection,
        .last = {.asked = true},
        .table = table,
        .backend = backend,
        .plan = plan,
        .spec = spec,
        .state = memory_allocate(spec->policy->state_size, 1),
        .random = random_stream(collection_seed(scenario, &scenario->collections[collection]),
                                "balancer"),
    };
    for (int32_t i = 0; i < table->shard_total; i++) {
        table->holdings[i].sampled.most_per_second =
            spec->policy->samples_on_demand ? FIRST_SAMPLES_PER_SECOND : INFINITY;
    }
    if (spec->policy->state_size) {
        memcpy(planner->state, spec->state, spec->policy->state_size);
    }
}

void planner_finish(struct planner *planner)
{
    free(planner->shard_loads);
    planner->shard_loads = NULL;
    if (planner->spec->policy->finish) {
        planner->spec->policy->finish(planner->state);
    }
    free(planner->state);
}

/* `taken` may be NULL. */
static void refresh_view(struct planner *planner, const bool *taken)
{
    const struct balancing_backend *backend = planner->backend;
    struct shardsim_cluster *view = &planner->view;
    backend->calls->describe(backend->self, planner->collection, view);
    planner->shard_count = view->shard_count;
    for (int32_t i = 0; i < view->shard_count; i++) {
        struct shardsim_shard *seen = &planner->table->shards[i];
        seen->taken = taken && taken[i];
        seen->busy |= seen->taken;
    }
    view->now_ns = backend->sim->now_ns;
    view->chunk_count = planner->table->count;
    view->moved_last_round = planner->plan->moved_last_round;
    view->window_operations =
        planner->last.recent_operations[false] + planner->last.recent_operations[true];
    planner->plan->number++;
    planner->chunks_read = 0;
    planner->last_read = NULL;
}

/* 0 if the policy would see something new now; else when its load will have faded. */
static int64_t news_ns(const struct planner *planner)
{
    struct standing standing = planner_standing(planner);
    const struct plan_memory *last = &planner->last;
    int64_t window_ns = planner->spec->window_ns;
    bool news = last->stamp != planner->table->stamp || last->upheavals != standing.upheavals;
    for (int writes = 0; writes < 2; writes++) {
        double least = fmax(NEWS_SHARE * last->recent_operations[writes], NEWS_OPERATIONS);
        news = news || (double)(standing.operations[writes] - last->operations[writes]) >=
                           (window_ns || !writes ? least : 1);
    }
    int64_t faded_ns = last->traffic_ns + window_ns + planner->table->load_bucket_ns;
    return news ? 0 : window_ns && last->at_ns < faded_ns ? faded_ns : SIM_NEVER;
}

int64_t planner_review(struct planner *planner)
{
    const struct plan_memory *last = &planner->last;
    planner->news_ns = news_ns(planner);
    return !planner_may_move(planner) ? SIM_NEVER
                                      : max64(last->rested_ns, last->asked ? 0 : planner->news_ns);
}

static void ask_policy(struct planner *planner, const bool *taken)
{
    struct standing standing = planner_standing(planner);
    struct plan_memory *last = &planner->last;
    int64_t now_ns = planner->backend->sim->now_ns;
    int64_t window_ns = planner->spec->window_ns;
    for (int writes = 0; writes < 2; writes++) {
        int64_t fresh = standing.operations[writes] - last->operations[writes];
        last->operations[writes] += fresh;
        last->traffic_ns = fresh ? now_ns : last->traffic_ns;
        if (window_ns) {
            last->recent_operations[writes] *=
                exp((double)(last->at_ns - now_ns) / (double)window_ns);
            last->recent_operations[writes] += (double)fresh;
        }
    }
    last->at_ns = now_ns;
    if (planner->backend->journal) { /* so that the next round reviews it */
        journal_note(planner->backend->journal, planner->collection);
    }
    refresh_view(planner, taken);
    planner->wishes = (struct wishes){0};
    planner->spec->policy->plan(planner->state, &planner->view);
    chunks_free_retired(planner->table);
}

static bool is_waiting(const struct planner *planner, int64_t now_ns)
{
    return planner->awaited_count && planner->news_ns > now_ns;
}

static bool awaits_taken_shards(const struct planner *planner, const bool *taken)
{
    bool donors = true, recipients = true;
    for (size_t i = 0; i < planner->awaited_count && (donors || recipients); i++) {
        donors &= taken[planner->awaited[i].donor];
        recipients &= taken[planner->awaited[i].recipient];
    }
    return donors || recipients;
}

size_t planners_pass_over(const struct plan *plan, int64_t now_ns, struct planner **planners,
                          size_t count)
{
    enum { FETCHED_AHEAD = 8 };
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (i + FETCHED_AHEAD < count) {
            __builtin_prefetch(&planners[i + FETCHED_AHEAD]->awaited_count);
        }
        if (!is_waiting(planners[i], now_ns) || !awaits_taken_shards(planners[i], plan->taken)) {
            planners[kept++] = planners[i];
        }
    }
    return kept;
}

void planner_plan(struct planner *planner)
{
    struct plan *plan = planner->plan;
    size_t earlier = plan->count;
    bool waiting = is_waiting(planner, planner->backend->sim->now_ns);
    planner->last.stamp = planner->table->stamp;
    planner->last.upheavals = planner_standing(planner).upheavals;
    ask_policy(planner, plan->taken);
    planner->last.asked = planner->wishes.stays_awake || plan->count > earlier;
    planner->last.rested_ns = planner->last.at_ns + planner->chunks_read * REST_PER_CHUNK_NS;
    if (!earlier || plan->count > earlier) {
        planner->awaited_count = 0;
        return;
    }
    /* It asked for no move, but perhaps only because of the other collections. */
    if (!waiting) {
        planner_rehearse(planner);
    }
    planner->last.asked |= planner->awaited_count > 0;
    plan->held_back += planner->awaited_count > 0;
}

struct wishes planner_rehearse(struct planner *planner)
{
    struct plan *plan = planner->plan;
    struct random random = planner->random;
    size_t earlier = plan->count;
    bool was_due = planner_review(planner) <= planner->backend->sim->now_ns;
    planner->rehearsing = true;
    ask_policy(planner, NULL);
    planner->rehearsing = false;
    planner->random = random;
    planner->last.asked = was_due || planner->wishes.changes;
    planner->awaited_count = (size_t)min64((int64_t)(plan->count - earlier), AWAITED_MAX);
    for (size_t i = 0; i < planner->awaited_count; i++) {
        planner->awaited[i].donor = (int16_t)plan->moves[earlier + i].donor;
        planner->awaited[i].recipient = (int16_t)plan->moves[earlier + i].recipient;
    }
    plan->count = earlier;
    return planner->wishes;
}

void planner_offer_top_chunk(struct planner *planner, struct chunk *chunk)
{
    struct plan *plan = planner->plan;
    size_t earlier = plan->count;
    if (!planner->spec->policy->top_chunk || !planner_may_move(planner)) {
        return;
    }
    refresh_view(planner, NULL);
    planner->spec->policy->top_chunk(planner->state, &planner->view, &chunk->view);
    chunks_free_retired(planner->table);
    for (size_t i = earlier; i < plan->count; i++) {
        planner->backend->calls->start_move(planner->backend->self, &plan->moves[i], false);
    }
    plan->count = earlier;
}

bool planner_sees_strays(struct planner *planner)
{
    refresh_view(planner, NULL);
    return planner_standing(planner).sharded && chunks_are_astray(&planner->view);
}
