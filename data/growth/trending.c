#include "data/growth/trending.h"

#include "data/growth/invent.h"

#include <math.h>

/* A trend with fewer values than this goes on in even steps, since the file cuts the rows of its
 * first and last value short. */
enum { REPEATED_VALUES_MIN = 30 };

/* The trend's values have ranks, and its codes have offsets, both from the oldest on. A falling
 * trend has its codes in the opposite order. Values that stay lie below and above them.
 *
 * In the file's era, each value is followed by those that a sample missed. The other eras either
 * repeat those offsets as a block, or take steps with the same number of documents in each. */
struct trending {
    struct field field;
    const struct column *column;
    const struct outlook *outlook;
    struct passes passes;
    int64_t logged_documents;
    size_t ranks;
    const uint64_t *starts;   /* each rank's offset in the block; NULL if that is the rank */
    const uint64_t *moving;   /* the rows of lower ranks that follow the trend */
    uint64_t before, block;   /* the offsets before the file's era, and in it */
    uint64_t offsets;         /* in all */
    wide unit;                /* of the values that a sample missed */
    long double pace;         /* outside the file's era: units of the outlook for each offset */
    long double steps, phase; /* in an era, or 0; and how much of the newest one the file holds */
};

static const struct trending *trending_of(const struct field *field)
{
    return (const struct trending *)field;
}

static bool rises(const struct trending *self)
{
    return self->outlook->trend == TREND_RISING;
}

static size_t index_of(const struct trending *self, size_t rank)
{
    return rises(self) ? self->outlook->trend_first + rank : self->outlook->trend_last - rank;
}

static uint64_t start_of(const struct trending *self, size_t rank)
{
    return self->starts ? self->starts[rank] : rank;
}

static size_t rank_at(const struct trending *self, uint64_t in_block)
{
    return self->starts ? last_not_above(self->starts, self->ranks, in_block) : in_block;
}

static uint64_t code_at(const struct trending *self, uint64_t offset)
{
    return self->outlook->trend_first + (rises(self) ? offset : self->offsets - 1 - offset);
}

/* The code of one of the file's values, or the code count for the count of those. */
static uint64_t own_code(const struct trending *self, size_t value)
{
    size_t first = self->outlook->trend_first, last = self->outlook->trend_last;
    if (value < first || value > last) {
        return value < first ? value : value - self->ranks + self->offsets;
    }
    return code_at(self, self->before + start_of(self, rises(self) ? value - first : last - value));
}

/* `offsets` or more for the code of a value outside the trend. */
static uint64_t offset_of(const struct trending *self, uint64_t code)
{
    uint64_t above = code - self->outlook->trend_first;
    return rises(self) || above >= self->offsets ? above : self->offsets - 1 - above;
}

/* The offset of a document outside the file's era, in a trend that takes steps. */
static uint64_t step_of(const struct trending *self, int64_t document)
{
    const struct passes *passes = &self->passes;
    long double era = passes->era_documents;
    long double past = (long double)document + passes->skipped - (passes->own_era + 1) * era;
    if (past < 0) {
        return self->before - 1 - (uint64_t)((-past - era - 1) * self->steps / era);
    }
    uint64_t offset =
        self->before + self->block - 1 + (uint64_t)(past * self->steps / era + self->phase);
    return BSON_MIN(offset, self->offsets - 1);
}

static void trending_codes(const struct field *field, const int64_t *documents, size_t count,
                           uint64_t *codes)
{
    const struct trending *self = trending_of(field);
    size_t first = self->outlook->trend_first, last = self->outlook->trend_last;
    for (size_t i = 0; i < count; i++) {
        struct position at = passes_by_age(&self->passes, documents[i]);
        size_t value = self->column->rows[at.row];
        if (value < first || value > last) {
            codes[i] = own_code(self, value);
            continue;
        }
        size_t rank = rises(self) ? value - first : last - value;
        uint64_t offset = start_of(self, rank);
        if (at.copy) {
            offset += (uint64_t)((unsigned __int128)at.copy * (start_of(self, rank + 1) - offset) /
                                 self->passes.copies);
        }
        if (at.era == self->passes.own_era || self->outlook->spreads[value] == 1) {
            offset += self->before;
        } else {
            offset = self->steps > 0 ? step_of(self, documents[i]) : at.era * self->block + offset;
        }
        codes[i] = code_at(self, offset);
    }
}

/* The value this many offsets past the newest of the file, or before its oldest. */
static struct value value_outside(const struct trending *self, bool later, uint64_t distance,
                                  struct field_scratch *scratch)
{
    const struct scale *scale = &self->outlook->scale;
    struct value edge = self->column->values[index_of(self, later ? self->ranks - 1 : 0)];
    bool upwards = later == rises(self);
    wide from;
    if (scale_read(scale, &edge, &from)) {
        wide unit = self->steps > 0 ? self->outlook->pace.unit : self->unit;
        wide room = (upwards ? scale->highest - from : from - scale->lowest) / unit;
        long double units = distance * self->pace + 1e-6L;
        wide way = (units < (long double)room + 1 ? (wide)units : room) * unit;
        if (way) {
            edge = scale_write(scale, upwards ? from + way : from - way, scratch);
        }
        if (units < (long double)room + 1) {
            return edge;
        }
    }
    return invent_beyond(&edge, upwards, distance, self->offsets, scratch);
}

/* Number `part` of the values that a sample missed between this rank and the next. */
static struct value value_between(const struct trending *self, size_t rank, uint64_t part,
                                  struct field_scratch *scratch)
{
    const struct scale *scale = &self->outlook->scale;
    const struct value *own = &self->column->values[index_of(self, rank)];
    const struct value *next = own + self->outlook->trend;
    uint64_t parts = start_of(self, rank + 1) - start_of(self, rank);
    wide from, to;
    if (!scale_read(scale, own, &from) || !scale_read(scale, next, &to)) {
        return rises(self) ? invent_between(own, next, part, parts, scratch)
                           : invent_between(next, own, parts - part, parts, scratch);
    }
    wide units = (to - from) / self->unit;
    return scale_write(
        scale, from + (units / parts * part + units % parts * part / parts) * self->unit, scratch);
}

static const struct value *own_value(const struct field *field, uint64_t code)
{
    const struct trending *self = trending_of(field);
    uint64_t offset = offset_of(self, code), in_block = offset - self->before;
    if (offset >= self->offsets) {
        return &self->column->values[code < self->outlook->trend_first
                                         ? code
                                         : code - self->offsets + self->ranks];
    }
    size_t rank = in_block < self->block ? rank_at(self, in_block) : 0;
    return start_of(self, rank) == in_block ? &self->column->values[index_of(self, rank)] : NULL;
}

static struct value trending_value(const struct field *field, uint64_t code,
                                   struct field_scratch *scratch)
{
    const struct trending *self = trending_of(field);
    uint64_t offset = offset_of(self, code),
             newest = self->before + start_of(self, self->ranks - 1);
    if (offset >= self->offsets) {
        return *own_value(field, code);
    }
    if (offset >= self->before && offset <= newest) {
        size_t rank = rank_at(self, offset - self->before);
        uint64_t part = offset - self->before - start_of(self, rank);
        return part ? value_between(self, rank, part, scratch)
                    : self->column->values[index_of(self, rank)];
    }
    struct value value = offset > newest
                             ? value_outside(self, true, offset - newest, scratch)
                             : value_outside(self, false, self->before - offset, scratch);
    /* It must not overtake a value that stays at the far end, such as a date for "never". */
    const struct value *values = self->column->values;
    size_t first = self->outlook->trend_first, last = self->outlook->trend_last;
    if (last + 1 < self->column->value_count && value_compare(&value, &values[last + 1]) > 0) {
        return values[last + 1];
    }
    return first && value_compare(&value, &values[first - 1]) < 0 ? values[first - 1] : value;
}

static struct code_span trending_narrow(const struct field *field, const struct value *value)
{
    const struct trending *self = trending_of(field);
    size_t index = column_index_from(self->column, value);
    bool own =
        index < self->column->value_count && !value_compare(&self->column->values[index], value);
    uint64_t end = own_code(self, index);
    return (struct code_span){own ? end : index ? own_code(self, index - 1) + 1 : 0, end};
}

static double eras_until(const struct trending *self, int64_t documents)
{
    return ((double)documents + (double)self->passes.skipped) / (double)self->passes.era_documents;
}

/* When the trend comes to this offset, in eras. Documents are taken to arrive in its order. */
static double arrival_of(const struct trending *self, uint64_t offset)
{
    double own_era = (double)self->passes.own_era;
    if (self->steps > 0 && offset < self->before) {
        return own_era - (double)((self->before - offset) / self->steps);
    }
    if (self->steps > 0 && offset >= self->before + self->block) {
        return own_era + 1 +
               (double)((offset - self->before - self->block + 1 - self->phase) / self->steps);
    }
    uint64_t whole = self->steps > 0 ? self->passes.own_era : offset / self->block;
    uint64_t in_block = self->steps > 0 ? offset - self->before : offset % self->block;
    size_t rank = rank_at(self, in_block);
    double part = (double)(in_block - start_of(self, rank)) /
                  (double)(start_of(self, rank + 1) - start_of(self, rank));
    double rows =
        (double)self->moving[rank] + part * (double)(self->moving[rank + 1] - self->moving[rank]);
    return (double)whole + rows / (double)self->outlook->pace.rows;
}

/* The offset of this document, if it arrives in the trend's order. */
static uint64_t offset_for(const struct trending *self, int64_t document)
{
    struct position at = passes_era(&self->passes, document);
    if (self->steps > 0 && at.era != self->passes.own_era) {
        return step_of(self, document);
    }
    double rows = ((double)at.copy + 0.5) * (double)self->outlook->pace.rows /
                  (double)self->passes.era_documents;
    size_t rank = last_not_above(self->moving, self->ranks, (uint64_t)rows);
    double part =
        (rows - (double)self->moving[rank]) / (double)(self->moving[rank + 1] - self->moving[rank]);
    return (self->steps > 0 ? self->before : at.era * self->block) + start_of(self, rank) +
           (uint64_t)(part * (double)(start_of(self, rank + 1) - start_of(self, rank)));
}

/* The share of the first documents whose code is below this one. */
static double share_below(const struct trending *self, uint64_t code, int64_t documents)
{
    const struct column *column = self->column;
    size_t first = self->outlook->trend_first, last = self->outlook->trend_last;
    double rows = (double)column->row_count;
    if (code <= first || code >= first + self->offsets) {
        return column->below[code <= first ? code : code - self->offsets + self->ranks] / rows;
    }
    uint64_t older = rises(self) ? code - first : first + self->offsets - code;
    double start = eras_until(self, 0), end = eras_until(self, documents);
    double arrived = fmin(fmax((arrival_of(self, older) - start) / (end - start), 0), 1);
    /* Values within the trend's range may stay too. */
    size_t ranks = older <= self->before ? 0
                   : older >= self->before + self->block
                       ? self->ranks
                       : rank_at(self, older - 1 - self->before) + 1;
    double all = rises(self) ? column->below[first + ranks] - column->below[first]
                             : column->below[last + 1] - column->below[last + 1 - ranks];
    double passed = arrived * (double)self->outlook->pace.rows + all - (double)self->moving[ranks];
    return (rises(self) ? column->below[first] + passed : column->below[last + 1] - passed) / rows;
}

static double trending_share(const struct field *field, uint64_t first, uint64_t last,
                             int64_t documents)
{
    const struct trending *self = trending_of(field);
    documents = BSON_MAX(documents, 1);
    return fmax(0, share_below(self, last + 1, documents) - share_below(self, first, documents));
}

static double trending_missed_share(const struct field *field, int64_t documents)
{
    const struct trending *self = trending_of(field);
    if (self->offsets == self->ranks) {
        return 0;
    }
    return (double)self->outlook->pace.rows / (double)self->passes.rows /
           (double)(offset_for(self, documents - 1) - offset_for(self, 0) + 1);
}

/* A span keeps its relative place, so that a query for the newest stays one for the newest. In a
 * collection that has grown since the log it keeps its documents, and in a smaller one its share.
 */
static struct code_span trending_follow(const struct field *field, struct code_span span,
                                        int64_t documents)
{
    const struct trending *self = trending_of(field);
    uint64_t bottom = self->outlook->trend_first, top = bottom + self->offsets;
    const struct value *own = span.end == span.first + 1 ? own_value(field, span.first) : NULL;
    if (documents == self->logged_documents || span.end <= bottom || span.first >= top ||
        (own && self->outlook->spreads[own - self->column->values] == 1)) {
        return span;
    }
    uint64_t low = BSON_MAX(span.first, bottom), high = BSON_MIN(span.end, top);
    uint64_t oldest = offset_for(self, 0);
    double then = (double)(offset_for(self, self->logged_documents - 1) + 1 - oldest);
    double now = (double)(offset_for(self, documents - 1) + 1 - oldest);
    double start = (double)(rises(self) ? low - bottom : top - high) - (double)oldest;
    double end = fmin(fmax(start + (double)(high - low), 0), then);
    start = fmin(fmax(start, 0), then);
    double width = fmax(1, end - start), new_width = fmax(1, round(width * fmin(1, now / then)));
    /* One value that is all of the log's past, such as today, is taken for the newest. */
    double place = width < then ? fmin(1, start / (then - width)) : 1;
    if (width >= then && high - low > 1) {
        new_width = now;
    }
    uint64_t from = oldest + (uint64_t)round(place * (now - new_width));
    uint64_t first = code_at(self, rises(self) ? from : from + (uint64_t)new_width - 1);
    /* An end that lies outside the trend, as that of an open range does, stays. */
    bool range = span.end - span.first > 1;
    return (struct code_span){range && span.first <= bottom ? span.first : first,
                              range && span.end >= top ? span.end : first + (uint64_t)new_width};
}

static void trending_hashes(const struct field *field, const uint64_t *codes, size_t count,
                            int64_t *hashes)
{
    grown_hashes(field, own_value, codes, count, hashes);
}

/* How many values a sample's rank stands for. One that several rows have is no stand-in. */
static uint64_t width_of(const struct trending *self, size_t rank)
{
    const struct outlook *outlook = self->outlook;
    const struct value *own = &self->column->values[index_of(self, rank)];
    wide from, to, gap = self->passes.copies * self->unit;
    if (outlook->spreads[index_of(self, rank)] == 1 ||
        column_frequency(self->column, index_of(self, rank)) > 2) {
        return 1;
    }
    if (rank + 1 == self->ranks) {
        gap = outlook->pace.gap ? outlook->pace.gap : gap;
    } else if (scale_read(&outlook->scale, own, &from) &&
               scale_read(&outlook->scale, own + outlook->trend, &to)) {
        gap = (to - from) * outlook->trend;
    }
    return (uint64_t)BSON_MAX(1, BSON_MIN(gap / self->unit, (wide)self->passes.copies));
}

static void lay_out_block(struct trending *self, struct arena *arena)
{
    bool sample = self->passes.copies > 1;
    /* Every hundredth number says nothing of the steps between. */
    const struct pace *pace = &self->outlook->pace;
    self->unit = pace->unit && (pace->coarse || !sample) ? pace->unit : 1;
    uint64_t *moving = arena_allocate(arena, self->ranks + 1, sizeof *moving);
    uint64_t *starts = sample ? arena_allocate(arena, self->ranks + 1, sizeof *starts) : NULL;
    for (size_t rank = 0; rank < self->ranks; rank++) {
        size_t value = index_of(self, rank);
        moving[rank + 1] = moving[rank] + (self->outlook->spreads[value] > 1) *
                                              column_frequency(self->column, value);
        if (sample) {
            starts[rank + 1] = starts[rank] + width_of(self, rank);
        }
    }
    self->moving = moving;
    self->starts = starts;
    self->block = start_of(self, self->ranks);
}

static void lay_out_eras(struct trending *self, double stretch)
{
    const struct pace *pace = &self->outlook->pace;
    const struct passes *passes = &self->passes;
    long double period = pace->period * stretch;
    self->pace = period / (long double)self->unit / self->block;
    self->before = passes->own_era * self->block;
    self->offsets = passes->eras * self->block;
    if (period > 0 && passes->eras > 1 &&
        (self->pace < 1 || (pace->coarse && self->ranks < REPEATED_VALUES_MIN))) {
        wide units = pace->coarse ? pace->gap / pace->unit : 1;
        self->pace = (long double)units;
        self->steps = fminl(period / self->pace / (long double)pace->unit, passes->era_documents);
        self->pace = period / self->steps / (long double)pace->unit;
        self->phase =
            fminl(1, self->steps * (self->moving[self->ranks] - self->moving[self->ranks - 1]) /
                         pace->rows);
        self->before = (uint64_t)ceill(passes->own_era * self->steps);
        self->offsets = self->before + self->block +
                        (uint64_t)ceill((passes->eras - 1 - passes->own_era) * self->steps);
    }
}

struct field *trending_field(const struct column *column, const struct outlook *outlook,
                             const struct passes *passes, struct course course, struct arena *arena)
{
    static const struct field_type type = {.codes = trending_codes,
                                           .value = trending_value,
                                           .share = trending_share,
                                           .hashes = trending_hashes,
                                           .narrow = trending_narrow,
                                           .follow = trending_follow,
                                           .missed_share = trending_missed_share};
    struct trending *self = arena_allocate(arena, 1, sizeof *self);
    *self = (struct trending){.field = {.type = &type, .name = column->name, .monotonic = true},
                              .column = column,
                              .outlook = outlook,
                              .passes = *passes,
                              .logged_documents = course.logged_documents,
                              .ranks = outlook->trend_last - outlook->trend_first + 1};
    lay_out_block(self, arena);
    lay_out_eras(self, course.stretch);
    self->field.code_count = column->value_count - self->ranks + self->offsets;
    return &self->field;
}
