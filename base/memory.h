/* Allocation that does not fail: when memory runs out, the program's handler ends the process.
 * Everything is released with free(), or with its arena. */
#pragma once

#include "base/error.h"

#include <stddef.h>

/* The handler must not return. Without one, exhaustion aborts. */
void memory_on_exhaustion(void (*handler)(void));

/* Passes on what a library allocated, unless that is NULL. */
__attribute__((returns_nonnull)) void *memory_checked(void *block);

/* Zeroed. */
__attribute__((returns_nonnull)) void *memory_allocate(size_t count, size_t size);
__attribute__((returns_nonnull)) void *memory_resize(void *block, size_t count, size_t size);

/* Returns the array with room for `needed` items, doubling `*capacity` as it must. */
__attribute__((returns_nonnull)) void *memory_reserve(void *array, size_t *capacity, size_t needed,
                                                      size_t size);

/* Owns many blocks that end together. A zeroed arena is empty. */
struct arena {
    struct arena_block *last;
};

/* Zeroed. */
__attribute__((returns_nonnull)) void *arena_allocate(struct arena *arena, size_t count,
                                                      size_t size);
PRINTF_LIKE(2) char *arena_format(struct arena *arena, const char *format, ...);
void arena_finish(struct arena *arena);
