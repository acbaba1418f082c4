#include "data/logs/copies.h"

#include "data/logs/matching.h"
#include "data/logs/scattered.h"

static bool drop(struct query_entry *entry)
{
    if (entry) {
        entry->dropped = true;
    }
    return entry;
}

/* Such a command is no loss if its statements have lines of their own, on its connection or in a
 * profile, which names none. A router's is none if a shard has the command too. */
static void match_bare_commands(struct query_entries *entries)
{
    struct timeline lines = {0}, forwarded = {0};
    FOR_EACH_KEPT(entry, entries)
    {
        if (entry->alone) {
            timeline_add(&lines, key_of(entry, entry->command, entry->connection), entry);
            entries->unplaced -= entry->in_bulk && entries->unplaced;
        } else if (is_statement(entry) && is_forwarded(entry)) {
            timeline_add(&forwarded, key_of(entry, entry->command, entry->session), entry);
        }
    }
    timeline_sort(&lines);
    timeline_sort(&forwarded);
    FOR_EACH_KEPT(entry, entries)
    {
        if (is_bare(entry)) {
            entry->matched =
                timeline_during(&lines, key_of(entry, entry->command, entry->connection), entry) ||
                timeline_during(&lines, key_of(entry, entry->command, 0), entry) ||
                (!is_forwarded(entry) &&
                 timeline_during(&forwarded, key_of(entry, entry->command, entry->session), entry));
        }
    }
    timeline_finish(&lines);
    timeline_finish(&forwarded);
}

/* The command says who sent a statement, and the statement's own line says what it did. */
static void join_statements(struct query_entries *entries)
{
    struct timeline lines = {0};
    FOR_EACH_KEPT(entry, entries)
    {
        if (entry->alone && entry->connection) {
            timeline_add(&lines, likeness(entry, entry->connection, entry->filter), entry);
        }
    }
    timeline_sort(&lines);
    FOR_EACH_KEPT(entry, entries)
    {
        /* Both times are from one clock, and differ only by rounding. */
        struct query_entry *line =
            entry->listed ? timeline_find(&lines, likeness(entry, entry->connection, entry->filter),
                                          entry->started_ms - CLOCK_SLACK_MS, entry->ended_ms + 1)
                          : NULL;
        if (drop(line)) {
            entry->returned = line->returned;
            entry->matched = true;
        }
    }
    timeline_finish(&lines);
}

/* A router fetches batches as it pleases, so on a shard a cursor counts as a whole. An old getMore
 * does not repeat its query. */
static void join_cursors(struct query_entries *entries)
{
    struct timeline openers = {0};
    FOR_EACH_KEPT(entry, entries)
    {
        if (entry->cursor && !entry->continues) {
            timeline_add(&openers, entry->cursor, entry);
        }
    }
    timeline_sort(&openers);
    FOR_EACH_KEPT(entry, entries)
    {
        struct query_entry *opener =
            entry->continues && entry->cursor
                ? timeline_find(&openers, entry->cursor, INT64_MIN, INT64_MAX)
                : NULL;
        if (opener && is_forwarded(opener)) {
            absorb(opener, entry);
        } else if (opener && entry->loss == LOSS_NO_FILTER) {
            struct query_entry batch = *opener;
            batch.logged_ms = entry->logged_ms;
            batch.started_ms = entry->started_ms;
            batch.ended_ms = entry->ended_ms;
            batch.returned = entry->returned;
            batch.continues = true;
            *entry = batch;
        }
    }
    timeline_finish(&openers);
}

/* A two-phase write first asks the shards for a match, and then writes by _id. Only the first phase
 * has the filter. A profile does not name the second one's transaction. */
static void join_phases(struct query_entries *entries)
{
    struct timeline followers = {0};
    FOR_EACH_KEPT(entry, entries)
    {
        if (changes_documents(entry) && (entry->transaction || (entry->follows && entry->alone))) {
            timeline_add(&followers, key_of(entry, COMMAND_FIND, entry->transaction), entry);
        }
    }
    timeline_sort(&followers);
    FOR_EACH_KEPT(entry, entries)
    {
        if (!entry->seeks) {
            continue;
        }
        struct query_entry *write = timeline_find(
            &followers, key_of(entry, COMMAND_FIND, entry->transaction), INT64_MIN, INT64_MAX);
        if (!write && entry->returned > 0) {
            write = timeline_during(&followers, key_of(entry, COMMAND_FIND, 0), entry);
        }
        bson_iter_t body = document_kept(entry->body), filter;
        if (write && element_find(&body, "pipeline.0.$match", &filter)) {
            struct query_entry whole = *write;
            query_entry_set_filter(&whole, &filter, entries->pool);
            whole.logged_ms = entry->logged_ms;
            whole.started_ms = entry->started_ms;
            whole.dropped = whole.conflicted;
            *entry = whole;
            drop(write);
        }
    }
    timeline_finish(&followers);
}

/* A router moves a document to another shard by a delete and an insert, in a transaction. */
static void drop_moves(struct query_entries *entries)
{
    struct timeline steps = {0};
    FOR_EACH_KEPT(entry, entries)
    {
        bool step =
            entry->command == COMMAND_INSERT || (entry->command == COMMAND_DELETE && !entry->many);
        if (step && (entry->alone || (entry->in_transaction && is_forwarded(entry)))) {
            timeline_add(&steps, key_of(entry, entry->command, 0), entry);
        }
    }
    timeline_sort(&steps);
    FOR_EACH_KEPT(entry, entries)
    {
        if (entry->moves) {
            int64_t to_ms = entry->ended_ms + CLOCK_SLACK_MS;
            drop(timeline_find(&steps, key_of(entry, COMMAND_DELETE, 0), entry->started_ms, to_ms));
            drop(timeline_during(&steps, key_of(entry, COMMAND_INSERT, 0), entry));
        }
    }
    timeline_finish(&steps);
}

/* A join stands for its own reads, since a shard logs only those that it sends to another. And the
 * client's pipeline stands for the half that a shard merges. */
static void drop_subqueries(struct query_entries *entries)
{
    struct timeline parts = {0};
    FOR_EACH_KEPT(entry, entries)
    {
        if (entry->sender == SENDER_SHARD || entry->merges) {
            timeline_add(&parts, digest_pair(entry->session, entry->merges), entry);
        }
    }
    timeline_sort(&parts);
    FOR_EACH_KEPT(entry, entries)
    {
        bool joins = (entry->joins || entry->collection->view_on) && entry->sender != SENDER_SHARD;
        while (joins && drop(timeline_during(&parts, digest_pair(entry->session, false), entry))) {
        }
        while (entry->sender == SENDER_CLIENT && (joins || entry->command == COMMAND_AGGREGATE) &&
               drop(timeline_during(&parts, digest_pair(entry->session, true), entry))) {
        }
    }
    timeline_finish(&parts);
}

/* A router's entry stands for its shards'. It passes filters on as they are, but it rewrites
 * pipelines, and makes one of a read on a view or a time series. */
static void drop_forwarded(struct query_entries *entries)
{
    struct timeline alike = {0}, pipelines = {0};
    FOR_EACH_KEPT(entry, entries)
    {
        if (entry->sender == SENDER_ROUTER || (entry->alone && !entry->connection)) {
            timeline_add(&alike, likeness(entry, entry->session, entry->filter), entry);
        }
        if (entry->sender == SENDER_ROUTER && entry->command == COMMAND_AGGREGATE) {
            timeline_add(&pipelines, key_of(entry, entry->command, entry->session), entry);
        }
    }
    timeline_sort(&alike);
    timeline_sort(&pipelines);
    FOR_EACH_KEPT(entry, entries)
    {
        if (entry->sender == SENDER_CLIENT && !entry->continues && !entry->matched) {
            entry->matched =
                drop(timeline_during(&alike, likeness(entry, entry->session, entry->filter),
                                     entry)) ||
                (entry->listed &&
                 drop(timeline_during(&alike, likeness(entry, 0, entry->filter), entry)));
        }
    }
    FOR_EACH_KEPT(entry, entries)
    {
        bool rewritten = entry->command == COMMAND_AGGREGATE ||
                         (entry->command < COMMAND_AGGREGATE &&
                          (entry->collection->view_on || entry->collection->has_buckets));
        if (entry->sender == SENDER_CLIENT && !entry->continues && !entry->matched && rewritten) {
            drop(timeline_during(&pipelines, key_of(entry, COMMAND_AGGREGATE, entry->session),
                                 entry));
        }
    }
    timeline_finish(&alike);
    timeline_finish(&pipelines);
}

void copies_drop(struct query_entries *entries)
{
    match_bare_commands(entries);
    join_statements(entries);
    join_cursors(entries);
    scattered_merge(entries);
    join_phases(entries);
    drop_moves(entries);
    drop_subqueries(entries);
    drop_forwarded(entries);
}
