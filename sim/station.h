/* A first-come, first-served queue with several servers. It knows when a job will finish as soon as
 * the job arrives, so serving costs no event. Jobs must be offered in order of arrival. */
#pragma once

#include "base/numbers.h"
#include "sim/scheduler.h"

#include <stdbool.h>
#include <stddef.h>

/* Times saturate here, at 146 years, so that absurd queues cannot overflow. */
#define STATION_FOREVER_NS (INT64_MAX / 2)

enum { STATION_GROUP = 4 };

struct station {
    /* When each server is next free, with its number in the lowest bits, which shifts that time by
     * fewer nanoseconds than there are servers. Spare places up to a power of two are never free.
     */
    int64_t *free_ns;
    int64_t mask;
    int64_t turn;                /* the server to try first */
    struct scheduler *scheduler; /* if the station has one, it owns it and leaves all jobs to it */
};

void station_init(struct station *station, int64_t servers);
void station_finish(struct station *station);

static inline int64_t station_first_of_group(const int64_t free_ns[STATION_GROUP])
{
    return min64(min64(free_ns[0], free_ns[1]), min64(free_ns[2], free_ns[3]));
}

/* Any idle server will do. Among many, the one whose turn it is usually is idle. */
static inline int64_t station_choose(struct station *station, int64_t now_ns)
{
    if (station->mask < STATION_GROUP) {
        return station_first_of_group(station->free_ns);
    }
    int64_t first = station->free_ns[station->turn++ & station->mask];
    if (first > now_ns) {
        for (int64_t server = 0; server <= station->mask; server += STATION_GROUP) {
            first = min64(first, station_first_of_group(station->free_ns + server));
            OPAQUE(first); /* Vectors are slower for this. */
        }
    }
    return first;
}

/* Whether a job that came now would wait. */
bool station_is_full(const struct station *station, int64_t now_ns);

/* Returns when the job finishes. Adds its work to `total_ns`, which under a scheduler can be more
 * than `service_ns`. */
static inline int64_t station_work(struct station *station, int64_t now_ns, double service_ns,
                                   double *total_ns)
{
    *total_ns += service_ns;
    if (RARELY(station->scheduler)) {
        return scheduler_serve(station->scheduler, now_ns, service_ns, total_ns);
    }
    int64_t first = station_choose(station, now_ns);
    int64_t server = first & station->mask;
    int64_t finish_ns =
        RARELY(service_ns >= 0x1p61) ? INT64_MAX : max64(now_ns, first) + (int64_t)service_ns;
    if (RARELY(finish_ns & (STATION_FOREVER_NS + 1))) { /* the same as being later */
        finish_ns = STATION_FOREVER_NS;
        OPAQUE(finish_ns); /* A branch, which the usual way does not wait for. */
    }
    station->free_ns[server] = (finish_ns & ~station->mask) | server;
    return finish_ns;
}

/* The same for a caller that keeps no total. */
static inline int64_t station_serve(struct station *station, int64_t now_ns, double service_ns)
{
    return station_work(station, now_ns, service_ns, &(double){0});
}
