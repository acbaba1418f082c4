#include "real/driver/encode.h"

#include "base/numbers.h"
#include "data/values.h"
#include "real/driver/mongo.h"

static void encode_members(bson_t *out, const char *name, const struct value *value)
{
    bool array = value->type == VALUE_ARRAY;
    bson_t inner = BSON_INITIALIZER;
    for (uint32_t i = 0; i < value->length; i++) {
        char buffer[16];
        const char *key = value->members[i].name;
        if (array) {
            bson_uint32_to_string(i, &key, buffer, sizeof buffer);
        }
        encode_value(&inner, key, &value->members[i].value);
    }
    (array ? bson_append_array : bson_append_document)(out, name, -1, &inner);
    bson_destroy(&inner);
}

void encode_value(bson_t *out, const char *name, const struct value *value)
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
        BSON_APPEND_DOUBLE(out, name, value->real);
        break;
    case VALUE_STRING:
        bson_append_utf8(out, name, -1, value->length ? value->bytes : "", (int)value->length);
        break;
    case VALUE_OBJECT:
    case VALUE_ARRAY:
        encode_members(out, name, value);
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
    case VALUE_MAX_KEY:
        BSON_APPEND_MAXKEY(out, name);
        break;
    }
}

void encode_pattern(bson_t *out, const char *name, const struct key_pattern *pattern)
{
    bson_t inner;
    BSON_APPEND_DOCUMENT_BEGIN(out, name, &inner);
    for (size_t i = 0; i < pattern->field_count; i++) {
        if (pattern->fields[i].hashed) {
            BSON_APPEND_UTF8(&inner, pattern->fields[i].name, "hashed");
        } else {
            BSON_APPEND_INT32(&inner, pattern->fields[i].name, 1);
        }
    }
    bson_append_document_end(out, &inner);
}

void encode_key(bson_t *out, const char *name, const struct key_pattern *pattern,
                struct key_literal key)
{
    bson_t inner;
    BSON_APPEND_DOCUMENT_BEGIN(out, name, &inner);
    for (size_t i = 0; i < pattern->field_count; i++) {
        encode_value(&inner, pattern->fields[i].name, &key.values[i]);
    }
    bson_append_document_end(out, &inner);
}

struct key_literal decode_key(const bson_t *document, const char *path, struct arena *arena)
{
    bson_t key;
    member_document(document, path, &key);
    bson_iter_t member;
    if (bson_empty(&key) || !bson_iter_init(&member, &key)) {
        return (struct key_literal){0};
    }
    struct pool pool = {.arena = arena};
    struct value *values = arena_allocate(arena, bson_count_keys(&key), sizeof *values);
    for (size_t i = 0; bson_iter_next(&member); i++) {
        struct value value;
        value_from_bson(&member, &pool, &value);
        values[i] = value_keep(value, &pool);
    }
    return (struct key_literal){values};
}

static uint64_t code_of(const struct field *field, int64_t document)
{
    uint64_t code;
    field->type->codes(field, &document, 1, &code);
    return code;
}

static void encode_code(bson_t *out, const char *name, const struct field *field, uint64_t code)
{
    struct field_scratch scratch;
    struct value value = field->type->value(field, code, &scratch);
    encode_value(out, name, &value);
}

/* A range ends with the last value that it includes, which serves for fields of any type. */
void encode_filter(bson_t *out, const struct documents *documents,
                   const struct operation *operation)
{
    const struct operation_spec *spec = operation->spec;
    int64_t document = max64(operation->document, 0);
    for (size_t i = 0; i < spec->match_count; i++) {
        const struct field *field = documents_field(documents, spec->match[i]);
        encode_code(out, field->name, field, code_of(field, document));
    }
    if (spec->range_field) {
        const struct field *field = documents_field(documents, spec->range_field);
        uint64_t first = code_of(field, document);
        bson_t range;
        BSON_APPEND_DOCUMENT_BEGIN(out, field->name, &range);
        encode_code(&range, "$gte", field, first);
        encode_code(&range, "$lte", field, field_reach(field, first, spec->range_width));
        bson_append_document_end(out, &range);
    }
}

void encode_document(bson_t *out, const struct documents *documents, int64_t number,
                     const char *padding)
{
    for (size_t i = 0; i < documents->field_count; i++) {
        const struct field *field = documents->fields[i];
        encode_code(out, field->name, field, code_of(field, number));
    }
    /* Each member has a type byte and a name; a string also has a length and a closing zero. */
    const int counter_bytes = 1 + (int)sizeof COUNTER_FIELD + 4;
    int room =
        (int)documents->mean_size_bytes - (int)out->len - (1 + (int)sizeof PADDING_FIELD + 5);
    if (room >= counter_bytes) {
        BSON_APPEND_INT32(out, COUNTER_FIELD, 0);
        room -= counter_bytes;
    }
    if (room >= 0) {
        bson_append_utf8(out, PADDING_FIELD, -1, padding, room);
    }
}
