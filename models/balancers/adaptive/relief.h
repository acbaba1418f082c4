/* Takes load off overloaded shards, in the slices that carry the most of it for their cost. */
#pragma once

#include "models/balancers/adaptive/density.h"

struct relief_terms {
    struct sample_filter filter;
    double grain;           /* a difference in load that is too small to act on */
    double move_cost_bytes; /* what a move costs besides its bytes */
};

void relief_plan(struct plan *plan, struct relief_terms terms);
