#include "data/values.h"

#include "base/numbers.h"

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

/* A decimal keeps 64 bits if it is whole, and otherwise becomes the nearest double. */
static struct value decimal_of(const bson_decimal128_t *decimal)
{
    char text[BSON_DECIMAL128_STRING];
    bson_decimal128_to_string(decimal, text);
    long double number = strtold(text, NULL);
    return number == truncl(number) && fabsl(number) < 0x1p63L
               ? integer_of(VALUE_INTEGER, (int64_t)number)
               : (struct value){.type = VALUE_REAL, .real = strtod(text, NULL)};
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
    bson_decimal128_t decimal;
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
        bson_iter_decimal128(element, &decimal);
        *value = decimal_of(&decimal);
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
    case BSON_TYPE_MINKEY:
    case BSON_TYPE_MAXKEY:
        value->type = BSON_ITER_HOLDS_MINKEY(element) ? VALUE_MIN_KEY : VALUE_MAX_KEY;
        return true;
    default:
        return BSON_ITER_HOLDS_NULL(element);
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

uint64_t value_digest(const struct value *value)
{
    uint64_t word = (uint64_t)value->integer;
    if (value->type == VALUE_REAL && isnan(value->real)) {
        word = 0;
    } else if (value->type == VALUE_REAL && value->real >= -0x1p63 && value->real < 0x1p63 &&
               value->real == trunc(value->real)) {
        word = (uint64_t)(int64_t)value->real;
    }
    uint64_t digest = stir(UINT64_C(0x2545f4914f6cdd1d) + value->length, word);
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
