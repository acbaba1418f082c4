#include "data/logs/scattered.h"

#include "data/logs/matching.h"

/* How many like entries are looked through for the copies of one. This bounds the time. */
enum { COPIES_SOUGHT_MAX = 512 };

/* The entries that have been found to be copies of the first. */
struct group {
    struct query_entry *entry;
    int32_t width; /* the shards whose logs are there; 0 while that is being found out */
    size_t server_count;
    uint64_t servers[COPIES_SOUGHT_MAX];
};

/* Without an id for the request, copies are alike, start together, and are on different servers.
 * Two shards may give a connection the same name, but a broadcast has a copy on each for certain. A
 * write of one document matches on one of them. */
static bool is_copy(const struct group *group, const struct query_entry *other)
{
    const struct query_entry *entry = group->entry;
    bool broadcast = group->width > 1 && (entry->broadcast || other->broadcast);
    if (group->width > 1 && entry->copies + other->copies > group->width) {
        return false;
    }
    if (is_forwarded(entry) && is_forwarded(other) &&
        (entry->session != other->session || entry->request != other->request)) {
        return false;
    }
    for (size_t i = 0; !broadcast && other->server && i < group->server_count; i++) {
        if (group->servers[i] == other->server) {
            return false;
        }
    }
    return !changes_documents(entry) || entry->many || entry->returned <= 0 || other->returned <= 0;
}

static void add_copy(struct query_entry *entry, struct query_entry *other)
{
    if (!is_forwarded(entry) && is_forwarded(other)) {
        entry->sender = other->sender;
        entry->session = other->session;
        entry->request = other->request;
    }
    entry->copies += other->copies;
    entry->broadcast |= other->broadcast;
    entry->matched |= other->matched;
    absorb(entry, other);
}

static void gather_copies(const struct timeline_item *first, const struct timeline_item *end,
                          int32_t width)
{
    struct group group;
    group.entry = first->entry;
    group.width = width;
    group.servers[0] = first->entry->server;
    group.server_count = 1;
    for (const struct timeline_item *next = first + 1; next < end && next->key == first->key;
         next++) {
        if (group.entry->request && !width) {
            add_copy(group.entry, next->entry);
        } else if (next->at_ms > first->at_ms + CLOCK_SLACK_MS ||
                   next - first == COPIES_SOUGHT_MAX ||
                   (width > 1 && group.entry->copies >= width)) {
            return;
        } else if (!next->entry->dropped && is_copy(&group, next->entry)) {
            group.servers[group.server_count++] = next->entry->server;
            add_copy(group.entry, next->entry);
        }
    }
}

static void merge_copies(struct timeline *timeline, int32_t width)
{
    timeline_sort(timeline);
    for (size_t i = 0; i < timeline->count; i++) {
        if (!timeline->items[i].entry->dropped) {
            gather_copies(&timeline->items[i], timeline->items + timeline->count, width);
        }
    }
    timeline_finish(timeline);
}

static bool is_anonymous_broadcast(const struct query_entry *entry)
{
    return entry->broadcast && !entry->request;
}

/* The most copies that requests commonly have; a few have more, having been sent again. An insert
 * or a moved document may come to one shard several times. */
static int32_t find_width(const struct query_entries *entries)
{
    enum { COMMON_ONE_IN = 20 };
    int64_t requests[COPIES_SOUGHT_MAX] = {0}, scattered = 0;
    FOR_EACH_KEPT(entry, entries)
    {
        if (entry->command != COMMAND_INSERT && !entry->moves && entry->copies > 1) {
            requests[min64(entry->copies, COPIES_SOUGHT_MAX - 1)]++;
            scattered++;
        }
    }
    int32_t width = COPIES_SOUGHT_MAX - 1;
    while (width > 1 && requests[width] * COMMON_ONE_IN <= scattered) {
        width--;
    }
    return width;
}

/* First the entries that name their request or their shard, as these show how many shards there
 * are. With only one, nothing shows that an entry without a sender is a shard's. A statement may
 * have come alone to one shard, and in a batch to another. */
void scattered_merge(struct query_entries *entries)
{
    struct timeline named = {0}, others = {0};
    FOR_EACH_KEPT(entry, entries)
    {
        if (is_forwarded(entry) && !is_anonymous_broadcast(entry)) {
            timeline_add(
                &named,
                likeness(entry, entry->request ? entry->request : entry->session, entry->filter),
                entry);
        }
    }
    merge_copies(&named, 0);
    int32_t width = find_width(entries);
    FOR_EACH_KEPT(entry, entries)
    {
        entry->dropped = is_bare(entry) && entry->matched;
        bool unsure = entry->sender == SENDER_UNKNOWN && entry->command != COMMAND_INSERT &&
                      (width > 1 || entry->moves);
        if (!entry->dropped && (unsure || (entry->broadcast && is_statement(entry)))) {
            timeline_add(&others, likeness(entry, entry->many, entry->filter), entry);
        }
    }
    merge_copies(&others, width);
}
