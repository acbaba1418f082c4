/* One host for every process, as in a cluster on a developer's machine. Shards then do not only
 * queue for the same cores: each pays for the others having run there. */
#pragma once

#include "models/cluster/shard.h"

struct host {
    struct station cores;
    const struct shard *last; /* to be given a request */
};

/* Notes that the shard is given a request now, which inserts so many documents into so many
 * indexes. Returns its further work. */
double host_switch_to(struct host *host, const struct shard *shard, int64_t now_ns, bool writes,
                      double documents, double indexes);
