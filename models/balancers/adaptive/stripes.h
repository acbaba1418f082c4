/* Two ways to interleave the keys over the shards without moving an extra byte, so that the next
 * hot spot is spread before it comes. */
#pragma once

#include "models/balancers/plan.h"

/* Evens out sizes by moving stripes of `stripe_bytes`, dealt to the shards in turn. */
void stripes_even_sizes(struct plan *plan, double stripe_bytes);

/* The highest key, where inserts with a rising key all land. */
struct frontier {
    shardsim_key top;
    int64_t looked_ns, documents;
    double growth;     /* documents a second, whatever their keys */
    double last_speed; /* keys a second */
    double speed;      /* the same, if it has been steady; otherwise 0 */
    int32_t turn;      /* the shard that had the last stripe */
};

void frontier_update(struct frontier *frontier, const struct shardsim_cluster *cluster);

/* Where it was or will be, `seconds` from now. */
shardsim_key frontier_key(const struct frontier *frontier, const struct shardsim_cluster *cluster,
                          double seconds);

/* Operations a second on the keys that it passed in the last `seconds`. */
double frontier_load(const struct frontier *frontier, const struct shardsim_cluster *cluster,
                     double seconds);

/* Hands the next `seconds` of keys to the next shard while they are still empty, unless that is
 * done already. Returns whether it asked for a move. */
bool frontier_deal(struct frontier *frontier, struct shardsim_cluster *cluster, double seconds);
