#include "study/json/file.h"

#include "base/format.h"
#include "base/memory.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* What people do that JSON forbids, judged from the text before the place where parsing stopped. */
static const char *likely_cause(const char *text, size_t size, const json_error_t *failure)
{
    size_t at = failure->position > 0 ? (size_t)failure->position - 1 : 0;
    char last = at < size ? text[at] : '\0';
    while (at > 0 && strchr(" \t\r\n", text[at - 1])) {
        at--;
    }
    switch (json_error_code(failure)) {
    case json_error_duplicate_key:
        return "keep one of the two";
    case json_error_invalid_utf8:
        return "save the file as UTF-8";
    case json_error_premature_end_of_input:
        return "the text ends too soon: a closing bracket or quote is missing";
    case json_error_numeric_overflow:
        return "use a smaller number";
    case json_error_stack_overflow:
        return "nest lists and objects less deeply";
    case json_error_null_character:
    case json_error_null_byte_in_key:
        return "remove the zero byte from this text";
    default:
        break;
    }
    if (last == '`') {
        return "remove the lines of backticks around the JSON";
    }
    if (strstr(failure->text, "near 'NaN'") || strstr(failure->text, "near 'Infinity'")) {
        return "JSON has only finite numbers; give one";
    }
    if (last == '/' || last == '#') {
        return "JSON has no comments; put notes in a \"description\"";
    }
    if ((last == '}' || last == ']') && at > 0 && text[at - 1] == ',') {
        return "remove the comma before this bracket";
    }
    if (json_error_code(failure) == json_error_end_of_input_expected) {
        return "the file must hold one JSON value, and nothing after it";
    }
    return "check the commas and brackets, and put names and text in straight double quotes";
}

json_t *json_text_read(const char *text, size_t size, struct error *error)
{
    if (size >= 3 && memcmp(text, "\xEF\xBB\xBF", 3) == 0) {
        text += 3;
        size -= 3;
    }
    if (size == 0) {
        error_input(error, "the file is empty; it should hold a JSON object");
        return NULL;
    }
    if (memchr(text, 0, size < 4 ? size : 4)) {
        error_input(error, "the file is UTF-16 or not text; save it as UTF-8");
        return NULL;
    }
    json_error_t failure;
    json_t *json = json_loadb(text, size, JSON_REJECT_DUPLICATES, &failure);
    if (!json) {
        error_input(error, "%s; %s", failure.text, likely_cause(text, size, &failure));
        snprintf(error->path, sizeof error->path, "line %d, column %d", failure.line,
                 failure.column);
    }
    return json;
}

/* Reads until the end, or until it has more than the limit. The file may be a pipe. */
static char *read_all(FILE *file, size_t limit, size_t *size)
{
    char *text = NULL;
    size_t capacity = 0;
    *size = 0;
    do {
        text = memory_reserve(text, &capacity, *size + BUFSIZ, 1);
        *size += fread(text + *size, 1, capacity - *size, file);
    } while (*size == capacity && *size <= limit);
    return text;
}

json_t *json_file_read(const char *path, size_t size_limit_bytes, struct error *error)
{
    json_t *json = NULL;
    size_t size = 0;
    FILE *file = strcmp(path, "-") ? fopen(path, "rbe") : stdin;
    char *text = file ? read_all(file, size_limit_bytes, &size) : NULL;
    if (!file || ferror(file)) {
        error_input(error, "cannot read it: %s", strerror(errno));
    } else if (size > size_limit_bytes) {
        error_input(error, "the file is over the limit of %s; is it the right one?",
                    format_bytes((double)size_limit_bytes).text);
    } else {
        json = json_text_read(text, size, error);
    }
    if (file && file != stdin) {
        fclose(file);
    }
    free(text);
    if (!json) {
        error_in_file(error, path);
    }
    return json;
}

json_t *json_from_setting(const char *text)
{
    if (!text) {
        return NULL;
    }
    json_t *json = json_loads(text, JSON_DECODE_ANY | JSON_REJECT_DUPLICATES, NULL);
    return json ? json : json_string(text);
}

double json_figure_at(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

json_t *json_figure(double figure)
{
    if (!isfinite(figure)) {
        return json_null();
    }
    double scale = 1;
    while (figure != 0 && fabs(figure) * scale < 1e5 && scale < 1e15) {
        scale *= 10;
    }
    return json_real(round(figure * scale) / scale);
}

double json_printable(double real)
{
    char text[32];
    snprintf(text, sizeof text, "%.15g", real);
    return strtod(text, NULL);
}

json_t *json_seconds(double ns)
{
    return isfinite(ns) ? json_real(round(ns / 1e3) / 1e6) : json_null();
}

json_t *json_textn(const char *bytes, size_t length)
{
    json_t *json =
        length && memchr(bytes, 0, length) ? NULL : json_stringn(length ? bytes : "", length);
    if (!json) {
        char *ascii = memory_allocate(length, 1);
        for (size_t i = 0; i < length; i++) {
            ascii[i] = bytes[i] && isascii(bytes[i]) ? bytes[i] : '?';
        }
        json = json_stringn(ascii, length);
        free(ascii);
    }
    return json;
}

json_t *json_text(const char *text)
{
    return json_textn(text, strlen(text));
}

static int write_piece(const char *text, size_t size, void *out)
{
    return fwrite_unlocked(text, 1, size, out) == size ? 0 : -1;
}

void json_write_line(const json_t *json, FILE *out)
{
    /* jansson writes every comma by itself, so lock the stream once. */
    flockfile(out);
    json_dump_callback(json, write_piece, out, JSON_PRINT_FLAGS | JSON_COMPACT);
    fputc('\n', out);
    funlockfile(out);
}
