/* Reads the notation that MongoDB's shells print, and that its text logs used before 4.4:
 *     { _id: ObjectId('65f1c0de0000000000000000'), due: ISODate("2024-05-01"), title: /^a/i } */
#pragma once

#include <bson/bson.h>

enum shell_dialect {
    /* mongosh, mongo and the graphical tools: JavaScript, with Extended JSON where they please. */
    SHELL_PRINTED,
    /* A server's text log. It escapes nothing, so a string ends at the first quote that a comma or
     * a closing bracket follows. Binary data is in hexadecimal, and code stands bare. */
    SHELL_LOGGED,
};

enum shell_outcome {
    SHELL_READ,
    SHELL_CUT_OFF,    /* the text ends inside the document */
    SHELL_ELIDED,     /* the shell left something out, as in [Object] or "... 5 more items" */
    SHELL_UNREADABLE, /* also when nested over TEXT_DEPTH_MAX levels deep */
};

struct shell_reading {
    enum shell_outcome outcome;
    size_t used; /* bytes, up to and with the closing brace, or up to the trouble */
};

/* Appends to `document` the members of the document that the text starts with, after any spaces.
 * The text needs no zero at its end. After trouble, `document` has what came before it. */
struct shell_reading shell_read_document(const char *text, size_t length,
                                         enum shell_dialect dialect, bson_t *document);
