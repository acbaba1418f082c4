/* What a command keeps on each shard's disk while it runs. */
#pragma once

#include "models/cluster/cluster.h"

struct workspace {
    struct portion *files; /* one for each shard */
    double *bytes;
    int32_t full_shard; /* whose disk it has filled; negative if none */
};

void workspace_init(struct workspace *workspace, const struct cluster *cluster);
void workspace_finish(struct workspace *workspace);
void workspace_add(struct workspace *workspace, struct cluster *cluster, int32_t shard,
                   double bytes);

/* Gives the space back, and returns the most that one shard had. */
int64_t workspace_drop(struct workspace *workspace, struct cluster *cluster);
