#include "data/formats/input.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "data/formats/pipes.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { READ_BYTES = 256 * KIB };

bool input_init(struct input *input, const char *path, struct error *error)
{
    *input = (struct input){.next = ""};
    input->end = input->next;
    int descriptor = open_from_start(path, error);
    input->file = descriptor < 0 ? NULL : memory_checked(gzdopen(descriptor, "rb"));
    return input->file;
}

void input_finish(struct input *input)
{
    if (input->file) {
        gzclose(input->file);
    }
    free(input->buffer);
}

bool input_require(struct input *input, size_t size, struct error *error)
{
    size_t kept = input_available(input);
    if (kept >= size || input->exhausted) {
        return true;
    }
    if (kept) {
        memmove(input->buffer, input->next, kept);
    }
    size_t wanted = size - kept + READ_BYTES;
    input->buffer = memory_reserve(input->buffer, &input->capacity, kept + wanted + 1, 1);
    size_t got = gzfread(input->buffer + kept, 1, wanted, input->file);
    input->buffer[kept + got] = '\0';
    input->next = input->buffer;
    input->end = input->buffer + kept + got;
    input->exhausted = got < wanted;

    int status;
    gzerror(input->file, &status);
    if (status == Z_ERRNO) {
        return error_input(error, "cannot read it: %s", strerror(errno));
    }
    return status == Z_OK || error_input(error, "its gzip data is damaged or cut short");
}
