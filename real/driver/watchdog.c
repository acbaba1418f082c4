#include "real/driver/watchdog.h"

#include <string.h>
#include <time.h>

static void *keep_watch(void *argument)
{
    const struct watchdog *watchdog = argument;
    while (!watchdog->stopping) {
        watchdog->look(watchdog->context);
        nanosleep(&(struct timespec){.tv_nsec = WATCHDOG_INTERVAL_NS}, NULL);
    }
    return NULL;
}

bool watchdog_start(struct watchdog *watchdog, void (*look)(void *context), void *context,
                    struct error *error)
{
    *watchdog = (struct watchdog){.look = look, .context = context};
    int failure = pthread_create(&watchdog->thread, NULL, keep_watch, watchdog);
    if (failure) {
        watchdog->look = NULL;
        return error_system(error, "cannot start a thread: %s", strerror(failure));
    }
    return true;
}

void watchdog_stop(struct watchdog *watchdog)
{
    if (watchdog->look) {
        watchdog->stopping = true;
        pthread_join(watchdog->thread, NULL);
        watchdog->look = NULL;
    }
}
