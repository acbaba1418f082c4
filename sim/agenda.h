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

struct agenda {
    uint64_t *tree;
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

/* Moves the base up to a time before which nothing is due. */
void agenda_rebase(struct agenda *agenda, int64_t base_ns);

/* Exact, also when it is far. */
int64_t agenda_first_ns(struct agenda *agenda);

static inline void agenda_set(struct agenda *agenda, size_t slot, int64_t due_ns)
{
    uint64_t distance = (uint64_t)(due_ns - agenda->base_ns);
    if (RARELY(distance >= agenda->far)) {
        distance = agenda->far;
        agenda->far_ns[slot] = due_ns;
        agenda->first_far_ns = 0;
    }
    uint64_t *tree = agenda->tree;
    uint64_t word = distance << agenda->slot_bits | slot;
    size_t node = agenda->leaves + slot;
    uint64_t rival = UINT64_MAX;
#pragma GCC unroll 4
    for (int level = agenda->slot_bits; level > 0; level--, node /= 2) {
        tree[node] = word < rival ? word : rival;
        rival = tree[node ^ 1] < rival ? tree[node ^ 1] : rival;
    }
    /* A real branch, which the empty statement keeps: the processor then starts on the next event
     * while it is still working out this one's time. */
    tree[1] = rival;
    if (RARELY(word < rival)) {
        tree[1] = word;
        __asm__("");
    }
}
