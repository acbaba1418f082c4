#include "models/documents/landscape.h"

#include "base/numbers.h"
#include "models/values/line.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

_Static_assert((int)FIELD_SCRATCH_BYTES >= (int)LINE_BYTES_MAX, "a made-up value fits the scratch");

static int compare_values(const void *a, const void *b)
{
    return value_compare(a, b);
}

struct landscape landscape_of(struct value *values, size_t count)
{
    qsort(values, count, sizeof *values, compare_values);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (values[i].type != VALUE_MIN_KEY && values[i].type != VALUE_MAX_KEY &&
            (!kept || value_compare(&values[kept - 1], &values[i]))) {
            values[kept++] = values[i];
        }
    }
    if (!kept) {
        values[kept++] = (struct value){.type = VALUE_INTEGER};
    }
    return (struct landscape){.anchors = values, .count = kept};
}

/* A value beyond the anchor at one end, along the line from the farthest anchor of its type. */
static bool beyond(const struct landscape *landscape, bool up, struct landscape_reach reach,
                   struct arena *arena, struct value *value)
{
    const struct value *first = landscape->anchors, *last = first + landscape->count - 1;
    while (value_rank(first->type) != value_rank(last->type)) {
        first += up;
        last -= !up;
    }
    struct line line;
    if (!line_through(first, last, &line)) {
        return false;
    }
    double wanted = (double)(line.high - line.low) * (up ? reach.above : reach.below);
    uint64_t room = up ? line.last - line.high : line.low;
    wanted = fmax(2, line.high > line.low ? wanted : (double)reach.steps);
    wanted = fmax(wanted, ((double)reach.distinct - (double)(line.high - line.low)) / 2);
    uint64_t distance = wanted < (double)room ? (uint64_t)wanted : room;
    char *bytes = arena_allocate(arena, LINE_BYTES_MAX + last->length + 1, 1);
    *value = line_value(&line, up ? line.high + distance : line.low - distance, bytes);
    if (up && last->type == VALUE_STRING && value_compare(value, last) <= 0) {
        /* It lies above all that a line can spell, but a longer string lies higher still. */
        *(char *)mempcpy(bytes, last->bytes, last->length) = '~';
        value->length = last->length + 1;
    }
    return up ? value_compare(value, last) > 0 : value_compare(value, first) < 0;
}

void landscape_extend(struct landscape *landscape, struct landscape_reach reach,
                      struct arena *arena)
{
    struct value *anchors = landscape->anchors, low, high;
    bool rises = reach.above > 0 && beyond(landscape, true, reach, arena, &high);
    bool falls = reach.below > 0 && anchors->type != VALUE_NULL;
    if (falls && !beyond(landscape, false, reach, arena, &low)) {
        low = (struct value){.type = VALUE_NULL};
    }
    landscape->ends = rises;
    if (rises) {
        anchors[landscape->count++] = high;
    }
    if (falls) {
        memmove(anchors + 1, anchors, landscape->count++ * sizeof *anchors);
        anchors[0] = low;
    }
}

static bool line_from(const struct landscape *landscape, size_t anchor, struct line *line)
{
    return anchor + 1 < landscape->count &&
           line_through(&landscape->anchors[anchor], &landscape->anchors[anchor + 1], line);
}

void landscape_number(struct landscape *landscape, uint64_t width, int bits, struct arena *arena)
{
    width =
        (uint64_t)max64(1, min64((int64_t)width, (INT64_C(1) << bits) / (int64_t)landscape->count));
    uint64_t *codes = landscape->codes = arena_allocate(arena, landscape->count + 1, sizeof *codes);
    for (size_t i = 0; i < landscape->count; i++) {
        struct line line;
        uint64_t room = line_from(landscape, i, &line) ? line.high - line.low : width;
        room = landscape->ends && i + 1 == landscape->count ? 1 : room;
        codes[i + 1] = codes[i] + (room > width ? width : room ? room : 1);
    }
}

size_t landscape_anchor_from(const struct landscape *landscape, const struct value *value)
{
    size_t low = 0;
    for (size_t high = landscape->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (value_compare(&landscape->anchors[middle], value) < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

struct value landscape_value(const struct landscape *landscape, uint64_t code,
                             struct field_scratch *scratch)
{
    size_t anchor = 0;
    for (size_t high = landscape->count; high - anchor > 1;) {
        size_t middle = (anchor + high) / 2;
        *(landscape->codes[middle] <= code ? &anchor : &high) = middle;
    }
    const uint64_t *codes = landscape->codes + anchor;
    struct line line;
    if (code == codes[0] || !line_from(landscape, anchor, &line)) {
        return landscape->anchors[anchor];
    }
    __uint128_t distance =
        (__uint128_t)(line.high - line.low) * (code - codes[0]) / (codes[1] - codes[0]);
    return line_value(&line, line.low + (uint64_t)distance, scratch->bytes);
}
