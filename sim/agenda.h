/* The frequent events: a fixed number of slots, each with at most one time at which it is due.
 *
 * The slots are the leaves of a tournament tree, whose root, tree[1], is the first one due. Setting
 * a slot replays its matches.
 *
 * A slot's time and number are packed into one word, so ties go to the lower slot. Years of
 * nanoseconds do not fit beside the number, so times count from a base that moves on as needed.
 * A time too far ahead is kept aside, and its word says only "far". */
#pragma once

#include "base/numbers.h"

#include <stddef.h>
#include <stdint.h>

#define SIM_NEVER INT64_MAX

enum { AGENDA_FINALS = 5 }; /* the top levels of the tree, which every agenda has */

/* Positive doubles sort as their bits do, and the lesser of two takes a single instruction. */
union agenda_word {
    uint64_t bits;
    double order;
};

struct agenda {
    union agenda_word *tree;
    size_t leaves;
    int slot_bits;
    int64_t base_ns;
    uint64_t far; /* the first distance from the base that does not fit */
    int64_t *far_ns;
    int64_t first_far_ns; /* the least of those, or 0 while it is not known */
};

/* Every slot starts as due never. */
void agenda_init(struct agenda *agenda, size_t slots, int64_t now_ns);
void agenda_finish(struct agenda *agenda);

/* Brings the times from `first_ns` on within reach. Nothing is due before it. */
void agenda_rebase(struct agenda *agenda, int64_t first_ns);

/* Exact, also when it is far. */
int64_t agenda_first_ns(struct agenda *agenda);

/* How far the time is from the base, or `far` if that does not fit. */
static inline uint64_t agenda_distance(const struct agenda *agenda, int64_t due_ns)
{
    uint64_t distance = (uint64_t)due_ns - (uint64_t)agenda->base_ns;
    return distance < agenda->far ? distance : agenda->far;
}

static inline size_t agenda_slot_of(uint64_t word, int slot_bits)
{
    return word & (((size_t)1 << slot_bits) - 1);
}

/* A slot that is being set. */
struct agenda_move {
    size_t slot;
    int slot_bits;
    double rivals[AGENDA_FINALS]; /* the best that it would have to beat, up to each final */
    uint64_t next;                /* the word of the best of all others */
};

/* The first half of setting a slot, which needs no time yet. Done before an event is handled, it
 * lets the processor start early on the next one. `slot_bits` is the agenda's, and may be passed as
 * a constant. */
ALWAYS_INLINE struct agenda_move agenda_lift(const struct agenda *agenda, size_t slot,
                                             int slot_bits)
{
    struct agenda_move move = {.slot = slot, .slot_bits = slot_bits};
    size_t node = (1 << AGENDA_FINALS) + (slot >> (slot_bits - AGENDA_FINALS));
#pragma GCC unroll 8
    for (int level = 0; level < AGENDA_FINALS; level++, node /= 2) {
        node ^= 1;
        OPAQUE(node);
        double rival = agenda->tree[node].order;
        move.rivals[level] = level ? min_real(move.rivals[level - 1], rival) : rival;
    }
    move.next = (union agenda_word){.order = move.rivals[AGENDA_FINALS - 1]}.bits;
    OPAQUE(move.next);
    return move;
}

/* The second half. Nothing else may set a slot between the two. Returns the word of the first slot,
 * which the caller has sooner this way than from the tree. */
ALWAYS_INLINE uint64_t agenda_put(struct agenda *agenda, const struct agenda_move *move,
                                  int64_t due_ns)
{
    uint64_t distance = (uint64_t)due_ns - (uint64_t)agenda->base_ns;
    if (RARELY(distance >= agenda->far)) {
        distance = agenda->far;
        agenda->far_ns[move->slot] = due_ns;
        agenda->first_far_ns = 0;
    }
    union agenda_word *tree = agenda->tree;
    double best = (union agenda_word){distance << move->slot_bits | move->slot}.order;
    size_t node = ((size_t)1 << move->slot_bits) + move->slot;
    tree[node].order = best;
#pragma GCC unroll 4
    for (int level = move->slot_bits; level > AGENDA_FINALS; level--) {
        node ^= 1;
        OPAQUE(node);
        best = min_real(best, tree[node].order);
        tree[node /= 2].order = best;
    }
#pragma GCC unroll 8
    for (int level = 0; level < AGENDA_FINALS - 1; level++) {
        node /= 2;
        OPAQUE(node);
        tree[node].order = min_real(best, move->rivals[level]);
    }
    /* A real branch, so that the next event does not wait for this one's time. */
    tree[1].order = move->rivals[AGENDA_FINALS - 1];
    if (RARELY(best < tree[1].order)) {
        __asm__ volatile("");
        tree[1].order = best;
        return tree[1].bits;
    }
    return move->next;
}

static inline void agenda_set(struct agenda *agenda, size_t slot, int64_t due_ns)
{
    struct agenda_move move = agenda_lift(agenda, slot, agenda->slot_bits);
    agenda_put(agenda, &move, due_ns);
}
