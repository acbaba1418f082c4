/* Extended JSON. Decoding is most of the work of reading, so the file is split into batches, and
 * each of the next few is decoded on a thread of its own while the caller uses the first. */
#include "base/memory.h"
#include "base/numbers.h"
#include "data/formats/json_amend.h"
#include "data/formats/json_split.h"
#include "data/formats/records.h"

#include <pthread.h>
#include <stdlib.h>

enum {
    BATCHES = 4,
    BATCH_BYTES = 1 * MIB,
    DECODER_BYTES = 4 * KIB, /* libbson moves the rest of its buffer after each document */
};

#define EMPTY_BSON "\5\0\0\0"

struct bytes {
    char *data;
    size_t size, capacity;
};

struct entry {
    size_t text_start, text_length, bson_size;
    int64_t line;
    bool broken;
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

static void explain(struct batch *batch, const struct entry *entry, const char *text,
                    const char *problem)
{
    bool shell = memmem(text, entry->text_length, "ObjectId(", 9) ||
                 memmem(text, entry->text_length, "ISODate(", 8);
    const char *code = strrchr(problem, ':');
    if (shell) {
        error_input(&batch->error, "this is the shell's notation, not JSON; use mongoexport, or "
                                   "print each document with EJSON.stringify()");
    } else {
        error_input(&batch->error, "this document is not valid Extended JSON in UTF-8: %s",
                    strstr(problem, "Got parse error") && code ? code + 2 : problem);
    }
    record_error_at(&batch->error, &json_format, entry->line);
}

/* Decodes entries from `first` on, up to and with the first broken one. Returns the next. */
static size_t decode_run(struct batch *batch, size_t first)
{
    const char *text = batch->text.data;
    size_t start = batch->entries[first].text_start;
    bson_json_reader_t *reader = bson_json_data_reader_new(false, DECODER_BYTES);
    bson_json_data_reader_ingest(reader, (const uint8_t *)text + start, batch->text.size - start);
    bson_t document = BSON_INITIALIZER;
    size_t next = first;
    for (bool broken = false; !broken && next < batch->entry_count; next++) {
        struct entry *entry = &batch->entries[next];
        bson_error_t problem = {.message = "it is incomplete"};
        bson_reinit(&document);
        broken = entry->broken || bson_json_reader_read(reader, &document, &problem) != 1;
        if (broken && !batch->lenient) {
            explain(batch, entry, text + entry->text_start, problem.message);
            batch->entry_count = next;
        }
        entry->broken = broken;
        entry->bson_size = broken ? sizeof EMPTY_BSON : document.len;
        append(&batch->bson, broken ? EMPTY_BSON : (const char *)bson_get_data(&document),
               entry->bson_size);
    }
    bson_destroy(&document);
    bson_json_reader_destroy(reader);
    return next;
}

static void *decode(void *context)
{
    struct batch *batch = context;
    json_amend(batch->text.data, batch->lenient);
    for (size_t next = 0; next < batch->entry_count;) {
        next = decode_run(batch, next);
    }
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
            batch->entries[batch->entry_count++] =
                (struct entry){batch->text.size, piece.length, 0, piece.line, piece.cut_off};
            append(&batch->text, piece.text, piece.cut_off ? 0 : piece.length);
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

const struct record_format json_format = {"line", create, next, destroy};
