#include "sim/agenda.h"

#include "base/memory.h"
#include "base/numbers.h"

#include <float.h>
#include <stdlib.h>

static void play_matches(struct agenda *agenda)
{
    union agenda_word *tree = agenda->tree;
    for (size_t node = agenda->leaves - 1; node > 0; node--) {
        tree[node].order = min_real(tree[2 * node].order, tree[2 * node + 1].order);
    }
}

/* The base lies so far back that no word is a subnormal double, which can be slow or read as 0. */
static int64_t base_for(int64_t first_ns, int slot_bits)
{
    return first_ns - (INT64_C(1) << (DBL_MANT_DIG - slot_bits));
}

void agenda_init(struct agenda *agenda, size_t slots, int64_t now_ns)
{
    int slot_bits = (int)max64(AGENDA_FINALS, bit_width(slots > 1 ? slots - 1 : 0));
    size_t leaves = (size_t)1 << slot_bits;
    *agenda = (struct agenda){
        .tree = memory_allocate(2 * leaves, sizeof *agenda->tree),
        .leaves = leaves,
        .slot_bits = slot_bits,
        .base_ns = base_for(now_ns, slot_bits),
        .far = UINT64_MAX >> 2 >> slot_bits,
        .far_ns = memory_allocate(leaves, sizeof *agenda->far_ns),
    };
    for (size_t slot = 0; slot < leaves; slot++) {
        agenda->tree[leaves + slot].bits = agenda->far << slot_bits | slot;
        agenda->far_ns[slot] = SIM_NEVER;
    }
    play_matches(agenda);
}

void agenda_finish(struct agenda *agenda)
{
    free(agenda->tree);
    free(agenda->far_ns);
}

static int64_t due_of(const struct agenda *agenda, uint64_t word)
{
    uint64_t distance = word >> agenda->slot_bits;
    return distance < agenda->far ? agenda->base_ns + (int64_t)distance
                                  : agenda->far_ns[word & (agenda->leaves - 1)];
}

void agenda_rebase(struct agenda *agenda, int64_t first_ns)
{
    union agenda_word *leaves = agenda->tree + agenda->leaves;
    for (size_t slot = 0; slot < agenda->leaves; slot++) {
        agenda->far_ns[slot] = due_of(agenda, leaves[slot].bits);
    }
    agenda->base_ns = base_for(first_ns, agenda->slot_bits);
    for (size_t slot = 0; slot < agenda->leaves; slot++) {
        leaves[slot].bits =
            agenda_distance(agenda, agenda->far_ns[slot]) << agenda->slot_bits | slot;
    }
    agenda->first_far_ns = 0;
    play_matches(agenda);
}

int64_t agenda_first_ns(struct agenda *agenda)
{
    if (agenda->tree[1].bits >> agenda->slot_bits < agenda->far) {
        return due_of(agenda, agenda->tree[1].bits);
    }
    if (!agenda->first_far_ns) {
        agenda->first_far_ns = SIM_NEVER;
        for (size_t slot = 0; slot < agenda->leaves; slot++) {
            agenda->first_far_ns = min64(agenda->first_far_ns, agenda->far_ns[slot]);
        }
    }
    return agenda->first_far_ns;
}
