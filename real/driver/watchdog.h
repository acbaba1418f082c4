/* A thread that keeps watch while the others wait for servers, as they cannot end such a wait. */
#pragma once

#include "base/error.h"
#include "base/numbers.h"

#include <pthread.h>

#define WATCHDOG_INTERVAL_NS (100 * MILLISECOND_NS)

struct watchdog {
    void (*look)(void *context); /* NULL unless it runs */
    void *context;
    pthread_t thread;
    _Atomic bool stopping;
};

/* Calls `look` once in each interval. */
bool watchdog_start(struct watchdog *watchdog, void (*look)(void *context), void *context,
                    struct error *error);

/* Accepts a zeroed one. */
void watchdog_stop(struct watchdog *watchdog);
