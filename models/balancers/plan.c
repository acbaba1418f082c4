#include "models/balancers/plan.h"

#include "base/numbers.h"

#include <stdlib.h>

enum {
    MOVES_PER_ROUND = 256, /* and one more for each shard */
    CHUNK_SIZES_PER_DONOR = 32,
    PIECES_CONSIDERED = 2 * MOVES_PER_ROUND, /* for a move: a donor's hottest */
    OPERATIONS_TO_JUDGE = 32,                /* in the window, for each shard */
    SAMPLES_TO_CUT = 16,
};

/* The most of its time that a shard spends on samples, which only a very small one would pass. */
#define SAMPLING_SHARE 0.04

static void attach(struct plan *plan, struct piece *piece, int32_t shard)
{
    struct planned_shard *owner = &plan->shards[shard];
    owner->pieces = memory_reserve(owner->pieces, &owner->capacity, owner->piece_count + 1,
                                   sizeof *owner->pieces);
    piece->shard = shard;
    piece->slot = owner->piece_count++;
    owner->pieces[piece->slot] = piece;
}

static void detach(struct plan *plan, const struct piece *piece)
{
    struct planned_shard *owner = &plan->shards[piece->shard];
    owner->pieces[piece->slot] = owner->pieces[--owner->piece_count];
    owner->pieces[piece->slot]->slot = piece->slot;
}

static struct piece *add_piece(struct plan *plan, struct piece **link,
                               const struct shardsim_chunk *chunk, double load)
{
    struct piece *piece = arena_allocate(&plan->arena, 1, sizeof *piece);
    *piece = (struct piece){.chunk = chunk, .load = load, .bytes = chunk->bytes, .next = *link};
    *link = piece;
    attach(plan, piece, chunk->shard);
    plan->shards[chunk->shard].is_sorted = false;
    plan->piece_count++;
    return piece;
}

static int by_load(const void *left, const void *right, void *shards)
{
    int32_t a = *(const int32_t *)left, b = *(const int32_t *)right;
    const struct planned_shard *x = (struct planned_shard *)shards + a,
                               *y = (struct planned_shard *)shards + b;
    if (x->load != y->load) {
        return x->load < y->load ? -1 : 1;
    }
    return x->bytes != y->bytes ? (x->bytes < y->bytes ? -1 : 1) : a - b;
}

static int by_bytes(const void *left, const void *right, void *shards)
{
    int32_t a = *(const int32_t *)left, b = *(const int32_t *)right;
    int64_t x = ((struct planned_shard *)shards)[a].bytes;
    int64_t y = ((struct planned_shard *)shards)[b].bytes;
    return x != y ? (x < y ? -1 : 1) : a - b;
}

/* An insertion sort, as a move leaves only two shards out of place. */
static void reorder(struct plan *plan, int32_t *order,
                    int (*compare)(const void *, const void *, void *))
{
    for (int32_t i = 1; i < plan->live_count; i++) {
        int32_t shard = order[i], place = i;
        for (; place > 0 && compare(&shard, &order[place - 1], plan->shards) < 0; place--) {
            order[place] = order[place - 1];
        }
        order[place] = shard;
    }
}

void plan_recount(struct plan *plan)
{
    double load = 0, bytes = 0;
    plan->live_count = 0;
    for (int32_t i = 0; i < plan->cluster->shard_count; i++) {
        struct planned_shard *shard = &plan->shards[i];
        shard->load = 0;
        shard->bytes = 0;
        for (size_t slot = 0; slot < shard->piece_count; slot++) {
            shard->load += shard->pieces[slot]->load;
            shard->bytes += shard->pieces[slot]->bytes;
        }
        load += shard->load;
        bytes += (double)shard->bytes;
        if (!plan->cluster->shards[i].draining) {
            plan->by_load[plan->live_count] = plan->by_bytes[plan->live_count] = i;
            plan->live_count++;
        }
    }
    plan->mean_load = load / plan->live_count;
    plan->mean_bytes = bytes / plan->live_count;
    qsort_r(plan->by_load, plan->live_count, sizeof(int32_t), by_load, plan->shards);
    qsort_r(plan->by_bytes, plan->live_count, sizeof(int32_t), by_bytes, plan->shards);
}

/* The donor counts documents against its limit, so bytes need a margin. */
static bool is_too_big(const struct plan *plan, int64_t bytes)
{
    return (double)bytes > 0.9 * (double)plan->cluster->move_limit_bytes;
}

bool plan_init(struct plan *plan, struct shardsim_cluster *cluster, int64_t span_ns,
               double size_limit)
{
    int32_t count = cluster->shard_count;
    for (int32_t i = 0; i < count; i++) {
        shardsim_limit_samples(cluster, i,
                               SAMPLING_SHARE * SECOND_NS / shardsim_meters(cluster, i).sample_ns);
    }
    if (cluster->window_operations < OPERATIONS_TO_JUDGE * count) {
        span_ns = 0;
    }
    if (!span_ns && !chunks_are_astray(cluster) && !sizes_are_uneven(cluster, 1)) {
        return false;
    }
    *plan = (struct plan){.cluster = cluster,
                          .size_limit = size_limit,
                          .moves_left = MOVES_PER_ROUND + count,
                          .donor_limit_bytes = CHUNK_SIZES_PER_DONOR * cluster->chunk_size_bytes};
    plan->shards = arena_allocate(&plan->arena, count, sizeof *plan->shards);
    plan->by_load = arena_allocate(&plan->arena, count, sizeof *plan->by_load);
    plan->by_bytes = arena_allocate(&plan->arena, count, sizeof *plan->by_bytes);

    struct piece **link = &plan->first;
    for (const struct shardsim_chunk *chunk = shardsim_next_chunk(cluster, NULL); chunk;
         chunk = shardsim_next_chunk(cluster, chunk)) {
        double load = span_ns ? shardsim_load(cluster, chunk, span_ns) : 0;
        link = &add_piece(plan, link, chunk, load)->next;
    }
    plan_recount(plan);
    return true;
}

void plan_finish(struct plan *plan)
{
    for (const struct piece *piece = plan->first_moved; piece; piece = piece->next_moved) {
        if (piece->shard != piece->chunk->shard) {
            shardsim_move(plan->cluster, piece->chunk, piece->shard, piece->why);
        }
    }
    for (int32_t i = 0; i < plan->cluster->shard_count; i++) {
        free(plan->shards[i].pieces);
    }
    arena_finish(&plan->arena);
}

int32_t plan_hottest(const struct plan *plan)
{
    for (int32_t i = plan->live_count - 1; i >= 0 && plan->moves_left > 0; i--) {
        const struct planned_shard *shard = &plan->shards[plan->by_load[i]];
        if (!shard->set_aside) {
            return shard->given_bytes < plan->donor_limit_bytes ? plan->by_load[i] : -1;
        }
    }
    return -1;
}

double plan_least_load(const struct plan *plan)
{
    return plan->shards[plan->by_load[0]].load;
}

static int hottest_first(const void *left, const void *right)
{
    const struct piece *a = *(struct piece *const *)left, *b = *(struct piece *const *)right;
    if (a->load != b->load) {
        return a->load > b->load ? -1 : 1;
    }
    return a->chunk->min < b->chunk->min ? -1 : 1;
}

/* Puts the pieces that are worth a look first, and returns how many they are. */
static size_t shortlist(struct planned_shard *shard)
{
    if (shard->piece_count <= PIECES_CONSIDERED) {
        return shard->piece_count;
    }
    if (!shard->is_sorted) {
        qsort(shard->pieces, shard->piece_count, sizeof *shard->pieces, hottest_first);
        for (size_t slot = 0; slot < shard->piece_count; slot++) {
            shard->pieces[slot]->slot = slot;
        }
        shard->is_sorted = true;
    }
    return PIECES_CONSIDERED;
}

struct piece *plan_hottest_piece(struct plan *plan, int32_t shard)
{
    struct piece *hottest = NULL;
    for (size_t i = 0, count = shortlist(&plan->shards[shard]); i < count; i++) {
        struct piece *piece = plan_offer(plan, plan->shards[shard].pieces[i], true);
        if (piece && (!hottest || piece->load > hottest->load)) {
            hottest = piece;
        }
    }
    return hottest;
}

bool plan_can_move(const struct plan *plan, const struct piece *piece)
{
    return !piece->chunk->jumbo && !is_too_big(plan, piece->bytes);
}

/* Whether this is cold data, which the chores would only have to move out again. */
static bool would_overfill(const struct plan *plan, int32_t recipient, const struct piece *piece)
{
    int64_t after = plan->shards[recipient].bytes + piece->bytes;
    bool is_hot = piece->load * plan->mean_bytes > 2 * (double)piece->bytes * plan->mean_load;
    return !is_hot && (double)after > plan->size_limit * plan->mean_bytes &&
           after - plan->shards[plan->by_bytes[0]].bytes >= size_gap_bytes(plan->cluster) &&
           after > plan->shards[piece->shard].bytes;
}

bool plan_may_hold(const struct plan *plan, int32_t shard, const struct piece *piece)
{
    const struct shardsim_shard *facts = &plan->cluster->shards[shard];
    return shard != piece->shard && !facts->draining && shard_in_zone(facts, piece->chunk->zone) &&
           (shard == piece->chunk->shard ||
            !shardsim_has_orphans(plan->cluster, shard, piece->chunk));
}

bool plan_can_take(const struct plan *plan, int32_t shard, const struct piece *piece)
{
    return !would_overfill(plan, shard, piece) && plan_may_hold(plan, shard, piece);
}

int32_t plan_coldest_taker(const struct plan *plan, const struct piece *piece)
{
    for (int32_t i = 0; i < plan->live_count; i++) {
        if (plan_can_take(plan, plan->by_load[i], piece)) {
            return plan->by_load[i];
        }
    }
    return -1;
}

struct move plan_best_move(struct plan *plan, int32_t donor, move_score *score, const void *context)
{
    struct move best = {0};
    for (size_t i = 0, count = shortlist(&plan->shards[donor]); i < count; i++) {
        struct piece *piece = plan_offer(plan, plan->shards[donor].pieces[i], true);
        if (!piece || score(context, plan, piece, plan->by_load[0]) <= best.score) {
            continue;
        }
        int32_t recipient = plan_coldest_taker(plan, piece);
        double value = recipient < 0 ? 0 : score(context, plan, piece, recipient);
        if (value > best.score) {
            best = (struct move){piece, recipient, value};
        }
    }
    return best;
}

void plan_assign(struct plan *plan, struct piece *piece, int32_t recipient, const char *why)
{
    struct planned_shard *from = &plan->shards[piece->shard], *to = &plan->shards[recipient];
    piece = plan_cut_out(plan, piece);
    if (!piece) {
        from->given_bytes = plan->donor_limit_bytes;
        return;
    }
    from->load -= piece->load;
    from->bytes -= piece->bytes;
    from->given_bytes += piece->bytes;
    to->load += piece->load;
    to->bytes += piece->bytes;
    detach(plan, piece);
    attach(plan, piece, recipient);
    reorder(plan, plan->by_load, by_load);
    reorder(plan, plan->by_bytes, by_bytes);

    if (!piece->why) {
        *(plan->last_moved ? &plan->last_moved->next_moved : &plan->first_moved) = piece;
        plan->last_moved = piece;
    }
    piece->why = why;
    plan->moves_left--;
}

struct piece *plan_split(struct plan *plan, struct piece *piece, shardsim_key key, const char *why)
{
    struct shardsim_cluster *cluster = plan->cluster;
    if (piece->why || key <= piece->chunk->min || key >= piece->chunk->max) {
        return NULL;
    }
    const struct shardsim_chunk *upper = shardsim_split(cluster, piece->chunk, key, why);
    if (!upper) {
        return NULL;
    }
    double load = 0;
    if (piece->load > 0) {
        double above = shardsim_load(cluster, upper, cluster->window_ns);
        double both = above + shardsim_load(cluster, piece->chunk, cluster->window_ns);
        load = piece->load * (both > 0 ? above / both : 0.5);
    }
    piece->load -= load;
    piece->bytes = piece->chunk->bytes;
    piece->slice = NULL;
    return add_piece(plan, &piece->next, upper, load);
}

static int by_key(const void *left, const void *right)
{
    const struct shardsim_sample *a = left, *b = right;
    return (a->key > b->key) - (a->key < b->key);
}

void samples_sort(struct shardsim_sample *samples, size_t count)
{
    qsort(samples, count, sizeof *samples, by_key);
}

/* Cuts at a document's key or, if no document lies below it, at the next one. */
static struct piece *split_near(struct plan *plan, struct piece *piece, shardsim_key key,
                                const char *why)
{
    if (key <= shardsim_key_at(plan->cluster, piece->chunk, 0)) {
        key = key_after(plan->cluster, piece->chunk, key);
    }
    return plan_split(plan, piece, key, why);
}

struct piece *plan_halve_load(struct plan *plan, struct piece *piece, const char *why)
{
    piece = piece->whole ? piece->whole : piece;
    struct shardsim_sample samples[SHARDSIM_SAMPLES_MAX];
    size_t count = shardsim_samples(plan->cluster, piece->chunk, samples);
    if (count < SAMPLES_TO_CUT) {
        return NULL;
    }
    samples_sort(samples, count);

    /* The middle key may be hot by itself: cut on whichever side of it is nearer the middle. */
    shardsim_key middle = samples[count / 2].key;
    size_t below = 0, above = 0;
    for (size_t i = 0; i < count; i++) {
        below += samples[i].key < middle;
        above += samples[i].key > middle;
    }
    shardsim_key next = key_after(plan->cluster, piece->chunk, middle);
    bool cut_above = above > below && next < piece->chunk->max;
    return split_near(plan, piece, cut_above ? next : middle, why);
}

struct piece *plan_halve_bytes(struct plan *plan, struct piece *piece, const char *why)
{
    int64_t documents = piece->chunk->documents;
    return documents < 2
               ? NULL
               : split_near(plan, piece,
                            shardsim_key_at(plan->cluster, piece->chunk, documents / 2), why);
}

bool plan_merge(struct plan *plan, struct piece *piece, const char *why)
{
    struct piece *next = piece->next;
    if (!next || piece->why || next->why || piece->shard != next->shard ||
        piece->chunk->zone != next->chunk->zone || piece->chunk->jumbo || next->chunk->jumbo ||
        piece->chunk->bytes + next->chunk->bytes > plan->cluster->chunk_size_bytes ||
        !shardsim_merge(plan->cluster, piece->chunk, why)) {
        return false;
    }
    piece->load += next->load;
    piece->bytes += next->bytes;
    piece->next = next->next;
    detach(plan, next);
    *next = (struct piece){0};
    plan->piece_count--;
    return true;
}
