/* Says which part of the cluster is busiest in a phase, and so how much more load would fit. */
#pragma once

#include "models/result.h"

/* From the phase's utilizations. On a shared host, those of the cores are shares of the host's.
 */
void headroom_assess(struct result_phase *phase, const struct cluster_spec *cluster);
