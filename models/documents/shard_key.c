#include "models/documents/shard_key.h"

#include "base/numbers.h"
#include "models/documents/generated.h"

#include <stdlib.h>
#include <string.h>

/* In a ranged field, code c has the place (c + 1) << gap_bits, and MinKey has place 0. Landmarks
 * take the places that follow the code below them. In a hashed field a hash's place is its distance
 * from the lowest int64; MinKey and MaxKey stand in for the two extreme hashes. */
struct landmark {
    struct value value;
    uint128 place;
};

#define SIGN_BIT (UINT64_C(1) << 63)

/* A hash of HASH_BITS_ENOUGH still tells nearly all values apart. */
enum { BLOCK = 256, HASH_BITS = 64, HASH_BITS_ENOUGH = 40 };

static int compare_landmarks(const void *a, const void *b)
{
    return value_compare(&((const struct landmark *)a)->value,
                         &((const struct landmark *)b)->value);
}

/* Every point of the collection's key space that the scenario names. */
static struct key_literal *list_literals(const struct scenario *scenario,
                                         const struct collection_spec *collection, size_t *count)
{
    size_t capacity = collection->chunk_count + 2 * collection->zone_range_count;
    for (size_t p = 0; p < scenario_phase_total(scenario); p++) {
        capacity += scenario->phases[p].key_count;
    }
    struct key_literal *literals = memory_allocate(capacity, sizeof *literals);
    *count = 0;
    for (size_t i = 0; i < collection->chunk_count; i++) {
        literals[(*count)++] = collection->chunks[i].min;
    }
    for (size_t i = 0; i < collection->zone_range_count; i++) {
        literals[(*count)++] = collection->zone_ranges[i].min;
        literals[(*count)++] = collection->zone_ranges[i].max;
    }
    for (size_t p = 0; p < scenario_phase_total(scenario); p++) {
        for (size_t i = 0;
             scenario->phases[p].keyed_as == collection && i < scenario->phases[p].key_count; i++) {
            literals[(*count)++] = scenario->phases[p].keys[i];
        }
    }
    return literals;
}

/* Sorts the part's candidates, keeps those that need a place, and makes the gaps wide enough. */
static void place_landmarks(struct key_part *part)
{
    struct landmark *marks = part->landmarks;
    qsort(marks, part->landmark_count, sizeof *marks, compare_landmarks);
    size_t kept = 0;
    uint64_t run = 0;
    for (size_t i = 0; i < part->landmark_count; i++) {
        const struct value *value = &marks[i].value;
        uint64_t code = field_code_from(part->field, value);
        if (value->type == VALUE_MIN_KEY || field_code_has(part->field, code, value) ||
            (kept && value_compare(&marks[kept - 1].value, value) == 0)) {
            continue;
        }
        run = kept && marks[kept - 1].place >> 64 == code ? run + 1 : 1;
        part->gap_bits = (int)max64(part->gap_bits, bit_width(run));
        marks[kept++] = (struct landmark){*value, (uint128)code << 64 | run};
    }
    part->landmark_count = kept;
    for (size_t i = 0; i < kept; i++) {
        marks[i].place = marks[i].place >> 64 << part->gap_bits | (uint64_t)marks[i].place;
    }
}

/* Takes bits from the parts until the key fits: from a hash first, and then from the widest. */
static void fit_bits(struct shard_key *key)
{
    for (; key->bits > KEY_BITS_MAX; key->bits--) {
        struct key_part *widest = key->parts;
        for (struct key_part *part = key->parts; part < key->parts + key->part_count; part++) {
            if (part->hashed && part->bits > HASH_BITS_ENOUGH) {
                widest = part;
                break;
            }
            widest = part->bits > widest->bits ? part : widest;
        }
        widest->bits--;
    }
}

static int bits_wanted(const struct key_part *part)
{
    return part->hashed ? HASH_BITS : bit_width(part->field->code_count) + part->gap_bits;
}

void shard_key_init(struct shard_key *key, const struct scenario *scenario,
                    const struct collection_spec *collection, const struct documents *documents)
{
    const struct key_pattern *pattern = &collection->shard_key;
    *key = (struct shard_key){.part_count = pattern->field_count};
    size_t literal_count;
    struct key_literal *literals = list_literals(scenario, collection, &literal_count);
    for (size_t p = 0; p < key->part_count; p++) {
        struct key_part *part = &key->parts[p];
        part->field = documents_field(documents, pattern->fields[p].name);
        part->hashed = pattern->fields[p].hashed;
        if (!part->hashed) {
            part->landmarks = arena_allocate(&key->arena, literal_count, sizeof *part->landmarks);
            for (size_t i = 0; i < literal_count; i++) {
                part->landmarks[part->landmark_count++].value = literals[i].values[p];
            }
            place_landmarks(part);
        }
        part->bits = bits_wanted(part);
        key->bits += part->bits;
    }
    fit_bits(key);
    for (struct key_part *part = key->parts; part < key->parts + key->part_count; part++) {
        if (part->hashed) {
            part->dropped_bits = HASH_BITS - part->bits;
        } else if (part->bits < bits_wanted(part)) {
            part->squeeze = squeeze_make(part->field, part->gap_bits, part->bits,
                                         documents_bound(scenario, collection), &key->arena);
        }
    }
    for (size_t p = key->part_count - 1; p > 0; p--) {
        key->parts[p - 1].shift = key->parts[p].shift + key->parts[p].bits;
    }
    free(literals);
}

void shard_key_finish(struct shard_key *key)
{
    arena_finish(&key->arena);
}

static shardsim_key pack(const struct key_part *part, uint128 place)
{
    return (part->squeeze.cell_count ? squeeze_place(&part->squeeze, place)
                                     : place >> part->dropped_bits)
           << part->shift;
}

/* Adds one field to each key. The codes are used up. */
FOR_EACH_PROCESSOR static void pack_codes(const struct key_part *part, uint64_t *codes,
                                          size_t count, shardsim_key *keys)
{
    uint64_t offset = 1;
    if (part->hashed) {
        int64_t hashes[BLOCK];
        field_hashes(part->field, codes, count, hashes);
        memcpy(codes, hashes, count * sizeof *codes);
        offset = SIGN_BIT;
    }
    if (part->squeeze.cell_count) {
        for (size_t i = 0; i < count; i++) {
            keys[i] |= pack(part, (uint128)(codes[i] + 1) << part->gap_bits);
        }
        return;
    }
    if (!part->dropped_bits && part->bits + part->shift <= 64) {
#pragma GCC unroll 4
        for (size_t i = 0; i < count; i++) {
            keys[i] |= (codes[i] + offset) << (part->shift + part->gap_bits);
        }
        return;
    }
    /* One shift each way, the second as a multiplication: 128-bit shifts are slow. */
    int down = part->dropped_bits;
    uint128 scale = (uint128)1 << (part->shift + part->gap_bits);
    for (size_t i = 0; i < count; i++) {
        keys[i] |= ((codes[i] + offset) >> down) * scale;
    }
}

void shard_key_of_documents(const struct shard_key *key, const int64_t *documents, size_t count,
                            shardsim_key *keys)
{
    memset(keys, 0, count * sizeof *keys);
    for (size_t done = 0; done < count; done += BLOCK) {
        size_t size = count - done < BLOCK ? count - done : BLOCK;
        for (const struct key_part *part = key->parts; part < key->parts + key->part_count;
             part++) {
            uint64_t codes[BLOCK];
            part->field->type->codes(part->field, documents + done, size, codes);
            pack_codes(part, codes, size, keys + done);
        }
    }
}

static uint128 place_of(const struct key_part *part, const struct value *value)
{
    if (part->hashed) {
        return value->type == VALUE_INTEGER   ? (uint64_t)value->integer ^ SIGN_BIT
               : value->type == VALUE_MIN_KEY ? 0
                                              : UINT64_MAX;
    }
    if (value->type == VALUE_MIN_KEY) {
        return 0;
    }
    const struct landmark *mark = bsearch(&(struct landmark){.value = *value}, part->landmarks,
                                          part->landmark_count, sizeof *mark, compare_landmarks);
    return mark ? mark->place
                : (uint128)(field_code_from(part->field, value) + 1) << part->gap_bits;
}

shardsim_key shard_key_encode(const struct shard_key *key, struct key_literal literal)
{
    shardsim_key packed = 0;
    bool highest = true;
    for (size_t p = 0; p < key->part_count; p++) {
        highest = highest && literal.values[p].type == VALUE_MAX_KEY;
        packed |= pack(&key->parts[p], place_of(&key->parts[p], &literal.values[p]));
    }
    return highest ? KEY_MAX : packed;
}

struct key_place shard_key_place_below(const struct shard_key *key, size_t part, uint64_t code,
                                       const struct value *value)
{
    const struct key_part *own = &key->parts[part];
    size_t low = 0;
    for (size_t high = own->landmark_count; low < high;) {
        size_t middle = (low + high) / 2;
        if (value_compare(&own->landmarks[middle].value, value) <= 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    uint128 place = (uint128)code << own->gap_bits;
    bool exact = value->type == VALUE_MIN_KEY;
    if (low && own->landmarks[low - 1].place > place) {
        place = own->landmarks[low - 1].place;
        exact = !value_compare(&own->landmarks[low - 1].value, value);
    }
    return (struct key_place){pack(own, place), exact};
}

static struct value ranged_value(const struct key_part *part, uint128 place, struct arena *arena)
{
    size_t low = 0;
    for (size_t high = part->landmark_count; low < high;) {
        size_t middle = (low + high) / 2;
        if (part->landmarks[middle].place < place) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    /* A place that nothing has, as a policy may choose, shows as the next value above it. */
    uint128 code = (place - 1) >> part->gap_bits;
    if (low < part->landmark_count && (part->landmarks[low].place - 1) >> part->gap_bits == code) {
        return part->landmarks[low].value;
    }
    if (code >= part->field->code_count) {
        return (struct value){.type = VALUE_MAX_KEY};
    }
    struct field_scratch scratch;
    struct value value = part->field->type->value(part->field, (uint64_t)code, &scratch);
    if (value.type == VALUE_STRING || value.type == VALUE_BINARY || value.type == VALUE_OBJECT_ID) {
        char *bytes = arena_allocate(arena, value.length + 1, 1);
        value.bytes = value.length ? memcpy(bytes, value.bytes, value.length) : bytes;
    }
    return value;
}

struct key_literal shard_key_decode(const struct shard_key *key, shardsim_key packed,
                                    struct arena *arena)
{
    struct value *values = arena_allocate(arena, key->part_count, sizeof *values);
    for (size_t p = 0; p < key->part_count; p++) {
        const struct key_part *part = &key->parts[p];
        uint128 ones = ((uint128)1 << part->bits) - 1, bits = packed >> part->shift & ones;
        uint128 place = part->squeeze.cell_count ? squeeze_undo(&part->squeeze, bits)
                                                 : bits << part->dropped_bits;
        if (packed >> key->bits || (part->hashed && bits == ones)) {
            values[p].type = VALUE_MAX_KEY;
        } else if (place == 0) {
            values[p].type = VALUE_MIN_KEY;
        } else if (part->hashed) {
            values[p] =
                (struct value){VALUE_INTEGER, .integer = (int64_t)((uint64_t)place ^ SIGN_BIT)};
        } else {
            values[p] = ranged_value(part, place, arena);
        }
    }
    return (struct key_literal){values};
}

struct key_range shard_key_prefix(const struct shard_key *key, shardsim_key packed, size_t parts)
{
    shardsim_key rest = ((shardsim_key)1 << (parts ? key->parts[parts - 1].shift : key->bits)) - 1;
    return (struct key_range){packed & ~rest, packed | rest};
}

shardsim_key shard_key_with_code(const struct shard_key *key, shardsim_key packed, size_t part,
                                 uint64_t code)
{
    const struct key_part *own = &key->parts[part];
    packed &= ~((((shardsim_key)1 << own->bits) - 1) << own->shift);
    pack_codes(own, &code, 1, &packed);
    return packed;
}
