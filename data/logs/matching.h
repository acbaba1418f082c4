/* What the passes that match a log's entries with each other have in common. */
#pragma once

#include "base/numbers.h"
#include "data/logs/members.h"
#include "data/logs/timeline.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): it declares `entry` */
#define FOR_EACH_KEPT(entry, entries)                                                              \
    for (struct query_entry *entry = (entries)->items;                                             \
         (entry) < (entries)->items + (entries)->count; (entry)++)                                 \
        if (!(entry)->dropped)
/* NOLINTEND(bugprone-macro-parentheses) */

static inline bool is_statement(const struct query_entry *entry)
{
    return entry->command == COMMAND_UPDATE || entry->command == COMMAND_DELETE;
}

static inline bool changes_documents(const struct query_entry *entry)
{
    return is_statement(entry) || entry->command == COMMAND_FIND_AND_MODIFY;
}

static inline bool is_forwarded(const struct query_entry *entry)
{
    return entry->sender == SENDER_ROUTER || entry->sender == SENDER_SHARD;
}

/* The same for entries of one command on one collection or its views, with one `mark`. */
static inline uint64_t key_of(const struct query_entry *entry, enum replay_command command,
                              uint64_t mark)
{
    return digest_pair(digest_pair((uintptr_t)log_collection_root(entry->collection), command),
                       mark);
}

static inline uint64_t likeness(const struct query_entry *entry, uint64_t mark, uint64_t filter)
{
    return key_of(entry, entry->command, digest_pair(mark, filter));
}

/* A log has a command's statements only if it has just one, and a router's log may lack even that.
 */
static inline bool is_bare(const struct query_entry *entry)
{
    return is_statement(entry) && entry->loss && !entry->alone && !entry->listed;
}

static inline void absorb(struct query_entry *entry, struct query_entry *other)
{
    entry->started_ms = min64(entry->started_ms, other->started_ms);
    entry->ended_ms = max64(entry->ended_ms, other->ended_ms);
    entry->returned =
        other->returned < 0 ? entry->returned : max64(entry->returned, 0) + other->returned;
    entry->open_cursors += other->open_cursors;
    entry->continues &= other->continues;
    other->dropped = true;
}
