#include "data/logs/timeline.h"

#include "data/logs/members.h"

#include <stdlib.h>

static uint64_t content_of(const struct query_entry *entry)
{
    return digest_pair(digest_pair(entry->filter, entry->command),
                       digest_pair(entry->session ^ entry->connection, (uint64_t)entry->returned));
}

static int compare_entries(const void *left, const void *right)
{
    const struct query_entry *a = left, *b = right;
    if (a->logged_ms != b->logged_ms) {
        return a->logged_ms > b->logged_ms ? 1 : -1;
    }
    uint64_t first = content_of(a), second = content_of(b);
    return (first > second) - (first < second);
}

/* A few lines whose time cannot be read must not cost a log its pace, so they take a neighbour's.
 */
static void fill_times(struct query_entries *entries)
{
    enum { FEW_ONE_IN = 10 };
    size_t unknown = 0;
    int64_t last_ms = TIME_UNKNOWN;
    for (size_t i = entries->count; i--;) {
        bool known = entries->items[i].logged_ms != TIME_UNKNOWN;
        last_ms = known ? entries->items[i].logged_ms : last_ms;
        unknown += !known;
    }
    for (size_t i = 0; unknown * FEW_ONE_IN <= entries->count && i < entries->count; i++) {
        struct query_entry *entry = &entries->items[i];
        if (entry->logged_ms == TIME_UNKNOWN) {
            entry->logged_ms = entry->started_ms = entry->ended_ms = last_ms;
        }
        last_ms = entry->logged_ms;
    }
}

void query_entries_sort(struct query_entries *entries)
{
    fill_times(entries);
    for (size_t i = 1; i < entries->count; i++) {
        if (entries->items[i].logged_ms != entries->items->logged_ms) {
            qsort(entries->items, entries->count, sizeof *entries->items, compare_entries);
            return;
        }
    }
}

void timeline_add(struct timeline *timeline, uint64_t key, struct query_entry *entry)
{
    timeline->items = memory_reserve(timeline->items, &timeline->capacity, timeline->count + 1,
                                     sizeof *timeline->items);
    timeline->items[timeline->count++] = (struct timeline_item){key, entry->started_ms, entry, 0};
}

static int compare_items(const void *left, const void *right)
{
    const struct timeline_item *a = left, *b = right;
    return a->key != b->key       ? (a->key > b->key) - (a->key < b->key)
           : a->at_ms != b->at_ms ? (a->at_ms > b->at_ms) - (a->at_ms < b->at_ms)
                                  : (a->entry > b->entry) - (a->entry < b->entry);
}

void timeline_sort(struct timeline *timeline)
{
    if (timeline->count) {
        qsort(timeline->items, timeline->count, sizeof *timeline->items, compare_items);
    }
}

void timeline_finish(struct timeline *timeline)
{
    free(timeline->items);
}

/* Remembers the way, so that no search passes over the same dropped items again. */
static size_t pass_dropped(struct timeline *timeline, size_t start)
{
    struct timeline_item *items = timeline->items;
    size_t end = start;
    while (end < timeline->count && items[end].entry->dropped) {
        end += items[end].skip ? items[end].skip : 1;
    }
    while (start < end) {
        size_t next = start + (items[start].skip ? items[start].skip : 1);
        items[start].skip = end - start;
        start = next;
    }
    return end;
}

struct query_entry *timeline_find(struct timeline *timeline, uint64_t key, int64_t from_ms,
                                  int64_t to_ms)
{
    const struct timeline_item *items = timeline->items;
    size_t low = 0;
    for (size_t high = timeline->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (items[middle].key < key ||
            (items[middle].key == key && items[middle].at_ms < from_ms)) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    size_t found = pass_dropped(timeline, low);
    return found < timeline->count && items[found].key == key && items[found].at_ms <= to_ms
               ? items[found].entry
               : NULL;
}
