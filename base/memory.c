#include "base/memory.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

struct arena_block {
    struct arena_block *previous;
    max_align_t data[];
};

static void (*on_exhaustion)(void) = abort;

void memory_on_exhaustion(void (*handler)(void))
{
    on_exhaustion = handler;
}

void *memory_checked(void *block)
{
    if (!block) {
        on_exhaustion();
        abort();
    }
    return block;
}

void *memory_allocate(size_t count, size_t size)
{
    return memory_checked(calloc(count ? count : 1, size));
}

void *memory_resize(void *block, size_t count, size_t size)
{
    return memory_checked(reallocarray(block, count ? count : 1, size));
}

void *memory_reserve(void *array, size_t *capacity, size_t needed, size_t size)
{
    if (array && needed <= *capacity) {
        return array;
    }
    *capacity = needed > 2 * *capacity ? needed : 2 * *capacity;
    return memory_resize(array, *capacity, size);
}

void *arena_allocate(struct arena *arena, size_t count, size_t size)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 2) {
        return memory_checked(NULL);
    }
    struct arena_block *block = memory_allocate(1, sizeof *block + bytes);
    block->previous = arena->last;
    arena->last = block;
    return block->data;
}

char *arena_format(struct arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = arena_allocate(arena, size, 1);
    va_start(arguments, format);
    vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}

void arena_finish(struct arena *arena)
{
    while (arena->last) {
        struct arena_block *previous = arena->last->previous;
        free(arena->last);
        arena->last = previous;
    }
}
