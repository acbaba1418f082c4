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

static inline double agenda_earlier(double a, double b)
{
    return a < b ? a : b;
}

/* The first half of setting a slot, which needs no time yet: replays the finals without the slot's
 * branch of the tree. Done before an event is handled, it lets the processor start on the next one
 * early. Returns the slot that most likely comes next. */
ALWAYS_INLINE size_t agenda_lift(struct agenda *agenda, size_t slot)
{
    union agenda_word *tree = agenda->tree;
    size_t node = (agenda->leaves + slot) >> (agenda->slot_bits - AGENDA_FINALS);
    union agenda_word best = tree[node ^ 1];
#pragma GCC unroll 8
    for (int level = 1; level < AGENDA_FINALS; level++) {
        node /= 2;
        tree[node].order = best.order;
        best.order = agenda_earlier(best.order, tree[node ^ 1].order);
    }
    tree[1].order = best.order;
    return best.bits & (agenda->leaves - 1);
}

/* The second half. Nothing else may use the agenda between the two. */
ALWAYS_INLINE void agenda_put(struct agenda *agenda, size_t slot, int64_t due_ns)
{
    uint64_t distance = (uint64_t)due_ns - (uint64_t)agenda->base_ns;
    if (RARELY(distance >= agenda->far)) {
        distance = agenda->far;
        agenda->far_ns[slot] = due_ns;
        agenda->first_far_ns = 0;
    }
    union agenda_word *tree = agenda->tree;
    double best = (union agenda_word){distance << agenda->slot_bits | slot}.order;
    size_t node = agenda->leaves + slot;
    for (tree[node].order = best; node >> (AGENDA_FINALS + 1); tree[node /= 2].order = best) {
        best = agenda_earlier(best, tree[node ^ 1].order);
    }
#pragma GCC unroll 8
    for (int level = 1; level < AGENDA_FINALS; level++) {
        node /= 2;
        tree[node].order = agenda_earlier(best, tree[node].order);
    }
    /* A real branch, which the empty statement keeps, so that the next event does not wait for this
     * one's time. */
    if (RARELY(best < tree[1].order)) {
        tree[1].order = best;
        __asm__("");
    }
}

static inline void agenda_set(struct agenda *agenda, size_t slot, int64_t due_ns)
{
    agenda_lift(agenda, slot);
    agenda_put(agenda, slot, due_ns);
}
