#include "models/cluster/host.h"

double host_switch_to(struct host *host, const struct shard *shard, int64_t now_ns, bool writes,
                      double documents, double indexes)
{
    if (host->last == shard) {
        return 0;
    }
    host->last = shard;
    return cost_switch(shard->hardware, writes,
                       station_is_full(&host->cores, now_ns) ? documents : 0, indexes);
}
