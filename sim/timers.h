/* The rare events: callbacks in a heap, ordered by time and then by when they were set. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Lives in its owner, which must not move or end while the timer is set. */
struct timer {
    void (*fire)(void *owner);
    void *owner;
    bool background; /* it only looks in on the run, and need not while nothing else happens */
    int64_t due_ns;
    uint64_t order;
    size_t place; /* in the heap, from 1; 0 if it is not set */
};

/* Zeroed, it is empty. */
struct timers {
    struct timer **heap;
    size_t count, capacity;
};

void timers_insert(struct timers *timers, struct timer *timer);
void timers_remove(struct timers *timers, struct timer *timer);
void timers_finish(struct timers *timers);

static inline struct timer *timers_first(const struct timers *timers)
{
    return timers->count ? timers->heap[1] : NULL;
}

static inline bool timer_precedes(const struct timer *a, const struct timer *b)
{
    return a->due_ns != b->due_ns ? a->due_ns < b->due_ns : a->order < b->order;
}
