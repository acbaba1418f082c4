/* MongoDB's Simple-8b: each 64-bit word packs some unsigned numbers and gaps, or a run of them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { SIMPLE8B_WORD_BYTES = 8 };

/* A zeroed one has no words. */
struct simple8b {
    const uint8_t *words; /* those that are not yet started */
    int word_count;

    unsigned __int128 number; /* the last one read, which a run repeats */
    bool missing;

    uint64_t slots;
    int slots_left, slot_bits; /* a run has slots of no bits */
    int zero_count_bits, zeros_per_count;
};

static inline bool simple8b_has_more(const struct simple8b *packed)
{
    return packed->slots_left || packed->word_count;
}

/* Sets `number` and `missing`. False if a word is damaged. There must be more. */
bool simple8b_next(struct simple8b *packed);
