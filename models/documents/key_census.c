#include "models/documents/key_census.h"

#include "base/numbers.h"
#include "models/documents/generated.h"
#include "models/documents/landscape.h"
#include "sim/random.h"

#include <math.h>
#include <string.h>

/* Besides its codes, a field of a key needs bits for MinKey and MaxKey. */
enum { WIDTH_MIN = 1 << 12, HASH_BITS = 64, SPARE_BITS = 3, CODE_BITS_MAX = 60 };

/* A row's documents agree on the fields before `part`, and have any value in those after it. */
struct tract {
    int64_t before; /* documents in earlier rows */
    size_t part;
    uint64_t end; /* of the codes in `part`, which start at the row's own */
};

struct key_census {
    const struct collection_spec *collection;
    struct counted_field *fields;
    struct tract *tracts; /* one for each row, and one for what a rising key has yet to bring */
    uint64_t *codes;      /* for each tract, one for each field */
    size_t part_count, row_count;
    int64_t documents, future;
    struct random stream;
};

struct counted_field {
    struct field field;
    const struct key_census *census;
    struct landscape landscape;
    size_t part;
    struct random stream;
};

static const struct counted_field *counted_of(const struct field *field)
{
    return (const struct counted_field *)field;
}

static int64_t documents_in(const struct key_census *census, size_t tract)
{
    return tract < census->row_count ? census->collection->census[tract].documents : census->future;
}

static struct code_span span_in(const struct key_census *census, size_t tract, size_t part)
{
    const struct tract *own = &census->tracts[tract];
    uint64_t first = census->codes[tract * census->part_count + part];
    return part < own->part    ? (struct code_span){first, first + 1}
           : part == own->part ? (struct code_span){first, own->end}
                               : (struct code_span){0, census->fields[part].field.code_count};
}

/* A collection that is still empty shows nothing of where keys fall, so each row gets as many. */
static size_t tract_of(const struct key_census *census, int64_t rank, int64_t document)
{
    if (!census->documents && !census->collection->rising) {
        return random_below(random_at(census->stream, document), census->row_count);
    }
    size_t tract = 0;
    for (size_t left = census->row_count + 1; left > 1; left -= left / 2) {
        tract += census->tracts[tract + left / 2].before <= rank ? left / 2 : 0;
    }
    return tract;
}

static void counted_codes(const struct field *field, const int64_t *documents, size_t count,
                          uint64_t *codes)
{
    const struct counted_field *self = counted_of(field);
    const struct key_census *census = self->census;
    for (size_t i = 0; i < count; i++) {
        int64_t rank = census->collection->rising
                           ? min64(documents[i], census->documents + census->future - 1)
                           : (int64_t)random_below(random_at(census->stream, documents[i]),
                                                   (uint64_t)census->documents);
        size_t tract = tract_of(census, rank, documents[i]);
        struct code_span span = span_in(census, tract, self->part);
        uint64_t width = span.end - span.first;
        bool in_turn = census->collection->rising && self->part == census->tracts[tract].part;
        codes[i] = span.first +
                   (in_turn ? (uint64_t)((uint128)width * (rank - census->tracts[tract].before) /
                                         max64(1, documents_in(census, tract)))
                            : random_below(random_at(self->stream, documents[i]), width));
    }
}

static struct value counted_value(const struct field *field, uint64_t code,
                                  struct field_scratch *scratch)
{
    return landscape_value(&counted_of(field)->landscape, code, scratch);
}

/* By the first field, and with those that are yet to come. */
static double documents_below(const struct key_census *census, uint64_t code)
{
    size_t tract = 0;
    for (size_t high = census->row_count; tract < high;) {
        size_t middle = (tract + high) / 2;
        if (span_in(census, middle, 0).end <= code) {
            tract = middle + 1;
        } else {
            high = middle;
        }
    }
    struct code_span span = span_in(census, tract, 0);
    double share = ((double)code - (double)span.first) / (double)(span.end - span.first);
    return (double)census->tracts[tract].before +
           fmin(1, fmax(0, share)) * (double)documents_in(census, tract);
}

static double counted_share(const struct field *field, uint64_t first, uint64_t last,
                            int64_t documents)
{
    const struct key_census *census = counted_of(field)->census;
    if (counted_of(field)->part) {
        return (double)(last - first + 1) / (double)field->code_count;
    }
    double all = (double)max64(1, census->collection->rising ? documents : census->documents);
    return (fmin(all, documents_below(census, last + 1)) -
            fmin(all, documents_below(census, first))) /
           all;
}

static struct code_span counted_narrow(const struct field *field, const struct value *value)
{
    const struct landscape *landscape = &counted_of(field)->landscape;
    size_t anchor = landscape_anchor_from(landscape, value);
    uint64_t end = landscape->codes[anchor];
    bool known = anchor < landscape->count && !value_compare(&landscape->anchors[anchor], value);
    return (struct code_span){known || !anchor ? end : landscape->codes[anchor - 1], end};
}

static double counted_missed_share(const struct field *field, int64_t documents)
{
    (void)field;
    return 1 / (double)max64(1, documents);
}

static void own_hashes(const struct field *field, const uint64_t *codes, size_t count,
                       int64_t *hashes)
{
    for (size_t i = 0; i < count; i++) {
        struct field_scratch scratch;
        hashes[i] = counted_value(field, codes[i], &scratch).integer;
    }
}

#define COUNTED_TYPE(hashes_of)                                                                    \
    {                                                                                              \
        .codes = counted_codes, .value = counted_value, .share = counted_share,                    \
        .narrow = counted_narrow, .missed_share = counted_missed_share, .hashes = (hashes_of)      \
    }

static const struct field_type ranged_type = COUNTED_TYPE(NULL),
                               hashed_type = COUNTED_TYPE(own_hashes);

/* The values that the census and the zones show of one field. */
static struct landscape known_values(const struct collection_spec *collection, size_t part,
                                     struct arena *arena)
{
    size_t count = 0;
    struct value *values = arena_allocate(
        arena, collection->census_count + 2 * collection->zone_range_count + 2 + LANDSCAPE_SPARE,
        sizeof *values);
    for (size_t i = 0; i < collection->census_count; i++) {
        values[count++] = collection->census[i].min.values[part];
    }
    for (size_t i = 0; i < collection->zone_range_count; i++) {
        values[count++] = collection->zone_ranges[i].min.values[part];
        values[count++] = collection->zone_ranges[i].max.values[part];
    }
    if (collection->shard_key.fields[part].hashed) {
        values[count++] = (struct value){VALUE_INTEGER, .integer = INT64_MIN};
        values[count++] = (struct value){VALUE_INTEGER, .integer = INT64_MAX};
    }
    return landscape_of(values, count);
}

/* The first and the last row have open ends. Their keys are taken to be as dense as the others. */
static struct landscape_reach reach_of(const struct key_census *census, size_t part)
{
    double first = (double)documents_in(census, 0);
    double last = (double)documents_in(census, census->row_count - 1);
    double inner = fmax(1, (double)census->documents - first - last);
    double row = 1 / (double)census->row_count;
    int64_t all = census->documents + census->future;
    return (struct landscape_reach){
        .below = part ? row : fmax(first, 1) / inner,
        .above = part ? row : fmax(last, 1) / inner,
        .steps = 2 * all,
        .distinct = part && !strcmp(census->fields[part].field.name, "_id") ? 2 * all : 0,
    };
}

static int bits_for_each(const struct key_pattern *key)
{
    int hashed = 0;
    for (size_t i = 0; i < key->field_count; i++) {
        hashed += key->fields[i].hashed;
    }
    int64_t bits =
        (KEY_BITS_MAX - HASH_BITS * hashed) / max64(1, (int64_t)key->field_count - hashed);
    return (int)min64(CODE_BITS_MAX, max64(1, bits - SPARE_BITS));
}

/* Returns the code at which the present documents' values end. */
static uint64_t field_init(struct key_census *census, size_t part, struct arena *arena)
{
    const struct key_pattern *key = &census->collection->shard_key;
    bool hashed = key->fields[part].hashed, rises = census->collection->rising && !part;
    struct counted_field *self = &census->fields[part];
    *self = (struct counted_field){
        .field = {hashed ? &hashed_type : &ranged_type, key->fields[part].name, .monotonic = rises,
                  .ordered = rises},
        .census = census,
        .landscape = known_values(census->collection, part, arena),
        .part = part,
        .stream = random_substream(census->stream, (int64_t)part),
    };
    struct landscape *landscape = &self->landscape;
    landscape->ends = hashed;
    if (!hashed) {
        landscape_extend(landscape, reach_of(census, part), arena);
    }
    size_t top = landscape->count - 1;
    bool extended = landscape->ends;
    if (rises) {
        double growth = (double)census->future / (double)max64(1, census->documents);
        landscape_extend(landscape,
                         (struct landscape_reach){.above = growth, .steps = census->future}, arena);
    }
    landscape_number(landscape,
                     (uint64_t)max64(WIDTH_MIN, 4 * (census->documents + census->future)),
                     hashed ? CODE_BITS_MAX : bits_for_each(key), arena);
    self->field.code_count = landscape->codes[landscape->count];
    /* Without an anchor above the known ones, the highest one's own codes have to do. */
    return extended ? landscape->codes[top]
                    : (landscape->codes[top] + landscape->codes[top + 1] + 1) / 2;
}

/* MinKey is -1, and MaxKey the end of the present values. */
static void encode(const struct key_census *census, size_t row, const uint64_t *ends,
                   int64_t *codes)
{
    for (size_t part = 0; part < census->part_count; part++) {
        const struct landscape *landscape = &census->fields[part].landscape;
        const struct value *value =
            row < census->row_count ? &census->collection->census[row].min.values[part] : NULL;
        codes[part] = !value || value->type == VALUE_MAX_KEY ? (int64_t)ends[part]
                      : value->type == VALUE_MIN_KEY
                          ? -1
                          : (int64_t)landscape->codes[landscape_anchor_from(landscape, value)];
    }
}

/* The first code of a field whose keys are all at or above `low`, given the fields before it. */
static int64_t first_code_from(const struct key_census *census, const int64_t *low, size_t part)
{
    return max64(0, low[part] + (part + 1 < census->part_count && low[part + 1] >= 0));
}

/* Finds a stretch of one field's codes whose keys all lie from `low` up to `high`: between the two
 * in the first field in which they differ, or else just above `low`, or else just below `high`. */
static void place_tract(struct key_census *census, size_t row, const int64_t *low,
                        const int64_t *high, const uint64_t *ends)
{
    size_t count = census->part_count, part = 0;
    while (part + 1 < count && low[part] == high[part]) {
        part++;
    }
    const int64_t *fixed = low;
    int64_t first = first_code_from(census, low, part), end = high[part];
    if (first >= end && part + 1 < count) {
        bool above = low[part] >= 0 && low[part + 1] < (int64_t)ends[part + 1];
        fixed = above ? low : high;
        part++;
        first = above ? first_code_from(census, low, part) : 0;
        end = above ? (int64_t)ends[part] : high[part];
    }
    if (first >= end || census->collection->census[row].one_key) {
        fixed = low;
        part = count - 1;
        first = low[part];
        end = 0;
    }
    uint64_t *codes = &census->codes[row * count];
    for (size_t i = 0; i <= part; i++) {
        codes[i] = (uint64_t)min64(max64(0, i < part ? fixed[i] : first),
                                   (int64_t)census->fields[i].field.code_count - 1);
    }
    census->tracts[row].part = part;
    census->tracts[row].end = (uint64_t)max64(end, (int64_t)codes[part] + 1);
    census->tracts[row + 1].before = census->tracts[row].before + documents_in(census, row);
}

static void place_tracts(struct key_census *census, const uint64_t *ends)
{
    int64_t low[KEY_FIELDS_MAX], high[KEY_FIELDS_MAX] = {0};
    encode(census, 0, ends, high);
    for (size_t row = 0; row < census->row_count; row++) {
        memcpy(low, high, sizeof low);
        encode(census, row + 1, ends, high);
        place_tract(census, row, low, high, ends);
    }
    const struct landscape *lead = &census->fields->landscape;
    uint64_t top = lead->codes[lead->count - 1], all = lead->codes[lead->count];
    census->codes[census->row_count * census->part_count] = ends[0] < all ? ends[0] : all - 1;
    census->tracts[census->row_count].end = top > ends[0] ? top : all;
}

const struct documents *key_census_apply(const struct documents *documents,
                                         const struct scenario *scenario,
                                         const struct collection_spec *collection,
                                         struct arena *arena)
{
    if (!collection->census_count) {
        return documents;
    }
    size_t parts = collection->shard_key.field_count, rows = collection->census_count;
    struct key_census *census = arena_allocate(arena, 1, sizeof *census);
    *census = (struct key_census){
        .collection = collection,
        .fields = arena_allocate(arena, parts, sizeof *census->fields),
        .tracts = arena_allocate(arena, rows + 1, sizeof *census->tracts),
        .codes = arena_allocate(arena, (rows + 1) * parts, sizeof *census->codes),
        .part_count = parts,
        .row_count = rows,
        .documents = collection->preloaded_documents,
        .future = max64(1, documents_bound(scenario, collection) - collection->preloaded_documents),
        .stream = random_stream(collection_seed(scenario, collection), "census"),
    };
    struct documents *counted = arena_allocate(arena, 1, sizeof *counted);
    const struct field **fields =
        arena_allocate(arena, parts + documents->field_count, sizeof *fields);
    *counted = *documents;
    counted->fields = fields;
    uint64_t ends[KEY_FIELDS_MAX] = {0};
    for (counted->field_count = 0; counted->field_count < parts; counted->field_count++) {
        ends[counted->field_count] = field_init(census, counted->field_count, arena);
        fields[counted->field_count] = &census->fields[counted->field_count].field;
    }
    place_tracts(census, ends);
    for (size_t i = 0; i < documents->field_count; i++) {
        if (!documents_field(counted, documents->fields[i]->name)) {
            fields[counted->field_count++] = documents->fields[i];
        }
    }
    return counted;
}

struct key_range key_census_keys(const struct shard_key *key, size_t row)
{
    const struct key_census *census = counted_of(key->parts->field)->census;
    struct key_range keys = {0};
    for (size_t part = 0; part < key->part_count; part++) {
        struct code_span span = span_in(census, row, part);
        keys.first = shard_key_with_code(key, keys.first, part, span.first);
        keys.last = shard_key_with_code(key, keys.last, part, span.end - 1);
    }
    return keys;
}
