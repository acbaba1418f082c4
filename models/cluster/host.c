#include "models/cluster/host.h"

double host_switch_to(struct host *host, struct shard *shard, int64_t now_ns, double documents,
                      double indexes)
{
    if (now_ns != host->round_ns) {
        host->previous_round_ns = host->round_ns;
        host->round_ns = now_ns;
    }
    bool cold = shard->asked_ns < host->previous_round_ns;
    bool crowded = host->last != shard && station_is_full(&host->cores, now_ns);
    shard->asked_ns = now_ns;
    host->last = shard;
    return cost_switch(shard->hardware, cold, crowded ? documents : 0, indexes);
}
