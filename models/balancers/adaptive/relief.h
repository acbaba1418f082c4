/* Chooses what a donor gives, and to whom: the keys with the most load for the time that they take
 * to move. */
#pragma once

#include "models/balancers/adaptive/density.h"
#include "models/balancers/adaptive/pace.h"
#include "models/balancers/adaptive/transfer.h"

struct relief_terms {
    double grain; /* a smaller difference of load is not worth a move */
    double size_limit;
    bool may_relay; /* a recipient may get more than its share, to pass the rest on */
    struct evidence evidence;
    struct pace pace;
    /* A transfer must be so quick for its load that the donor's whole load would go in this time,
     * and must itself take no longer than `budget_ns`. */
    double patience_ns, budget_ns;
    double copying_ns;    /* at most, where the keys allow a cut */
    double chasing_share; /* of the time that may go to following a load that travels */
};

/* The transfer is yet to be started, and is not open if nothing is worth moving. Its survey may
 * find a new front. */
struct transfer relief_choose(const struct shardsim_cluster *cluster, const struct gauges *gauges,
                              int32_t donor, struct relief_terms terms, struct front *front);
