#include "data/formats/simple8b.h"

#include <endian.h>
#include <string.h>

enum { RUN = 15, RUN_UNIT = 120 };

/* The low four bits select the slots' width. Selectors 7 and 8 and a run have four more bits, which
 * for the first two select slots that end in a count of the number's trailing zeros. */
static bool start_word(struct simple8b *packed)
{
    static const int plain_bits[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 15, 20, 30, 60};
    static const int counted_bits[2][16] = {{0, 6, 7, 8, 9, 11, 14, 18, 28, 56},
                                            {0, 8, 9, 11, 14, 18, 28, 56, 9, 11, 14, 18, 28, 56}};
    uint64_t word;
    memcpy(&word, packed->words, sizeof word);
    word = le64toh(word);
    packed->words += sizeof word;
    packed->word_count--;

    int selector = (int)(word & 15), extension = (int)(word >> 4 & 15);
    bool extended = selector == 7 || selector == 8, counted = extended && extension;
    int header_bits = extended ? 8 : 4;
    packed->slots = word >> header_bits;
    packed->slot_bits = counted ? counted_bits[selector - 7][extension] : plain_bits[selector];
    packed->zero_count_bits = !counted ? 0 : selector == 8 && extension >= 8 ? 5 : 4;
    packed->zeros_per_count = selector == 8 ? 4 : 1;
    packed->slots_left = selector == RUN     ? (extension + 1) * RUN_UNIT
                         : packed->slot_bits ? (64 - header_bits) / packed->slot_bits
                                             : 0;
    return packed->slots_left > 0;
}

bool simple8b_next(struct simple8b *packed)
{
    if (!packed->slots_left && !start_word(packed)) {
        return false;
    }
    packed->slots_left--;
    if (packed->slot_bits) {
        uint64_t ones = (UINT64_C(1) << packed->slot_bits) - 1, slot = packed->slots & ones;
        uint64_t count = slot & ((UINT64_C(1) << packed->zero_count_bits) - 1);
        packed->slots >>= packed->slot_bits;
        packed->missing = slot == ones;
        packed->number = (unsigned __int128)(slot >> packed->zero_count_bits)
                         << count * packed->zeros_per_count;
    }
    return true;
}
