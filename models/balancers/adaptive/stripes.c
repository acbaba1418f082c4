#include "models/balancers/adaptive/stripes.h"

#include "base/numbers.h"
#include "models/balancers/adaptive/density.h"

#include <math.h>

#define FRONTIER_STEP_NS (500 * MILLISECOND_NS)
#define LEAD_SECONDS 1.0 /* time for an empty stripe to move before inserts reach it */

static bool sizes_are_even(const struct plan *plan)
{
    return plan->shards[plan->by_bytes[plan->live_count - 1]].bytes -
               plan->shards[plan->by_bytes[0]].bytes <
           size_gap_bytes(plan->cluster);
}

static int32_t *list_live_shards(struct plan *plan)
{
    int32_t *live = arena_allocate(&plan->arena, plan->live_count, sizeof *live), count = 0;
    for (int32_t shard = 0; shard < plan->cluster->shard_count; shard++) {
        if (!plan->cluster->shards[shard].draining) {
            live[count++] = shard;
        }
    }
    return live;
}

void stripes_even_sizes(struct plan *plan, double stripe_bytes)
{
    const int32_t *live = list_live_shards(plan);
    int64_t stripe = max64(llround(stripe_bytes / cluster_document_bytes(plan->cluster)), 1);
    int64_t position = 0; /* documents below the piece */
    for (struct piece *piece = plan->first; piece && plan->moves_left > 0 && !sizes_are_even(plan);
         position += piece->chunk->documents, piece = piece->next) {
        if (piece->why || !plan_can_move(plan, piece) || piece->chunk->documents == 0 ||
            (double)plan->shards[piece->shard].bytes <= plan->mean_bytes) {
            continue;
        }
        /* Near a stripe's end, a chunk's own bound will do: a sliver is not worth a move. */
        int64_t number = (position + min64(piece->chunk->documents / 2, stripe / 4)) / stripe;
        int64_t rest = (number + 1) * stripe - position;
        if (piece->chunk->documents > rest + stripe / 4) {
            shardsim_key key = shardsim_key_at(plan->cluster, piece->chunk, rest - 1);
            plan_split(plan, piece, key_after(plan->cluster, piece->chunk, key), "a stripe");
        }
        int32_t recipient = live[number % plan->live_count];
        double bytes = (double)plan->shards[recipient].bytes + (double)piece->chunk->bytes / 2;
        if (bytes < plan->mean_bytes && plan_can_take(plan, recipient, piece)) {
            plan_assign(plan, piece, recipient, "a stripe, to even out sizes");
        }
    }
    plan_shrink(plan, plan->mean_bytes); /* zones and orphans may have left some undealt */
}

static shardsim_key highest_key(const struct shardsim_cluster *cluster, shardsim_key from)
{
    const struct shardsim_chunk *last = NULL;
    for (const struct shardsim_chunk *chunk = shardsim_chunk_at(cluster, from); chunk;
         chunk = shardsim_next_chunk(cluster, chunk)) {
        last = chunk->documents > 0 ? chunk : last;
    }
    shardsim_key top = last ? shardsim_key_at(cluster, last, last->documents - 1) : from;
    return top > from ? top : from;
}

void frontier_update(struct frontier *frontier, const struct shardsim_cluster *cluster)
{
    int64_t step_ns = cluster->now_ns - frontier->looked_ns, documents = 0;
    if (step_ns < FRONTIER_STEP_NS) {
        return;
    }
    for (int32_t i = 0; i < cluster->shard_count; i++) {
        documents += cluster->shards[i].documents;
    }
    shardsim_key top =
        documents != frontier->documents ? highest_key(cluster, frontier->top) : frontier->top;
    double speed = (double)(top - frontier->top) * SECOND_NS / (double)step_ns;
    bool is_steady = fmax(speed, frontier->last_speed) < 4 * fmin(speed, frontier->last_speed);
    *frontier = (struct frontier){.top = top,
                                  .looked_ns = cluster->now_ns,
                                  .documents = documents,
                                  .growth = (double)(documents - frontier->documents) * SECOND_NS /
                                            (double)step_ns,
                                  .last_speed = speed,
                                  .speed = is_steady ? (speed + frontier->last_speed) / 2 : 0,
                                  .turn = frontier->turn};
}

shardsim_key frontier_key(const struct frontier *frontier, const struct shardsim_cluster *cluster,
                          double seconds)
{
    seconds += (double)(cluster->now_ns - frontier->looked_ns) / SECOND_NS;
    shardsim_key distance = (shardsim_key)fmin(fabs(frontier->speed * seconds), 0x1p120);
    if (seconds < 0) {
        return distance < frontier->top ? frontier->top - distance : 0;
    }
    return frontier->top + distance;
}

double frontier_load(const struct frontier *frontier, const struct shardsim_cluster *cluster,
                     double seconds)
{
    struct sample_filter filter = {cluster->now_ns - FRONTIER_STEP_NS,
                                   frontier_key(frontier, cluster, -seconds)};
    double load = 0;
    for (const struct shardsim_chunk *chunk = shardsim_chunk_at(cluster, filter.below); chunk;
         chunk = shardsim_next_chunk(cluster, chunk)) {
        struct sampled_rate rate = density_rate(cluster, chunk, filter);
        load += rate.all - rate.below;
    }
    return load;
}

static int32_t next_in_turn(struct frontier *frontier, const struct shardsim_cluster *cluster,
                            const struct shardsim_chunk *stripe)
{
    for (int32_t tries = 0; tries < cluster->shard_count; tries++) {
        int32_t shard = frontier->turn = (frontier->turn + 1) % cluster->shard_count;
        if (shard == stripe->shard || (shardsim_accepts(cluster, shard, stripe) &&
                                       !shardsim_has_orphans(cluster, shard, stripe))) {
            return shard;
        }
    }
    return stripe->shard;
}

bool frontier_deal(struct frontier *frontier, struct shardsim_cluster *cluster, double seconds)
{
    shardsim_key ahead = frontier_key(frontier, cluster, LEAD_SECONDS);
    shardsim_key width = frontier_key(frontier, cluster, LEAD_SECONDS + seconds) - ahead;
    const struct shardsim_chunk *chunk = shardsim_chunk_at(cluster, ahead);
    if (width == 0 || chunk->jumbo || chunk->max - ahead < 2 * width) {
        return false;
    }
    /* A stripe that ends short of MaxKey leaves no orphans in the way of the next ones. */
    shardsim_key min = chunk->documents == 0 ? chunk->min : ahead;
    if (min > chunk->min) {
        chunk = shardsim_split(cluster, chunk, min, "ahead of rising inserts");
    }
    shardsim_key max = min + width > ahead ? min + width : ahead + width;
    if (!chunk || !shardsim_split(cluster, chunk, max, "ahead of rising inserts")) {
        return false;
    }
    int32_t recipient = next_in_turn(frontier, cluster, chunk);
    if (recipient != chunk->shard) {
        shardsim_move(cluster, chunk, recipient, "an empty stripe, ahead of rising inserts");
    }
    return recipient != chunk->shard;
}
