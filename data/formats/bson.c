/* mongodump's format: BSON documents, one after another. */
#include "base/memory.h"
#include "data/formats/records.h"

#include <stdlib.h>

struct bson_records {
    struct input *input;
    int64_t offset;
};

static void *create(struct input *input, bool lenient)
{
    (void)lenient; /* after a broken document there is no telling where the next one starts */
    struct bson_records *self = memory_allocate(1, sizeof *self);
    self->input = input;
    return self;
}

/* bson_validate would recurse as deep as the file says. */
static bool is_sound(const uint8_t *bytes, size_t size, int depth)
{
    bson_iter_t member;
    if (depth > 200 || !bson_iter_init_from_data(&member, bytes, size)) {
        return false;
    }
    while (bson_iter_next(&member)) {
        if (BSON_ITER_HOLDS_DOCUMENT(&member) || BSON_ITER_HOLDS_ARRAY(&member)) {
            const bson_value_t *inner = bson_iter_value(&member);
            if (!is_sound(inner->value.v_doc.data, inner->value.v_doc.data_len, depth + 1)) {
                return false;
            }
        }
    }
    return !member.err_off;
}

bool record_is_sound(const uint8_t *bytes, size_t size)
{
    return is_sound(bytes, size, 0);
}

size_t record_size(const void *bytes, size_t available)
{
    uint32_t size = 0;
    if (available >= sizeof size) {
        memcpy(&size, bytes, sizeof size);
    }
    return BSON_UINT32_FROM_LE(size);
}

static bool read_document(struct input *input, struct record *record, struct error *error)
{
    size_t size = record_size(input->next, input_available(input));
    if (size < 5 || size > BSON_BYTES_MAX) {
        return error_input(error, "no BSON document starts here; is this a mongodump .bson file?");
    }
    if (!input_require(input, size, error)) {
        return false;
    }
    if (input_available(input) < size) {
        return error_input(error, "the file ends inside this document; copy or dump it again");
    }
    record->bson = (const uint8_t *)input->next;
    record->size = size;
    input->next += size;
    return record_is_sound(record->bson, size) ||
           error_input(error, "this document is not valid BSON; copy or dump the file again");
}

static bool next(void *reader, struct record *record, struct error *error)
{
    struct bson_records *self = reader;
    record->place = self->offset;
    if (!input_require(self->input, 4, error) ||
        (input_available(self->input) && !read_document(self->input, record, error))) {
        return record_error_at(error, &bson_format, record->place);
    }
    self->offset += (int64_t)record->size;
    return true;
}

const struct record_format bson_format = {"offset", create, next, free, NULL};
