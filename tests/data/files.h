/* Scratch files for tests. They live in memory, and end with the process. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

struct scratch_file {
    FILE *out;
    char path[32];
};

static inline struct scratch_file scratch_open(void)
{
    int descriptor = memfd_create("scratch", 0);
    struct scratch_file file = {.out = fdopen(descriptor, "w")};
    assert_non_null(file.out);
    setvbuf(file.out, NULL, _IOLBF, 0);
    snprintf(file.path, sizeof file.path, "/proc/self/fd/%d", descriptor);
    return file;
}

static inline struct scratch_file scratch_bytes(const void *bytes, size_t size)
{
    struct scratch_file file = scratch_open();
    fwrite(bytes, 1, size, file.out);
    fflush(file.out);
    return file;
}

/* Single quotes stand for double ones. */
static inline struct scratch_file scratch_text(const char *text)
{
    struct scratch_file file = scratch_open();
    for (; *text; text++) {
        fputc(*text == '\'' ? '"' : *text, file.out);
    }
    fflush(file.out);
    return file;
}

#define assert_contains(text, part)                                                                \
    do {                                                                                           \
        if (!strstr(text, part)) {                                                                 \
            fail_msg("\"%s\" lacks \"%s\"", text, part);                                           \
        }                                                                                          \
    } while (0)
