#include "data/growth/grown.h"

#include "base/numbers.h"
#include "data/growth/invent.h"
#include "models/values/hash.h"
#include "sim/random.h"

#include <math.h>

/* The codes of a field without a trend: each of the file's values is followed by the new ones that
 * its rows spread over, which take turns from pass to pass.
 *
 * With a trend, later passes repeat the codes from trend_first to trend_last as one block each,
 * after those if it rises and before them if it falls. */
struct grown {
    struct field field;
    const struct column *column;
    const struct outlook *outlook;
    struct passes passes;
    const uint64_t *starts;  /* without a trend: each value's code, and the code count */
    uint64_t block, added;   /* with one: the codes in a block, and in all later passes */
    uint64_t added_from;     /* the first of those codes */
    const uint32_t *staying; /* with one: how many rows have a lower value that stays */
};

/* A code taken apart. */
struct origin {
    size_t value;
    uint64_t copy; /* 0 for the file's own value */
};

static const struct grown *grown_of(const struct field *field)
{
    return (const struct grown *)field;
}

static double passes_made(const struct grown *self, int64_t documents)
{
    return fmin((double)documents / (double)self->passes.rows, (double)self->passes.count);
}

static void steady_codes(const struct field *field, const int64_t *documents, size_t count,
                         uint64_t *codes)
{
    const struct grown *self = grown_of(field);
    for (size_t i = 0; i < count; i++) {
        struct position at = passes_locate(&self->passes, documents[i]);
        const uint64_t *start = &self->starts[self->column->rows[at.row]];
        uint64_t spread = start[1] - start[0];
        codes[i] = start[0] + (spread > 1 ? at.pass % spread : 0);
    }
}

static struct origin steady_origin(const struct grown *self, uint64_t code)
{
    size_t low = 0, count = self->column->value_count;
    if (self->field.code_count == count * (self->starts[1] - self->starts[0])) {
        low = code / (self->starts[1] - self->starts[0]); /* right if all spreads are alike */
        if (self->starts[low] <= code && code < self->starts[low + 1]) {
            return (struct origin){low, code - self->starts[low]};
        }
    }
    for (low = 0; count > 1; count -= count / 2) {
        low += self->starts[low + count / 2] <= code ? count / 2 : 0;
    }
    return (struct origin){low, code - self->starts[low]};
}

static struct value steady_value(const struct field *field, uint64_t code,
                                 struct field_scratch *scratch)
{
    const struct grown *self = grown_of(field);
    struct origin origin = steady_origin(self, code);
    const struct value *value = &self->column->values[origin.value];
    const struct value *next = origin.value + 1 < self->column->value_count ? value + 1 : NULL;
    uint64_t spread = self->starts[origin.value + 1] - self->starts[origin.value];
    return origin.copy ? invent_between(value, next, origin.copy, spread, scratch) : *value;
}

/* The rows of one pass, on average, whose code is below this one. */
static double steady_below(const struct grown *self, uint64_t code, int64_t documents)
{
    if (code >= self->field.code_count) {
        return (double)self->passes.rows;
    }
    struct origin origin = steady_origin(self, code);
    double spread = (double)(self->starts[origin.value + 1] - self->starts[origin.value]);
    double in_use = fmin(spread, fmax(1, passes_made(self, documents)));
    return self->column->below[origin.value] +
           column_frequency(self->column, origin.value) * fmin(1, (double)origin.copy / in_use);
}

static double steady_share(const struct field *field, uint64_t first, uint64_t last,
                           int64_t documents)
{
    const struct grown *self = grown_of(field);
    return (steady_below(self, last + 1, documents) - steady_below(self, first, documents)) /
           (double)self->passes.rows;
}

static uint64_t trend_code(const struct grown *self, uint64_t value, uint64_t pass)
{
    uint64_t own = value + (value >= self->added_from ? self->added : 0);
    if (!pass || self->outlook->spreads[value] == 1) {
        return own;
    }
    return own + (uint64_t)(int64_t)self->outlook->trend * pass * self->block;
}

static void trend_codes(const struct field *field, const int64_t *documents, size_t count,
                        uint64_t *codes)
{
    const struct grown *self = grown_of(field);
    for (size_t i = 0; i < count; i++) {
        struct position at = passes_locate(&self->passes, documents[i]);
        codes[i] = trend_code(self, self->column->rows[at.row], at.pass);
    }
}

static struct origin trend_origin(const struct grown *self, uint64_t code)
{
    uint64_t index = code - self->added_from;
    if (code < self->added_from || index >= self->added) {
        return (struct origin){code < self->added_from ? code : code - self->added, 0};
    }
    uint64_t blocks = index / self->block;
    bool rising = self->outlook->trend == TREND_RISING;
    return (struct origin){self->outlook->trend_first + index % self->block,
                           rising ? blocks + 1 : (uint64_t)self->passes.count - 1 - blocks};
}

/* The value that lies this many codes past the oldest. The file's own values are spread over the
 * documents that it stands for, and new ones follow. */
static struct value value_at_distance(const struct grown *self, uint64_t distance,
                                      struct field_scratch *scratch)
{
    int trend = self->outlook->trend;
    const struct value *oldest =
        &self->column->values[trend == TREND_RISING ? self->outlook->trend_first
                                                    : self->outlook->trend_last];
    uint64_t rows = (uint64_t)self->passes.rows, spanned = (uint64_t)self->passes.spanned;
    uint64_t steps = (uint64_t)(((uint128)(self->block - 1) * spanned + rows - 1) / rows);
    if (distance >= steps) {
        const struct value *newest = oldest + trend * (ptrdiff_t)(self->block - 1);
        return distance == steps
                   ? *newest
                   : invent_beyond(oldest, newest, steps, distance - steps, self->added, scratch);
    }
    const struct value *from = oldest + trend * (ptrdiff_t)((uint128)distance * rows / spanned);
    uint64_t part = (uint64_t)((uint128)distance * rows % spanned) / rows,
             parts = (spanned + rows - 1) / rows;
    if (!part) {
        return *from;
    }
    return trend == TREND_RISING ? invent_between(from, from + 1, part, parts, scratch)
                                 : invent_between(from - 1, from, parts - part, parts, scratch);
}

static struct value trend_value(const struct field *field, uint64_t code,
                                struct field_scratch *scratch)
{
    const struct grown *self = grown_of(field);
    const struct value *values = self->column->values;
    size_t first = self->outlook->trend_first, last = self->outlook->trend_last;
    if (code < first || code > last + self->added) {
        return values[code < first ? code : code - self->added];
    }
    bool rising = self->outlook->trend == TREND_RISING;
    struct value value =
        value_at_distance(self, rising ? code - first : last + self->added - code, scratch);
    /* It must not overtake a value that stays at the far end, such as a date for "never". */
    if (last + 1 < self->column->value_count && value_compare(&value, &values[last + 1]) > 0) {
        return values[last + 1];
    }
    return first && value_compare(&value, &values[first - 1]) < 0 ? values[first - 1] : value;
}

/* How many of the first documents have a code below this one. Those that follow the trend are
 * taken to arrive in exactly its order. */
static double trend_below(const struct grown *self, uint64_t code, int64_t documents)
{
    const struct column *column = self->column;
    struct origin origin = trend_origin(self, code);
    bool rising = self->outlook->trend == TREND_RISING;
    double later_passes = (double)self->passes.count - 1, made = passes_made(self, documents);
    double pass_rows = (double)(column->row_count - self->staying[column->value_count]);

    double lower_passes = code < self->added_from ? 0 : later_passes;
    if (origin.copy) {
        lower_passes = rising ? (double)origin.copy : later_passes - (double)origin.copy;
    }
    double moving =
        lower_passes * pass_rows + column->below[origin.value] - self->staying[origin.value];
    double unborn = rising ? 0 : (later_passes + 1 - made) * pass_rows;
    return made * self->staying[origin.copy ? self->added_from : origin.value] +
           fmin(fmax(moving - unborn, 0), made * pass_rows);
}

static double trend_share(const struct field *field, uint64_t first, uint64_t last,
                          int64_t documents)
{
    const struct grown *self = grown_of(field);
    /* A shuffled file has the whole range in any part of it. */
    documents = max64(documents, self->passes.age_order ? self->passes.rows : 1);
    return (trend_below(self, last + 1, documents) - trend_below(self, first, documents)) /
           (passes_made(self, documents) * (double)self->passes.rows);
}

static void grown_hashes(const struct field *field, const uint64_t *codes, size_t count,
                         int64_t *hashes)
{
    enum { BLOCK = 128 };
    const struct grown *self = grown_of(field);
    for (size_t start = 0; start < count; start += BLOCK) {
        struct value values[BLOCK];
        size_t places[BLOCK], known = 0;
        for (size_t i = start; i < count && i < start + BLOCK; i++) {
            struct origin origin =
                self->starts ? steady_origin(self, codes[i]) : trend_origin(self, codes[i]);
            if (origin.copy) {
                /* MD5 would scatter new values at random too, at many times the cost. */
                hashes[i] = (int64_t)random_mix(codes[i]);
            } else {
                values[known] = self->column->values[origin.value];
                places[known++] = i;
            }
        }
        int64_t digests[BLOCK];
        hash_values(values, known, digests);
        for (size_t i = 0; i < known; i++) {
            hashes[places[i]] = digests[i];
        }
    }
}

static void steady_init(struct grown *self, struct arena *arena)
{
    static const struct field_type type = {.codes = steady_codes,
                                           .value = steady_value,
                                           .share = steady_share,
                                           .hashes = grown_hashes};
    size_t count = self->column->value_count;
    uint64_t *starts = arena_allocate(arena, count + 1, sizeof *starts);
    for (size_t i = 0; i < count; i++) {
        uint32_t spread = self->outlook->spreads[i];
        starts[i + 1] = starts[i] + (spread == SPREAD_ENDLESS ? self->passes.count
                                                              : min64(spread, self->passes.count));
    }
    self->starts = starts;
    self->field.type = &type;
    self->field.code_count = starts[count];
}

static void trend_init(struct grown *self, struct arena *arena)
{
    static const struct field_type type = {
        .codes = trend_codes, .value = trend_value, .share = trend_share, .hashes = grown_hashes};
    const struct outlook *outlook = self->outlook;
    size_t count = self->column->value_count;
    uint32_t *staying = arena_allocate(arena, count + 1, sizeof *staying);
    for (size_t i = 0; i < count; i++) {
        staying[i + 1] =
            staying[i] + (outlook->spreads[i] == 1) * column_frequency(self->column, i);
    }
    self->staying = staying;
    self->block = outlook->trend_last - outlook->trend_first + 1;
    self->added = self->block * (uint64_t)(self->passes.count - 1);
    self->added_from =
        outlook->trend == TREND_RISING ? outlook->trend_last + 1 : outlook->trend_first;
    self->field.type = &type;
    self->field.code_count = count + self->added;
    self->field.monotonic = true;
}

const struct field *grown_field(const struct column *column, const struct outlook *outlook,
                                struct passes passes, struct arena *arena)
{
    struct grown *self = arena_allocate(arena, 1, sizeof *self);
    *self = (struct grown){
        .field.name = column->name, .column = column, .outlook = outlook, .passes = passes};
    (outlook->trend ? trend_init : steady_init)(self, arena);
    return &self->field;
}
