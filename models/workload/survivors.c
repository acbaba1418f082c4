#include "models/workload/survivors.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

void survivors_finish(struct survivors *survivors)
{
    free(survivors->bits);
    free(survivors->counts);
}

static void grow(struct survivors *survivors)
{
    size_t old = survivors->words;
    size_t words = old ? 2 * old : 1;
    survivors->bits = memory_resize(survivors->bits, words, sizeof *survivors->bits);
    survivors->counts = memory_resize(survivors->counts, words + 1, sizeof *survivors->counts);
    memset(survivors->bits + old, 0, (words - old) * sizeof *survivors->bits);
    memset(survivors->counts + old + 1, 0, (words - old) * sizeof *survivors->counts);
    survivors->counts[words] = survivors->deleted;
    survivors->words = words;
}

void survivors_toggle(struct survivors *survivors, int64_t document)
{
    size_t word = (size_t)document / 64;
    while (word >= survivors->words) {
        grow(survivors);
    }
    survivors->bits[word] ^= UINT64_C(1) << document % 64;
    int change = survivors->bits[word] >> document % 64 & 1 ? 1 : -1;
    survivors->deleted += change;
    for (size_t node = word + 1; node <= survivors->words; node += node & -node) {
        survivors->counts[node] += change;
    }
}

int64_t survivors_below(const struct survivors *survivors, int64_t document)
{
    size_t word = (size_t)document / 64;
    if (word >= survivors->words) {
        return document - survivors->deleted;
    }
    uint64_t lower = (UINT64_C(1) << document % 64) - 1;
    int64_t deleted = __builtin_popcountll(survivors->bits[word] & lower);
    for (size_t node = word; node; node &= node - 1) {
        deleted += survivors->counts[node];
    }
    return document - deleted;
}

int64_t survivors_at(const struct survivors *survivors, int64_t rank)
{
    if (rank >= 64 * (int64_t)survivors->words - survivors->deleted) {
        return rank + survivors->deleted;
    }
    size_t word = 0;
    for (size_t span = survivors->words / 2; span; span /= 2) {
        int64_t alive = 64 * (int64_t)span - survivors->counts[word + span];
        int64_t passes = -(int64_t)(alive <= rank);
        rank -= alive & passes;
        word += span & (size_t)passes;
    }
    uint64_t alive = ~survivors->bits[word];
    for (; rank > 0; rank--) {
        alive &= alive - 1;
    }
    return 64 * (int64_t)word + __builtin_ctzll(alive);
}
