/* CSV with a header of dotted paths, as mongoexport writes it. An empty cell is a missing field. */
#include "base/memory.h"
#include "base/numbers.h"
#include "data/formats/csv_cell.h"
#include "data/formats/records.h"

#include <csv.h>
#include <stdlib.h>

enum { COLUMNS_MAX = 20000, NAME_BYTES_MAX = 1000, ROWS_SNIFFED = 20 };

/* Splits the input into rows of cells. */
struct rows {
    struct csv_parser parser;
    char *text; /* the cells, each ended by a zero byte */
    size_t text_size, text_capacity;
    size_t *starts;
    size_t cell_count, cell_capacity;
    size_t width;  /* up to the last cell that is not empty */
    size_t filled; /* cells that are not empty */
    bool complete;
    int64_t lines_passed, line;
};

struct heading {
    char *path;
    size_t cell;
};

struct csv_records {
    struct input *input;
    struct rows rows;
    struct heading *headings; /* sorted, so that the members of a subdocument stand together */
    size_t heading_count;
    size_t width, header_cells;
    bson_t *document;
};

static void add_cell(void *cell, size_t length, void *context)
{
    struct rows *rows = context;
    rows->starts = memory_reserve(rows->starts, &rows->cell_capacity, rows->cell_count + 1,
                                  sizeof *rows->starts);
    rows->text = memory_reserve(rows->text, &rows->text_capacity, rows->text_size + length + 1, 1);
    rows->starts[rows->cell_count++] = rows->text_size;
    if (length) {
        memcpy(rows->text + rows->text_size, cell, length);
        rows->width = rows->cell_count;
        rows->filled++;
    }
    rows->text_size += length;
    rows->text[rows->text_size++] = '\0';
}

static void end_row(int terminator, void *context)
{
    (void)terminator;
    ((struct rows *)context)->complete = true;
}

static int is_blank(unsigned char byte)
{
    return byte == ' ';
}

static void rows_init(struct rows *rows, char separator)
{
    *rows = (struct rows){0};
    csv_init(&rows->parser, CSV_STRICT_FINI | CSV_STRICT);
    csv_set_delim(&rows->parser, (unsigned char)separator);
    csv_set_space_func(&rows->parser, is_blank);
    csv_set_blk_size(&rows->parser, 64 * KIB);
}

static void rows_finish(struct rows *rows)
{
    csv_free(&rows->parser);
    free(rows->text);
    free(rows->starts);
}

static const char *cell_at(const struct rows *rows, size_t cell)
{
    return cell < rows->cell_count ? rows->text + rows->starts[cell] : "";
}

/* Feeds the parser a line at a time, so that it stops after one row, which may be empty. */
static bool read_row(struct rows *rows, struct input *input, struct error *error)
{
    rows->text_size = rows->cell_count = rows->width = rows->filled = 0;
    rows->complete = false;
    for (size_t row_bytes = 0; !rows->complete;) {
        rows->line = row_bytes ? rows->line : rows->lines_passed + 1;
        if (!input_require(input, 2, error)) {
            return false;
        }
        if (!input_available(input)) {
            return !csv_fini(&rows->parser, add_cell, end_row, rows) ||
                   error_input(error, "a quote in this row is never closed");
        }
        const char *line = input->next;
        size_t length = strcspn(line, "\r\n");
        bool blank = !row_bytes && !length;
        if (line[length] == '\0' && line + length < input->end) {
            return error_input(error, "this is not CSV, JSON or BSON: it has a zero byte");
        }
        /* The byte after a carriage return says whether that ends the line. */
        if (line + length + !input->exhausted < input->end) {
            length += line[length] == '\r' && line[length + 1] == '\n' ? 2 : 1;
            rows->lines_passed++;
        }
        if (csv_parse(&rows->parser, line, length, add_cell, end_row, rows) != length) {
            return error_input(error, "a quote is out of place in this row; put a cell that has "
                                      "quotes in quotes, and double those inside it");
        }
        input->next += length;
        row_bytes += blank ? 0 : length;
        if (row_bytes > BSON_BYTES_MAX) {
            return error_input(error, "this row runs on past the 16 MiB that MongoDB stores; is a "
                                      "closing quote missing?");
        }
    }
    return true;
}

/* The row has no cells at the end of the file. */
static bool read_filled_row(struct rows *rows, struct input *input, struct error *error)
{
    do {
        if (!read_row(rows, input, error)) {
            return false;
        }
    } while (!rows->filled && rows->cell_count);
    return true;
}

/* The commonest number of cells in some rows, and how many of them have it. */
struct layout {
    size_t cells, rows;
};

static bool is_likelier(struct layout a, struct layout b)
{
    return a.rows != b.rows ? a.rows > b.rows : a.cells > b.cells;
}

/* Of the first rows, if they were split at this separator. */
static struct layout usual_layout(const struct input *input, char separator)
{
    struct input window = {.next = input->next, .end = input->end, .exhausted = true};
    struct rows rows;
    struct error ignored;
    size_t counts[ROWS_SNIFFED], count = 0;
    rows_init(&rows, separator);
    while (count < ROWS_SNIFFED && read_filled_row(&rows, &window, &ignored) && rows.filled) {
        counts[count++] = rows.cell_count;
    }
    rows_finish(&rows);
    struct layout usual = {0};
    for (size_t i = 0; i < count; i++) {
        struct layout layout = {counts[i], 0};
        for (size_t j = 0; j < count; j++) {
            layout.rows += counts[j] == counts[i];
        }
        usual = is_likelier(layout, usual) ? layout : usual;
    }
    return usual;
}

static void *create(struct input *input, bool lenient)
{
    (void)lenient;
    struct csv_records *self = memory_allocate(1, sizeof *self);
    char separator = ',';
    struct layout best = {0};
    for (const char *candidate = ",;\t|"; *candidate; candidate++) {
        struct layout layout = usual_layout(input, *candidate);
        if (layout.cells > 1 && is_likelier(layout, best)) {
            best = layout;
            separator = *candidate;
        }
    }
    self->header_cells = best.cells;
    self->input = input;
    self->document = bson_new();
    rows_init(&self->rows, separator);
    return self;
}

static int compare_headings(const void *a, const void *b)
{
    return strcmp(((const struct heading *)a)->path, ((const struct heading *)b)->path);
}

static bool is_text(const struct rows *rows, struct error *error)
{
    return bson_utf8_validate(rows->text, rows->text_size, true) ||
           error_input(error, "this row's encoding is not UTF-8; save the file as UTF-8");
}

/* A title above the header fills one cell, or too few. */
static bool is_title(const struct csv_records *self)
{
    const struct rows *rows = &self->rows;
    return rows->filled && self->header_cells > 1 &&
           (rows->filled == 1 || 2 * rows->filled < self->header_cells);
}

static bool is_field_name(const char *cell)
{
    bson_t probe = BSON_INITIALIZER;
    bson_iter_t typed;
    csv_cell_append(&probe, "", 0, cell);
    bool name = bson_iter_init_find(&typed, &probe, "") && BSON_ITER_HOLDS_UTF8(&typed);
    bson_destroy(&probe);
    return name;
}

static bool read_header(struct csv_records *self, struct error *error)
{
    struct rows *rows = &self->rows;
    do {
        if (!read_filled_row(rows, self->input, error)) {
            return false;
        }
    } while (is_title(self) && rows->line <= ROWS_SNIFFED);
    if (rows->filled && !is_text(rows, error)) {
        return false;
    }
    if (rows->width > COLUMNS_MAX) {
        return error_input(error, "the header has over %d columns", COLUMNS_MAX);
    }
    if (rows->filled && *cell_at(rows, 0) && !is_field_name(cell_at(rows, 0))) {
        return error_input(error, "expected a header of field names, but found the value \"%.40s\"",
                           cell_at(rows, 0));
    }
    self->width = rows->cell_count;
    self->headings = memory_allocate(rows->width, sizeof *self->headings);
    for (size_t i = 0; i < rows->width; i++) {
        if (strlen(cell_at(rows, i)) > NAME_BYTES_MAX) {
            return error_input(error, "a column's name is over %d bytes long", NAME_BYTES_MAX);
        }
        if (*cell_at(rows, i)) {
            self->headings[self->heading_count++] =
                (struct heading){memory_checked(strdup(cell_at(rows, i))), i};
        }
    }
    qsort(self->headings, self->heading_count, sizeof *self->headings, compare_headings);
    for (size_t i = 1; i < self->heading_count; i++) {
        if (!compare_headings(&self->headings[i - 1], &self->headings[i])) {
            return error_input(error, "the header names \"%s\" twice", self->headings[i].path);
        }
    }
    return true;
}

/* The headings from `first` to `end` agree on their first `prefix` bytes. */
static void append_members(const struct rows *rows, const struct heading *first,
                           const struct heading *end, size_t prefix, bson_t *document)
{
    while (first < end) {
        const char *name = first->path + prefix;
        size_t length = strcspn(name, ".");
        const struct heading *after = first + 1;
        if (name[length]) {
            while (after < end && !strncmp(after->path + prefix, name, length + 1)) {
                after++;
            }
            bson_t inner = BSON_INITIALIZER;
            append_members(rows, first, after, prefix + length + 1, &inner);
            if (!bson_empty(&inner)) {
                bson_append_document(document, name, (int)length, &inner);
            }
            bson_destroy(&inner);
        } else if (*cell_at(rows, first->cell)) {
            csv_cell_append(document, name, (int)length, cell_at(rows, first->cell));
        }
        first = after;
    }
}

static bool read_document(struct csv_records *self, struct record *record, struct error *error)
{
    struct rows *rows = &self->rows;
    if ((!self->headings && !read_header(self, error)) ||
        !read_filled_row(rows, self->input, error)) {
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
        return error_input(error, "this row has %zu cells, but the header has %zu",
                           rows->cell_count, self->width);
    }
    if (!is_text(rows, error)) {
        return false;
    }
    bson_reinit(self->document);
    append_members(rows, self->headings, last, 0, self->document);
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
    rows_finish(&self->rows);
    bson_destroy(self->document);
    free(self);
}

const struct record_format csv_format = {"line", create, next, destroy};
