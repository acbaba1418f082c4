#include "data/growth/pairing.h"

#include "base/numbers.h"
#include "data/growth/unseen.h"

#include <stdlib.h>

struct combination {
    uint64_t digest;
    uint32_t frequency;
};

/* 0 if one of the row's values gains new ones, and so brings new combinations already. */
static uint64_t digest_of(const struct column *const *columns,
                          const struct outlook *const *outlooks, size_t count, size_t row)
{
    uint64_t digest = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t value = columns[i]->rows[row];
        if (outlooks[i]->spreads[value] > 1) {
            return 0;
        }
        digest = random_mix(digest + value + RANDOM_STRIDE);
    }
    return digest | 1;
}

static struct combination *find(struct combination *table, size_t mask, uint64_t digest)
{
    size_t place = digest >> 1 & mask;
    while (table[place].digest && table[place].digest != digest) {
        place = (place + 1) & mask;
    }
    table[place].digest = digest;
    return &table[place];
}

const struct pairing *pairing_of(const struct column *const *columns,
                                 const struct outlook *const *outlooks, size_t count,
                                 struct arena *arena)
{
    size_t rows = columns[0]->row_count, mask = ((size_t)2 << bit_width(rows)) - 1;
    struct combination *table = memory_allocate(mask + 1, sizeof *table);
    for (size_t row = 0; row < rows; row++) {
        uint64_t digest = digest_of(columns, outlooks, count, row);
        if (digest) {
            find(table, mask, digest)->frequency++;
        }
    }
    struct unseen unseen = {0};
    for (size_t i = 0; i <= mask; i++) {
        if (table[i].frequency && table[i].frequency <= UNSEEN_FREQUENCY_MAX) {
            unseen.values_seen[table[i].frequency]++;
        }
    }
    unseen_estimate(&unseen);
    struct pairing *pairing = NULL;
    if (unseen.spreads[1] >= 1.5) {
        uint32_t *spreads = arena_allocate(arena, rows, sizeof *spreads);
        uint32_t *rare = arena_allocate(arena, rows, sizeof *rare);
        pairing = arena_allocate(arena, 1, sizeof *pairing);
        *pairing = (struct pairing){spreads, rare, 0};
        for (uint32_t row = 0; row < rows; row++) {
            uint64_t digest = digest_of(columns, outlooks, count, row);
            spreads[row] =
                digest ? unseen_spread(&unseen, find(table, mask, digest)->frequency) : 1;
            if (spreads[row] > 1) {
                rare[pairing->rare_count++] = row;
            }
        }
    }
    free(table);
    return pairing;
}
