/* What to say of each cause, what to do about it, and the scenario that tries that on the twin. */
#pragma once

#include "study/snapshot/causes.h"

struct cure {
    const char *finding, *advice; /* sentences */
    const char *trial; /* what the scenario does, to start a sentence; NULL without one */
    json_t *scenario;  /* owned; it has only the collections that the cure touches */
};

extern const char *const cause_names[CAUSE_KINDS];

/* For any cause but a hot range. The text is made in the snapshot's arena. */
struct cure cure_of(const struct causes *causes, const struct cause *cause, const json_t *twin);

/* The twin with these collections alone, its balancer on, and no phases yet. */
json_t *cure_scenario(const json_t *twin, json_t *collections);
