#include "data/formats/shell_text.h"

#include <bson/bson.h>
#include <ctype.h>

const char *shell_string_end(const char *start, const char *end)
{
    for (const char *next = start + 1; next < end && *next != '\n'; next++) {
        if (*next == *start) {
            return next + 1;
        }
        next += *next == '\\' && next + 1 < end;
    }
    return NULL;
}

const char *shell_logged_string_end(const char *start, const char *end)
{
    for (const char *next = start + 1; next + 2 < end; next++) {
        if (*next == *start && (!memcmp(next + 1, ", ", 2) || !memcmp(next + 1, " }", 2) ||
                                !memcmp(next + 1, " ]", 2))) {
            return next + 1;
        }
    }
    return NULL;
}

const char *shell_regex_end(const char *start, const char *end)
{
    bool in_class = false;
    for (const char *next = start + 1; next < end && *next != '\n'; next++) {
        if (*next == '/' && !in_class) {
            return next + 1;
        }
        in_class = *next == '[' || (in_class && *next != ']');
        next += *next == '\\' && next + 1 < end;
    }
    return NULL;
}

const char *shell_comment_end(const char *start, const char *end)
{
    if (end - start < 2 || start[0] != '/') {
        return NULL;
    }
    size_t rest = (size_t)(end - start - 2);
    if (start[1] == '/') {
        const char *line_end = memchr(start + 2, '\n', rest);
        return line_end ? line_end : end;
    }
    const char *close = start[1] == '*' ? memmem(start + 2, rest, "*/", 2) : NULL;
    return close ? close + 2 : NULL;
}

/* The number in `count` hexadecimal digits; -1 if they are not there. */
static long hexadecimal(const char *next, const char *end, int count)
{
    char digits[5] = {0};
    for (int i = 0; i < count; i++) {
        if (next + i >= end || !isxdigit((unsigned char)next[i])) {
            return -1;
        }
        digits[i] = next[i];
    }
    return strtol(digits, NULL, 16);
}

/* Reads an escape that gives a character's number. -1, without moving on, for any other. */
static long take_numbered(const char **next, const char *end)
{
    if (end - *next < 2 || **next != '\\' || ((*next)[1] != 'u' && (*next)[1] != 'x')) {
        return -1;
    }
    int digits = (*next)[1] == 'u' ? 4 : 2;
    long number = hexadecimal(*next + 2, end, digits);
    *next += number < 0 ? 0 : 2 + digits;
    return number;
}

/* A character past U+FFFF is written as two surrogates. One alone is no character. */
static long join_surrogates(long first, const char **next, const char *end)
{
    if (first < 0xd800 || first > 0xdfff) {
        return first;
    }
    const char *after = *next;
    long second = take_numbered(&after, end);
    if (first > 0xdbff || second < 0xdc00 || second > 0xdfff) {
        return 0xfffd;
    }
    *next = after;
    return 0x10000 + ((first - 0xd800) << 10) + (second - 0xdc00);
}

size_t shell_unescape(const char *start, const char *end, char *out)
{
    static const char letters[] = "bfnrtv0", meanings[] = "\b\f\n\r\t\v\0";
    size_t length = 0;
    for (const char *next = start; next < end;) {
        long number = *next == '\\' ? take_numbered(&next, end) : -1;
        if (number >= 0) {
            char utf8[6];
            uint32_t size;
            bson_utf8_from_unichar((bson_unichar_t)join_surrogates(number, &next, end), utf8,
                                   &size);
            memcpy(out + length, utf8, size);
            length += size;
        } else if (*next == '\\' && next + 1 < end) {
            const char *letter = strchr(letters, next[1]);
            out[length++] = letter ? meanings[letter - letters] : next[1];
            next += 2;
        } else {
            out[length++] = *next++;
        }
    }
    return length;
}
