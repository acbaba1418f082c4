/* Extended JSON, which libbson decodes, and shell notation for the documents that are not JSON.
 * Decoding is most of the work of reading, so the file is split into batches, and each of the next
 * few is decoded on a thread of its own while the caller uses the first. */
#include "base/memory.h"
#include "base/numbers.h"
#include "data/formats/json_amend.h"
#include "data/formats/json_split.h"
#include "data/formats/records.h"
#include "data/formats/shell.h"
#include "data/formats/shell_session.h"

#include <pthread.h>
#include <stdlib.h>

enum {
    BATCHES = 4,
    BATCH_BYTES = 1 * MIB,
    DECODER_BYTES = 4 * KIB, /* libbson moves the rest of its buffer after each document */
};

struct bytes {
    char *data;
    size_t size, capacity;
};

struct entry {
    size_t text_start, text_length, bson_size;
    int64_t line;
    bool broken, beyond_json;
};

struct batch {
    bool lenient;
    struct bytes text, bson;
    struct entry *entries;
    size_t entry_count, entry_capacity;
    struct error error; /* that follows its last entry */
    pthread_t thread;
    bool decoding;
};

struct json_records {
    struct json_splitter splitter;
    bool split_all;
    struct batch batches[BATCHES];
    size_t current, next_entry, next_byte;
};

static void append(struct bytes *bytes, const void *data, size_t size)
{
    bytes->data = memory_reserve(bytes->data, &bytes->capacity, bytes->size + size + 1, 1);
    memcpy(bytes->data + bytes->size, data, size);
    bytes->size += size;
    bytes->data[bytes->size] = '\0';
}

/* libbson ends a document where the next one opens, so a reader is given the rest of the batch. It
 * serves until it fails or a document is not its own. */
static bool decode_json(bson_json_reader_t **reader, const struct batch *batch,
                        const struct entry *entry, bson_t *document)
{
    if (!*reader && !entry->beyond_json) {
        *reader = bson_json_data_reader_new(false, DECODER_BYTES);
        bson_json_data_reader_ingest(*reader, (const uint8_t *)batch->text.data + entry->text_start,
                                     batch->text.size - entry->text_start);
    }
    bson_error_t problem;
    bool read = !entry->beyond_json && bson_json_reader_read(*reader, document, &problem) == 1;
    if (!read) {
        bson_json_reader_destroy(*reader);
        *reader = NULL;
        /* It may have stopped inside a member, which bson_reinit would not undo. */
        bson_destroy(document);
        bson_init(document);
    }
    return read;
}

static void amend_batch(struct batch *batch)
{
    for (struct entry *entry = batch->entries; entry < batch->entries + batch->entry_count;
         entry++) {
        char *text = batch->text.data + entry->text_start;
        entry->beyond_json = entry->beyond_json || !json_amend(text, batch->lenient);
        text[entry->text_length] = '\n';
    }
}

static bool decode_shell(const char *text, const struct entry *entry, bson_t *document,
                         struct error *error)
{
    if (!bson_utf8_validate(text, entry->text_length, true)) {
        error_input(error, "this document's encoding is not UTF-8; save the file as UTF-8");
        return record_error_at(error, &json_format, entry->line);
    }
    struct shell_reading reading =
        shell_read_document(text, entry->text_length, SHELL_PRINTED, document);
    if (reading.outcome == SHELL_READ && reading.used == entry->text_length) {
        return true;
    }
    error_input(error,
                reading.outcome == SHELL_ELIDED
                    ? "the shell left out part of this document, at \"%s\"; " SHELL_CURE
                    : "this is not valid Extended JSON or shell notation, at \"%s\"; mend it, "
                      "or export the documents again with mongoexport",
                record_excerpt(text + reading.used).text);
    return record_error_at(error, &json_format,
                           entry->line + json_count_lines(text, text + reading.used));
}

static void *decode(void *context)
{
    struct batch *batch = context;
    bson_json_reader_t *reader = NULL;
    bson_t document = BSON_INITIALIZER;
    struct error error = {0};
    amend_batch(batch);
    for (size_t i = 0; i < batch->entry_count; i++) {
        struct entry *entry = &batch->entries[i];
        bson_reinit(&document);
        entry->broken = entry->broken || !(decode_json(&reader, batch, entry, &document) ||
                                           decode_shell(batch->text.data + entry->text_start, entry,
                                                        &document, &error));
        if (entry->broken) {
            bson_reinit(&document);
        }
        if (entry->broken && !batch->lenient) {
            batch->error = error;
            batch->entry_count = i;
        }
        entry->bson_size = document.len;
        append(&batch->bson, bson_get_data(&document), document.len);
    }
    bson_destroy(&document);
    bson_json_reader_destroy(reader);
    return NULL;
}

static void start_batch(struct json_records *self, struct batch *batch)
{
    batch->lenient = self->splitter.lenient;
    batch->text.size = batch->bson.size = batch->entry_count = 0;
    while (!self->split_all && batch->text.size + batch->entry_count < BATCH_BYTES) {
        struct json_piece piece;
        self->split_all = !json_split(&self->splitter, &piece, &batch->error) || !piece.text;
        if (!self->split_all) {
            batch->entries = memory_reserve(batch->entries, &batch->entry_capacity,
                                            batch->entry_count + 1, sizeof *batch->entries);
            piece.length = piece.cut_off ? 0 : piece.length;
            batch->entries[batch->entry_count++] = (struct entry){
                batch->text.size, piece.length, 0, piece.line, piece.cut_off, piece.beyond_json};
            append(&batch->text, piece.text, piece.length);
            append(&batch->text, "", 1);
        }
    }
    if (batch->entry_count) {
        batch->decoding = !pthread_create(&batch->thread, NULL, decode, batch);
        if (!batch->decoding) {
            decode(batch);
        }
    }
}

static void await_batch(struct batch *batch)
{
    if (batch->decoding) {
        pthread_join(batch->thread, NULL);
        batch->decoding = false;
    }
}

static void *create(struct input *input, bool lenient)
{
    struct json_records *self = memory_allocate(1, sizeof *self);
    self->splitter = (struct json_splitter){.input = input, .lenient = lenient};
    for (size_t i = 0; i < BATCHES; i++) {
        start_batch(self, &self->batches[i]);
    }
    await_batch(&self->batches[0]);
    return self;
}

static bool next(void *reader, struct record *record, struct error *error)
{
    struct json_records *self = reader;
    struct batch *batch = &self->batches[self->current];
    while (self->next_entry == batch->entry_count) {
        if (batch->error.kind) {
            *error = batch->error;
            return false;
        }
        if (!batch->entry_count) {
            return true;
        }
        start_batch(self, batch);
        self->current = (self->current + 1) % BATCHES;
        self->next_entry = self->next_byte = 0;
        batch = &self->batches[self->current];
        await_batch(batch);
    }
    const struct entry *entry = &batch->entries[self->next_entry++];
    *record = (struct record){(const uint8_t *)batch->bson.data + self->next_byte, entry->bson_size,
                              entry->line, entry->broken};
    self->next_byte += entry->bson_size;
    return true;
}

static void destroy(void *reader)
{
    struct json_records *self = reader;
    for (size_t i = 0; i < BATCHES; i++) {
        await_batch(&self->batches[i]);
        free(self->batches[i].text.data);
        free(self->batches[i].bson.data);
        free(self->batches[i].entries);
    }
    free(self);
}

const struct record_format json_format = {"line", create, next, destroy, NULL};
