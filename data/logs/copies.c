#include "data/logs/copies.h"

#include "base/numbers.h"
#include "data/logs/members.h"
#include "data/logs/timeline.h"

/* How many like entries are looked through for the copies of one. This bounds the time. */
enum { COPIES_SOUGHT_MAX = 512 };

#define FOR_EACH_KEPT(entry, entries)                                                              \
    for (struct query_entry *entry = (entries)->items;                                             \
         (entry) < (entries)->items + (entries)->count; (entry)++)                                 \
        if (!(entry)->dropped)

static bool is_statement(const struct query_entry *entry)
{
    return entry->command == COMMAND_UPDATE || entry->command == COMMAND_DELETE;
}

static bool changes_documents(const struct query_entry *entry)
{
    return is_statement(entry) || entry->command == COMMAND_FIND_AND_MODIFY;
}

static bool is_forwarded(const struct query_entry *entry)
{
    return entry->sender == SENDER_ROUTER || entry->sender == SENDER_SHARD;
}

/* The same for entries of one command on one collection or its views, with one `mark`. */
static uint64_t key_of(const struct query_entry *entry, enum replay_command command, uint64_t mark)
{
    return digest_pair(digest_pair((uintptr_t)log_collection_root(entry->collection), command),
                       mark);
}

static uint64_t likeness(const struct query_entry *entry, uint64_t mark, uint64_t filter)
{
    return key_of(entry, entry->command, digest_pair(mark, filter));
}

static bool drop(struct query_entry *entry)
{
    if (entry) {
        entry->dropped = true;
    }
    return entry;
}

/* A log has a command's statements only if it has just one, and a router's log may lack even that.
 */
static bool is_bare(const struct query_entry *entry)
{
    return is_statement(entry) && entry->loss && !entry->alone && !entry->listed;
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

static void absorb(struct query_entry *entry, struct query_entry *other)
{
    entry->started_ms = min64(entry->started_ms, other->started_ms);
    entry->ended_ms = max64(entry->ended_ms, other->ended_ms);
    entry->returned =
        other->returned < 0 ? entry->returned : max64(entry->returned, 0) + other->returned;
    entry->open_cursors += other->open_cursors;
    entry->continues &= other->continues;
    other->dropped = true;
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
static void merge_shards(struct query_entries *entries)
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
    merge_shards(entries);
    join_phases(entries);
    drop_moves(entries);
    drop_subqueries(entries);
    drop_forwarded(entries);
}
