/* Which collections have changed, so that those who watch thousands need look at only a few. Each
 * reader keeps its own place, which starts at 0. One who falls far behind is told of all. */
#pragma once

#include "base/memory.h"
#include "base/numbers.h"

#include <stdlib.h>

struct journal {
    int64_t count;      /* of collections */
    int64_t length;     /* entries so far, of which the ring has the last `count` */
    int64_t read_until; /* the furthest place of any reader */
    uint32_t *ring;
    int64_t *ends; /* for each collection, the place after its last entry */
};

/* The entries that a reader has yet to see. */
struct unread {
    int64_t first, count;
};

static inline struct journal journal_create(size_t count)
{
    return (struct journal){.count = (int64_t)count,
                            .length = (int64_t)count,
                            .ring = memory_allocate(count, sizeof(uint32_t)),
                            .ends = memory_allocate(count, sizeof(int64_t))};
}

static inline void journal_finish(struct journal *journal)
{
    free(journal->ring);
    free(journal->ends);
}

static inline void journal_note(struct journal *journal, size_t collection)
{
    if (journal->ends[collection] <= journal->read_until) {
        journal->ring[journal->length++ % journal->count] = (uint32_t)collection;
        journal->ends[collection] = journal->length;
    }
}

static inline void journal_note_all(struct journal *journal)
{
    journal->length += journal->count;
}

static inline struct unread journal_read(struct journal *journal, int64_t *place)
{
    struct unread unread = {*place, min64(journal->length - *place, journal->count)};
    *place = journal->read_until = journal->length;
    return unread;
}

/* The collection of one of those entries, before any more are noted. */
static inline size_t journal_entry(const struct journal *journal, struct unread unread,
                                   int64_t index)
{
    return unread.count == journal->count ? (size_t)index
                                          : journal->ring[(unread.first + index) % journal->count];
}
