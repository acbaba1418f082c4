/* Chooses the document that an operation is about.
 *
 * `uniform` and `latest` follow the collection as it grows. `zipf` and `hotspot` rank the documents
 * that were there when the phase began, and rank them anew each time the collection doubles. A pick
 * that falls on a deleted document passes to the next one. */
#pragma once

#include "models/workload/operation.h"
#include "models/workload/population.h"
#include "sim/zipf.h"

enum { PICKS_MAX = 1024 }; /* at once */
enum { PICKER_HAND = 32 };

struct picker {
    const struct pick_spec *spec;
    bool uses_up;         /* the documents that it picks, as a delete does */
    struct random places; /* one for the whole run, so that hot documents stay hot across phases */
    int64_t ranked;
    int rank_bits;
    struct zipf zipf;
    struct arena *arena;
    /* Even deletes go through the numbers in a shuffled order, until the collection grows. */
    struct random deck;
    int64_t deck_size, dealt;
    int64_t hand[PICKER_HAND]; /* those last dealt, of which so many have been tried */
    int64_t held, played;
};

void picker_init(struct picker *picker, const struct operation_spec *spec, uint64_t seed,
                 struct arena *arena);

/* Gives each operation its document and coldness, by its own random bits. A delete claims the
 * document. `elapsed_ns`, from the start of the phase, is for operations without a due time. */
void picker_pick(struct picker *picker, struct population *population, const uint64_t *bits,
                 int64_t elapsed_ns, struct operation *const *operations, size_t count);
