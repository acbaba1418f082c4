#include "real/driver/encode.h"

#include "base/numbers.h"
#include "data/values.h"
#include "real/driver/mongo.h"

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
        value_to_bson(&inner, pattern->fields[i].name, &key.values[i]);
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
    value_to_bson(out, name, &value);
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

/* Each member has a type byte and a name; a string also has a length and a closing zero. */
enum {
    COUNTER_BYTES = 1 + sizeof COUNTER_FIELD + 4,
    EMPTY_PADDING_BYTES = 1 + sizeof PADDING_FIELD + 5,
};

void encode_document(bson_t *out, const struct documents *documents, int64_t number,
                     const char *padding)
{
    for (size_t i = 0; i < documents->field_count; i++) {
        const struct field *field = documents->fields[i];
        encode_code(out, field->name, field, code_of(field, number));
    }
    int room = (int)documents->mean_size_bytes - (int)out->len - EMPTY_PADDING_BYTES;
    if (room >= COUNTER_BYTES) {
        BSON_APPEND_INT32(out, COUNTER_FIELD, 0);
        room -= COUNTER_BYTES;
    }
    if (room >= 0) {
        bson_append_utf8(out, PADDING_FIELD, -1, padding, room);
    }
}

/* It must change the document each time, or the server would skip the write. */
bson_t *encode_change(int64_t grow_bytes, const char *padding)
{
    if (!grow_bytes) {
        return BCON_NEW("$inc", "{", COUNTER_FIELD, BCON_INT32(1), "}");
    }
    /* A document that has no padding yet gains the member too. */
    char *added = bson_strndup(padding, (size_t)grow_bytes);
    const char *first = added + min64(grow_bytes, EMPTY_PADDING_BYTES);
    bson_t *pipeline = BCON_NEW("0", "{", "$set", "{", PADDING_FIELD, "{", "$ifNull", "[", "{",
                                "$concat", "[", "$" PADDING_FIELD, BCON_UTF8(added), "]", "}",
                                BCON_UTF8(first), "]", "}", "}", "}");
    bson_free(added);
    return pipeline;
}
