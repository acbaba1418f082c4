#include "real/driver/target.h"

#include "base/numbers.h"

#include <errno.h>

void target_note_ending(struct target *target)
{
    target->endings++;
    pthread_cond_broadcast(&target->ended);
}

void target_await_ending(struct target *target, int64_t *seen, int64_t until_ns)
{
    struct timespec until = {until_ns / SECOND_NS, until_ns % SECOND_NS};
    pthread_mutex_lock(&target->lock);
    while (target->endings == *seen &&
           pthread_cond_clockwait(&target->ended, &target->lock, CLOCK_MONOTONIC, &until) !=
               ETIMEDOUT) {
    }
    *seen = target->endings;
    pthread_mutex_unlock(&target->lock);
}
