#include "data/formats/shell.h"

#include "base/memory.h"
#include "data/formats/dates.h"
#include "data/formats/extended_json.h"
#include "data/formats/shell_calls.h"
#include "data/formats/shell_text.h"

#include <ctype.h>
#include <errno.h>

enum { WORD_BYTES = 64 };

struct parser {
    const char *next, *end;
    bool logged, elided;
    int depth;
};

/* Unescaped text, which grows as strings are joined. It ends with a zero byte. */
struct text {
    char *bytes;
    size_t length, capacity;
};

static bool read_value(struct parser *parser, struct shell_slot slot);

static void skip_spaces(struct parser *parser)
{
    while (parser->next < parser->end) {
        const char *after = isspace((unsigned char)*parser->next) ? parser->next + 1
                            : parser->logged                      ? NULL
                                             : shell_comment_end(parser->next, parser->end);
        if (!after) {
            return;
        }
        parser->next = after;
    }
}

static inline bool at(struct parser *parser, const char *wanted)
{
    skip_spaces(parser);
    size_t length = strlen(wanted);
    return (size_t)(parser->end - parser->next) >= length && !memcmp(parser->next, wanted, length);
}

static inline bool take(struct parser *parser, const char *wanted)
{
    bool found = at(parser, wanted);
    parser->next += found ? strlen(wanted) : 0;
    return found;
}

static bool at_quote(struct parser *parser)
{
    return at(parser, "\"") || at(parser, "'") || at(parser, "`");
}

/* Where a closing mark is missing and no line's end is in its place, more text might have it. */
static bool lacks_closing_mark(struct parser *parser)
{
    if (!memchr(parser->next, '\n', (size_t)(parser->end - parser->next))) {
        parser->next = parser->end;
    }
    return false;
}

static void add_text(struct text *text, const char *start, const char *end, bool escaped)
{
    size_t length = (size_t)(end - start);
    text->bytes = memory_reserve(text->bytes, &text->capacity, text->length + length + 1, 1);
    if (escaped) {
        length = shell_unescape(start, end, text->bytes + text->length);
    } else {
        memcpy(text->bytes + text->length, start, length);
    }
    text->length += length;
    text->bytes[text->length] = '\0';
}

/* mongosh prints a text of several lines as strings joined by plus signs. */
static bool read_strings(struct parser *parser, struct text *text)
{
    do {
        const char *after = at_quote(parser) ? shell_string_end(parser->next, parser->end) : NULL;
        if (!after) {
            return lacks_closing_mark(parser);
        }
        add_text(text, parser->next + 1, after - 1, true);
        if (!bson_utf8_validate(parser->next, (size_t)(after - parser->next), true)) {
            return false;
        }
        parser->next = after;
    } while (take(parser, "+"));
    return true;
}

static bool read_logged_string(struct parser *parser, struct text *text)
{
    const char *after = shell_logged_string_end(parser->next, parser->end);
    if (!after) {
        return lacks_closing_mark(parser);
    }
    add_text(text, parser->next + 1, after - 1, false);
    parser->next = after;
    return true;
}

static bool read_string(struct parser *parser, struct shell_slot slot)
{
    struct text text = {0};
    bool read = (parser->logged ? read_logged_string : read_strings)(parser, &text) &&
                bson_append_utf8(SLOT(slot), text.bytes, (int)text.length);
    free(text.bytes);
    return read;
}

static bool is_in_word(char byte)
{
    return isalnum((unsigned char)byte) || (unsigned char)byte >= 0x80 ||
           (byte && strchr("_$.", byte));
}

/* A log writes any name bare, up to a colon and a space. */
static bool read_name(struct parser *parser, struct text *name)
{
    name->length = 0;
    skip_spaces(parser);
    const char *start = parser->next;
    if (parser->logged) {
        const char *colon = memmem(start, (size_t)(parser->end - start), ": ", 2);
        parser->next = colon ? colon : parser->end;
    } else if (at_quote(parser)) {
        return read_strings(parser, name) && strlen(name->bytes) == name->length &&
               take(parser, ":");
    } else {
        while (parser->next < parser->end && is_in_word(*parser->next)) {
            parser->next++;
        }
    }
    add_text(name, start, parser->next, false);
    return (name->length || parser->logged) && strlen(name->bytes) == name->length &&
           take(parser, ":");
}

/* Reads up to and with the closing bracket. Only a document's members have names. */
static bool read_members(struct parser *parser, const char *closing, bson_t *members)
{
    struct text name = {0};
    bool read = ++parser->depth <= TEXT_DEPTH_MAX;
    for (uint32_t index = 0; read && !take(parser, closing); index++) {
        char digits[16];
        struct shell_slot slot = {.document = members};
        if (*closing == '}') {
            read = !at(parser, "...") && read_name(parser, &name);
            slot.key = name.bytes;
            slot.key_length = (int)name.length;
        } else {
            slot.key_length = (int)bson_uint32_to_string(index, &slot.key, digits, sizeof digits);
        }
        read = read && read_value(parser, slot) && (take(parser, ",") || at(parser, closing));
    }
    parser->depth--;
    free(name.bytes);
    return read;
}

static bool read_document(struct parser *parser, struct shell_slot slot)
{
    bson_t members = BSON_INITIALIZER;
    bson_iter_t first;
    const char *start = parser->next;
    bool read = read_members(parser, "}", &members);
    if (read && bson_iter_init(&first, &members) && bson_iter_next(&first) &&
        shell_is_wrapper(bson_iter_key(&first))) {
        read = shell_wrapper_append(slot, &members);
        parser->next = read ? parser->next : start - 1;
    } else {
        bson_append_document(SLOT(slot), &members);
    }
    bson_destroy(&members);
    return read;
}

static bool read_array(struct parser *parser, struct shell_slot slot)
{
    bson_t members;
    if (at(parser, "Object]") || at(parser, "Array]")) {
        parser->elided = true;
        parser->next--;
        return false;
    }
    bson_append_array_begin(SLOT(slot), &members);
    bool read = read_members(parser, "]", &members);
    bson_append_array_end(slot.document, &members);
    return read;
}

/* Where a value ends that a log wrote bare: at a comma or bracket outside its own brackets. */
static const char *bare_end(const struct parser *parser)
{
    int depth = 0;
    const char *next = parser->next;
    for (; next < parser->end; next++) {
        depth += (*next == '{' || *next == '[' || *next == '(') -
                 (*next == '}' || *next == ']' || *next == ')');
        if (depth < 0 || (!depth && *next == ',')) {
            break;
        }
    }
    return next;
}

/* A log does not escape the slashes in a pattern, so there the last one counts. */
static const char *logged_regex_end(const struct parser *parser)
{
    for (const char *slash = parser->next + 1; slash < parser->end; slash++) {
        const char *after = slash + 1;
        while (*slash == '/' && after < parser->end && islower((unsigned char)*after)) {
            after++;
        }
        if (*slash == '/' && parser->end - after >= 2 &&
            (!memcmp(after, ", ", 2) || !memcmp(after, " }", 2) || !memcmp(after, " ]", 2))) {
            return slash + 1;
        }
    }
    return NULL;
}

static bool read_regex(struct parser *parser, struct shell_slot slot)
{
    const char *start = parser->next;
    const char *flags =
        parser->logged ? logged_regex_end(parser) : shell_regex_end(start, parser->end);
    if (!flags) {
        return lacks_closing_mark(parser);
    }
    for (parser->next = flags;
         parser->next < parser->end && islower((unsigned char)*parser->next);) {
        parser->next++;
    }
    char *pattern = memory_checked(strndup(start + 1, (size_t)(flags - start - 2)));
    char *options = memory_checked(strndup(flags, (size_t)(parser->next - flags)));
    bool appended = bson_append_regex(SLOT(slot), pattern, options);
    free(pattern);
    free(options);
    return appended;
}

/* A number, a bare date, or a name such as null or Binary.createFromBase64. */
static void read_word(struct parser *parser, char word[static WORD_BYTES])
{
    size_t length = 0;
    skip_spaces(parser);
    while (length + 1 < WORD_BYTES && parser->next < parser->end &&
           (is_in_word(*parser->next) || (*parser->next && strchr("+-:", *parser->next)))) {
        word[length++] = *parser->next++;
    }
    word[length] = '\0';
}

static bool append_number(struct shell_slot slot, const char *word, bool logged)
{
    char *end;
    errno = 0;
    long long integer = strtoll(word, &end, 10);
    if (end != word && !*end && !errno) {
        return integer == (int32_t)integer ? bson_append_int32(SLOT(slot), (int32_t)integer)
                                           : bson_append_int64(SLOT(slot), integer);
    }
    /* A log writes a double with at most 17 digits, so a longer number is a decimal. */
    bson_decimal128_t decimal;
    size_t mantissa = strcspn(word, "eE"), lead = strspn(word, "-0.");
    if (logged && (mantissa > lead + 18 || word[mantissa] == 'E') &&
        bson_decimal128_from_string(word, &decimal)) {
        return bson_append_decimal128(SLOT(slot), &decimal);
    }
    /* It also puts ".0" after nan and inf. */
    double real = strtod(word, &end);
    return end != word && (!*end || (logged && !strcmp(end, ".0"))) &&
           bson_append_double(SLOT(slot), real);
}

/* A log writes BinData(0, 6162), and shortens long data with dots. */
static bool read_logged_binary(struct parser *parser, bson_t *arguments)
{
    if (!read_value(parser, (struct shell_slot){arguments, "0", 1}) || !take(parser, ",")) {
        return false;
    }
    skip_spaces(parser);
    const char *digits = parser->next;
    while (parser->next < parser->end && isxdigit((unsigned char)*parser->next)) {
        parser->next++;
    }
    bson_append_utf8(arguments, "1", 1, digits, (int)(parser->next - digits));
    take(parser, "...");
    return take(parser, ")");
}

static bool read_call(struct parser *parser, struct shell_slot slot, const char *name)
{
    bson_t arguments = BSON_INITIALIZER;
    bool logged = parser->logged, read;
    parser->logged = false; /* a log quotes arguments as the shells do */
    if (logged && !strcmp(name, "BinData")) {
        read = read_logged_binary(parser, &arguments);
        name = "HexData";
    } else {
        read = read_members(parser, ")", &arguments);
    }
    parser->logged = logged;
    read = read && shell_call_append(slot, name, &arguments);
    bson_destroy(&arguments);
    return read;
}

static bool append_word(struct parser *parser, struct shell_slot slot, const char *word)
{
    int64_t milliseconds;
    if (!strcmp(word, "true") || !strcmp(word, "false")) {
        return bson_append_bool(SLOT(slot), *word == 't');
    }
    if (!strcmp(word, "null") || !strcmp(word, "undefined")) {
        return (*word == 'n' ? bson_append_null : bson_append_undefined)(SLOT(slot));
    }
    if (take(parser, "(")) {
        return read_call(parser, slot, word);
    }
    if (date_from_text(word, strlen(word), &milliseconds)) {
        return bson_append_date_time(SLOT(slot), milliseconds);
    }
    /* MinKey and MaxKey may stand without brackets. */
    return append_number(slot, word, parser->logged) ||
           shell_call_append(slot, word, &(bson_t)BSON_INITIALIZER);
}

static bool read_bare_code(struct parser *parser, struct shell_slot slot)
{
    const char *start = parser->next, *end = bare_end(parser);
    parser->next = end;
    while (end > start && end[-1] == ' ') {
        end--;
    }
    char *code = memory_checked(strndup(start, (size_t)(end - start)));
    bool appended = parser->next < parser->end && bson_append_code(SLOT(slot), code);
    free(code);
    return appended;
}

static bool read_value(struct parser *parser, struct shell_slot slot)
{
    if (take(parser, "{")) {
        return read_document(parser, slot);
    }
    if (take(parser, "[")) {
        return read_array(parser, slot);
    }
    if (at_quote(parser)) {
        return read_string(parser, slot);
    }
    if (at(parser, "/")) {
        return read_regex(parser, slot);
    }
    const char *start = parser->next;
    char word[WORD_BYTES];
    take(parser, "new ");
    read_word(parser, word);
    /* A word at the very end may have lost its last letters. */
    if (parser->next < parser->end && append_word(parser, slot, word)) {
        return true;
    }
    if (parser->next < parser->end && !parser->elided) {
        parser->next = start;
    }
    return parser->logged && read_bare_code(parser, slot);
}

struct shell_reading shell_read_document(const char *text, size_t length,
                                         enum shell_dialect dialect, bson_t *document)
{
    struct parser parser = {.next = text, .end = text + length, .logged = dialect == SHELL_LOGGED};
    enum shell_outcome outcome = SHELL_READ;
    if (!take(&parser, "{") || !read_members(&parser, "}", document)) {
        outcome = parser.elided || at(&parser, "...") ? SHELL_ELIDED
                  : parser.next == parser.end         ? SHELL_CUT_OFF
                                                      : SHELL_UNREADABLE;
    }
    return (struct shell_reading){outcome, (size_t)(parser.next - text)};
}
