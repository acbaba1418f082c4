/* Finds a log's entries by a key and by when they started, whatever the order of its lines. */
#pragma once

#include "data/logs/entry.h"

/* Servers' clocks differ a little, and a request reaches its shards at different moments. */
enum { CLOCK_SLACK_MS = 100 };

struct timeline_item {
    uint64_t key;
    int64_t at_ms;
    struct query_entry *entry;
    size_t skip; /* this many items from here on are known to be dropped */
};

/* Puts them in order of time, as logs of several servers may have been joined. The order of the
 * lines remains only where the log has no times. */
void query_entries_sort(struct query_entries *entries);

/* A zeroed one is empty. Add the items, sort them, and then look for them. */
struct timeline {
    struct timeline_item *items;
    size_t count, capacity;
};

void timeline_add(struct timeline *timeline, uint64_t key, struct query_entry *entry);
void timeline_sort(struct timeline *timeline);
void timeline_finish(struct timeline *timeline);

/* The earliest entry that is not dropped, from one time to another; NULL if there is none. */
struct query_entry *timeline_find(struct timeline *timeline, uint64_t key, int64_t from_ms,
                                  int64_t to_ms);

/* The same, while another entry ran. */
static inline struct query_entry *timeline_during(struct timeline *timeline, uint64_t key,
                                                  const struct query_entry *other)
{
    return timeline_find(timeline, key, other->started_ms - CLOCK_SLACK_MS,
                         other->ended_ms + CLOCK_SLACK_MS);
}
