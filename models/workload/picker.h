/* Chooses the document that an operation is about.
 *
 * `uniform` and `latest` follow the collection as it grows. `zipf` and `hotspot` rank the documents
 * that were there when the phase began, and rank them anew each time the collection doubles. A pick
 * that falls on a deleted document passes to the next one. */
#pragma once

#include "models/workload/population.h"
#include "sim/zipf.h"

struct picker {
    const struct pick_spec *spec;
    bool uses_up;         /* the documents that it picks, as a delete does */
    struct random places; /* one for the whole run, so that hot documents stay hot across phases */
    int64_t ranked;
    int rank_bits;
    struct zipf zipf;
    struct arena *arena;
};

struct pick {
    int64_t document; /* negative if there is none */
    float coldness;
};

void picker_init(struct picker *picker, const struct operation_spec *spec, uint64_t seed,
                 struct arena *arena);

/* `elapsed_ns` counts from the start of the phase. */
struct pick picker_pick(struct picker *picker, struct population *population, uint64_t bits,
                        int64_t elapsed_ns);
