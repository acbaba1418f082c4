/* Which document numbers have not been deleted, in a form that finds the n-th of them quickly. It
 * is a tree that has nodes only where deleted and surviving numbers mingle, so a long stretch of
 * either takes no memory. Zeroed, it has no deletions. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct survivors {
    int64_t deleted;
    int height; /* of the root above the leaves */
    void *root;
};

void survivors_finish(struct survivors *survivors);

/* Deletes a surviving document, or brings a deleted one back. */
void survivors_toggle(struct survivors *survivors, int64_t document);

/* Deletes the document if it survives. */
void survivors_delete_one(struct survivors *survivors, int64_t document);

/* Deletes whatever survives from `first` up to but without `end`. */
void survivors_delete(struct survivors *survivors, int64_t first, int64_t end);

bool survivors_has(const struct survivors *survivors, int64_t document);

/* Fetches what the last function will look at into the cache. */
void survivors_prefetch(const struct survivors *survivors, int64_t document);

/* How many survivors have lower numbers. */
int64_t survivors_below(const struct survivors *survivors, int64_t document);

/* The survivor with `rank` survivors below it. */
int64_t survivors_at(const struct survivors *survivors, int64_t rank);
