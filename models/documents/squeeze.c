#include "models/documents/squeeze.h"

#include "base/numbers.h"

#include <math.h>
#include <stdlib.h>

enum { CELL_BITS_MAX = 10 };

static int compare_places(const void *left, const void *right)
{
    uint128 a = *(const uint128 *)left, b = *(const uint128 *)right;
    return (a > b) - (a < b);
}

struct squeeze squeeze_make(const struct field *field, int gap_bits, int bits, int64_t bound,
                            struct arena *arena)
{
    int cell_bits = (int)min64(bits, CELL_BITS_MAX);
    size_t wanted = (size_t)1 << cell_bits, count = 0;
    uint128 *cuts = arena_allocate(arena, wanted + 1, sizeof *cuts);
    /* MinKey, and the named values above all codes, get cells of their own. */
    cuts[count++] = 0;
    cuts[count++] = 1;
    cuts[count++] = ((uint128)field->code_count << gap_bits) + 1;
    for (; count < wanted; count++) {
        double age = pow((double)bound, (double)count / (double)wanted) + (double)count;
        int64_t document = min64((int64_t)age, max64(bound, 1) - 1);
        uint64_t code;
        field->type->codes(field, &document, 1, &code);
        cuts[count] = (uint128)(code + 1) << gap_bits;
    }
    qsort(cuts, count, sizeof *cuts, compare_places);
    size_t cells = 1;
    for (size_t i = 1; i < count; i++) {
        if (cuts[i] != cuts[cells - 1]) {
            cuts[cells++] = cuts[i];
        }
    }
    cuts[cells] = ((uint128)(field->code_count + 1) << gap_bits) + 1;
    return (struct squeeze){cuts, cells, bits - bit_width(cells - 1)};
}

/* The low bits that the places in this cell lose. */
static int loss_in(const struct squeeze *squeeze, size_t cell)
{
    uint128 widest = squeeze->cuts[cell + 1] - squeeze->cuts[cell] - 1;
    int bits =
        widest >> 64 ? 64 + bit_width((uint64_t)(widest >> 64)) : bit_width((uint64_t)widest);
    return (int)max64(0, bits - squeeze->inner_bits);
}

uint128 squeeze_place(const struct squeeze *squeeze, uint128 place)
{
    size_t cell = 0;
    for (size_t count = squeeze->cell_count; count > 1; count -= count / 2) {
        cell += squeeze->cuts[cell + count / 2] <= place ? count / 2 : 0;
    }
    return (uint128)cell << squeeze->inner_bits |
           (place - squeeze->cuts[cell]) >> loss_in(squeeze, cell);
}

uint128 squeeze_undo(const struct squeeze *squeeze, uint128 squeezed)
{
    size_t cell = (size_t)(squeezed >> squeeze->inner_bits);
    if (cell >= squeeze->cell_count) {
        return squeeze->cuts[squeeze->cell_count];
    }
    uint128 inner = squeezed - ((uint128)cell << squeeze->inner_bits);
    uint128 place = squeeze->cuts[cell] + (inner << loss_in(squeeze, cell));
    return place < squeeze->cuts[cell + 1] ? place : squeeze->cuts[cell + 1];
}
