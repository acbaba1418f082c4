/* Loads pick among the documents that are left. A real server does not say which ones it has
 * deleted in bulk, so that is worked out here. Both functions take the target's lock. */
#pragma once

#include "real/driver/target.h"

/* Those that a delete_many has matched. */
void forget_deleted(struct target *target, const struct phase_spec *phase);

/* Those that a TTL index may have deleted by this time of the run. */
void forget_expired(struct target *target, int64_t run_ns);
