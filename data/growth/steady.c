#include "data/growth/steady.h"

#include "data/growth/invent.h"

#include <math.h>

/* Among the codes, each of the file's values is followed by the new ones that its rows spread over,
 * which take turns from pass to pass. */
struct steady {
    struct field field;
    const struct column *column;
    const struct outlook *outlook;
    const struct pairing *pairing;
    struct passes passes;
    const uint64_t *starts; /* each value's code, and the code count */
    uint64_t common_spread; /* if all values have the same, as unique ones do; otherwise 0 */
};

/* A code taken apart. */
struct origin {
    size_t value;
    uint64_t copy; /* 0 for the file's own value */
};

static const struct steady *steady_of(const struct field *field)
{
    return (const struct steady *)field;
}

static double passes_made(const struct steady *self, int64_t documents)
{
    return fmin((double)documents / (double)self->passes.rows, (double)passes_count(&self->passes));
}

static void steady_codes(const struct field *field, const int64_t *documents, size_t count,
                         uint64_t *codes)
{
    const struct steady *self = steady_of(field);
    for (size_t i = 0; i < count; i++) {
        struct position at = passes_in_turn(&self->passes, documents[i]);
        uint64_t pass = at.era * self->passes.copies + at.copy;
        uint32_t row = self->pairing ? pairing_row(self->pairing, at.row, pass) : at.row;
        uint32_t value = self->column->rows[row];
        uint64_t spread = self->common_spread, start = value * spread;
        if (!spread) {
            start = self->starts[value];
            spread = self->starts[value + 1] - start;
        }
        codes[i] = start + (pass < spread ? pass : spread > 1 ? pass % spread : 0);
    }
}

static struct origin origin_of(const struct steady *self, uint64_t code)
{
    if (self->common_spread) {
        return (struct origin){code / self->common_spread, code % self->common_spread};
    }
    size_t value = last_not_above(self->starts, self->column->value_count, code);
    return (struct origin){value, code - self->starts[value]};
}

static struct value steady_value(const struct field *field, uint64_t code,
                                 struct field_scratch *scratch)
{
    const struct steady *self = steady_of(field);
    struct origin origin = origin_of(self, code);
    const struct value *value = &self->column->values[origin.value];
    const struct value *next = origin.value + 1 < self->column->value_count ? value + 1 : NULL;
    uint64_t spread = self->starts[origin.value + 1] - self->starts[origin.value];
    return origin.copy ? invent_between(value, next, origin.copy, spread, scratch) : *value;
}

static struct code_span steady_narrow(const struct field *field, const struct value *value)
{
    const struct steady *self = steady_of(field);
    size_t index = column_index_from(self->column, value);
    bool own =
        index < self->column->value_count && !value_compare(&self->column->values[index], value);
    return (struct code_span){own || !index ? self->starts[index] : self->starts[index - 1] + 1,
                              self->starts[index]};
}

/* The rows of one pass, on average, whose code is below this one. */
static double rows_below(const struct steady *self, uint64_t code, int64_t documents)
{
    if (code >= self->field.code_count) {
        return (double)self->passes.rows;
    }
    struct origin origin = origin_of(self, code);
    double spread = (double)(self->starts[origin.value + 1] - self->starts[origin.value]);
    double in_use = fmin(spread, fmax((double)self->passes.copies, passes_made(self, documents)));
    return self->column->below[origin.value] +
           column_frequency(self->column, origin.value) * fmin(1, (double)origin.copy / in_use);
}

static double steady_share(const struct field *field, uint64_t first, uint64_t last,
                           int64_t documents)
{
    const struct steady *self = steady_of(field);
    return (rows_below(self, last + 1, documents) - rows_below(self, first, documents)) /
           (double)self->passes.rows;
}

/* By Good and Turing, a document's value that the sample missed is as common as one seen once. */
static double steady_missed_share(const struct field *field, int64_t documents)
{
    const struct steady *self = steady_of(field);
    double spread = fmin(self->outlook->single_spread, passes_made(self, documents));
    return spread > 1 ? 1 / (spread * (double)self->passes.rows) : 0;
}

static const struct value *own_value(const struct field *field, uint64_t code)
{
    const struct steady *self = steady_of(field);
    struct origin origin = origin_of(self, code);
    return origin.copy ? NULL : &self->column->values[origin.value];
}

static void steady_hashes(const struct field *field, const uint64_t *codes, size_t count,
                          int64_t *hashes)
{
    grown_hashes(field, own_value, codes, count, hashes);
}

struct field *steady_field(const struct column *column, const struct outlook *outlook,
                           const struct passes *passes, const struct pairing *pairing,
                           struct arena *arena)
{
    static const struct field_type type = {.codes = steady_codes,
                                           .value = steady_value,
                                           .share = steady_share,
                                           .hashes = steady_hashes,
                                           .narrow = steady_narrow,
                                           .missed_share = steady_missed_share};
    uint64_t *starts = arena_allocate(arena, column->value_count + 1, sizeof *starts);
    uint64_t most = passes_count(passes);
    bool alike = true;
    for (size_t i = 0; i < column->value_count; i++) {
        uint32_t spread = outlook->spreads[i];
        starts[i + 1] = starts[i] + (spread == SPREAD_ENDLESS ? most : BSON_MIN(spread, most));
        alike &= starts[i + 1] - starts[i] == starts[1];
    }
    struct steady *self = arena_allocate(arena, 1, sizeof *self);
    struct field field = {.type = &type,
                          .name = column->name,
                          .code_count = starts[column->value_count],
                          .monotonic = outlook->tells_time};
    *self =
        (struct steady){field, column, outlook, pairing, *passes, starts, alike ? starts[1] : 0};
    return &self->field;
}
