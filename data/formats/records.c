#include "data/formats/records.h"

#include "data/formats/buckets.h"
#include "data/formats/export_path.h"
#include "data/formats/shell_session.h"

#include <inttypes.h>
#include <string.h>

#define STARTS_WITH(input, literal)                                                                \
    (input_available(input) >= sizeof(literal) - 1 &&                                              \
     !memcmp((input)->next, literal, sizeof(literal) - 1))

/* A document opens with its length, whose high byte is below that of any text. */
static bool looks_like_bson(const struct input *input)
{
    return input_available(input) >= 4 && (unsigned char)input->next[3] <= 1;
}

static bool choose_format(struct records *records, enum records_kind kind, struct error *error)
{
    struct input *input = &records->input;
    if (STARTS_WITH(input, "\x6d\xe2\x99\x81")) {
        return error_input(error, "this is a mongodump archive; dump without --archive, and name "
                                  "the collection's .bson file");
    }
    if (!export_has_extension(records->path, ".bson") &&
        (STARTS_WITH(input, "\xff\xfe") || STARTS_WITH(input, "\xfe\xff"))) {
        return error_input(error, "its encoding is UTF-16; save it as UTF-8");
    }
    if (export_has_extension(records->path, ".bson") || looks_like_bson(input)) {
        records->format = &bson_format;
        return true;
    }
    if (STARTS_WITH(input, "\xef\xbb\xbf")) {
        input->next += 3;
    }
    const char *start = input->next + strspn(input->next, " \t\r\n");
    if (!strncmp(start, "```", 3)) { /* CSV may stand in a Markdown fence too */
        start += strcspn(start, "\n");
        start += strspn(start, " \t\r\n");
    }
    bool bracket = *start == '{' || *start == '[';
    if (kind == RECORDS_CATALOG && !bracket && shell_session_is_status(start)) {
        return error_input(error,
                           "this is what sh.status() prints, which leaves chunks out; export "
                           "them with mongoexport --db config --collection chunks");
    }
    bool json = bracket || export_has_extension(records->path, ".json") ||
                !strncmp(start, "/*", 2) || !strncmp(start, "//", 2) ||
                shell_session_chatter(start);
    records->format = json || kind != RECORDS_DOCUMENTS ? &json_format : &csv_format;
    return true;
}

static bool open_records(struct records *records, const char *path, enum records_kind kind,
                         const struct record_format *own, struct error *error)
{
    *records = (struct records){.path = path, .may_be_buckets = kind == RECORDS_DOCUMENTS};
    if (!input_init(&records->input, path, error) || !input_require(&records->input, 1, error) ||
        !choose_format(records, kind, error)) {
        return error_in_file(error, path);
    }
    if (own && records->format == &json_format && own->recognizes(&records->input)) {
        records->format = own;
    }
    records->reader = records->format->create(&records->input, kind == RECORDS_LOG);
    return true;
}

bool records_init(struct records *records, const char *path, enum records_kind kind,
                  struct error *error)
{
    return open_records(records, path, kind, NULL, error);
}

bool records_init_log(struct records *records, const char *path, const struct record_format *own,
                      struct error *error)
{
    return open_records(records, path, RECORDS_LOG, own, error);
}

void records_finish(struct records *records)
{
    buckets_destroy(records->buckets);
    if (records->reader) {
        records->format->destroy(records->reader);
    }
    input_finish(&records->input);
}

static bool next_stored(struct records *records, struct record *record, struct error *error)
{
    *record = (struct record){0};
    return records->format->next(records->reader, record, error);
}

static bool open_bucket(struct records *records, const struct record *bucket, struct error *error)
{
    return buckets_open(records->buckets, bucket, error) ||
           record_error_at(error, records->format, bucket->place);
}

static bool next_measurement(struct records *records, struct record *record, struct error *error)
{
    while (buckets_next(records->buckets, record, error)) {
        struct record bucket;
        if (record->bson) {
            return true;
        }
        if (!next_stored(records, &bucket, error)) {
            return false;
        }
        if (!bucket.bson) {
            return true;
        }
        if (!open_bucket(records, &bucket, error)) {
            return false;
        }
    }
    return record_error_at(error, records->format, record->place);
}

static bool first_document(struct records *records, struct record *record, struct error *error)
{
    records->may_be_buckets = false;
    if (!next_stored(records, record, error)) {
        return false;
    }
    if (!record_is_bucket(record)) {
        return true;
    }
    records->buckets = buckets_create(records->path, error);
    return records->buckets && open_bucket(records, record, error) &&
           next_measurement(records, record, error);
}

bool records_next(struct records *records, struct record *record, struct error *error)
{
    return (records->may_be_buckets ? first_document
            : records->buckets      ? next_measurement
                                    : next_stored)(records, record, error) ||
           error_in_file(error, records->path);
}

struct formatted record_excerpt(const char *text)
{
    struct formatted excerpt = {{0}};
    size_t length = BSON_MIN(strcspn(text, "\r\n"), sizeof excerpt.text - 1);
    while (length && !bson_utf8_validate(text, length, false)) {
        length--;
    }
    for (size_t i = 0; i < length; i++) {
        excerpt.text[i] = (unsigned char)text[i] < ' ' ? ' ' : text[i];
    }
    return excerpt;
}

bool record_error_at(struct error *error, const struct record_format *format, int64_t place)
{
    snprintf(error->path, sizeof error->path, "%s %" PRId64, format->unit, place);
    return false;
}
