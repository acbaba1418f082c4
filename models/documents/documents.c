#include "models/documents/documents.h"

#include "models/values/hash.h"

#include <string.h>

const struct field *documents_field(const struct documents *documents, const char *name)
{
    for (size_t i = 0; i < documents->field_count; i++) {
        if (strcmp(documents->fields[i]->name, name) == 0) {
            return documents->fields[i];
        }
    }
    return NULL;
}

int64_t field_documents_below(const struct field *field, uint64_t code, int64_t documents)
{
    int64_t low = 0;
    for (int64_t high = documents; low < high;) {
        int64_t middle = low + (high - low) / 2;
        if (field_code(field, middle) < code) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static bool is_below(const struct field *field, uint64_t code, const struct value *value)
{
    struct field_scratch scratch;
    struct value found = field->type->value(field, code, &scratch);
    return value_compare(&found, value) < 0;
}

uint64_t field_code_from(const struct field *field, const struct value *value)
{
    struct code_span span = field->type->narrow ? field->type->narrow(field, value)
                                                : (struct code_span){0, field->code_count};
    /* The last is tried first, as made-up strings all lie close to the one that they come from. */
    for (uint64_t middle = span.end - 1; span.first < span.end;
         middle = span.first + (span.end - span.first) / 2) {
        if (is_below(field, middle, value)) {
            span.first = middle + 1;
        } else {
            span.end = middle;
        }
    }
    return span.first;
}

bool field_code_has(const struct field *field, uint64_t code, const struct value *value)
{
    if (code == field->code_count) {
        return false;
    }
    struct field_scratch scratch;
    struct value found = field->type->value(field, code, &scratch);
    return value_compare(&found, value) == 0;
}

uint64_t field_reach(const struct field *field, uint64_t code, int64_t width)
{
    uint64_t last = 0;
    if (field->type->reach) {
        last = field->type->reach(field, code, width);
    } else {
        struct field_scratch scratch;
        struct value end = field->type->value(field, code, &scratch);
        if (end.type == VALUE_REAL) {
            end.real += (double)width;
        } else if (end.type == VALUE_INTEGER || end.type == VALUE_DATE) {
            end.integer = end.integer > INT64_MAX - width ? INT64_MAX : end.integer + width;
        } else {
            last = code + (uint64_t)width - 1;
            return last < field->code_count ? last : field->code_count - 1;
        }
        uint64_t after = field_code_from(field, &end);
        last = after > code ? after - 1 : code;
    }
    return last < field->code_count ? last : field->code_count - 1;
}

void field_hashes(const struct field *field, const uint64_t *codes, size_t count, int64_t *hashes)
{
    if (field->type->hashes) { /* not only faster: in a census, each value is its own hash */
        field->type->hashes(field, codes, count, hashes);
        return;
    }
    enum { GROUP = 32 };
    for (size_t done = 0; done < count; done += GROUP) {
        struct field_scratch scratch[GROUP];
        struct value values[GROUP];
        size_t size = count - done < GROUP ? count - done : GROUP;
        for (size_t i = 0; i < size; i++) {
            values[i] = field->type->value(field, codes[done + i], &scratch[i]);
        }
        hash_values(values, size, hashes + done);
    }
}

void documents_sizes(const struct documents *documents, const int64_t *numbers, size_t count,
                     int32_t *sizes)
{
    if (documents->sizes) {
        documents->sizes(documents, numbers, count, sizes);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        sizes[i] = (int32_t)documents->mean_size_bytes;
    }
}
