#include "sim/agenda.h"

#include "base/memory.h"
#include "base/numbers.h"

#include <stdlib.h>

static void play_matches(struct agenda *agenda)
{
    uint64_t *tree = agenda->tree;
    for (size_t node = agenda->leaves - 1; node > 0; node--) {
        tree[node] = tree[2 * node] < tree[2 * node + 1] ? tree[2 * node] : tree[2 * node + 1];
    }
}

void agenda_init(struct agenda *agenda, size_t slots, int64_t now_ns)
{
    int slot_bits = bit_width(slots > 1 ? slots - 1 : 0);
    size_t leaves = (size_t)1 << slot_bits;
    *agenda = (struct agenda){
        .tree = memory_allocate(2 * leaves + 2, sizeof *agenda->tree),
        .leaves = leaves,
        .slot_bits = slot_bits,
        .base_ns = now_ns,
        .far = UINT64_MAX >> 2 >> slot_bits,
        .far_ns = memory_allocate(leaves, sizeof *agenda->far_ns),
    };
    for (size_t slot = 0; slot < leaves; slot++) {
        agenda->tree[leaves + slot] = agenda->far << slot_bits | slot;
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

void agenda_rebase(struct agenda *agenda, int64_t base_ns)
{
    for (size_t slot = 0; slot < agenda->leaves; slot++) {
        uint64_t *word = &agenda->tree[agenda->leaves + slot];
        agenda->far_ns[slot] = due_of(agenda, *word);
        int64_t distance = min64(agenda->far_ns[slot] - base_ns, (int64_t)agenda->far);
        distance = agenda->far_ns[slot] == SIM_NEVER ? (int64_t)agenda->far : distance;
        *word = (uint64_t)distance << agenda->slot_bits | slot;
    }
    agenda->base_ns = base_ns;
    agenda->first_far_ns = 0;
    play_matches(agenda);
}

int64_t agenda_first_ns(struct agenda *agenda)
{
    if (agenda->tree[1] >> agenda->slot_bits < agenda->far) {
        return due_of(agenda, agenda->tree[1]);
    }
    if (!agenda->first_far_ns) {
        agenda->first_far_ns = SIM_NEVER;
        for (size_t slot = 0; slot < agenda->leaves; slot++) {
            agenda->first_far_ns = min64(agenda->first_far_ns, agenda->far_ns[slot]);
        }
    }
    return agenda->first_far_ns;
}
