/* Watches a local cluster during a load: what each shard serves, and each process's CPU time. It
 * also brings about the phase's failures. */
#pragma once

#include "real/driver/clients.h"
#include "real/driver/local.h"

/* Runs a load phase. `result->shards` has an entry for each shard added. `others` becomes the share
 * of the host's cores that other programs and the kernel's own threads took meanwhile, or NAN. */
bool watch_load(struct local_cluster *cluster, const struct target *target,
                const struct phase_spec *phase, struct workload *workload,
                struct result_phase *result, double *others, struct error *error);

/* Runs a wait, with its failures. */
bool watch_wait(struct local_cluster *cluster, const struct phase_spec *phase, struct error *error);

/* The cores that this process and its servers may use. */
int host_cores(void);
