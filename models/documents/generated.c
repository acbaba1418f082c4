#include "models/documents/generated.h"

#include "base/numbers.h"
#include "models/documents/growth.h"
#include "models/documents/key_census.h"
#include "models/documents/varied.h"
#include "models/values/hash.h"
#include "sim/zipf.h"

#include <assert.h>
#include <endian.h>
#include <math.h>
#include <string.h>

enum { UNIQUE_BITS = 40, CODE_BITS_MAX = 62, BLOCK = 256 };

/* An ObjectId is its second, five bytes that stand for the client, and a counter. */
enum { OBJECT_ID_COUNTER_BITS = 12, OBJECT_ID_FIRST_SECOND = 1577836800 /* 2020-01-01 */ };

#define USUAL_HISTORY_NS (30 * DAY_NS)

/* A code is the generator's index, counted from the other end if the step is negative. */
struct generated {
    struct field field;
    const struct field_spec *spec;
    struct random stream;
    struct zipf zipf;
    int64_t lowest, gap; /* the number of code c is lowest + gap * c */
    size_t digits, prefix_length, text_length;
    const struct generated **parts;
    struct varied varied; /* without variants unless an insert draws the field its own way */
    int64_t preloaded, start_code; /* of a clock: the documents before the run, and its start */
};

static const struct generated *generated_of(const struct field *field)
{
    return (const struct generated *)field;
}

static void sequence_indexes(const struct field_spec *spec, const int64_t *documents, size_t count,
                             uint64_t *codes)
{
    memcpy(codes, documents, count * sizeof *codes);
    for (size_t i = 0; spec->every > 1 && i < count; i++) {
        codes[i] /= (uint64_t)spec->every;
    }
    for (size_t i = 0; spec->values && i < count; i++) {
        codes[i] %= (uint64_t)spec->values;
    }
}

/* Parts print at a fixed width, so their codes are the digits of a number that sorts as the text.
 */
static void compose_codes(const struct generated *self, const int64_t *documents, size_t count,
                          uint64_t *codes)
{
    memset(codes, 0, count * sizeof *codes);
    for (size_t p = 0; p < self->spec->part_count; p++) {
        const struct field *part = &self->parts[p]->field;
        for (size_t done = 0; done < count; done += BLOCK) {
            uint64_t digits[BLOCK];
            size_t size = count - done < BLOCK ? count - done : BLOCK;
            part->type->codes(part, documents + done, size, digits);
            for (size_t i = 0; i < size; i++) {
                codes[done + i] = codes[done + i] * part->code_count + digits[i];
            }
        }
    }
}

/* A clock counts milliseconds from its first preloaded document. */
static uint64_t clock_code(const struct generated *self, int64_t document)
{
    return document < self->preloaded
               ? (uint64_t)((uint128)self->start_code * document / self->preloaded)
               : (uint64_t)(self->start_code +
                            history_time_ns(self->varied.history, document) / MILLISECOND_NS);
}

FOR_EACH_PROCESSOR static void generated_codes(const struct field *field,
                                               const int64_t *restrict documents, size_t count,
                                               uint64_t *restrict codes)
{
    const struct generated *self = generated_of(field);
    if (self->varied.variants) {
        varied_codes(&self->varied, documents, count, codes);
        return;
    }
    switch (self->spec->generator) {
    case GENERATOR_CLOCK:
        for (size_t i = 0; i < count; i++) {
            codes[i] = clock_code(self, documents[i]);
        }
        return;
    case GENERATOR_SEQUENCE:
        sequence_indexes(self->spec, documents, count, codes);
        break;
    case GENERATOR_UNIFORM:
        for (size_t i = 0; i < count; i++) {
            codes[i] = random_below(random_at(self->stream, documents[i]), field->code_count);
        }
        break;
    case GENERATOR_ZIPF:
        for (size_t i = 0; i < count; i++) {
            codes[i] = random_at(self->stream, documents[i]);
        }
        for (size_t i = 0; i < count; i++) { /* Two short loops overlap better than one long. */
            codes[i] = zipf_draw(&self->zipf, codes[i]);
        }
        break;
    case GENERATOR_UNIQUE:
        for (size_t i = 0; i < count; i++) {
            codes[i] = random_shuffled(self->stream, (uint64_t)documents[i], UNIQUE_BITS);
        }
        break;
    case GENERATOR_COMPOSE:
        compose_codes(self, documents, count, codes);
        return;
    }
    for (size_t i = 0; self->spec->step <= 0 && i < count; i++) {
        codes[i] = self->spec->step ? field->code_count - 1 - codes[i] : 0;
    }
}

static int64_t number_of(const struct generated *self, uint64_t code)
{
    return (int64_t)((uint64_t)self->lowest + (uint64_t)self->gap * code);
}

/* Writes text_length bytes. */
static void write_text(const struct generated *self, uint64_t code, char *text)
{
    memcpy(text, self->spec->prefix, self->prefix_length);
    char *end = text + self->text_length;
    uint64_t number = (uint64_t)number_of(self, code);
    for (size_t i = 0; i < self->digits; i++, number /= 10) {
        *--end = (char)('0' + number % 10);
    }
    for (size_t p = self->spec->part_count; p-- > 0;) {
        const struct generated *part = self->parts[p];
        end -= part->text_length;
        write_text(part, code % part->field.code_count, end);
        code /= part->field.code_count;
        size_t gap = p ? strlen(self->spec->separator) : 0;
        end -= gap;
        memcpy(end, self->spec->separator, gap);
    }
}

static void write_object_id(const struct generated *self, int64_t number, char *bytes)
{
    uint32_t second =
        htobe32(OBJECT_ID_FIRST_SECOND + (uint32_t)(number >> OBJECT_ID_COUNTER_BITS));
    uint64_t rest = htobe64(self->stream.state << 24 |
                            ((uint64_t)number & ((1U << OBJECT_ID_COUNTER_BITS) - 1)));
    memcpy(bytes, &second, sizeof second);
    memcpy(bytes + sizeof second, &rest, sizeof rest);
}

static struct value integer_value(const struct field *field, uint64_t code,
                                  struct field_scratch *scratch)
{
    (void)scratch;
    const struct generated *self = generated_of(field);
    return (struct value){
        .type = self->spec->type == GENERATED_DATE ? VALUE_DATE : VALUE_INTEGER,
        .integer = number_of(self, code),
    };
}

static struct value string_value(const struct field *field, uint64_t code,
                                 struct field_scratch *scratch)
{
    const struct generated *self = generated_of(field);
    write_text(self, code, scratch->bytes);
    return (struct value){VALUE_STRING, (uint32_t)self->text_length, .bytes = scratch->bytes};
}

static struct value object_id_value(const struct field *field, uint64_t code,
                                    struct field_scratch *scratch)
{
    const struct generated *self = generated_of(field);
    write_object_id(self, number_of(self, code), scratch->bytes);
    return (struct value){VALUE_OBJECT_ID, 12, .bytes = scratch->bytes};
}

/* The share of the documents whose code is below this one, and in `own` of those that have it. The
 * parts are taken to be independent. */
static double composed_below(const struct generated *self, uint64_t code, int64_t documents,
                             double *own)
{
    double below = 0;
    *own = 1;
    for (size_t p = self->spec->part_count; p-- > 0; code /= self->parts[p]->field.code_count) {
        const struct field *part = &self->parts[p]->field;
        uint64_t digit = code % part->code_count;
        double share = part->type->share(part, digit, digit, documents);
        below = below * share + (digit ? part->type->share(part, 0, digit - 1, documents) : 0);
        *own *= share;
    }
    return below;
}

static double composed_share(const struct generated *self, uint64_t first, uint64_t last,
                             int64_t documents)
{
    double own, before = composed_below(self, first, documents, &own);
    double between = first == last ? 0 : composed_below(self, last, documents, &own) - before;
    return fmin(1, fmax(between, 0) + own);
}

static double generated_share(const struct field *field, uint64_t first, uint64_t last,
                              int64_t documents)
{
    const struct generated *self = generated_of(field);
    const struct field_spec *spec = self->spec;
    double codes = (double)(last - first + 1);
    if (spec->generator == GENERATOR_COMPOSE) {
        return composed_share(self, first, last, documents);
    }
    if (self->varied.variants) {
        return varied_share(&self->varied, first, last, documents);
    }
    if (spec->generator == GENERATOR_CLOCK) {
        return (double)(field_documents_below(field, last + 1, documents) -
                        field_documents_below(field, first, documents)) /
               (double)max64(documents, 1);
    }
    if (spec->step == 0) {
        return 1;
    }
    uint64_t index = spec->step > 0 ? first : field->code_count - 1 - last;
    if (spec->generator == GENERATOR_ZIPF) {
        return zipf_share(&self->zipf, index, index + last - first);
    }
    double used = (double)field->code_count;
    if (spec->generator == GENERATOR_SEQUENCE) {
        used = min_real(used, (double)max64(documents, 1) / (double)spec->every);
    }
    return max_real(0, min_real(codes, used - (double)index)) / used;
}

static uint64_t generated_reach(const struct field *field, uint64_t code, int64_t width)
{
    const struct generated *self = generated_of(field);
    return code + (uint64_t)(self->gap > 1 ? (width - 1) / self->gap : width - 1);
}

/* For the types of a fixed size, without making each value. */
FOR_EACH_PROCESSOR static void generated_hashes(const struct field *field, const uint64_t *codes,
                                                size_t count, int64_t *hashes)
{
    const struct generated *self = generated_of(field);
    struct field_scratch scratch;
    struct value first = field->type->value(field, count ? *codes : 0, &scratch);
    enum value_type type = first.type;
    if (count == 1) { /* That has a quicker way for one. */
        hash_values(&first, 1, hashes);
        return;
    }
    for (size_t done = 0; done < count; done += BLOCK) {
        uint64_t payloads[2 * BLOCK];
        size_t size = count - done < BLOCK ? count - done : BLOCK;
        for (size_t i = 0; type == VALUE_OBJECT_ID && i < size; i++) {
            write_object_id(self, number_of(self, codes[done + i]), (char *)payloads + 12 * i);
        }
        for (size_t i = 0; type != VALUE_OBJECT_ID && i < size; i++) {
            payloads[i] = htole64((uint64_t)number_of(self, codes[done + i]));
        }
        hash_payloads(type, payloads, size, hashes + done);
    }
}

static void short_text_hashes(const struct field *field, const uint64_t *codes, size_t count,
                              int64_t *hashes)
{
    const struct generated *self = generated_of(field);
    for (size_t done = 0; done < count; done += BLOCK) {
        char rows[BLOCK][HASH_ROW_BYTES];
        size_t size = count - done < BLOCK ? count - done : BLOCK;
        memset(rows, 0, size * sizeof *rows);
        for (size_t i = 0; i < size; i++) {
            write_text(self, codes[done + i], rows[i]);
        }
        hash_texts(rows, self->text_length, size, hashes + done);
    }
}

#define GENERATED_TYPE(value_of, hashes_of)                                                        \
    {                                                                                              \
        .codes = generated_codes, .value = (value_of), .share = generated_share,                   \
        .reach = generated_reach, .hashes = (hashes_of)                                            \
    }

static const struct field_type types[] = {
    [GENERATED_INTEGER] = GENERATED_TYPE(integer_value, generated_hashes),
    [GENERATED_DATE] = GENERATED_TYPE(integer_value, generated_hashes),
    [GENERATED_STRING] = GENERATED_TYPE(string_value, NULL),
    [GENERATED_OBJECT_ID] = GENERATED_TYPE(object_id_value, generated_hashes),
};

static const struct field_type short_text_type = GENERATED_TYPE(string_value, short_text_hashes);

static bool init_composed(struct generated *self, const struct documents *earlier,
                          struct arena *arena, struct error *error)
{
    const struct field_spec *spec = self->spec;
    self->field.type = &types[GENERATED_STRING];
    self->field.code_count = 1;
    self->parts = arena_allocate(arena, spec->part_count, sizeof *self->parts);
    for (size_t p = 0; p < spec->part_count; p++) {
        const struct generated *part = generated_of(documents_field(earlier, spec->parts[p]));
        if (part->lowest < 0) {
            return error_input(error, "its part %s can be negative; give that a start of 0 or more",
                               part->field.name);
        }
        if (part->field.code_count > (UINT64_C(1) << CODE_BITS_MAX) / self->field.code_count) {
            return error_input(error,
                               "its parts have over 2^62 combinations; give them fewer values");
        }
        self->parts[p] = part;
        self->field.code_count *= part->field.code_count;
        self->text_length += part->text_length + (p ? strlen(spec->separator) : 0);
    }
    self->field.monotonic = self->parts[0]->field.monotonic;
    return true;
}

static size_t count_digits(int64_t number)
{
    return number < 10 ? 1 : 1 + count_digits(number / 10);
}

static bool init_numbered(struct generated *self, int64_t bound, struct arena *arena,
                          struct error *error)
{
    const struct field_spec *spec = self->spec;
    int64_t indexes = spec->values;
    if (spec->generator == GENERATOR_SEQUENCE) {
        int64_t steps = (max64(bound, 1) - 1) / spec->every + 1;
        self->field.monotonic = spec->step && steps > 1 && (!indexes || steps <= indexes);
        self->field.ordered = self->field.monotonic && spec->step > 0;
        indexes = indexes ? indexes : steps;
    } else if (spec->generator == GENERATOR_UNIQUE) {
        indexes = INT64_C(1) << UNIQUE_BITS;
    } else if (spec->generator == GENERATOR_ZIPF) {
        zipf_init(&self->zipf, (uint64_t)indexes, spec->exponent, arena);
    }
    int64_t last;
    if (indexes > INT64_C(1) << CODE_BITS_MAX || spec->step == INT64_MIN ||
        __builtin_mul_overflow(spec->step, indexes - 1, &last) ||
        __builtin_add_overflow(spec->start, last, &last)) {
        return error_input(error,
                           "its values pass the 64-bit range; lower its start, step or values");
    }
    self->field.type = &types[spec->type];
    self->field.code_count = spec->step ? (uint64_t)indexes : 1;
    self->lowest = min64(spec->start, last);
    self->gap = spec->step < 0 ? -spec->step : spec->step;
    int64_t highest = max64(spec->start, last);
    if (self->lowest < 0 && (spec->type == GENERATED_STRING || spec->type == GENERATED_OBJECT_ID)) {
        return error_input(
            error, "its numbers fall below 0, which this type cannot hold; raise its start");
    }
    if (spec->type == GENERATED_OBJECT_ID &&
        highest >> OBJECT_ID_COUNTER_BITS > UINT32_MAX - OBJECT_ID_FIRST_SECOND) {
        return error_input(
            error,
            "its numbers pass 10^13, too many for an ObjectId; lower its start, step or values");
    }
    self->digits = count_digits(highest);
    self->text_length += self->digits;
    return true;
}

/* The preloaded documents of a collection that expires are those that it would have kept. */
static int64_t history_ns(const struct field_spec *spec, const struct collection_spec *collection)
{
    if (spec->history_ns) {
        return spec->history_ns;
    }
    for (size_t i = 0; i < collection->ttl_index_count; i++) {
        if (strcmp(collection->ttl_indexes[i].field, spec->name) == 0) {
            return collection->ttl_indexes[i].expire_after_ns;
        }
    }
    return USUAL_HISTORY_NS;
}

static void init_clock(struct generated *self, const struct collection_spec *collection)
{
    self->preloaded = collection->preloaded_documents;
    self->start_code = self->preloaded ? history_ns(self->spec, collection) / MILLISECOND_NS : 0;
    self->lowest = self->spec->start - self->start_code;
    self->gap = 1;
    self->field.type = &types[GENERATED_DATE];
    self->field.code_count = (uint64_t)(self->start_code + TIME_MAX_NS / MILLISECOND_NS + 1);
    self->field.monotonic = self->field.ordered = true;
    self->digits = count_digits(number_of(self, self->field.code_count - 1));
    self->text_length += self->digits;
}

static const struct field_spec *spec_in(const struct operation_spec *insert, const char *name)
{
    for (size_t i = 0; i < insert->field_count; i++) {
        if (strcmp(insert->fields[i].name, name) == 0) {
            return &insert->fields[i];
        }
    }
    return NULL;
}

static uint64_t common_divisor(uint64_t a, uint64_t b)
{
    return b ? common_divisor(b, a % b) : a;
}

/* Widens the field's codes until they have every value of every variant. */
static bool unite_variants(struct generated *self, size_t count, struct error *error)
{
    struct variant *variants = self->varied.variants;
    int64_t highest = self->lowest;
    for (size_t v = 0; v < count; v++) {
        const struct generated *own = generated_of(variants[v].field);
        self->lowest = min64(self->lowest, own->lowest);
        highest = max64(highest, number_of(own, own->field.code_count - 1));
    }
    uint64_t gap = 0;
    for (size_t v = 0; v < count; v++) {
        const struct generated *own = generated_of(variants[v].field);
        variants[v].offset = (uint64_t)own->lowest - (uint64_t)self->lowest;
        gap = common_divisor(common_divisor(gap, (uint64_t)max64(own->gap, 1)), variants[v].offset);
    }
    for (size_t v = 0; v < count; v++) {
        variants[v].offset /= gap;
        variants[v].scale = (uint64_t)max64(generated_of(variants[v].field)->gap, 1) / gap;
    }
    assert(gap > 0);
    uint64_t last_code = ((uint64_t)highest - (uint64_t)self->lowest) / gap;
    self->gap = (int64_t)gap;
    self->field.code_count = last_code + 1;
    self->field.monotonic = self->field.ordered = false;
    self->digits = count_digits(highest);
    self->text_length = self->prefix_length + self->digits;
    return !(last_code >> CODE_BITS_MAX) ||
           error_input(error, "with those of the inserts, its values span over 2^62 steps; bring "
                              "their starts closer together");
}

static bool init_variants(struct generated *self, int64_t bound, struct arena *arena,
                          struct error *error)
{
    const struct history *history = self->varied.history;
    size_t count = history ? history->insert_count + 1 : 1;
    struct generated *usual = arena_allocate(arena, 1, sizeof *usual);
    struct variant *variants = arena_allocate(arena, count, sizeof *variants);
    *usual = *self;
    for (size_t v = 0; v < count; v++) {
        const struct field_spec *spec =
            v ? spec_in(history->inserts[v - 1], self->field.name) : NULL;
        struct generated *own = usual;
        if (spec) {
            own = arena_allocate(arena, 1, sizeof *own);
            *own = (struct generated){.spec = spec, .stream = self->stream};
            self->varied.variants = variants;
            if (!init_numbered(own, bound, arena, error)) {
                return false;
            }
        }
        variants[v].field = &own->field;
    }
    return !self->varied.variants || unite_variants(self, count, error);
}

static bool init_field(struct generated *self, const struct collection_spec *collection,
                       const struct documents *earlier, int64_t bound, struct arena *arena,
                       struct error *error)
{
    self->prefix_length = self->text_length = strlen(self->spec->prefix);
    self->varied.history = earlier->history;
    if (self->spec->generator == GENERATOR_CLOCK) {
        init_clock(self, collection);
    } else if (self->spec->generator == GENERATOR_COMPOSE
                   ? !init_composed(self, earlier, arena, error)
                   : !init_numbered(self, bound, arena, error) ||
                         !init_variants(self, bound, arena, error)) {
        return false;
    }
    if (self->field.type == &types[GENERATED_STRING] && self->text_length <= HASH_TEXT_MAX) {
        self->field.type = &short_text_type;
    }
    return self->text_length <= FIELD_SCRATCH_BYTES ||
           error_input(error, "its text is %zu bytes long and the limit is %d; shorten the prefix",
                       self->text_length, FIELD_SCRATCH_BYTES);
}

const struct documents *documents_of(const struct scenario *scenario,
                                     const struct collection_spec *collection, struct arena *arena,
                                     struct error *error)
{
    if (collection->source) {
        return growth_allow(key_census_apply(collection->source, scenario, collection, arena),
                            scenario, collection, arena);
    }
    struct documents *documents = arena_allocate(arena, 1, sizeof *documents);
    const struct field **fields = arena_allocate(arena, collection->field_count, sizeof *fields);
    *documents =
        (struct documents){.fields = fields, .mean_size_bytes = collection->document_size_bytes};
    documents->history = history_create(scenario, collection, arena);
    int64_t bound = documents_bound(scenario, collection);
    for (size_t i = 0; i < collection->field_count; i++) {
        struct generated *self = arena_allocate(arena, 1, sizeof *self);
        self->spec = &collection->fields[i];
        self->field.name = self->spec->name;
        self->stream = random_stream(
            random_stream(collection_seed(scenario, collection), "field").state, self->spec->name);
        if (!init_field(self, collection, documents, bound, arena, error)) {
            error_prepend_key(error, self->spec->name);
            error_prepend_key(error, "fields");
            if (collection->namespace) {
                error_prepend_key(error, collection->namespace);
            }
            error_prepend_key(error, collection->namespace ? "collections" : "collection");
            return NULL;
        }
        fields[documents->field_count++] = &self->field;
    }
    return growth_allow(key_census_apply(documents, scenario, collection, arena), scenario,
                        collection, arena);
}
