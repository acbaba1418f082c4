#include "data/formats/json_split.h"

#include "data/formats/records.h"

#include <string.h>

/* libbson loses its way at 100 levels, and Extended JSON's wrappers count among them. */
enum { DEPTH_MAX = 96 };

#define LOG_ENTRY_START "{\"t\":"

enum outcome { WHOLE, CUT_OFF, TOO_DEEP, NEEDS_MORE };

struct extent {
    enum outcome outcome;
    const char *end;
    int64_t lines;
};

/* Stops at the closing quote, at a line's end or at the window's end. */
static const char *string_end(const char *next, const char *end)
{
    for (;; next++) {
        next += strcspn(next, "\"\\\n");
        if (next == end || *next == '"' || *next == '\n') {
            return next;
        }
        next += *next == '\\' && next + 1 < end && next[1] != '\n';
    }
}

static struct extent measure(const char *start, const char *end, bool lenient)
{
    int depth = 0;
    int64_t lines = 0;
    for (const char *next = start; next < end; next++) {
        switch (*next) {
        case '"':
            next = string_end(next + 1, end);
            if (*next != '"') {
                return (struct extent){next == end ? NEEDS_MORE : CUT_OFF, next, lines};
            }
            break;
        case '{':
        case '[':
            if (++depth > DEPTH_MAX) {
                return (struct extent){TOO_DEEP, strchrnul(next, '\n'), lines};
            }
            break;
        case '}':
        case ']':
            if (--depth == 0) {
                return (struct extent){WHOLE, next + 1, lines};
            }
            break;
        case '\n':
            /* In a log, a line that starts like an entry is one. */
            if (lenient && next[1] == '{' && next[2] == '"') {
                return (struct extent){CUT_OFF, next, lines};
            }
            lines++;
            break;
        default:
            break;
        }
    }
    return (struct extent){NEEDS_MORE, end, lines};
}

/* Leaves the input at the next document's brace, or empty. */
static bool skip_to_document(struct json_splitter *self, struct error *error)
{
    struct input *input = self->input;
    for (bool skipping_line = false;; input->next++) {
        if (!input_require(input, strlen(LOG_ENTRY_START), error)) {
            return false;
        }
        if (!input_available(input)) {
            return !self->in_array || self->lenient ||
                   error_input(error, "the file ends inside its array; export it again");
        }
        char next = *input->next;
        /* A log's entry may follow a prefix, as from Docker or syslog. */
        if (next == '{' &&
            (!skipping_line || !strncmp(input->next, LOG_ENTRY_START, strlen(LOG_ENTRY_START)))) {
            return true;
        }
        if (next == '\n') {
            self->lines_passed++;
            skipping_line = false;
        } else if (skipping_line || next == ' ' || next == '\t' || next == '\r' || next == ',') {
            continue;
        } else if (next == (self->in_array ? ']' : '[')) {
            self->in_array = !self->in_array;
        } else if (self->lenient) {
            skipping_line = true;
        } else {
            return error_input(error, "expected a JSON document in braces, but found \"%.*s\"",
                               (int)BSON_MIN(strcspn(input->next, "\r\n"), 20), input->next);
        }
    }
}

static bool take_document(struct json_splitter *self, struct json_piece *piece, struct error *error)
{
    struct input *input = self->input;
    struct extent extent = measure(input->next, input->end, self->lenient);
    while (extent.outcome == NEEDS_MORE && !input->exhausted) {
        if (input_available(input) > TEXT_BYTES_MAX) {
            return error_input(error, "this document runs on past 128 MiB, more than MongoDB "
                                      "stores; is a closing brace missing?");
        }
        if (!input_require(input, 2 * input_available(input), error)) {
            return false;
        }
        extent = measure(input->next, input->end, self->lenient);
    }
    if (extent.outcome == TOO_DEEP && !self->lenient) {
        return error_input(error,
                           "this document is nested over %d levels deep; is a closing "
                           "brace missing?",
                           DEPTH_MAX);
    }
    if (extent.outcome != WHOLE && !self->lenient) {
        self->lines_passed += extent.outcome == CUT_OFF ? extent.lines : 0;
        return error_input(error, "this document is cut short: a closing %s is missing",
                           extent.outcome == CUT_OFF ? "quote" : "brace");
    }
    piece->text = input->next;
    piece->length = (size_t)(extent.end - input->next);
    piece->cut_off = extent.outcome != WHOLE;
    piece->line = self->lines_passed + 1;
    self->lines_passed += extent.lines;
    input->next = extent.end;
    return true;
}

bool json_split(struct json_splitter *splitter, struct json_piece *piece, struct error *error)
{
    piece->text = NULL;
    if (!skip_to_document(splitter, error) ||
        (input_available(splitter->input) && !take_document(splitter, piece, error))) {
        return record_error_at(error, &json_format, splitter->lines_passed + 1);
    }
    return true;
}
