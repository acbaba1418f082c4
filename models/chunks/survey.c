#include "models/chunks/survey.h"

#include "models/documents/sample.h"

#include <math.h>
#include <stdlib.h>

/* A value is common if so many sampled documents have it. Rare ones are lumped into cells. */
enum { COMMON_RANGED = 4, COMMON_HASHED = 2, CELL_SAMPLES = 16 };

struct surveyor {
    const struct selection *selection;
    struct sample sample;
    int64_t *bytes_before;                  /* of each sampled document, and of their end */
    struct code_span codes[KEY_FIELDS_MAX]; /* in use, for each ranged field */
    struct survey survey;
    size_t capacity;
    double documents; /* so far, unrounded */
};

/* A range of keys, and the sampled documents in it. */
struct cell {
    struct key_range keys;
    size_t first, end;
    double share;
    bool common; /* it is one value of the field */
};

struct cells {
    struct cell *items;
    size_t count, capacity;
};

static void add_cell(struct cells *cells, struct cell cell)
{
    cells->items = memory_reserve(cells->items, &cells->capacity, cells->count + 1, sizeof cell);
    cells->items[cells->count++] = cell;
}

static double samples_in(const struct cell *cell)
{
    return (double)(cell->end - cell->first);
}

static double bytes_in(const struct surveyor *self, const struct cell *cell)
{
    return (double)(self->bytes_before[cell->end] - self->bytes_before[cell->first]);
}

static void add_bucket(struct surveyor *self, struct key_range keys, double documents,
                       double size_bytes)
{
    struct survey *survey = &self->survey;
    self->documents += documents;
    int64_t count = min64(llround(self->documents), self->sample.selected) - survey->documents;
    if (count > 0) {
        survey->buckets = memory_reserve(survey->buckets, &self->capacity, survey->bucket_count + 1,
                                         sizeof *survey->buckets);
        survey->buckets[survey->bucket_count++] =
            (struct key_bucket){keys.first, keys.last, count, llround(size_bytes * (double)count)};
        survey->documents += count;
    }
}

static uint64_t code_at(const struct surveyor *self, size_t part, size_t index)
{
    const struct field *field = self->selection->key->parts[part].field;
    uint64_t code;
    field->type->codes(field, &self->sample.documents[index], 1, &code);
    return code;
}

/* Among all documents from the selection's oldest to its newest. */
static double share_of(const struct surveyor *self, size_t part, struct code_span codes)
{
    const struct field *field = self->selection->key->parts[part].field;
    if (codes.first >= codes.end) {
        return 0;
    }
    int64_t before = self->sample.oldest, end = self->sample.newest + 1;
    double documents = (double)end * field->type->share(field, codes.first, codes.end - 1, end);
    if (before) {
        documents -= (double)before * field->type->share(field, codes.first, codes.end - 1, before);
    }
    return fmax(0, documents) / (double)(end - before);
}

/* The value that the sampled document `first` has in this field, within its parent. */
static struct cell value_at(const struct surveyor *self, size_t part, size_t first, size_t limit)
{
    const shardsim_key *keys = self->sample.keys;
    struct cell value = {shard_key_prefix(self->selection->key, keys[first], part + 1), first,
                         first + 1, .common = true};
    while (value.end < limit && keys[value.end] <= value.keys.last) {
        value.end++;
    }
    return value;
}

/* The cell's documents in the sample: as many as expected, unless chance would explain the number
 * seen less than once in 10^8 times. A value's first is not evidence, as it led us to the value. */
static double likely_samples(const struct cell *cell, double expected)
{
    double seen = samples_in(cell) - cell->common;
    double surprise = expected - seen + (seen > 0 ? seen * log(seen / expected) : 0);
    return surprise < 18 ? expected : samples_in(cell);
}

/* Kolmogorov and Smirnov's test, at one false alarm in 10^5. */
static bool shares_fit(const struct cells *cells, double samples, double total)
{
    double gap = 0, allowed = 2.5 * sqrt(samples);
    for (size_t i = 0; i < cells->count; i++) {
        gap += samples_in(&cells->items[i]) - samples * cells->items[i].share / total;
        if (!(fabs(gap) <= allowed)) {
            return false;
        }
    }
    return true;
}

static double total_share(const struct cells *cells)
{
    double total = 0;
    for (size_t i = 0; i < cells->count; i++) {
        total += cells->items[i].share;
    }
    return total;
}

static struct cells divide_ranged(const struct surveyor *self, size_t part,
                                  const struct cell *parent)
{
    const struct shard_key *key = self->selection->key;
    struct code_span used = self->codes[part];
    struct cells cells = {0};
    struct cell rare = {.keys.first =
                            shard_key_with_code(key, parent->keys.first, part, used.first),
                        .first = parent->first};
    uint64_t next_code = used.first;
    struct cell value;
    for (size_t i = parent->first; i < parent->end; i = value.end) {
        value = value_at(self, part, i, parent->end);
        bool common = value.end - i >= COMMON_RANGED;
        if (!common && i - rare.first < CELL_SAMPLES) {
            continue;
        }
        uint64_t code = code_at(self, part, i);
        if (rare.keys.first < value.keys.first) {
            rare.keys.last = value.keys.first - 1;
            rare.end = i;
            rare.share = share_of(self, part, (struct code_span){next_code, code});
            add_cell(&cells, rare);
        }
        if (common) {
            value.share = share_of(self, part, (struct code_span){code, code + 1});
            add_cell(&cells, value);
        }
        rare.keys.first = common ? value.keys.last + 1 : value.keys.first;
        rare.first = common ? value.end : i;
        next_code = code + common;
    }
    shardsim_key top = shard_key_with_code(key, parent->keys.first, part, used.end - 1);
    rare.keys.last = shard_key_prefix(key, top, part + 1).last;
    if (rare.keys.first <= rare.keys.last) {
        rare.end = parent->end;
        rare.share = share_of(self, part, (struct code_span){next_code, used.end});
        add_cell(&cells, rare);
    }

    double samples = samples_in(parent), total = total_share(&cells);
    bool fit = !key->parts[part].squeeze.cell_count && shares_fit(&cells, samples, total);
    for (struct cell *cell = cells.items; cell < cells.items + cells.count; cell++) {
        cell->share = fit ? likely_samples(cell, samples * cell->share / total) : samples_in(cell);
    }
    return cells;
}

/* Sets `rare_bytes` to the mean size of the documents between the common values. */
static struct cells divide_hashed(const struct surveyor *self, size_t part,
                                  const struct cell *parent, double *rare_bytes)
{
    struct cells cells = {0};
    struct cell rare = {.keys = parent->keys};
    double singles = 0, single_bytes = 0, pairs = 0;
    struct cell value;
    for (size_t i = parent->first; i < parent->end; i = value.end) {
        value = value_at(self, part, i, parent->end);
        if (value.end - i < COMMON_HASHED) {
            singles++;
            single_bytes += bytes_in(self, &value);
            continue;
        }
        if (rare.keys.first < value.keys.first) {
            add_cell(&cells, (struct cell){.keys = {rare.keys.first, value.keys.first - 1}});
        }
        uint64_t code = code_at(self, part, i);
        double share = share_of(self, part, (struct code_span){code, code + 1});
        value.share = likely_samples(&value, share * samples_in(parent));
        add_cell(&cells, value);
        pairs += value.end - i == 2;
        rare.keys.first = value.keys.last + 1;
    }
    if (rare.keys.first <= rare.keys.last) {
        add_cell(&cells, rare);
    }

    /* By Good and Turing, the values that were missed have as many documents as the singles seem to
     * have, and the singles as many as the pairs seem to have. */
    double each = (singles + 2 * pairs) / (double)(parent->keys.last - parent->keys.first + 1);
    for (struct cell *cell = cells.items; cell < cells.items + cells.count; cell++) {
        if (!cell->common) {
            cell->share = each * (double)(cell->keys.last - cell->keys.first + 1);
        }
    }
    *rare_bytes = singles > 0 ? single_bytes / singles : *rare_bytes;
    return cells;
}

/* Adds the buckets of so many documents, which agree on the fields before `part`. */
static void describe(struct surveyor *self, size_t part, const struct cell *parent,
                     double documents)
{
    double mean_bytes = bytes_in(self, parent) / samples_in(parent);
    shardsim_key lowest = self->sample.keys[parent->first];
    if (lowest == self->sample.keys[parent->end - 1] &&
        (part == self->selection->key->part_count || samples_in(parent) >= COMMON_RANGED)) {
        add_bucket(self, (struct key_range){lowest, lowest}, documents, mean_bytes);
        return;
    }
    struct cells cells = self->selection->key->parts[part].hashed
                             ? divide_hashed(self, part, parent, &mean_bytes)
                             : divide_ranged(self, part, parent);
    double each = documents / total_share(&cells);
    for (const struct cell *cell = cells.items; cell < cells.items + cells.count; cell++) {
        if (cell->common) {
            describe(self, part + 1, cell, each * cell->share);
        } else {
            add_bucket(self, cell->keys, each * cell->share,
                       cell->end > cell->first ? bytes_in(self, cell) / samples_in(cell)
                                               : mean_bytes);
        }
    }
    free(cells.items);
}

/* Finds the sampled documents' sizes, and the codes that they span. */
static void measure(struct surveyor *self)
{
    enum { BLOCK = 256 };
    const struct shard_key *key = self->selection->key;
    self->bytes_before = memory_allocate(self->sample.count + 1, sizeof *self->bytes_before);
    for (size_t part = 0; part < key->part_count; part++) {
        self->codes[part].first = UINT64_MAX;
    }
    for (size_t done = 0; done < self->sample.count; done += BLOCK) {
        const int64_t *documents = self->sample.documents + done;
        size_t count = (size_t)min64(BLOCK, (int64_t)(self->sample.count - done));
        int32_t sizes[BLOCK];
        documents_sizes(self->selection->documents, documents, count, sizes);
        for (size_t i = 0; i < count; i++) {
            self->bytes_before[done + i + 1] = self->bytes_before[done + i] + sizes[i];
        }
        for (size_t part = 0; part < key->part_count; part++) {
            const struct field *field = key->parts[part].field;
            struct code_span *span = &self->codes[part];
            uint64_t codes[BLOCK];
            field->type->codes(field, documents, count, codes);
            for (size_t i = 0; i < count; i++) {
                span->first = codes[i] < span->first ? codes[i] : span->first;
                span->end = codes[i] < span->end ? span->end : codes[i] + 1;
            }
        }
    }
}

/* Documents that repeat a file's rows have its mean size, which a sample would only come near. */
static void match_file_size(struct survey *survey, const struct documents *documents)
{
    uint128 bytes = (uint128)survey->documents * documents->recorded_bytes / documents->recorded;
    key_buckets_reweigh(survey->buckets, survey->bucket_count, (int64_t)bytes);
}

struct survey survey_make(const struct selection *selection, int64_t sample_size)
{
    struct surveyor self = {selection, .sample = sample_take(selection, sample_size)};
    if (self.sample.count) {
        measure(&self);
        struct cell all = {shard_key_prefix(selection->key, 0, 0), .end = self.sample.count};
        describe(&self, 0, &all, (double)self.sample.selected);
        const struct documents *documents = selection->documents;
        if (documents->recorded_bytes && self.sample.selected >= documents->recorded &&
            !selection->first && !selection->document_at) {
            match_file_size(&self.survey, documents);
        }
    }
    free(self.bytes_before);
    sample_finish(&self.sample);
    return self.survey;
}
