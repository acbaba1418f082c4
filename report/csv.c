#include "report/csv.h"

#include "base/memory.h"
#include "report/text.h"

#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

enum { LABEL_CHARACTERS_MAX = 60 };

static void start_cell(struct csv *csv)
{
    if (csv->in_row) {
        putc_unlocked(',', csv->out);
    }
    csv->in_row = true;
}

/* gnuplot misreads a doubled quote and a quoted comma, but it knows octal escapes. */
static void write_label(FILE *out, const char *text)
{
    char *plain = text_plain(text, LABEL_CHARACTERS_MAX);
    fputc('"', out);
    for (const char *at = plain; *at; at++) {
        fprintf(out, strchr("\",\\", *at) ? "\\%03o" : "%c", *at);
        /* Its SVG lets these two through as markup; a space of no width breaks them up. */
        if (strncmp(at, "&#x", 3) == 0 || strncmp(at, "]>", 2) == 0) {
            fputs("\u200b", out);
        }
    }
    fputc('"', out);
    free(plain);
}

static bool looks_like_formula(const char *text)
{
    text += strspn(text, " \t\r\n");
    return *text && strchr("=+-@", *text);
}

void csv_text(struct csv *csv, const char *text)
{
    start_cell(csv);
    if (csv->for_plot) {
        write_label(csv->out, text);
        return;
    }
    const char *quote = strpbrk(text, ",;\"\t\r\n#") ? "\"" : "";
    fputs(quote, csv->out);
    fputs(looks_like_formula(text) ? "'" : "", csv->out);
    for (; *text; text++) {
        if (*text == '"') {
            putc_unlocked('"', csv->out);
        }
        putc_unlocked(*text, csv->out);
    }
    fputs(quote, csv->out);
}

void csv_number(struct csv *csv, double number)
{
    start_cell(csv);
    if (!isfinite(number)) {
        fputs(csv->for_plot ? "NaN" : "", csv->out);
    } else if (fabs(number) < 1e15 && number == (double)(long long)number) {
        fprintf(csv->out, "%lld", (long long)number);
    } else {
        fprintf(csv->out, "%.15g", number);
    }
}

void csv_value(struct csv *csv, const json_t *value)
{
    if (json_is_string(value)) {
        csv_text(csv, json_string_value(value));
    } else if (json_is_integer(value)) {
        start_cell(csv);
        fprintf(csv->out, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
    } else if (json_is_boolean(value)) {
        csv_text(csv, json_is_true(value) ? "TRUE" : "FALSE");
    } else if (json_is_object(value) || json_is_array(value)) {
        char *text = memory_checked(json_dumps(value, JSON_COMPACT | JSON_REAL_PRECISION(15)));
        csv_text(csv, text);
        free(text);
    } else {
        csv_number(csv, json_is_real(value) ? json_real_value(value) : NAN);
    }
}

void csv_end_row(struct csv *csv)
{
    putc_unlocked('\n', csv->out);
    csv->in_row = false;
}

void csv_heading(struct csv *csv, ...)
{
    va_list cells;
    va_start(cells, csv);
    for (const char *cell; (cell = va_arg(cells, const char *));) {
        csv_text(csv, cell);
    }
    va_end(cells);
    csv_end_row(csv);
}
