/* Which document numbers have not been deleted, in a form that finds the n-th of them quickly.
 * Zeroed, it has no deletions and takes no memory. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct survivors {
    int64_t deleted;
    size_t words;    /* 0 or a power of two */
    uint64_t *bits;  /* set for each deleted document */
    int64_t *counts; /* a Fenwick tree of the deletions in each word, from 1 */
};

void survivors_finish(struct survivors *survivors);

/* Deletes a surviving document, or brings a deleted one back. */
void survivors_toggle(struct survivors *survivors, int64_t document);

static inline bool survivors_has(const struct survivors *survivors, int64_t document)
{
    return (size_t)document / 64 >= survivors->words ||
           !(survivors->bits[document / 64] >> document % 64 & 1);
}

/* How many survivors have lower numbers. */
int64_t survivors_below(const struct survivors *survivors, int64_t document);

/* The survivor with `rank` survivors below it. */
int64_t survivors_at(const struct survivors *survivors, int64_t rank);
