/* The documents of a file as BSON, in order, whatever the file's format. */
#pragma once

#include "base/format.h"
#include "data/formats/input.h"

#include <bson/bson.h>

/* MongoDB stores 16 MiB, and Extended JSON takes several times as much. */
enum { BSON_BYTES_MAX = 17 << 20, TEXT_BYTES_MAX = 128 << 20 };

struct record {
    const uint8_t *bson; /* valid until the next record is read; NULL at the end of the file */
    size_t size;
    int64_t place; /* where it starts, in the format's unit */
    bool broken;   /* only in a lenient reading, and then the document is empty */
};

struct record_format {
    const char *unit;
    /* The reader borrows the input. A lenient one passes over lines of other text, and returns a
     * record that it cannot decode as broken. */
    void *(*create)(struct input *input, bool lenient);
    bool (*next)(void *reader, struct record *record, struct error *error);
    void (*destroy)(void *reader);
    bool (*recognizes)(const struct input *input); /* only in a caller's own format */
};

extern const struct record_format bson_format, csv_format, json_format;

enum records_kind {
    RECORDS_DOCUMENTS, /* JSON, shell notation, CSV or BSON */
    RECORDS_CATALOG,   /* any but CSV */
    RECORDS_LOG,       /* the same, read leniently */
};

struct records {
    const char *path;
    struct input input;
    const struct record_format *format;
    void *reader;
    bool may_be_buckets;     /* until the first document says */
    struct buckets *buckets; /* of a time series, whose measurements are then the documents */
};

/* Errors name the file. The path is borrowed. */
bool records_init(struct records *records, const char *path, enum records_kind kind,
                  struct error *error);
/* The same for a log, which may also be in the caller's own format of text. */
bool records_init_log(struct records *records, const char *path, const struct record_format *own,
                      struct error *error);
void records_finish(struct records *records);
bool records_next(struct records *records, struct record *record, struct error *error);

/* The size that a BSON document's first bytes claim; 0 if they are too few. */
size_t record_size(const void *bytes, size_t available);

/* Whether it is well-formed BSON, of at most 200 levels. */
bool record_is_sound(const uint8_t *bytes, size_t size);

/* The start of a line of text, fit to stand in a message. */
struct formatted record_excerpt(const char *text);

/* Gives a new error its place, and returns false. */
bool record_error_at(struct error *error, const struct record_format *format, int64_t place);
