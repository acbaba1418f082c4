/* What a plan does besides balancing load: draining, zones, sizes and merges. */
#include "base/numbers.h"
#include "models/balancers/plan.h"

#include <stdlib.h>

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
static int32_t refuge(const struct plan *plan, const struct piece *piece, double ceiling_bytes)
{
    (void)ceiling_bytes;
    int32_t recipient = piece->load > 0 ? plan_coldest_taker(plan, piece) : -1;
    for (int32_t i = 0; i < plan->live_count && recipient < 0; i++) {
        int32_t shard = plan->by_bytes[i];
        if (plan_may_hold(plan, shard, piece)) {
            recipient = shard;
        }
    }
    return recipient;
}

static bool may_give_more(const struct plan *plan, int32_t donor)
{
    return plan->moves_left > 0 && plan->shards[donor].given_bytes < plan->donor_limit_bytes;
}

/* Offers until `choose` finds no recipient, or all that the piece held has gone. */
static void give_away(struct plan *plan, struct piece *piece, double ceiling_bytes,
                      int32_t (*choose)(const struct plan *, const struct piece *, double),
                      const char *why)
{
    int32_t donor = piece->shard;
    for (shardsim_key max = piece->chunk->max;
         piece && piece->chunk->min < max && may_give_more(plan, donor);) {
        struct piece *offer = piece->why ? NULL : plan_offer(plan, piece, ceiling_bytes == 0);
        int32_t recipient = offer ? choose(plan, offer, ceiling_bytes) : -1;
        if (recipient >= 0) {
            plan_assign(plan, offer, recipient, why);
        } else {
            piece = piece->next;
        }
    }
}

static void evict(struct plan *plan)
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
        bool draining = plan->cluster->shards[strays[i].piece->shard].draining;
        give_away(plan, strays[i].piece, 0, refuge, draining ? "draining" : "outside its zone");
    }
    free(strays);
}

static bool is_overfull(const struct plan *plan, int32_t shard, int32_t other, double ceiling_bytes)
{
    int64_t bytes = plan->shards[shard].bytes;
    return (double)bytes > ceiling_bytes &&
           bytes - plan->shards[other].bytes >= size_gap_bytes(plan->cluster);
}

static int32_t emptier_taker(const struct plan *plan, const struct piece *piece,
                             double ceiling_bytes)
{
    int32_t recipient = emptiest_taker(plan, piece);
    return recipient >= 0 && is_overfull(plan, piece->shard, recipient, ceiling_bytes) ? recipient
                                                                                       : -1;
}

static void shrink(struct plan *plan, double ceiling_bytes)
{
    struct ranked *spare = memory_allocate(plan->piece_count, sizeof *spare);
    size_t count = 0;
    for (struct piece *piece = plan->first; piece && plan->moves_left > 0; piece = piece->next) {
        if (piece->bytes > 0 && !piece->why &&
            is_overfull(plan, piece->shard, plan->by_bytes[0], ceiling_bytes)) {
            spare[count] = (struct ranked){piece, piece->load / (double)piece->chunk->bytes, count};
            count++;
        }
    }
    qsort(spare, count, sizeof *spare, least_first);
    for (size_t i = 0; i < count && plan->moves_left > 0; i++) {
        give_away(plan, spare[i].piece, ceiling_bytes, emptier_taker, "uneven data sizes");
    }
    free(spare);
}

void plan_do_chores(struct plan *plan)
{
    bool loaded = plan->mean_load > 0;
    double size_limit = loaded ? plan->size_limit : 1;
    if (chunks_are_astray(plan->cluster)) {
        evict(plan);
    }
    if (sizes_are_uneven(plan->cluster, size_limit)) {
        shrink(plan, size_limit * plan->mean_bytes);
    }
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
