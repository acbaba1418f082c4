/* Which part of its collection a file is: the start, the end, or a sample from all over.
 *
 * It is a run of neighbours if a counter has no gaps, if it has nearly every logged value of a
 * unique field, or if it is in order of age and logged values lie far outside it. Failing that,
 * it is a sample if a counter has wide gaps, if it is shuffled, if it lacks most logged values
 * in its range, or if its pace would need decades to fill the collection. Otherwise it is the
 * start. */
#pragma once

#include "data/growth/mentions.h"
#include "data/growth/stride.h"
#include "data/growth/trending.h"

struct evidence {
    const struct source_setting *setting;
    const struct chronology *chronology;
    struct stride stride;
    /* One of each for every field of the scenario. */
    struct column *const *columns;
    const struct outlook *outlooks;
    const struct mentions *mentions;
    size_t count;
};

struct coverage {
    int64_t spanned;    /* the documents from the file's oldest to its newest; its rows or more */
    int64_t earlier;    /* those before its oldest */
    const char *reason; /* a clause for the user; NULL if nothing shows which part it is */
};

/* The reason is made in the arena. */
struct coverage coverage_of(const struct evidence *evidence, struct arena *arena);

/* How the trend of one of the fields goes on. */
struct course coverage_course(const struct evidence *evidence, struct coverage coverage,
                              size_t field);
