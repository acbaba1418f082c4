#include "data/formats/json_split.h"

#include "data/formats/extended_json.h"
#include "data/formats/records.h"
#include "data/formats/shell_session.h"
#include "data/formats/shell_text.h"

#include <string.h>

enum { INT64_DIGITS = 19, LOOKAHEAD_BYTES = 4096 };

#define LOG_ENTRY_START "{\"t\":"

enum outcome { WHOLE, CUT_OFF, TOO_DEEP, NEEDS_MORE };

struct extent {
    enum outcome outcome;
    const char *end;
    int64_t lines;
    bool beyond_json;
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

int64_t json_count_lines(const char *start, const char *end)
{
    int64_t lines = 0;
    for (; start < end; start++) {
        lines += *start == '\n';
    }
    return lines;
}

/* Shell notation may hide brackets in other quotes, in regular expressions and in comments. */
static const char *shell_literal_end(const char *start, const char *end)
{
    return *start != '/'                        ? shell_string_end(start, end)
           : start[1] == '/' || start[1] == '*' ? shell_comment_end(start, end)
                                                : shell_regex_end(start, end);
}

static struct extent ended(struct extent extent, enum outcome outcome, const char *end)
{
    extent.outcome = outcome;
    extent.end = end;
    return extent;
}

static struct extent measure(const char *start, const char *end, bool lenient)
{
    struct extent extent = {0};
    int depth = 0;
    for (const char *next = start, *after; next < end; next++) {
        switch (*next) {
        case '"':
            next = string_end(next + 1, end);
            if (*next != '"') {
                return ended(extent, next == end ? NEEDS_MORE : CUT_OFF, next);
            }
            break;
        case '\'':
        case '`':
        case '/':
            after = shell_literal_end(next, end);
            if (!after) {
                after = !lenient && !strncmp(next, "/*", 2) ? end : strchrnul(next, '\n');
                return ended(extent, after == end ? NEEDS_MORE : CUT_OFF, after);
            }
            extent.lines += json_count_lines(next, after);
            next = after - 1;
            /* fall through */
        case '(':
            extent.beyond_json = true;
            break;
        case '0' ... '9':
            for (after = next; next[1] >= '0' && next[1] <= '9';) {
                next++;
            }
            extent.beyond_json |= next - after >= INT64_DIGITS && after[-1] != '.';
            break;
        case '{':
        case '[':
            if (++depth > TEXT_DEPTH_MAX) {
                return ended(extent, TOO_DEEP, strchrnul(next, '\n'));
            }
            break;
        case '}':
        case ']':
            if (--depth == 0) {
                return ended(extent, WHOLE, next + 1);
            }
            break;
        case '\n':
            /* In a log, a line that starts like an entry is one. */
            if (lenient && next[1] == '{' && next[2] == '"') {
                return ended(extent, CUT_OFF, next);
            }
            extent.lines++;
            break;
        default:
            break;
        }
    }
    return ended(extent, NEEDS_MORE, end);
}

/* Leaves the input at the last byte of a comment, or of a line that a shell printed beside the
 * documents. False if neither starts here. */
static bool skip_aside(struct json_splitter *self)
{
    struct input *input = self->input;
    const char *after = shell_comment_end(input->next, input->end);
    if (shell_session_has_more(input->next)) {
        self->more_line = self->lines_passed + 1;
        after = strchrnul(input->next, '\n');
    } else if (shell_session_chatter(input->next)) {
        after = strchrnul(input->next, '\n');
    }
    if (after) {
        self->lines_passed += json_count_lines(input->next, after);
        input->next = after - 1;
    }
    return after;
}

static bool check_end(struct json_splitter *self, struct error *error)
{
    if (self->more_line) {
        self->lines_passed = self->more_line - 1;
        return error_input(error, "the shell printed only its first documents; " SHELL_CURE);
    }
    return !self->in_array || error_input(error, "the file ends inside its array; export it again");
}

/* Leaves the input at the next document's brace, or empty. */
static bool skip_to_document(struct json_splitter *self, struct error *error)
{
    struct input *input = self->input;
    for (bool skipping_line = false;; input->next++) {
        if (!input_require(input, LOOKAHEAD_BYTES, error)) {
            return false;
        }
        if (!input_available(input)) {
            return self->lenient || check_end(self, error);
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
        } else if (skipping_line || next == ' ' || next == '\t' || next == '\r' || next == ',' ||
                   (!self->lenient && skip_aside(self))) {
            continue;
        } else if (next == (self->in_array ? ']' : '[')) {
            self->in_array = !self->in_array;
        } else if (self->lenient) {
            skipping_line = true;
        } else {
            return error_input(error,
                               "expected a document in braces, but found \"%s\"; remove what "
                               "stands between the documents",
                               record_excerpt(input->next).text);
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
                           TEXT_DEPTH_MAX);
    }
    if (extent.outcome != WHOLE && !self->lenient) {
        self->lines_passed += extent.outcome == CUT_OFF ? extent.lines : 0;
        return error_input(error, "this document is cut short: a closing %s is missing",
                           extent.outcome == CUT_OFF ? "quote" : "brace");
    }
    piece->text = input->next;
    piece->length = (size_t)(extent.end - input->next);
    piece->cut_off = extent.outcome != WHOLE;
    piece->beyond_json = extent.beyond_json;
    self->more_line = 0;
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
