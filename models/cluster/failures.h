/* Carries out a scenario's failures. Each only changes a server's state for a while; requests and
 * migrations meet that state by their ordinary rules. Work that a server had accepted is finished.
 */
#pragma once

#include "models/cluster/cluster.h"

/* Sets the timers of the phase's failures, which live in the arena. */
void failures_schedule(struct cluster *cluster, const struct phase_spec *phase);
