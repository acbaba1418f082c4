#include "models/documents/logged.h"

#include "models/values/hash.h"

struct logged_span logged_draw(const struct field *field, const struct value *seed, int64_t stored)
{
    int64_t hash;
    hash_values(seed, 1, &hash);
    int64_t document = (int64_t)((uint64_t)hash % (uint64_t)stored);
    uint64_t code;
    field->type->codes(field, &document, 1, &code);
    return (struct logged_span){field, {code, code + 1}, .low_found = true, .high_found = true};
}

/* Whether a value that no code has stands for a stored one. Otherwise all such values of a log
 * would crowd into the first or the last chunk. `code` is the first above it. */
static bool stands_in(const struct field *field, uint64_t code, const struct value *value)
{
    if (value->type == VALUE_NULL || !(field->lacks_logged_types || field->lacks_logged_ends)) {
        return false;
    }
    struct field_scratch scratch;
    int rank = value_rank(value->type);
    bool below = code && value_rank(field->type->value(field, code - 1, &scratch).type) == rank;
    bool above = code < field->code_count &&
                 value_rank(field->type->value(field, code, &scratch).type) == rank;
    return below || above ? field->lacks_logged_ends && below != above : field->lacks_logged_types;
}

struct logged_span logged_span(const struct field *field, const struct value *low,
                               const struct value *high, int64_t stored)
{
    bool point = !value_compare(low, high);
    uint64_t first = field_code_from(field, low);
    uint64_t last = point ? first : field_code_from(field, high);
    bool low_found = field_code_has(field, first, low);
    bool high_found = point ? low_found : field_code_has(field, last, high);
    if (point && !low_found && stands_in(field, first, low)) {
        return logged_draw(field, low, stored);
    }
    struct logged_span span = {field,      {first, last + high_found}, low, high, low_found,
                               high_found, point ? low : NULL};
    struct code_span moved =
        field->type->follow ? field->type->follow(field, span.codes, stored) : span.codes;
    if (moved.first == span.codes.first && moved.end == span.codes.end) {
        return span;
    }
    if (point || moved.first != span.codes.first) {
        span.low = NULL;
        span.low_found = true;
    }
    if (point || moved.end != span.codes.end) {
        span.high = NULL;
        span.high_found = true;
    }
    span.codes = (struct code_span){moved.first, point ? moved.first + 1 : moved.end};
    return span;
}

double logged_share(const struct logged_span *span, int64_t stored)
{
    const struct field *field = span->field;
    if (span->codes.first < span->codes.end) {
        return field->type->share(field, span->codes.first, span->codes.end - 1, stored);
    }
    return span->point && field->type->missed_share ? field->type->missed_share(field, stored) : 0;
}

static struct key_place place_of_code(const struct shard_key *key, size_t part, uint64_t code)
{
    return (struct key_place){shard_key_with_code(key, 0, part, code), true};
}

struct key_places logged_places(const struct logged_span *span, const struct shard_key *key,
                                size_t part)
{
    if (key->parts[part].hashed && span->point) {
        struct value values[KEY_FIELDS_MAX] = {0};
        values[part].type = VALUE_INTEGER;
        hash_values(span->point, 1, &values[part].integer);
        struct key_place place = {shard_key_encode(key, (struct key_literal){values}), true};
        return (struct key_places){place, place};
    }
    return (struct key_places){
        span->low_found ? place_of_code(key, part, span->codes.first)
                        : shard_key_place_below(key, part, span->codes.first, span->low),
        span->high_found ? place_of_code(key, part, span->codes.end - 1)
                         : shard_key_place_below(key, part, span->codes.end, span->high)};
}
