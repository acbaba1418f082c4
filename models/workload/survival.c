#include "models/workload/survival.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "models/workload/population.h"
#include "sim/random.h"

#include <gsl/gsl_sort_ulong.h>
#include <stdlib.h>

enum {
    SAMPLE_MAX = 1 << 15,
    WINDOW_MIN = 8,   /* sampled documents over which a density is taken, if the sample has all */
    WINDOW_MAX = 256, /* the same if it has few of them, which keeps chance to about 6% */
    NEGLIGIBLE = 50,  /* deletes of under one document in this many are taken to fall evenly */
};

struct field_survival {
    const struct field *field;
    int64_t numbered, deleted; /* when the sample was taken */
    int64_t count;
    uint64_t *codes; /* sorted */
};

void survival_finish(struct survival *survival)
{
    for (size_t i = 0; i < survival->count; i++) {
        free(survival->fields[i].codes);
    }
    free(survival->fields);
}

static void take_sample(struct field_survival *sample, const struct population *population)
{
    const struct survivors *survivors = &population->survivors;
    int64_t ranks = population->numbered - survivors->deleted;
    int64_t tries = min64(ranks, SAMPLE_MAX), count = 0;
    int64_t *documents = memory_allocate(tries, sizeof *documents);
    for (int64_t i = 0; i < tries; i++) {
        int64_t first = i * ranks / tries;
        uint64_t width = (uint64_t)((i + 1) * ranks / tries - first);
        documents[count] =
            survivors_at(survivors, first + (int64_t)random_below(random_mix((uint64_t)i), width));
        count += !population_purged(population, documents[count]);
    }
    count = max64(count, 1); /* the last one tried stands in, if purges took them all */
    *sample = (struct field_survival){sample->field, population->numbered,
                                      population->numbered - population_living(population), count,
                                      memory_resize(sample->codes, count, sizeof *sample->codes)};
    sample->field->type->codes(sample->field, documents, count, sample->codes);
    gsl_sort_ulong(sample->codes, 1, count);
    free(documents);
}

static const struct field_survival *sample_of(struct population *population,
                                              const struct field *field)
{
    struct survival *survival = &population->survival;
    size_t i = 0;
    while (i < survival->count && survival->fields[i].field != field) {
        i++;
    }
    if (i == survival->count) {
        survival->fields = memory_reserve(survival->fields, &survival->capacity, ++survival->count,
                                          sizeof *survival->fields);
        survival->fields[i] = (struct field_survival){.field = field};
    }
    struct field_survival *sample = &survival->fields[i];
    int64_t numbered = population->numbered, alive = population_living(population);
    int64_t changes = numbered - sample->numbered + numbered - alive - sample->deleted;
    if (!sample->count || 8 * changes > alive) {
        take_sample(sample, population);
    }
    return sample;
}

static int64_t count_below(const struct field_survival *sample, uint64_t code)
{
    int64_t low = 0;
    for (int64_t high = sample->count; low < high;) {
        int64_t middle = (low + high) / 2;
        if (sample->codes[middle] < code) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

/* The share of the documents in and around this range that had survived when the sample was taken.
 */
static double survived_near(const struct field_survival *sample, uint64_t first, uint64_t last)
{
    double each = (double)(sample->numbered - sample->deleted) / (double)sample->count;
    int64_t from = count_below(sample, first), to = count_below(sample, last + 1);
    int64_t window =
        min64(sample->count, max64(WINDOW_MIN, (int64_t)(WINDOW_MAX * (1 - 1 / each))));
    if (to - from < window) {
        from = max64(0, min64((from + to - window) / 2, sample->count - window));
        first = sample->codes[from] < first ? sample->codes[from] : first;
        last = sample->codes[from + window - 1] > last ? sample->codes[from + window - 1] : last;
    }
    double now = each * (double)(count_below(sample, last + 1) - count_below(sample, first));
    double ever = (double)sample->numbered *
                  sample->field->type->share(sample->field, first, last, sample->numbered);
    return now < ever ? now / ever : 1;
}

double survival_share(struct population *population, const struct field *field, uint64_t first,
                      uint64_t last)
{
    int64_t numbered = population->numbered, alive = population_living(population);
    double share = field->type->share(field, first, last, numbered);
    if ((numbered - alive) * NEGLIGIBLE < numbered || alive == 0) {
        return share;
    }
    share *=
        survived_near(sample_of(population, field), first, last) * (double)numbered / (double)alive;
    return share < 1 ? share : 1;
}
