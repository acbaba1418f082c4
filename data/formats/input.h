/* A window onto a file, which may be gzipped, a pipe or "-". A reader looks at the bytes from
 * `next` to `end`, advances `next` past what it has used, and asks for more. */
#pragma once

#include "base/error.h"

#include <stdint.h>
#include <zlib.h>

struct input {
    gzFile file;
    char *buffer;
    size_t capacity;
    const char *next, *end; /* *end is a zero byte */
    bool exhausted;         /* nothing follows `end` */
};

bool input_init(struct input *input, const char *path, struct error *error);
void input_finish(struct input *input);

static inline size_t input_available(const struct input *input)
{
    return (size_t)(input->end - input->next);
}

/* What is in the window, as an input of its own that needs no finishing. */
static inline struct input input_preview(const struct input *input)
{
    return (struct input){.next = input->next, .end = input->end, .exhausted = true};
}

/* Makes `size` bytes available, or all that the file has left. It may move the window. */
bool input_require(struct input *input, size_t size, struct error *error);
