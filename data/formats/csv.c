/* CSV with a header of dotted paths, as mongoexport and Compass write it. An empty cell is a
 * missing field. */
#include "base/memory.h"
#include "data/formats/csv_cell.h"
#include "data/formats/csv_rows.h"
#include "data/formats/records.h"

#include <stdlib.h>
#include <strings.h>

enum { COLUMNS_MAX = 20000, NAME_BYTES_MAX = 1000 };

/* In a heading's path, Compass's a[2] becomes a.2, with this before the index. */
#define INDEX_MARK '\1'

struct heading {
    char *path;
    size_t cell;
};

struct csv_records {
    struct input *input;
    struct csv_rows rows;
    struct heading *headings; /* sorted, so that the members of a subdocument stand together */
    size_t heading_count;
    size_t width, header_cells;
    bool bare_ids;
    bson_t *document;
};

static void *create(struct input *input, bool lenient)
{
    (void)lenient;
    struct csv_records *self = memory_allocate(1, sizeof *self);
    char separator = csv_rows_separator(input, &self->header_cells);
    self->input = input;
    /* Where mongoexport spells out its ObjectIds, bare digits were strings. */
    self->bare_ids = !strstr(input->next, "ObjectId(");
    self->document = bson_new();
    csv_rows_init(&self->rows, separator);
    return self;
}

static int compare_headings(const void *a, const void *b)
{
    return strverscmp(((const struct heading *)a)->path, ((const struct heading *)b)->path);
}

static bool is_text(const struct csv_rows *rows, struct error *error)
{
    unsigned char high_bits = 0; /* Plain ASCII is much faster to tell. */
    for (size_t i = 0; i < rows->text_size; i++) {
        high_bits |= (unsigned char)rows->text[i];
    }
    return high_bits < 0x80 || bson_utf8_validate(rows->text, rows->text_size, true) ||
           error_input(error, "this row's encoding is not UTF-8; save the file as UTF-8");
}

/* A title above the header fills one cell, or too few. */
static bool is_title(const struct csv_records *self)
{
    const struct csv_rows *rows = &self->rows;
    return rows->filled && self->header_cells > 1 &&
           (rows->filled == 1 || 2 * rows->filled < self->header_cells);
}

static char *path_of(const char *heading)
{
    /* Documents without an _id get a made-up one, so its letter case must not hide it. */
    char *path = memory_checked(strdup(strcasecmp(heading, "_id") ? heading : "_id"));
    for (char *open = path; (open = strchr(open + 1, '['));) {
        size_t digits = strspn(open + 1, "0123456789");
        if (digits && open[-1] != ' ' && open[1 + digits] == ']' &&
            strchr(".[", open[2 + digits])) {
            memmove(open + 2, open + 1, digits);
            open[0] = '.';
            open[1] = INDEX_MARK;
        }
    }
    return path;
}

static bool read_header(struct csv_records *self, struct error *error)
{
    struct csv_rows *rows = &self->rows;
    do {
        if (!csv_rows_next(rows, self->input, error)) {
            return false;
        }
    } while (is_title(self) && rows->line <= CSV_ROWS_SNIFFED);
    if (rows->filled && !is_text(rows, error)) {
        return false;
    }
    if (rows->width > COLUMNS_MAX) {
        return error_input(error, "the header has over %d columns", COLUMNS_MAX);
    }
    if (rows->filled && *csv_rows_cell(rows, 0) && !csv_cell_is_text(csv_rows_cell(rows, 0))) {
        return error_input(error, "expected a header of field names, but found the value \"%.40s\"",
                           csv_rows_cell(rows, 0));
    }
    self->width = rows->cell_count;
    self->headings = memory_allocate(rows->width, sizeof *self->headings);
    for (size_t i = 0; i < rows->width; i++) {
        if (strlen(csv_rows_cell(rows, i)) > NAME_BYTES_MAX) {
            return error_input(error, "a column's name is over %d bytes long", NAME_BYTES_MAX);
        }
        if (*csv_rows_cell(rows, i)) {
            self->headings[self->heading_count++] =
                (struct heading){path_of(csv_rows_cell(rows, i)), i};
        }
    }
    qsort(self->headings, self->heading_count, sizeof *self->headings, compare_headings);
    for (size_t i = 1; i < self->heading_count; i++) {
        if (!compare_headings(&self->headings[i - 1], &self->headings[i])) {
            return error_input(error, "the header names \"%s\" twice",
                               csv_rows_cell(rows, self->headings[i].cell));
        }
    }
    return true;
}

/* Other tools write an array's elements as a.0, a.1 and so on. */
static bool starts_array(const char *path)
{
    return *path == INDEX_MARK || (*path == '0' && (!path[1] || path[1] == '.'));
}

/* The headings from `first` to `end` agree on their first `prefix` bytes. */
static void append_members(const struct csv_records *self, const struct heading *first,
                           const struct heading *end, size_t prefix, bson_t *document)
{
    bool in_array = prefix && starts_array(first->path + prefix);
    for (uint32_t count = 0; first < end;) {
        const char *name = first->path + prefix, *key = name;
        const char *cell = csv_rows_cell(&self->rows, first->cell);
        size_t length = strcspn(name, "."), size = document->len;
        char digits[16];
        int key_length =
            (int)(in_array ? bson_uint32_to_string(count, &key, digits, sizeof digits) : length);
        const struct heading *after = first + 1;
        if (name[length]) {
            while (after < end && !strncmp(after->path + prefix, name, length + 1)) {
                after++;
            }
            bson_t inner = BSON_INITIALIZER;
            append_members(self, first, after, prefix + length + 1, &inner);
            if (!bson_empty(&inner)) {
                (starts_array(name + length + 1) ? bson_append_array : bson_append_document)(
                    document, key, key_length, &inner);
            }
            bson_destroy(&inner);
        } else if (*cell) {
            csv_cell_append(document, key, key_length, cell, self->bare_ids);
        }
        count += document->len > size;
        first = after;
    }
}

/* A spreadsheet's row of units under the header, or of totals at the end, is no document. Nor is
 * the end of a Markdown fence. */
static bool is_annotation(const struct csv_records *self, bool first)
{
    const struct csv_rows *rows = &self->rows;
    const char *lead = csv_rows_cell(rows, 0);
    bool total =
        (!strcasecmp(lead, "total") || !strcmp(lead, "```")) && rows->filled < self->heading_count;
    if (!rows->filled || (!first && !total)) {
        return false;
    }
    struct input window = input_preview(self->input);
    struct csv_rows after;
    csv_rows_init(&after, (char)rows->parser.delim_char);
    bool readable = csv_rows_next(&after, &window, &(struct error){0});
    bool units = first && readable && self->heading_count > 1 &&
                 bson_utf8_validate(rows->text, rows->text_size, true);
    for (size_t i = 0; units && i < rows->width; i++) {
        const char *cell = csv_rows_cell(rows, i);
        units = !*cell || (csv_cell_is_text(cell) && !csv_cell_is_text(csv_rows_cell(&after, i)));
    }
    total = total && readable && !after.filled && self->input->exhausted;
    csv_rows_finish(&after);
    return units || total;
}

static bool read_document(struct csv_records *self, struct record *record, struct error *error)
{
    struct csv_rows *rows = &self->rows;
    bool first = !self->headings;
    if ((first && !read_header(self, error)) || !csv_rows_next(rows, self->input, error) ||
        (is_annotation(self, first) && !csv_rows_next(rows, self->input, error))) {
        return false;
    }
    if (!rows->filled) {
        return true;
    }
    const struct heading *last = self->headings + self->heading_count;
    size_t named = 0;
    for (const struct heading *heading = self->headings; heading < last; heading++) {
        named += heading->cell < rows->cell_count;
    }
    if (rows->width > self->width || named < self->heading_count) {
        return error_input(error, "the header has %zu cells, but this row has %zu", self->width,
                           rows->cell_count);
    }
    if (!is_text(rows, error)) {
        return false;
    }
    bson_reinit(self->document);
    append_members(self, self->headings, last, 0, self->document);
    *record =
        (struct record){bson_get_data(self->document), self->document->len, rows->line, false};
    return true;
}

static bool next(void *reader, struct record *record, struct error *error)
{
    struct csv_records *self = reader;
    return read_document(self, record, error) ||
           record_error_at(error, &csv_format, self->rows.line);
}

static void destroy(void *reader)
{
    struct csv_records *self = reader;
    for (size_t i = 0; i < self->heading_count; i++) {
        free(self->headings[i].path);
    }
    free(self->headings);
    csv_rows_finish(&self->rows);
    bson_destroy(self->document);
    free(self);
}

const struct record_format csv_format = {"line", create, next, destroy, NULL};
