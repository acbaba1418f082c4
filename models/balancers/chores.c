/* What a plan does besides balancing load: draining, zones, sizes and merges. */
#include "base/numbers.h"
#include "models/balancers/plan.h"

#include <stdlib.h>

static bool must_give_up(const struct shardsim_shard *shard, int32_t zone)
{
    return shard->draining || !shard_in_zone(shard, zone);
}

bool chunks_are_astray(const struct shardsim_cluster *cluster)
{
    for (int32_t i = 0; i < cluster->shard_count; i++) {
        for (int32_t zone = 0; zone < cluster->zone_count; zone++) {
            if (cluster->shards[i].zone_chunks[zone] > 0 &&
                must_give_up(&cluster->shards[i], zone)) {
                return true;
            }
        }
    }
    return false;
}

bool sizes_are_uneven(const struct shardsim_cluster *cluster, double size_limit)
{
    int64_t total = 0, most = 0, least = INT64_MAX, live = 0;
    for (int32_t i = 0; i < cluster->shard_count; i++) {
        const struct shardsim_shard *shard = &cluster->shards[i];
        if (!shard->draining) {
            live++;
            total += shard->bytes;
            most = max64(most, shard->bytes);
            least = min64(least, shard->bytes);
        }
    }
    return most - least >= size_gap_bytes(cluster) &&
           (double)most * (double)live > size_limit * (double)total;
}

double cluster_document_bytes(const struct shardsim_cluster *cluster)
{
    int64_t bytes = 0, documents = 0;
    for (int32_t i = 0; i < cluster->shard_count; i++) {
        bytes += cluster->shards[i].bytes;
        documents += cluster->shards[i].documents;
    }
    return (double)max64(bytes, 1) / (double)max64(documents, 1);
}

static int32_t emptiest_taker(const struct plan *plan, const struct piece *piece)
{
    for (int32_t i = 0; i < plan->live_count; i++) {
        if (plan_can_take(plan, plan->by_bytes[i], piece)) {
            return plan->by_bytes[i];
        }
    }
    return -1;
}

/* A piece with the figure to sort it by. Ties keep their key order. */
struct ranked {
    struct piece *piece;
    double figure;
    size_t place;
};

static int least_first(const void *left, const void *right)
{
    const struct ranked *a = left, *b = right;
    if (a->figure != b->figure) {
        return a->figure < b->figure ? -1 : 1;
    }
    return (a->place > b->place) - (a->place < b->place);
}

/* Where a piece goes that has to go somewhere, however full the shards are; -1 to wait. */
static int32_t refuge(const struct plan *plan, const struct piece *piece)
{
    int32_t recipient = piece->load > 0 ? plan_coldest_taker(plan, piece) : -1;
    for (int32_t i = 0; i < plan->live_count && recipient < 0; i++) {
        int32_t shard = plan->by_bytes[i];
        if (plan_may_hold(plan, shard, piece)) {
            recipient = shard;
        }
    }
    return recipient;
}

void plan_evict(struct plan *plan)
{
    struct ranked *strays = memory_allocate(plan->piece_count, sizeof *strays);
    size_t count = 0;
    for (struct piece *piece = plan->first; piece; piece = piece->next) {
        if (!piece->chunk->jumbo &&
            must_give_up(&plan->cluster->shards[piece->shard], piece->chunk->zone)) {
            strays[count] = (struct ranked){piece, -piece->load, count};
            count++;
        }
    }
    qsort(strays, count, sizeof *strays, least_first);
    for (size_t i = 0; i < count && plan->moves_left > 0; i++) {
        struct piece *piece = strays[i].piece;
        int32_t recipient = refuge(plan, piece);
        if (recipient >= 0) {
            bool draining = plan->cluster->shards[piece->shard].draining;
            plan_assign(plan, piece, recipient, draining ? "draining" : "outside its zone");
        }
    }
    free(strays);
}

static bool is_overfull(const struct plan *plan, int32_t shard, int32_t other, double ceiling_bytes)
{
    int64_t bytes = plan->shards[shard].bytes;
    return (double)bytes > ceiling_bytes &&
           bytes - plan->shards[other].bytes >= size_gap_bytes(plan->cluster);
}

void plan_shrink(struct plan *plan, double ceiling_bytes)
{
    struct ranked *spare = memory_allocate(plan->piece_count, sizeof *spare);
    size_t count = 0;
    for (struct piece *piece = plan->first; piece && plan->moves_left > 0; piece = piece->next) {
        if (piece->chunk->bytes > 0 && plan_can_move(plan, piece) &&
            is_overfull(plan, piece->shard, plan->by_bytes[0], ceiling_bytes)) {
            spare[count] = (struct ranked){piece, piece->load / (double)piece->chunk->bytes, count};
            count++;
        }
    }
    qsort(spare, count, sizeof *spare, least_first);
    for (size_t i = 0; i < count && plan->moves_left > 0; i++) {
        struct piece *piece = spare[i].piece;
        int32_t recipient = emptiest_taker(plan, piece);
        if (recipient >= 0 && is_overfull(plan, piece->shard, recipient, ceiling_bytes)) {
            plan_assign(plan, piece, recipient, "uneven data sizes");
        }
    }
    free(spare);
}

void plan_do_chores(struct plan *plan)
{
    bool loaded = plan->mean_load > 0;
    plan_evict(plan);
    plan_shrink(plan, (loaded ? plan->size_limit : 1) * plan->mean_bytes);
}

/* Moves the smaller of two neighbours to the other's shard, and returns it; NULL if it may not. */
static const struct piece *bring_together(struct plan *plan, struct piece *lower,
                                          double budget_bytes)
{
    struct piece *upper = lower->next;
    struct piece *mover = lower->chunk->bytes < upper->chunk->bytes ? lower : upper;
    int32_t recipient = (mover == lower ? upper : lower)->shard;
    double most_load = plan->shards[plan->by_load[plan->live_count - 1]].load;
    if (lower->why || upper->why || lower->chunk->zone != upper->chunk->zone ||
        lower->chunk->bytes + upper->chunk->bytes > plan->cluster->chunk_size_bytes ||
        (double)mover->chunk->bytes > budget_bytes || plan->moves_left <= 0 ||
        plan->shards[recipient].load + mover->load > most_load || !plan_can_move(plan, mover) ||
        !plan_can_take(plan, recipient, mover)) {
        return NULL;
    }
    plan_assign(plan, mover, recipient, "to merge cold neighbours");
    return mover;
}

void plan_merge_coldest(struct plan *plan, size_t count, double load, double budget_bytes)
{
    if (plan->piece_count <= count) {
        return;
    }
    struct ranked *pairs = memory_allocate(plan->piece_count, sizeof *pairs);
    size_t pair_count = 0, surplus = plan->piece_count - count;
    for (struct piece *piece = plan->first; piece->next; piece = piece->next) {
        pairs[pair_count] = (struct ranked){piece, piece->load + piece->next->load, pair_count};
        pair_count++;
    }
    qsort(pairs, pair_count, sizeof *pairs, least_first);

    /* Merges that move nothing come first. */
    for (int moving = 0; moving <= 1; moving++) {
        for (size_t i = 0; i < pair_count && surplus > 0; i++) {
            struct piece *lower = pairs[i].piece;
            if (!lower->next || lower->load + lower->next->load > load) {
                continue;
            }
            const struct piece *mover = moving ? bring_together(plan, lower, budget_bytes) : NULL;
            budget_bytes -= mover ? (double)mover->chunk->bytes : 0;
            surplus -= mover || plan_merge(plan, lower, "cold neighbours");
        }
    }
    free(pairs);
}
