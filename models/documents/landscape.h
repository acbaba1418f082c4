/* A field of which only some values are known: the anchors. Each anchor has a code, and the codes
 * up to the next stand for values that are made up between the two. Where none can be made up, as
 * between objects, those codes show as the anchor below them. */
#pragma once

#include "base/memory.h"
#include "models/documents/documents.h"

struct landscape {
    struct value *anchors; /* rising, without MinKey and MaxKey */
    uint64_t *codes;       /* of each anchor, and then the count of all codes */
    size_t count;
    bool ends; /* no value lies above the last anchor, which then has only its own code */
};

/* How far values go on past the known ones, as multiples of the distance between the lowest and the
 * highest of those, and in how many steps if there is no such distance. */
struct landscape_reach {
    double below, above;
    int64_t steps;
    int64_t distinct; /* values for which there must be room in all */
};

/* Sorts the values, which are in the arena with room for LANDSCAPE_SPARE more. */
enum { LANDSCAPE_SPARE = 4 };
struct landscape landscape_of(struct value *values, size_t count);

/* Adds an anchor at each end whose reach is not 0. */
void landscape_extend(struct landscape *landscape, struct landscape_reach reach,
                      struct arena *arena);

/* Gives out the codes: up to `width` from each anchor on, and fewer if they must fit in `bits`. */
void landscape_number(struct landscape *landscape, uint64_t width, int bits, struct arena *arena);

/* The anchor with this value, or else the first above it; `count` if there is none. */
size_t landscape_anchor_from(const struct landscape *landscape, const struct value *value);

struct value landscape_value(const struct landscape *landscape, uint64_t code,
                             struct field_scratch *scratch);
