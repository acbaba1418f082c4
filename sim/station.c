#include "sim/station.h"

#include "base/memory.h"

#include <stdlib.h>

void station_init(struct station *station, int64_t servers)
{
    int64_t places = max64(STATION_GROUP, INT64_C(1) << bit_width((uint64_t)servers - 1));
    *station = (struct station){.free_ns = memory_allocate(places, sizeof *station->free_ns),
                                .mask = places - 1};
    for (int64_t server = 0; server < places; server++) {
        station->free_ns[server] = server < servers ? server : INT64_MAX;
    }
}

void station_finish(struct station *station)
{
    free(station->free_ns);
    free(station->scheduler);
}

bool station_is_full(const struct station *station, int64_t now_ns)
{
    if (station->scheduler) {
        return scheduler_is_full(station->scheduler, now_ns);
    }
    for (int64_t server = 0; server <= station->mask; server++) {
        if ((station->free_ns[server] & ~station->mask) <= now_ns) {
            return false;
        }
    }
    return true;
}
