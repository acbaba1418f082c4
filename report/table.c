#include "report/table.h"

#include "base/memory.h"
#include "report/text.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

enum { CELL_CHARACTERS_MAX = 2000 };

struct column {
    size_t width;
    bool has_words;
};

void table_row(struct table *table, ...)
{
    table->rows = table->rows ? table->rows : memory_checked(json_array());
    json_array_append_new(table->rows, memory_checked(json_array()));
    va_list cells;
    va_start(cells, table);
    for (const char *cell; (cell = va_arg(cells, const char *));) {
        table_cell(table, "%s", cell);
    }
    va_end(cells);
}

void table_cell(struct table *table, const char *format, ...)
{
    char text[5 * CELL_CHARACTERS_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    char *plain = text_plain(text, CELL_CHARACTERS_MAX);
    json_t *row = json_array_get(table->rows, json_array_size(table->rows) - 1);
    json_array_append_new(row, memory_checked(json_string(plain)));
    free(plain);
}

/* An empty cell, a dash and an ellipsis suit either side. */
static bool is_words(const char *cell)
{
    cell += strspn(cell, "+-.<>~ ");
    return *cell && !isdigit((unsigned char)*cell) && strcmp(cell, "never") != 0;
}

static void print_row(const json_t *row, const struct column *columns, FILE *out)
{
    size_t index, gap = 0;
    json_t *cell;
    json_array_foreach(row, index, cell)
    {
        const char *text = json_string_value(cell);
        size_t spare = columns[index].width - text_width(text);
        size_t before = columns[index].has_words ? 0 : spare;
        gap += before;
        if (*text) {
            fprintf(out, "%*s%s", (int)gap, "", text);
            gap = 0;
        }
        gap += spare - before + (columns[index].width ? 2 : 0);
    }
    fputc('\n', out);
}

void table_print(const struct table *table, FILE *out)
{
    size_t row_index, index, column_count = 1;
    json_t *row, *cell;
    json_array_foreach(table->rows, row_index, row)
    {
        column_count = json_array_size(row) > column_count ? json_array_size(row) : column_count;
    }
    struct column *columns = memory_allocate(column_count, sizeof *columns);
    json_array_foreach(table->rows, row_index, row)
    {
        json_array_foreach(row, index, cell)
        {
            size_t width = text_width(json_string_value(cell));
            columns[index].width = width > columns[index].width ? width : columns[index].width;
            columns[index].has_words |= row_index > 0 && is_words(json_string_value(cell));
        }
    }
    json_array_foreach(table->rows, row_index, row)
    {
        print_row(row, columns, out);
    }
    free(columns);
}

void table_finish(struct table *table)
{
    json_decref(table->rows);
    table->rows = NULL;
}
