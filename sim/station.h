/* A first-come, first-served queue with several servers. It knows when a job will finish as soon as
 * the job arrives, so serving costs no event. Jobs must be offered in order of arrival. */
#pragma once

#include "base/numbers.h"
#include "sim/tournament.h"

/* Times saturate here, at 146 years, so that absurd queues cannot overflow. */
#define STATION_FOREVER_NS (INT64_MAX / 2)

struct station {
    /* When each server is next free, with its number in the lowest bits. That rounds the time by at
     * most as many nanoseconds as there are leaves, either way. */
    uint64_t *tree;
    size_t leaves;
};

void station_init(struct station *station, int64_t servers);
void station_finish(struct station *station);

/* Returns when the job finishes. */
static inline int64_t station_serve(struct station *station, int64_t now_ns, double service_ns)
{
    uint64_t mask = station->leaves - 1;
    uint64_t first = station->tree[1];
    service_ns = service_ns < 0x1p61 ? service_ns : 0x1p61;
    int64_t finish_ns = max64(now_ns, (int64_t)first) + (int64_t)service_ns;
    finish_ns = min64(finish_ns, STATION_FOREVER_NS);
    tournament_set(station->tree, station->leaves, first & mask,
                   ((uint64_t)finish_ns & ~mask) | (first & mask));
    return finish_ns;
}
