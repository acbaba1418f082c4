#include "data/formats/csv_rows.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "data/formats/records.h"

#include <stdlib.h>

static void add_cell(void *cell, size_t length, void *context)
{
    struct csv_rows *rows = context;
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
    ((struct csv_rows *)context)->complete = true;
}

static int is_blank(unsigned char byte)
{
    return byte == ' ';
}

void csv_rows_init(struct csv_rows *rows, char separator)
{
    *rows = (struct csv_rows){0};
    csv_init(&rows->parser, CSV_STRICT_FINI | CSV_STRICT);
    csv_set_delim(&rows->parser, (unsigned char)separator);
    csv_set_space_func(&rows->parser, is_blank);
    csv_set_blk_size(&rows->parser, 64 * KIB);
}

void csv_rows_finish(struct csv_rows *rows)
{
    csv_free(&rows->parser);
    free(rows->text);
    free(rows->starts);
}

const char *csv_rows_cell(const struct csv_rows *rows, size_t cell)
{
    return cell < rows->cell_count ? rows->text + rows->starts[cell] : "";
}

/* Most lines have no quote. Each is a row, whose cells can be found many bytes at a time. */
static void split_line(struct csv_rows *rows, const char *line, const char *end)
{
    for (const char *stop; line <= end; line = stop + 1) {
        stop = memchr(line, rows->parser.delim_char, (size_t)(end - line));
        const char *last = stop = stop ? stop : end;
        while (line < last && is_blank(*line)) {
            line++;
        }
        while (line < last && is_blank(last[-1])) {
            last--;
        }
        add_cell((void *)line, (size_t)(last - line), rows);
    }
    rows->complete = true;
}

/* Feeds the parser a line at a time, so that it stops after one row, which may be empty. */
static bool read_row(struct csv_rows *rows, struct input *input, struct error *error)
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
        const char *end = line + length;
        /* The byte after a carriage return says whether that ends the line. */
        if (line + length + !input->exhausted < input->end) {
            length += line[length] == '\r' && line[length + 1] == '\n' ? 2 : 1;
            rows->lines_passed++;
        }
        if (!row_bytes && !blank && end < line + length && !memchr(line, '"', length)) {
            split_line(rows, line, end);
        } else if (csv_parse(&rows->parser, line, length, add_cell, end_row, rows) != length) {
            return error_input(error, "a quote is out of place in this row; put a cell that has "
                                      "quotes in quotes, and double those inside it. If the file "
                                      "is JSON, remove what stands before its first document");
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

bool csv_rows_next(struct csv_rows *rows, struct input *input, struct error *error)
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
    struct input window = input_preview(input);
    struct csv_rows rows;
    struct error ignored;
    size_t counts[CSV_ROWS_SNIFFED], count = 0;
    csv_rows_init(&rows, separator);
    while (count < CSV_ROWS_SNIFFED && csv_rows_next(&rows, &window, &ignored) && rows.filled) {
        counts[count++] = rows.cell_count;
    }
    csv_rows_finish(&rows);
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

char csv_rows_separator(const struct input *input, size_t *cells)
{
    char separator = ',';
    struct layout best = {0};
    for (const char *candidate = ",;\t|"; *candidate; candidate++) {
        struct layout layout = usual_layout(input, *candidate);
        if (layout.cells > 1 && is_likelier(layout, best)) {
            best = layout;
            separator = *candidate;
        }
    }
    *cells = best.cells;
    return separator;
}
