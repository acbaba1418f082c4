/* Works out how a shard's documents lie in its chunks, which no server keeps count of. */
#pragma once

#include "data/snapshot/snapshot.h"

/* Gives a sharded collection its census, whose rows add up to each shard's portion exactly. */
void estimate_census(struct snapshot *snapshot, struct seen_collection *collection);
