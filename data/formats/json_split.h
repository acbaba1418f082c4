/* Finds where each document starts and ends, in JSON or shell notation, without decoding it. The
 * documents may follow one another or stand in an array, on any number of lines. */
#pragma once

#include "data/formats/input.h"

struct json_splitter {
    struct input *input;
    bool lenient;
    bool in_array;
    int64_t more_line; /* where a shell said that it had more, if no document has followed */
    int64_t lines_passed;
};

struct json_piece {
    const char *text; /* valid until the next call; NULL at the end of the file */
    size_t length;
    int64_t line;
    bool cut_off;
    bool beyond_json; /* it has shell notation, or a number so long that libbson would wrap it */
};

/* A lenient splitter skips lines of other text, and ends a piece where its line was cut off. */
bool json_split(struct json_splitter *splitter, struct json_piece *piece, struct error *error);

int64_t json_count_lines(const char *start, const char *end);
