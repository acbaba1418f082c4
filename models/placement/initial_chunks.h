/* The chunks that a collection starts with when it is sharded. */
#pragma once

#include "models/cluster/cluster.h"

/* The table has one chunk, on the primary shard. It may hold documents. */
void shard_collection(struct cluster *cluster);
