/* What surrounds the documents in text that was saved from a shell. Each function takes text that
 * ends with a zero byte. */
#pragma once

#include <stdbool.h>

#define SHELL_CURE                                                                                 \
    "export the documents with mongoexport, or with mongosh --quiet --json=canonical --eval "      \
    "'db.COLLECTION.find().toArray()'"

/* Whether the line that starts here is a prompt with its command, a shell's greeting, or the
 * fence that Markdown puts around them. */
bool shell_session_chatter(const char *line);

/* Whether it is the shell's word that it has more documents than it printed. */
bool shell_session_has_more(const char *line);

/* Whether the text is what sh.status() prints. */
bool shell_session_is_status(const char *text);
