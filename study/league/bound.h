/* What a league holds every policy against: the same load on one shard that has the cores, caches
 * and disks of all the shards. Its cores keep the shards' separate queues, and each request draws
 * one by lot. That is a perfect placement at every instant, at no cost. */
#pragma once

#include "study/load/load.h"

/* `scenario` is the loaded `draft`. The caller finishes `bound`, whatever the outcome. */
bool bound_draft(const struct draft *draft, const struct scenario *scenario, struct draft *bound,
                 struct error *error);
