#include "data/logs/timeline.h"

#include <stdlib.h>

void timeline_add(struct timeline *timeline, uint64_t key, struct log_entry *entry)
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

struct log_entry *timeline_find(struct timeline *timeline, uint64_t key, int64_t from_ms,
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
