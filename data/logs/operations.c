#include "data/logs/operations.h"

#include "base/numbers.h"
#include "data/logs/members.h"
#include "data/logs/reads.h"
#include "data/queries/statement.h"

enum { FIRST_BATCH = 101 };

struct adding {
    const struct query_entry *entry;
    bool reached;
};

static void add(struct operation_list *list, const struct query_entry *entry,
                struct replay_operation operation, int64_t times)
{
    struct operation_lists *all = list->all;
    size_t place = all->total;
    all->first_ms = place ? all->first_ms : entry->logged_ms;
    all->last_ms = operation.at_ns = entry->logged_ms;
    all->total += (size_t)times;
    if (all->total > OPERATIONS_MAX) {
        return;
    }
    list->items = memory_reserve(list->items, &list->capacity, list->count + (size_t)times,
                                 sizeof *list->items);
    all->order = memory_reserve(all->order, &all->capacity, all->total, sizeof *all->order);
    for (; place < all->total; place++) {
        list->items[list->count++] = operation;
        all->order[place] = (uint32_t)(list - all->each);
    }
}

static void add_batch(struct operation_list *list, const struct query_entry *entry,
                      struct replay_operation read, int64_t returned)
{
    read.limit = max64(returned, 1);
    read.returned = returned;
    read.reads_all = false; /* the first batch has paid for that */
    add(list, entry, read, 1);
}

/* An entry is one batch of a cursor, but a shard's stands for all of them. The client then fetched
 * the rest if the router came to the end, or went further than the first batch needs. */
static void add_batches(struct operation_list *list, const struct query_entry *entry,
                        struct replay_operation read)
{
    if (entry->continues) {
        add_batch(list, entry, read, entry->returned);
        return;
    }
    bson_iter_t body = document_kept(entry->body);
    bool whole = entry->sender == SENDER_ROUTER || entry->sender == SENDER_SHARD;
    int64_t asked = element_integer(&body, whole ? "batchSize" : "cursor.batchSize", 0);
    asked = asked > 0 ? asked : element_integer(&body, "batchSize", 0);
    int64_t batch = asked > 0 ? asked : FIRST_BATCH;
    int64_t total =
        read.limit && !entry->joins ? min64(entry->returned, read.limit) : entry->returned;
    read.returned = whole ? min64(total, batch) : total;
    if (!read.reads_all) {
        read.limit =
            min64(read.limit ? read.limit : INT64_MAX,
                  max64(read.returned, batch) + max64(element_integer(&body, "skip", 0), 0));
    }
    read.returned = entry->joins ? -1 : read.returned;
    read.reads_all &= read.command != COMMAND_COUNT || entry->filter;
    add(list, entry, read, 1);
    if (whole && total > batch && !read.summarizes &&
        (entry->open_cursors <= 0 || total > batch * entry->copies)) {
        add_batch(list, entry, read, total - batch);
    }
}

static void add_read(void *context, const struct read *read)
{
    struct adding *adding = context;
    struct operation_list *list = read->collection->list;
    if (!list) {
        return;
    }
    adding->reached = true;
    if (read->writes) {
        list->lost[LOSS_OUTPUT] += read->times;
        return;
    }
    struct replay_operation operation = {.command = COMMAND_AGGREGATE, .count = 1, .returned = -1};
    statement_read_pipeline(list->filters, read->command, &operation);
    size_t before = list->count;
    if (read->joined) {
        add(list, adding->entry, operation, read->times);
        list->joined += read->times;
    } else {
        add_batches(list, adding->entry, operation);
        list->through_views +=
            adding->entry->collection->view_on ? (int64_t)(list->count - before) : 0;
    }
}

static void add_own(struct operation_list *list, const struct query_entry *entry)
{
    struct replay_operation operation = {.command = entry->command, .count = 1, .returned = -1};
    bson_iter_t body = document_kept(entry->body), filter;
    switch (entry->command) {
    case COMMAND_INSERT:
        operation.kind = OPERATION_INSERT;
        operation.count = (int32_t)min64(entry->returned, BATCH_MAX);
        operation.unordered = !element_integer(&body, "ordered", 1);
        add(list, entry, operation, 1);
        break;
    case COMMAND_AGGREGATE:
        statement_read_pipeline(list->filters, &body, &operation);
        add_batches(list, entry, operation);
        break;
    case COMMAND_FIND:
    case COMMAND_COUNT:
    case COMMAND_DISTINCT:
        statement_read_query(
            list->filters, &body,
            element_find(&body, command_filter_name(entry->command), &filter) ? &filter : NULL,
            &operation);
        add_batches(list, entry, operation);
        break;
    default:
        statement_read_write(list->filters, &body, &body, &operation);
        operation.returned = entry->returned;
        add(list, entry, operation, 1);
    }
}

void operations_add(struct operation_lists *lists, const struct query_entry *entry)
{
    struct adding adding = {entry, false};
    struct operation_list *list = log_collection_root(entry->collection)->list;
    if (entry_needs_resolving(entry)) {
        reads_visit(lists->collections, entry, add_read, &adding);
    } else if (list) {
        adding.reached = true;
        if (entry->loss) {
            list->lost[entry->loss]++;
        } else {
            add_own(list, entry);
        }
    }
    lists->elsewhere += !adding.reached && !log_collection_is_internal(entry->collection);
}
