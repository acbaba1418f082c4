#include "data/logs/text_log.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "data/formats/dates.h"
#include "data/formats/shell.h"

#include <ctype.h>
#include <stdlib.h>

#define CONNECTION_START "[conn"
#define NO_BREAK_SPACE "\u00a0"
#define LONG_LINE_WARNING "printing beginning and end ... "
#define LONG_LINE_GAP " .......... "

struct text_log {
    struct input *input;
    int64_t lines;
    bson_t record;
    char *plain; /* see with_plain_spaces */
    size_t plain_capacity;
};

/* A piece of a line. */
struct text {
    const char *next, *end;
};

static size_t length_of(struct text text)
{
    return (size_t)(text.end - text.next);
}

/* NULL if it is not there. */
static const char *find(struct text text, const char *part)
{
    return memmem(text.next, length_of(text), part, strlen(part));
}

static struct text take_word(struct text *text)
{
    while (text->next < text->end && isspace((unsigned char)*text->next)) {
        text->next++;
    }
    struct text word = {text->next, text->next};
    while (word.end < text->end && !isspace((unsigned char)*word.end)) {
        word.end++;
    }
    text->next = word.end;
    return word;
}

static bool is_word(struct text word, const char *expected)
{
    return length_of(word) == strlen(expected) && !memcmp(word.next, expected, length_of(word));
}

static void append_word(bson_t *record, const char *name, struct text word)
{
    bson_append_utf8(record, name, -1, word.next, (int)length_of(word));
}

/* The last date before the connection is the server's own; syslog or Docker may put one in front.
 */
static void append_time(bson_t *record, struct text head)
{
    int64_t milliseconds, last;
    bool found = false;
    while (head.next < head.end) {
        struct text word = take_word(&head);
        if (length_of(word) > strlen("2024-01-31") &&
            date_from_text(word.next, length_of(word), &milliseconds)) {
            last = milliseconds;
            found = true;
        }
    }
    if (found) {
        BSON_APPEND_DATE_TIME(record, "ts", last);
    }
}

/* Takes the document at the text's start. One that is cut stays text, as it does in a profile. */
static void append_document(bson_t *record, const char *name, struct text *text)
{
    const char *gap = find(*text, LONG_LINE_GAP);
    struct text whole = {text->next, gap ? gap : text->end};
    bson_t document = BSON_INITIALIZER;
    struct shell_reading reading =
        shell_read_document(whole.next, length_of(whole), SHELL_LOGGED, &document);
    if (reading.outcome != SHELL_READ) {
        bson_reinit(&document);
        append_word(&document, "$truncated", whole);
    }
    BSON_APPEND_DOCUMENT(record, name, &document);
    text->next = reading.outcome == SHELL_READ ? text->next + reading.used
                 : gap                         ? gap
                                               : text->next + reading.used;
    bson_destroy(&document);
}

/* As nreturned:3, or the 130ms at the end. */
static void append_figure(bson_t *record, struct text word)
{
    const char *colon = memchr(word.next, ':', length_of(word));
    const char *digits = colon ? colon + 1 : word.next;
    if (digits == word.end || !isdigit((unsigned char)*digits) ||
        memchr(word.next, 0, length_of(word))) {
        return;
    }
    char *end;
    int64_t number = strtoll(digits, &end, 10);
    if (colon && end == word.end) {
        bson_append_int64(record, word.next, (int)(colon - word.next), number);
    } else if (!colon && is_word((struct text){end, word.end}, "ms")) {
        BSON_APPEND_INT64(record, "millis", number);
    }
}

/* What follows the namespace: labelled documents, as in `command: find { ... }`, and figures. */
static void append_details(bson_t *record, struct text text)
{
    static const char *const labels[][2] = {{"command:", "command"},
                                            {"originatingCommand:", "originatingCommand"},
                                            {"query:", "query"},
                                            {"update:", "updateobj"}};
    while (text.next < text.end) {
        struct text word = take_word(&text);
        size_t i = 0;
        while (i < COUNT_OF(labels) && !is_word(word, labels[i][0])) {
            i++;
        }
        const char *brace = i < COUNT_OF(labels) ? memchr(text.next, '{', length_of(text)) : NULL;
        if (brace && !bson_has_field(record, labels[i][1])) {
            text.next = brace;
            append_document(record, labels[i][1], &text);
        } else {
            append_figure(record, word);
        }
    }
}

/* False if the line is about no operation. */
static bool read_line(struct text line, bson_t *record)
{
    static const char *const types[] = {"command", "query",  "getmore",
                                        "insert",  "update", "remove"};
    const char *start = find(line, CONNECTION_START);
    if (!start) {
        return false;
    }
    struct text rest = {start, line.end};
    struct text connection = take_word(&rest);
    struct text type = take_word(&rest);
    const char *warning = is_word(type, "warning:") ? find(rest, LONG_LINE_WARNING) : NULL;
    if (warning) {
        rest.next = warning + strlen(LONG_LINE_WARNING);
        type = take_word(&rest);
    }
    size_t i = 0;
    while (i < COUNT_OF(types) && !is_word(type, types[i])) {
        i++;
    }
    struct text namespace = take_word(&rest);
    if (i == COUNT_OF(types) || !memchr(namespace.next, '.', length_of(namespace))) {
        return false;
    }
    bson_reinit(record);
    append_word(record, "op", type);
    append_word(record, "ns", namespace);
    append_word(record, "ctx", connection);
    append_time(record, (struct text){line.next, start});
    append_details(record, rest);
    return true;
}

/* NULL if the line has no end yet. */
static const char *line_end(const char *next, const char *end)
{
    for (; next < end; next++) {
        if (*next == '\n' || (*next == '\r' && next[1] != '\n')) {
            return next;
        }
    }
    return NULL;
}

/* At the end of the file, the line is NULL. */
static bool take_line(struct input *input, struct text *line, struct error *error)
{
    const char *end;
    while (!(end = line_end(input->next, input->end)) && !input->exhausted) {
        if (input_available(input) > TEXT_BYTES_MAX) {
            return error_input(error, "a line runs on past 128 MiB, which no server writes");
        }
        if (!input_require(input, 2 * input_available(input) + 1, error)) {
            return false;
        }
    }
    *line = (struct text){input_available(input) ? input->next : NULL, end ? end : input->end};
    input->next = end ? end + 1 : input->end;
    return true;
}

/* A line that was copied from a web page has no-break spaces between its words. */
static struct text with_plain_spaces(struct text_log *self, struct text line)
{
    if (!find(line, NO_BREAK_SPACE CONNECTION_START)) {
        return line;
    }
    char *end = self->plain =
        memory_reserve(self->plain, &self->plain_capacity, length_of(line) + 1, 1);
    for (const char *space; (space = find(line, NO_BREAK_SPACE));) {
        end = mempcpy(end, line.next, (size_t)(space - line.next));
        *end++ = ' ';
        line.next = space + strlen(NO_BREAK_SPACE);
    }
    end = mempcpy(end, line.next, length_of(line));
    *end = '\0';
    return (struct text){self->plain, end};
}

static bool next(void *reader, struct record *record, struct error *error)
{
    struct text_log *self = reader;
    struct text line = {0};
    do {
        self->lines++;
        if (!take_line(self->input, &line, error)) {
            return record_error_at(error, &text_log_format, self->lines);
        }
    } while (line.next && !read_line(with_plain_spaces(self, line), &self->record));
    *record = (struct record){.bson = line.next ? bson_get_data(&self->record) : NULL,
                              .size = self->record.len,
                              .place = self->lines};
    return true;
}

static void *create(struct input *input, bool lenient)
{
    (void)lenient;
    struct text_log *self = memory_checked(aligned_alloc(_Alignof(struct text_log), sizeof *self));
    *self = (struct text_log){.input = input};
    bson_init(&self->record);
    return self;
}

static void destroy(void *reader)
{
    struct text_log *self = reader;
    bson_destroy(&self->record);
    free(self->plain);
    free(self);
}

/* A JSON log has its context in quotes, and a text log in brackets before any document. */
static bool recognizes(const struct input *input)
{
    static const char *const contexts[] = {CONNECTION_START, " [initandlisten] ", " [main] ",
                                           " [mongosMain] ", " [listener] "};
    for (struct text rest = {input->next, input->end}; rest.next < rest.end;) {
        const char *end = line_end(rest.next, rest.end);
        struct text line = {rest.next, end ? end : rest.end};
        const char *brace = memchr(line.next, '{', length_of(line));
        for (size_t i = 0; i < COUNT_OF(contexts); i++) {
            if (find((struct text){line.next, brace ? brace : line.end}, contexts[i])) {
                return true;
            }
        }
        if (brace && brace[1] == '"') {
            return false;
        }
        rest.next = line.end + (end != NULL);
    }
    return false;
}

const struct record_format text_log_format = {"line", create, next, destroy, recognizes};
