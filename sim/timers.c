#include "sim/timers.h"

#include "base/memory.h"

#include <stdlib.h>

static void put(struct timers *timers, struct timer *timer, size_t place)
{
    timers->heap[place] = timer;
    timer->place = place;
}

/* Fills the hole at `place` with the timer, moving the hole up or down as the order demands. */
static void settle(struct timers *timers, struct timer *timer, size_t place)
{
    struct timer **heap = timers->heap;
    for (; place > 1 && timer_precedes(timer, heap[place / 2]); place /= 2) {
        put(timers, heap[place / 2], place);
    }
    for (size_t child = 2 * place; child <= timers->count; place = child, child *= 2) {
        child += child < timers->count && timer_precedes(heap[child + 1], heap[child]);
        if (timer_precedes(timer, heap[child])) {
            break;
        }
        put(timers, heap[child], place);
    }
    put(timers, timer, place);
}

void timers_insert(struct timers *timers, struct timer *timer)
{
    timers->count++;
    timers->heap =
        memory_reserve(timers->heap, &timers->capacity, timers->count + 1, sizeof *timers->heap);
    settle(timers, timer, timers->count);
}

void timers_remove(struct timers *timers, struct timer *timer)
{
    struct timer *last = timers->heap[timers->count--];
    if (last != timer) {
        settle(timers, last, timer->place);
    }
    timer->place = 0;
}

void timers_finish(struct timers *timers)
{
    free(timers->heap);
}
