#include "data/values.h"

#include "base/numbers.h"
#include "models/values/decimal.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

enum { POOL_BLOCK_BYTES = 4 * KIB };

void *pool_allocate(struct pool *pool, size_t size)
{
    size = (size + 7) & ~(size_t)7;
    if (size > POOL_BLOCK_BYTES / 4) {
        return arena_allocate(pool->arena, size, 1);
    }
    if (size > pool->left || !pool->next) {
        pool->next = arena_allocate(pool->arena, POOL_BLOCK_BYTES, 1);
        pool->left = POOL_BLOCK_BYTES;
    }
    pool->left -= size;
    pool->next += size;
    return pool->next - size;
}

void *pool_copy(struct pool *pool, const void *data, size_t size)
{
    void *copy = pool_allocate(pool, size);
    return size ? memcpy(copy, data, size) : copy;
}

const char *pool_text(struct pool *pool, const char *text)
{
    return pool_copy(pool, text, strlen(text) + 1);
}

static struct value integer_of(enum value_type type, int64_t integer)
{
    return (struct value){.type = type, .integer = integer};
}

static struct value bytes_of(enum value_type type, const void *bytes, uint32_t length)
{
    return (struct value){.type = type, .bytes = bytes, .length = length};
}

static struct value decimal_of(const bson_iter_t *element)
{
    bson_decimal128_t decimal;
    char text[BSON_DECIMAL128_STRING];
    bson_iter_decimal128(element, &decimal);
    bson_decimal128_to_string(&decimal, text);
    double real = strtod(text, NULL);
    if (strpbrk(text, "NI")) { /* NaN or Infinity */
        return (struct value){.type = VALUE_REAL, .real = real};
    }
    const char *bytes = bson_iter_key(element) + bson_iter_key_len(element) + 1;
    struct value value = bytes_of(VALUE_REAL, bytes, DECIMAL_BYTES);
    value.real = fmax(-DBL_MAX, fmin(real, DBL_MAX));
    if (real != trunc(real)) {
        return value;
    }
    struct value whole = integer_of(VALUE_INTEGER, decimal_round(decimal_from_bytes(bytes)));
    return value_compare(&value, &whole) ? value : whole;
}

static struct value regex_of(const bson_iter_t *element)
{
    const char *options, *pattern = bson_iter_regex(element, &options);
    return bytes_of(VALUE_REGEX, pattern, (uint32_t)(options - pattern + strlen(options) + 1));
}

static bool members_from_bson(const bson_iter_t *element, struct pool *pool, struct value *value)
{
    bson_iter_t member;
    value->length = (uint32_t)element_count(element);
    struct member *members = pool_allocate(pool, value->length * sizeof *members);
    value->members = members;
    bool allowed = true;
    element_enter(element, &member);
    for (size_t i = 0; i < value->length && bson_iter_next(&member); i++) {
        members[i].name = bson_iter_key(&member);
        allowed &= value_from_bson(&member, pool, &members[i].value);
    }
    return allowed;
}

bool value_from_bson(const bson_iter_t *element, struct pool *pool, struct value *value)
{
    uint32_t length, seconds, increment;
    const char *text;
    const uint8_t *binary;
    bson_subtype_t subtype;
    *value = (struct value){.type = VALUE_NULL};
    switch (bson_iter_type(element)) {
    case BSON_TYPE_INT32:
    case BSON_TYPE_INT64:
        *value = integer_of(VALUE_INTEGER, bson_iter_as_int64(element));
        return true;
    case BSON_TYPE_DOUBLE:
        *value = (struct value){.type = VALUE_REAL, .real = bson_iter_double(element)};
        return true;
    case BSON_TYPE_DECIMAL128:
        *value = decimal_of(element);
        return true;
    case BSON_TYPE_UTF8:
    case BSON_TYPE_SYMBOL:
        text =
            (BSON_ITER_HOLDS_UTF8(element) ? bson_iter_utf8 : bson_iter_symbol)(element, &length);
        *value = bytes_of(VALUE_STRING, text, length);
        return true;
    case BSON_TYPE_DOCUMENT:
    case BSON_TYPE_ARRAY:
        value->type = BSON_ITER_HOLDS_ARRAY(element) ? VALUE_ARRAY : VALUE_OBJECT;
        return members_from_bson(element, pool, value);
    case BSON_TYPE_BINARY:
        bson_iter_binary(element, &subtype, &length, &binary);
        *value = bytes_of(VALUE_BINARY, binary, length);
        value->integer = subtype;
        return true;
    case BSON_TYPE_OID:
        *value = bytes_of(VALUE_OBJECT_ID, bson_iter_oid(element), sizeof(bson_oid_t));
        return true;
    case BSON_TYPE_BOOL:
        *value = integer_of(VALUE_BOOL, bson_iter_bool(element));
        return true;
    case BSON_TYPE_DATE_TIME:
        *value = integer_of(VALUE_DATE, bson_iter_date_time(element));
        return true;
    case BSON_TYPE_TIMESTAMP:
        bson_iter_timestamp(element, &seconds, &increment);
        *value = integer_of(VALUE_TIMESTAMP, (int64_t)((uint64_t)seconds << 32 | increment));
        return true;
    case BSON_TYPE_REGEX:
        *value = regex_of(element);
        return true;
    case BSON_TYPE_CODE:
        text = bson_iter_code(element, &length);
        *value = bytes_of(VALUE_CODE, text, length);
        return true;
    case BSON_TYPE_MINKEY:
    case BSON_TYPE_MAXKEY:
        value->type = BSON_ITER_HOLDS_MINKEY(element) ? VALUE_MIN_KEY : VALUE_MAX_KEY;
        return true;
    default:
        return BSON_ITER_HOLDS_NULL(element);
    }
}

static void members_to_bson(bson_t *out, const char *name, const struct value *value)
{
    bool array = value->type == VALUE_ARRAY;
    bson_t inner = BSON_INITIALIZER;
    for (uint32_t i = 0; i < value->length; i++) {
        char buffer[16];
        const char *key = value->members[i].name;
        if (array) {
            bson_uint32_to_string(i, &key, buffer, sizeof buffer);
        }
        value_to_bson(&inner, key, &value->members[i].value);
    }
    (array ? bson_append_array : bson_append_document)(out, name, -1, &inner);
    bson_destroy(&inner);
}

static void real_to_bson(bson_t *out, const char *name, const struct value *value)
{
    if (!value_is_decimal(value)) {
        BSON_APPEND_DOUBLE(out, name, value->real);
        return;
    }
    uint64_t words[2];
    memcpy(words, value->bytes, sizeof words);
    bson_decimal128_t decimal = {.low = BSON_UINT64_FROM_LE(words[0]),
                                 .high = BSON_UINT64_FROM_LE(words[1])};
    BSON_APPEND_DECIMAL128(out, name, &decimal);
}

static void code_to_bson(bson_t *out, const char *name, const struct value *value)
{
    char *code = memory_checked(strndup(value->length ? value->bytes : "", value->length));
    BSON_APPEND_CODE(out, name, code);
    free(code);
}

void value_to_bson(bson_t *out, const char *name, const struct value *value)
{
    const uint8_t *bytes = (const uint8_t *)value->bytes;
    bson_oid_t id;
    switch (value->type) {
    case VALUE_MIN_KEY:
        BSON_APPEND_MINKEY(out, name);
        break;
    case VALUE_NULL:
        BSON_APPEND_NULL(out, name);
        break;
    case VALUE_INTEGER:
        BSON_APPEND_INT64(out, name, value->integer);
        break;
    case VALUE_REAL:
        real_to_bson(out, name, value);
        break;
    case VALUE_STRING:
        bson_append_utf8(out, name, -1, value->length ? value->bytes : "", (int)value->length);
        break;
    case VALUE_OBJECT:
    case VALUE_ARRAY:
        members_to_bson(out, name, value);
        break;
    case VALUE_BINARY:
        BSON_APPEND_BINARY(out, name, (bson_subtype_t)value->integer, bytes, value->length);
        break;
    case VALUE_OBJECT_ID:
        bson_oid_init_from_data(&id, bytes);
        BSON_APPEND_OID(out, name, &id);
        break;
    case VALUE_BOOL:
        BSON_APPEND_BOOL(out, name, value->integer);
        break;
    case VALUE_DATE:
        BSON_APPEND_DATE_TIME(out, name, value->integer);
        break;
    case VALUE_TIMESTAMP:
        BSON_APPEND_TIMESTAMP(out, name, (uint32_t)((uint64_t)value->integer >> 32),
                              (uint32_t)value->integer);
        break;
    case VALUE_REGEX:
        BSON_APPEND_REGEX(out, name, value->bytes, strchr(value->bytes, '\0') + 1);
        break;
    case VALUE_CODE:
        code_to_bson(out, name, value);
        break;
    case VALUE_MAX_KEY:
        BSON_APPEND_MAXKEY(out, name);
        break;
    }
}

static bool has_members(const struct value *value)
{
    return value->type == VALUE_OBJECT || value->type == VALUE_ARRAY;
}

struct value value_keep(struct value value, struct pool *pool)
{
    if (has_members(&value)) {
        struct member *members = pool_allocate(pool, value.length * sizeof *members);
        for (size_t i = 0; i < value.length; i++) {
            members[i].name = pool_text(pool, value.members[i].name);
            members[i].value = value_keep(value.members[i].value, pool);
        }
        value.members = members;
    } else if (value.bytes) {
        value.bytes = pool_copy(pool, value.bytes, value.length);
    }
    return value;
}

static uint64_t stir(uint64_t digest, uint64_t word)
{
    unsigned __int128 product = (unsigned __int128)(digest ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* Of the nearest double, and of a decimal's digits where many decimals share that. */
static uint64_t real_word(const struct value *value)
{
    double real = value->real;
    if (value_is_decimal(value)) {
        struct decimal exact = decimal_from_bytes(value->bytes);
        bool alone = decimal_is_short(exact) && isnormal(real) && fabs(real) < DBL_MAX;
        if (!alone && decimal_compare(exact, decimal_from_real(real))) {
            return stir(stir((uint64_t)exact.exponent, (uint64_t)(exact.coefficient >> 64)),
                        (uint64_t)exact.coefficient);
        }
    }
    bool whole = real >= -0x1p63 && real < 0x1p63 && real == trunc(real);
    return isnan(real) ? 0 : (uint64_t)(whole ? (int64_t)real : value->integer);
}

uint64_t value_digest(const struct value *value)
{
    const uint64_t start = UINT64_C(0x2545f4914f6cdd1d);
    if (value->type == VALUE_REAL) {
        return stir(start, real_word(value));
    }
    uint64_t word = (uint64_t)value->integer;
    uint64_t digest = stir(start + value->length, word);
    if (has_members(value)) {
        for (size_t i = 0; i < value->length; i++) {
            const char *name = value->members[i].name;
            struct value text = bytes_of(VALUE_STRING, name, (uint32_t)strlen(name));
            digest =
                stir(stir(digest, value_digest(&text)), value_digest(&value->members[i].value));
        }
        return digest;
    }
    for (size_t i = 0; i < value->length; i += sizeof word) {
        word = 0;
        memcpy(&word, value->bytes + i, BSON_MIN(sizeof word, value->length - i));
        digest = stir(digest, word);
    }
    return digest;
}

bool element_enter(const bson_iter_t *parent, bson_iter_t *members)
{
    return (BSON_ITER_HOLDS_DOCUMENT(parent) || BSON_ITER_HOLDS_ARRAY(parent)) &&
           bson_iter_recurse(parent, members);
}

size_t element_count(const bson_iter_t *parent)
{
    size_t count = 0;
    bson_iter_t member;
    for (bool entered = element_enter(parent, &member); entered && bson_iter_next(&member);) {
        count++;
    }
    return count;
}

bool element_find(const bson_iter_t *parent, const char *path, bson_iter_t *found)
{
    bson_iter_t members;
    return element_enter(parent, &members) && bson_iter_find_descendant(&members, path, found);
}

const char *element_text(const bson_iter_t *parent, const char *path)
{
    bson_iter_t found;
    return element_find(parent, path, &found) && BSON_ITER_HOLDS_UTF8(&found)
               ? bson_iter_utf8(&found, NULL)
               : "";
}

int64_t element_integer(const bson_iter_t *parent, const char *path, int64_t otherwise)
{
    bson_iter_t found;
    if (!element_find(parent, path, &found)) {
        return otherwise;
    }
    /* Counts and flags need no more than a double's range, and this bounds later sums. */
    double number = bson_iter_as_double(&found);
    return (BSON_ITER_HOLDS_NUMBER(&found) || BSON_ITER_HOLDS_BOOL(&found)) && fabs(number) < 0x1p53
               ? (int64_t)number
               : otherwise;
}

bson_iter_t element_of_document(bson_t *wrapper, const uint8_t *bson, size_t size)
{
    bson_t document;
    bson_iter_t element;
    bson_init_static(&document, bson, size);
    bson_reinit(wrapper);
    bson_append_document(wrapper, "", 0, &document);
    bson_iter_init_find(&element, wrapper, "");
    return element;
}
