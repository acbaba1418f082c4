#include "data/traces/rows.h"

#include "base/numbers.h"
#include "data/formats/csv_cell.h"
#include "data/formats/dates.h"
#include "data/formats/records.h"

#include <math.h>
#include <stdlib.h>
#include <strings.h>

/* As seconds, this would be the year 5138. */
#define SECONDS_MAX 1e11

static const char *const role_names[TRACE_ROLES] = {"key", "time", "operation", "size", "count"};

/* Memcached's, CacheLib's and MongoDB's words, and the codes of SCSI's reads and writes. */
static const char *const *const usual_names[TRACE_ACTIONS] = {
    [TRACE_READ] = (const char *const[]){"get", "28", "read", "r", "gets", "get_lease", "find",
                                         "query", "select", "08", "88", "a8", NULL},
    [TRACE_WRITE] = (const char *const[]){"set", "2a", "write", "w", "add", "replace", "cas",
                                          "append", "prepend", "incr", "decr", "set_lease", "put",
                                          "update", "insert", "0a", "8a", "aa", NULL},
    [TRACE_DELETE] = (const char *const[]){"delete", "del", "remove", NULL},
    [TRACE_IGNORE] = (const char *const[]){NULL},
};

static bool starts_with(const struct input *input, const char *bytes)
{
    return strncmp(input->next, bytes, strlen(bytes)) == 0;
}

static bool find_heading(const struct csv_rows *csv, const char *heading, size_t *cell)
{
    for (*cell = 1; *cell <= csv->cell_count; ++*cell) {
        const char *text = csv_rows_cell(csv, *cell - 1);
        if (!strcasecmp(heading, text) || !strcasecmp(heading, text + strspn(text, "# "))) {
            return true;
        }
    }
    return false;
}

/* The header is the first row with every heading. The error is about the one with most of them. */
static bool read_header(struct trace_rows *rows, struct error *error)
{
    const struct trace_column *columns = rows->layout->columns;
    struct error nearest = {0};
    size_t most = 0;
    error_input(&nearest, "it is empty");
    for (int row = 0; row < CSV_ROWS_SNIFFED; row++) {
        if (!csv_rows_next(&rows->csv, &rows->input, error)) {
            return record_error_at(error, &csv_format, rows->csv.line);
        }
        size_t found = 1;
        const char *missing = NULL;
        for (int role = 0; role < TRACE_ROLES; role++) {
            bool has = columns[role].heading &&
                       find_heading(&rows->csv, columns[role].heading, &rows->cells[role]);
            found += has;
            missing = columns[role].heading && !has ? columns[role].heading : missing;
        }
        if (!missing) {
            return true;
        }
        if (found > most && rows->csv.filled) {
            most = found;
            for (size_t i = 1; i < rows->csv.cell_count; i++) {
                rows->csv.text[rows->csv.starts[i] - 1] = rows->separator;
            }
            error_input(&nearest,
                        "no column is headed \"%.60s\" in \"%.200s\"; name one that is, or give "
                        "the column's number, from 1",
                        missing, rows->csv.text);
            record_error_at(&nearest, &csv_format, rows->csv.line);
        }
    }
    *error = nearest;
    return false;
}

bool trace_rows_init(struct trace_rows *rows, const char *path, const struct trace_layout *layout,
                     struct error *error)
{
    *rows = (struct trace_rows){.layout = layout};
    struct input *input = &rows->input;
    if (!input_init(input, path, error) || !input_require(input, 1, error)) {
        return false;
    }
    if (starts_with(input, "\x28\xb5\x2f\xfd")) {
        return error_input(error, "it is compressed with zstd; unpack a part of it, as with "
                                  "`zstd -dc FILE | head -n 5000000 > part.csv`");
    }
    if (starts_with(input, "\xff\xfe") || starts_with(input, "\xfe\xff")) {
        return error_input(error, "its encoding is UTF-16; save it as UTF-8");
    }
    input->next += starts_with(input, "\xef\xbb\xbf") ? 3 : 0;
    rows->separator = csv_rows_separator(input, &rows->width);
    csv_rows_init(&rows->csv, rows->separator);
    bool headed = false;
    for (int role = 0; role < TRACE_ROLES; role++) {
        rows->cells[role] = layout->columns[role].number;
        headed |= layout->columns[role].heading != NULL;
    }
    return !headed || read_header(rows, error);
}

void trace_rows_finish(struct trace_rows *rows)
{
    csv_rows_finish(&rows->csv);
    input_finish(&rows->input);
}

/* Twitter's keys hold commas without quotes, so cells past the usual number belong to the key. */
static size_t surplus_of(const struct trace_rows *rows)
{
    return rows->width && rows->csv.width > rows->width ? rows->csv.cell_count - rows->width : 0;
}

static const char *cell_of(const struct trace_rows *rows, enum trace_role role)
{
    size_t cell = rows->cells[role];
    return csv_rows_cell(&rows->csv,
                         cell - 1 + (cell > rows->cells[TRACE_KEY] ? surplus_of(rows) : 0));
}

static bool read_action(const struct trace_rows *rows, enum trace_action *action,
                        struct error *error)
{
    const char *name = cell_of(rows, TRACE_OPERATION);
    for (*action = 0; *action < TRACE_ACTIONS; ++*action) {
        const struct path_list *own = &rows->layout->names[*action];
        for (size_t i = 0; i < own->count; i++) {
            if (!strcasecmp(name, own->paths[i])) {
                return true;
            }
        }
    }
    for (*action = 0; *action < TRACE_ACTIONS; ++*action) {
        for (const char *const *usual = usual_names[*action]; *usual; usual++) {
            if (!strcasecmp(name, *usual)) {
                return true;
            }
        }
    }
    return error_input(error,
                       "unknown operation \"%s\"; list it in the trace's \"reads\", \"writes\", "
                       "\"deletes\" or \"ignored\"",
                       record_excerpt(name).text);
}

static bool read_number(const struct trace_rows *rows, enum trace_role role, long double *number,
                        struct error *error)
{
    const char *cell = cell_of(rows, role);
    char *end;
    *number = (long double)strtoll(cell, &end, 10); /* which is far faster */
    if (*end || end - cell > 18) {
        *number = strtold(cell, &end);
    }
    if (end > cell && !*end && isfinite(*number) && (*number >= 0 || role == TRACE_TIME)) {
        return true;
    }
    const char *doubt = csv_cell_doubt(cell, strlen(cell));
    return error_input(error, "the %s \"%s\" is %s", role_names[role], record_excerpt(cell).text,
                       doubt                ? doubt
                       : role == TRACE_TIME ? "no number or date; write it like 12.5 or "
                                              "2024-01-31T09:30:00Z, or name another column"
                                            : "no number from 0; name another column");
}

static bool read_time(const struct trace_rows *rows, long double *time_ns, struct error *error)
{
    const char *cell = cell_of(rows, TRACE_TIME);
    int64_t unit_ns = rows->layout->time_unit_ns, milliseconds;
    if (strpbrk(cell, "-/") && date_from_text(cell, strlen(cell), &milliseconds)) {
        *time_ns = (long double)milliseconds * MILLISECOND_NS;
        return !unit_ns || error_input(error, "the times are dates; remove \"time_unit\"");
    }
    if (!read_number(rows, TRACE_TIME, time_ns, error)) {
        return false;
    }
    if (!unit_ns && *time_ns > SECONDS_MAX) {
        return error_input(error,
                           "the time %s is too large for seconds; give the trace a \"time_unit\", "
                           "such as \"1ms\" or \"1us\"",
                           record_excerpt(cell).text);
    }
    *time_ns *= unit_ns ? unit_ns : SECOND_NS;
    return true;
}

static bool read_whole(const struct trace_rows *rows, enum trace_role role, int64_t *whole,
                       struct error *error)
{
    long double number = (long double)*whole;
    if (rows->cells[role] && !read_number(rows, role, &number, error)) {
        return false;
    }
    *whole = (int64_t)fminl(number, INT32_MAX);
    return !rows->cells[role] || !strchr(cell_of(rows, role), '.') ||
           error_input(error, "the %s \"%s\" has a point; write a whole number, like 1200",
                       role_names[role], record_excerpt(cell_of(rows, role)).text);
}

static bool read_row(struct trace_rows *rows, struct trace_row *row, struct error *error)
{
    struct csv_rows *csv = &rows->csv;
    *row = (struct trace_row){.count = 1};
    for (int role = 0; role < TRACE_ROLES; role++) {
        if (rows->cells[role] > csv->cell_count) {
            return error_input(error, "the %s is in column %zu, but this row has only %zu",
                               role_names[role], rows->cells[role], csv->cell_count);
        }
    }
    if ((rows->cells[TRACE_TIME] && !read_time(rows, &row->time_ns, error)) ||
        (rows->cells[TRACE_OPERATION] && !read_action(rows, &row->action, error)) ||
        !read_whole(rows, TRACE_SIZE, &row->size_bytes, error) ||
        !read_whole(rows, TRACE_COUNT, &row->count, error)) {
        return false;
    }
    for (size_t i = 0; i < surplus_of(rows); i++) {
        csv->text[csv->starts[rows->cells[TRACE_KEY] + i] - 1] = rows->separator;
    }
    rows->joined_keys += surplus_of(rows) > 0;
    row->key = cell_of(rows, TRACE_KEY);
    return *row->key || error_input(error, "the key is empty; remove the row");
}

static bool has_only_text(const struct csv_rows *csv)
{
    bool text = true;
    for (size_t i = 0; text && i < csv->cell_count; i++) {
        const char *cell = csv_rows_cell(csv, i);
        text = !bson_utf8_validate(cell, strlen(cell), false) || csv_cell_is_text(cell);
    }
    return text;
}

/* Whether a row before the first request is a title, a header or a row of units. It has only text,
 * and either fails to be a request or comes before one that has numbers. */
static bool is_heading(struct trace_rows *rows, bool readable)
{
    if (rows->started || rows->csv.line > CSV_ROWS_SNIFFED || !has_only_text(&rows->csv)) {
        return false;
    }
    struct input window = input_preview(&rows->input);
    struct csv_rows next;
    csv_rows_init(&next, rows->separator);
    bool heads = csv_rows_next(&next, &window, &(struct error){0}) && next.filled &&
                 (!has_only_text(&next) || rows->csv.filled < next.filled ||
                  (!readable && !rows->layout->columns[TRACE_KEY].heading && rows->csv.line == 1));
    csv_rows_finish(&next);
    return heads;
}

bool trace_rows_next(struct trace_rows *rows, struct trace_row *row, struct error *error)
{
    bool readable;
    do {
        if (!csv_rows_next(&rows->csv, &rows->input, error)) {
            return record_error_at(error, &csv_format, rows->csv.line);
        }
        if (!rows->csv.filled) {
            row->key = NULL;
            return true;
        }
        readable = read_row(rows, row, error);
    } while (is_heading(rows, readable));
    rows->started = true;
    return readable || record_error_at(error, &csv_format, rows->csv.line);
}
