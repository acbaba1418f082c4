/* How long a donor's moves take: an overhead for each, and a time for each byte. A move queues with
 * the donor's clients, so both depend on how long their requests take. */
#pragma once

#include "models/balancers/adaptive/gauges.h"

/* A move holds a core for about this long at a time, or for as long as a request does. */
#define MOVE_TURN_NS 2e6

struct pace {
    double overhead_ns, ns_per_byte;
    double request_ns; /* on the donor, when those held */
    double copied_ns;  /* for how long its last transfer of some size copied; 0 before the first */
};

/* The pace now, from the donor's last one or else another donor's. `idle_ns_per_byte` is a guess
 * for an idle cluster. */
struct pace pace_expect(struct pace last, struct pace other, const struct gauges *gauges,
                        int32_t donor, double idle_ns_per_byte);

/* Corrects an expected pace by what the moves took. */
void pace_learn(struct pace *pace, const struct gauges *gauges, int32_t donor, int32_t moves,
                double bytes, double took_ns);
