/* The strings, regular expressions and comments of shell notation. Each function takes text that
 * starts at the opening mark, and gives what follows the closing one, or NULL if there is none. */
#pragma once

#include <stddef.h>

/* A string in any of JavaScript's three quotes. */
const char *shell_string_end(const char *start, const char *end);

/* A string as a text log has it, which may hold quotes that nothing escapes. */
const char *shell_logged_string_end(const char *start, const char *end);

/* Up to the flags. */
const char *shell_regex_end(const char *start, const char *end);

/* Either kind of comment. Also NULL if none starts here. */
const char *shell_comment_end(const char *start, const char *end);

/* Writes what stands between a string's quotes without its escapes, as UTF-8, and gives its length.
 * That is never more than it was. */
size_t shell_unescape(const char *start, const char *end, char *out);
