#include "study/advise/traits.h"

#include "data/growth/unseen.h"
#include "models/values/hash.h"

#include <math.h>
#include <stdlib.h>

/* Values that occur once grow alike, so a few speak for the rest. */
enum { SINGLES_FOLLOWED = 4096, BLOCK = 1024 };

/* The file's documents in the order of the key's index: by value, then by number. */
struct key_index {
    const struct subject *subject;
    size_t count, part_count;
    const struct field *recorded[KEY_FIELDS_MAX], *grown[KEY_FIELDS_MAX];
    uint32_t *codes[KEY_FIELDS_MAX]; /* of each document */
    uint32_t *order;
    struct unseen unseen; /* of a compound key's values */
};

/* A hash drops a number's fraction, so such numbers get the first code of their whole part. */
static uint32_t *merged_codes(const struct field *field, bool hashed)
{
    uint32_t *merged = memory_allocate(field->code_count, sizeof *merged);
    struct value last = {.type = VALUE_MAX_KEY};
    for (uint32_t code = 0; code < field->code_count; code++) {
        struct field_scratch scratch;
        struct value value = hashed ? field->type->value(field, code, &scratch) : last;
        if (value.type == VALUE_REAL) {
            value = (struct value){VALUE_INTEGER, .integer = hash_whole_number(&value)};
        }
        bool same = value.type == VALUE_INTEGER && last.type == VALUE_INTEGER &&
                    value.integer == last.integer;
        merged[code] = same ? merged[code - 1] : code;
        last = value;
    }
    return merged;
}

static uint32_t *codes_of(const struct field *field, bool hashed, size_t count)
{
    uint32_t *codes = memory_allocate(count, sizeof *codes);
    uint32_t *merged = merged_codes(field, hashed);
    for (size_t start = 0; start < count; start += BLOCK) {
        int64_t documents[BLOCK];
        uint64_t block[BLOCK];
        size_t size = count - start < BLOCK ? count - start : BLOCK;
        for (size_t i = 0; i < size; i++) {
            documents[i] = (int64_t)(start + i);
        }
        field->type->codes(field, documents, size, block);
        for (size_t i = 0; i < size; i++) {
            codes[start + i] = merged[block[i]];
        }
    }
    free(merged);
    return codes;
}

/* A counting sort, which keeps the order of documents with equal codes. */
static void sort_by_part(struct key_index *index, size_t part)
{
    const uint32_t *codes = index->codes[part];
    size_t code_count = index->recorded[part]->code_count;
    uint32_t *starts = memory_allocate(code_count + 1, sizeof *starts);
    uint32_t *sorted = memory_allocate(index->count, sizeof *sorted);
    for (size_t i = 0; i < index->count; i++) {
        starts[codes[i] + 1]++;
    }
    for (size_t code = 0; code < code_count; code++) {
        starts[code + 1] += starts[code];
    }
    for (uint32_t i = 0; i < index->count; i++) {
        uint32_t document = index->order ? index->order[i] : i;
        sorted[starts[codes[document]]++] = document;
    }
    free(starts);
    free(index->order);
    index->order = sorted;
}

static bool same_key(const struct key_index *index, uint32_t a, uint32_t b)
{
    size_t part = 0;
    while (part < index->part_count && index->codes[part][a] == index->codes[part][b]) {
        part++;
    }
    return part == index->part_count;
}

/* One value of the key, as the collection grows. */
struct followed {
    int64_t frequency; /* in the file */
    uint64_t grown_codes[KEY_FIELDS_MAX];
    double recorded_shares[KEY_FIELDS_MAX]; /* of each field's value */
};

static struct followed followed_of(const struct key_index *index, struct common_value common)
{
    struct followed followed;
    followed.frequency = common.frequency;
    for (size_t part = 0; part < index->part_count; part++) {
        const struct field *field = index->recorded[part];
        struct field_scratch scratch;
        uint64_t code;
        field->type->codes(field, &common.document, 1, &code);
        struct value value = field->type->value(field, code, &scratch);
        followed.grown_codes[part] = field_code_from(index->grown[part], &value);
        followed.recorded_shares[part] =
            field->type->share(field, code, code, (int64_t)index->count);
    }
    return followed;
}

/* The part of its share of the file that a value keeps in a collection of this size. The field
 * that gains the most new values decides, unless new combinations of them thin it out more. */
static double dilution(const struct key_index *index, const struct followed *value, double bytes)
{
    int64_t documents = subject_documents_in(index->subject, (int64_t)bytes);
    double passes = (double)documents / (double)index->count;
    if (passes <= 1) {
        return 1;
    }
    double least =
        index->part_count == 1
            ? 1
            : 1 / fmin(unseen_spread(&index->unseen, (uint32_t)value->frequency), passes);
    for (size_t part = 0; part < index->part_count; part++) {
        const struct field *field = index->grown[part];
        uint64_t code = value->grown_codes[part];
        least = fmin(least, field->type->share(field, code, code, documents) /
                                value->recorded_shares[part]);
    }
    return fmax(least, 1 / passes);
}

static double bytes_with(const struct key_index *index, const struct followed *value, double bytes)
{
    return bytes * (double)value->frequency / (double)index->count * dilution(index, value, bytes);
}

static void follow_value(const struct key_index *index, struct common_value common,
                         struct key_traits *traits)
{
    const struct subject *subject = index->subject;
    struct followed value = followed_of(index, common);
    double size = (double)subject->size_bytes, chunk = (double)subject->chunk_size_bytes;
    double kept = dilution(index, &value, size);
    double share = kept * (double)value.frequency / (double)index->count;
    traits->grown_distinct += 1 / kept;
    traits->jumbo_chunks += share * size > chunk ? 1 / kept : 0;
    traits->largest_share = fmax(traits->largest_share, share);

    double high = fmin(traits->first_jumbo_bytes, (double)subject_horizon_bytes(subject));
    if (high * share > chunk / 2 && bytes_with(index, &value, high) > chunk) {
        for (double low = chunk; high > 1.001 * low;) {
            double middle = sqrt(low * high);
            *(bytes_with(index, &value, middle) > chunk ? &high : &low) = middle;
        }
        traits->first_jumbo_bytes = high;
    }
}

/* The end of the run of documents with one value that begins at `start` in the index. */
static size_t value_end(const struct key_index *index, size_t start)
{
    size_t end = start + 1;
    while (end < index->count && same_key(index, index->order[start], index->order[end])) {
        end++;
    }
    return end;
}

static void estimate_combinations(struct key_index *index)
{
    for (size_t start = 0, end; start < index->count; start = end) {
        end = value_end(index, start);
        if (end - start <= UNSEEN_FREQUENCY_MAX) {
            index->unseen.values_seen[end - start]++;
        }
    }
    unseen_estimate(&index->unseen);
}

static void rank_value(struct common_value value, struct common_value *common)
{
    for (size_t i = 0; i < COMMON_VALUES; i++) {
        if (value.frequency > common[i].frequency) {
            for (size_t j = COMMON_VALUES - 1; j > i; j--) {
                common[j] = common[j - 1];
            }
            common[i] = value;
            return;
        }
    }
}

static void count_values(const struct key_index *index, struct key_traits *traits)
{
    size_t singles = 0;
    for (size_t start = 0, end; start < index->count; start = end) {
        end = value_end(index, start);
        struct common_value value = {index->order[start], (int64_t)(end - start)};
        traits->distinct++;
        rank_value(value, traits->common);
        if (value.frequency > 1 || singles++ < SINGLES_FOLLOWED) {
            follow_value(index, value, traits);
        }
    }
    traits->jumbo_chunks = round(traits->jumbo_chunks);
}

/* The server gives 0 for a key that starts hashed or has one value, and nothing for a key that is
 * hashed further on. */
static double correlation_of(const struct key_index *index, const struct key_pattern *key,
                             int64_t distinct)
{
    for (size_t part = 0; part < key->field_count; part++) {
        if (key->fields[part].hashed) {
            return part ? NAN : 0;
        }
    }
    double n = (double)index->count, squares = 0;
    for (size_t i = 0; i < index->count; i++) {
        double distance = (double)index->order[i] - (double)i;
        squares += distance * distance;
    }
    return distinct > 1 ? 1 - 6 * squares / (n * (n * n - 1)) : 0;
}

struct key_traits traits_of(const struct subject *subject, const struct key_pattern *key)
{
    struct key_index index = {.subject = subject,
                              .count = (size_t)subject->file.document_count,
                              .part_count = key->field_count};
    size_t part = key->field_count;
    do {
        const struct key_field *field = &key->fields[--part];
        index.recorded[part] = documents_field(subject->recorded, field->name);
        index.grown[part] = documents_field(subject->grown.documents, field->name);
        index.codes[part] = codes_of(index.recorded[part], field->hashed, index.count);
        sort_by_part(&index, part);
    } while (part);
    struct key_traits traits = {.first_jumbo_bytes = INFINITY};
    if (key->field_count > 1) {
        estimate_combinations(&index);
    }
    count_values(&index, &traits);
    traits.correlation = correlation_of(&index, key, traits.distinct);
    for (part = 0; part < key->field_count; part++) {
        free(index.codes[part]);
    }
    free(index.order);
    return traits;
}
