/* In which order a file's documents were made, whatever order the export gave them.
 *
 * Only `_id` and the witnesses decide, so the answer is the same whichever fields a scenario uses.
 *
 * The clock is the first of these that the file has: an `_id` that holds a time or counts up
 * without gaps; a time named like `created`; another counter or time, last one named like
 * `updated`; a shuffled integer `_id`. Dates of birth, dates that reach back before 1995 or span
 * 25 years, and ObjectIds that recur are no clock. Without one the file's order stands, unless
 * it is that of a random `_id`. */
#pragma once

#include "data/columns/column_set.h"
#include "data/growth/scale.h"

enum { WITNESS_TIMES_MAX = 8, WITNESS_COUNTERS_MAX = 3 };

/* Fields that may tell a document's age. */
struct witnesses {
    const struct column *columns[1 + WITNESS_TIMES_MAX + WITNESS_COUNTERS_MAX];
    size_t count;
};

/* Picks them from the first document, before it is added, and has the set keep them. */
struct witnesses witnesses_choose(struct column_set *set, const struct record *first);

struct chronology {
    const struct column *clock; /* gives the order; NULL if no field does */
    const struct column *time;  /* when each document was made, if a field that sorts says so */
    struct scale scale;         /* of that */
    double span_ms;             /* from the oldest document to the newest; 0 without such a field */
    uint32_t *order;            /* the rows from the oldest on; NULL if the file has them so */
    bool mixed;                 /* the file's order has nothing to do with age */
    bool sorted;                /* but is that of another field */
};

/* The columns are sorted. The caller frees the order. */
struct chronology chronology_of(const struct witnesses *witnesses, size_t row_count);

static inline uint32_t chronology_row(const struct chronology *chronology, size_t age)
{
    return chronology->order ? chronology->order[age] : (uint32_t)age;
}

/* Spearman's, between a row's age and its value, over the rows whose value is `counted`, or all if
 * that is NULL. It is 0 if chance could explain it. */
double chronology_correlation(const struct chronology *chronology, const struct column *column,
                              const bool *counted);

/* Whether the field's name says that it holds dates of birth. */
bool names_a_birth(const char *field);
