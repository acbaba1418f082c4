#include "sim/station.h"

#include "base/memory.h"

#include <stdlib.h>

void station_init(struct station *station, int64_t servers)
{
    size_t leaves = (size_t)1 << bit_width((uint64_t)servers - 1);
    *station = (struct station){
        .tree = memory_allocate(2 * leaves, sizeof *station->tree),
        .leaves = leaves,
    };
    for (size_t server = 0; server < leaves; server++) {
        station->tree[leaves + server] = server < (size_t)servers ? server : UINT64_MAX;
    }
    tournament_build(station->tree, leaves);
}

void station_finish(struct station *station)
{
    free(station->tree);
}
