#include "models/workload/replay_popularity.h"

#include "base/numbers.h"
#include "models/documents/logged.h"

#include <math.h>
#include <stdlib.h>

/* Each half of a field's values is cut into bands, which halve towards its end. */
enum { HALF_BANDS = 20, BANDS = 2 * HALF_BANDS, NO_BAND = -1, SAMPLED_MAX = 2048 };

struct replay_popularity {
    const struct replay *replay;
    const struct field *const *fields;
    uint32_t *others; /* for each operation, how many others have its filter */
    double repeated;  /* operations of which that is any */
    bool sampled;
    double band_shares[BANDS];
};

static uint64_t add_value(uint64_t print, const struct value *value)
{
    bool nested = value->type == VALUE_OBJECT || value->type == VALUE_ARRAY;
    print = random_mix(print + value->type) + (uint64_t)value->integer;
    for (uint32_t i = 0; i < value->length; i++) {
        print = nested ? add_value(print, &value->members[i].value)
                       : print * RANDOM_STRIDE + (unsigned char)value->bytes[i];
    }
    return random_mix(print);
}

/* 0 for an operation that has no filter to compare. */
static uint64_t fingerprint(const struct replay_operation *logged)
{
    uint64_t print = 0;
    for (size_t c = 0; logged->kind != OPERATION_INSERT && c < logged->clause_count; c++) {
        for (size_t i = 0; i < logged->clauses[c].condition_count; i++) {
            const struct replay_condition *condition = &logged->clauses[c].conditions[i];
            if (condition->unknown) {
                return 0;
            }
            for (size_t k = 0; k < condition->interval_count; k++) {
                const struct replay_interval *interval = &condition->intervals[k];
                print += add_value(add_value(condition->field, &interval->low), &interval->high);
            }
        }
    }
    return print;
}

struct replay_popularity *replay_popularity_create(const struct replay *replay,
                                                   const struct field *const *fields,
                                                   struct arena *arena)
{
    size_t count = replay->operation_count, mask = ((size_t)2 << bit_width(count | 1)) - 1;
    struct tally {
        uint64_t print;
        uint32_t count;
    } *tallies = memory_allocate(mask + 1, sizeof *tallies);
    struct replay_popularity *self = arena_allocate(arena, 1, sizeof *self);
    *self =
        (struct replay_popularity){.replay = replay,
                                   .fields = fields,
                                   .others = arena_allocate(arena, count, sizeof *self->others)};
    for (size_t i = 0; i < count; i++) {
        uint64_t print = fingerprint(&replay->operations[i]);
        size_t place = print & mask;
        while (tallies[place].count && tallies[place].print != print) {
            place = (place + 1) & mask;
        }
        tallies[place] = (struct tally){print, print ? tallies[place].count + 1 : 1};
        self->others[i] = (uint32_t)place;
    }
    for (size_t i = 0; i < count; i++) {
        self->others[i] = tallies[self->others[i]].count - 1;
        self->repeated += self->others[i] > 0;
    }
    free(tallies);
    return self;
}

/* Where the filter starts among the values of a field that rises or falls with time. */
static int band_of(const struct replay_popularity *self, size_t index, int64_t stored)
{
    const struct replay_operation *logged = &self->replay->operations[index];
    bool plain =
        !self->others[index] && logged->kind != OPERATION_INSERT && logged->clause_count == 1;
    for (size_t i = 0; plain && i < logged->clauses->condition_count; i++) {
        const struct replay_condition *condition = &logged->clauses->conditions[i];
        const struct field *field = self->fields[condition->field];
        if (field && field->monotonic && condition->interval_count && !condition->broad &&
            !condition->unknown) {
            const struct replay_interval *interval = condition->intervals;
            struct logged_span span = logged_span(field, &interval->low, &interval->high, stored);
            span = (struct logged_span){.field = field,
                                        .codes = {span.codes.first, field->code_count}};
            double above = logged_share(&span, stored);
            int depth = -ilogb(fmax(fmin(above, 1 - above), 0x1p-60)) - 2;
            return (above < 0.5 ? HALF_BANDS : 0) + (int)min64(max64(depth, 0), HALF_BANDS - 1);
        }
    }
    return NO_BAND;
}

static void sample_bands(struct replay_popularity *self, int64_t stored)
{
    size_t count = self->replay->operation_count, seen = (size_t)min64((int64_t)count, SAMPLED_MAX);
    double total = 0;
    for (size_t i = 0; i < seen; i++) {
        /* Uneven steps, as a log often takes its kinds of operation in turn. */
        size_t index = seen == count ? i : random_below(i * RANDOM_STRIDE, count);
        int band = band_of(self, index, stored);
        if (band != NO_BAND) {
            self->band_shares[band]++;
            total++;
        }
    }
    for (int band = 0; band < BANDS; band++) {
        self->band_shares[band] /= fmax(1, total);
    }
    self->sampled = true;
}

struct logged_popularity replay_popularity_of(struct replay_popularity *self, size_t index,
                                              int64_t stored)
{
    if (self->others[index]) {
        return (struct logged_popularity){true, self->others[index] / self->repeated};
    }
    int band = band_of(self, index, stored);
    if (band == NO_BAND) {
        return (struct logged_popularity){0};
    }
    if (!self->sampled) {
        sample_bands(self, stored);
    }
    double width = ldexp(1, -2 - (int)min64(band % HALF_BANDS, HALF_BANDS - 2));
    return (struct logged_popularity){false, self->band_shares[band] / width};
}
