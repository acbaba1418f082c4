#include "data/formats/records.h"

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

bool records_init(struct records *records, const char *path, enum records_kind kind,
                  struct error *error)
{
    *records = (struct records){.path = path};
    if (!input_init(&records->input, path, error) || !input_require(&records->input, 1, error) ||
        !choose_format(records, kind, error)) {
        return error_in_file(error, path);
    }
    records->reader = records->format->create(&records->input, kind == RECORDS_LOG);
    return true;
}

void records_finish(struct records *records)
{
    if (records->reader) {
        records->format->destroy(records->reader);
    }
    input_finish(&records->input);
}

bool records_next(struct records *records, struct record *record, struct error *error)
{
    *record = (struct record){0};
    return records->format->next(records->reader, record, error) ||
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
