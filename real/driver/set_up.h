/* Brings a new local cluster to the point at which a scenario's first phase starts. */
#pragma once

#include "real/driver/census.h"

/* Makes the databases and collections, stores what is preloaded, and counts it. */
bool set_up_cluster(struct census *census, struct target *target, struct error *error);

/* Puts the shards' CPU limits in force, and lets MongoDB's balancer go if it is to run. It returns
 * at the target's `start_ns`, which it sets. */
bool start_run(struct census *census, struct target *target, struct error *error);

/* The start_balancer and stop_balancer phases. */
bool switch_balancer(struct local_cluster *cluster, const struct phase_spec *phase,
                     struct error *error);
