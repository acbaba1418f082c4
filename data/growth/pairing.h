/* New combinations for a compound key whose fields' own values all recur.
 *
 * A sample may hold every store and every product, but few of the pairs. Rows with a pair that is
 * rare in the file therefore swap the key's last field among themselves from pass to pass, as often
 * as brings the pair down to its estimated frequency. Pairs that all recur, as those of a country
 * and its cities do, stay as they are. */
#pragma once

#include "data/growth/outlook.h"
#include "sim/random.h"

struct pairing {
    const uint32_t *spreads; /* for each row: over how many combinations it is spread */
    const uint32_t *rare;    /* the rows with more than one */
    size_t rare_count;
};

/* NULL if no combination is rare. It is made in the arena. */
const struct pairing *pairing_of(const struct column *const *columns,
                                 const struct outlook *const *outlooks, size_t count,
                                 struct arena *arena);

/* The row that lends the last field. */
static inline uint32_t pairing_row(const struct pairing *pairing, uint32_t row, uint64_t pass)
{
    uint64_t turn = pass % pairing->spreads[row];
    return turn ? pairing
                      ->rare[random_below(random_mix(random_mix(turn) + row), pairing->rare_count)]
                : row;
}
