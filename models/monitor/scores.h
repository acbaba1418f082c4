/* The scores of a balancer that are read off the monitor's series. */
#pragma once

#include "models/result.h"

/* Sets `thrashing` and `converge_ns` of each phase. */
void scores_fill(const struct scenario *scenario, struct result *result);
