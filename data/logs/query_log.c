#include "data/logs/query_log.h"

#include "base/format.h"
#include "base/numbers.h"
#include "data/formats/records.h"
#include "data/logs/entry.h"

#include <inttypes.h>
#include <search.h>
#include <stdlib.h>

enum { OPERATIONS_MAX = 20000000, CONNECTION_SLOTS = 4096 };

struct collection {
    const char *namespace;
    struct filter_reader filters;
    struct operation_list operations; /* at_ns holds the log's milliseconds until the end */
    int64_t unusable[UNUSABLE_REASONS];
    struct collection *next;
};

struct reading {
    struct pool pool;
    struct collection *collections;
    void *by_name;
    int64_t operation_count, broken, first_broken;
    const char *unit;
    /* By a digest of the connection: whether its last entry was one statement of a command. */
    bool after_statement[CONNECTION_SLOTS];
};

static const char *collection_name(const char *namespace)
{
    const char *dot = strchr(namespace, '.');
    return dot ? dot + 1 : namespace;
}

static bool is_internal(const char *namespace)
{
    return !strncmp(namespace, "admin.", 6) || !strncmp(namespace, "config.", 7) ||
           !strncmp(namespace, "local.", 6) || !strncmp(collection_name(namespace), "system.", 7);
}

static int compare_collections(const void *a, const void *b)
{
    return strcmp(((const struct collection *)a)->namespace,
                  ((const struct collection *)b)->namespace);
}

static struct collection *collection_of(struct reading *reading, const char *namespace)
{
    struct collection probe;
    probe.namespace = namespace;
    struct collection **found = tfind(&probe, &reading->by_name, compare_collections);
    if (found) {
        return *found;
    }
    struct collection *added = arena_allocate(reading->pool.arena, 1, sizeof *added);
    added->namespace = pool_text(&reading->pool, namespace);
    added->filters.pool = &reading->pool;
    added->next = reading->collections;
    reading->collections = added;
    memory_checked(tsearch(added, &reading->by_name, compare_collections));
    return added;
}

/* A server logs each statement of an update or delete, and then the command that held them. */
static bool repeats_statements(struct reading *reading, const struct log_entry *entry)
{
    struct value name = {VALUE_STRING, (uint32_t)strlen(entry->connection),
                         .bytes = entry->connection};
    bool *after_statement = &reading->after_statement[value_digest(&name) % CONNECTION_SLOTS];
    bool repeats = *after_statement && log_entry_has_statements(entry);
    *after_statement = entry->one_statement && name.length;
    return repeats;
}

static void add_record(struct reading *reading, const bson_iter_t *record)
{
    struct log_entry entry;
    if (!log_entry_read(record, &entry) || repeats_statements(reading, &entry) ||
        is_internal(entry.namespace)) {
        return;
    }
    struct collection *collection = collection_of(reading, entry.namespace);
    struct operation_list *list = &collection->operations;
    size_t before = list->count;
    collection->unusable[log_entry_operations(&entry, &collection->filters, list)]++;
    for (size_t i = before; i < list->count; i++) {
        list->items[i].at_ns = entry.at_ms;
        reading->operation_count++;
    }
}

static bool read_records(struct reading *reading, const char *path, struct error *error)
{
    struct records records;
    struct record record;
    bson_t wrapper = BSON_INITIALIZER;
    bool ok = records_init(&records, path, RECORDS_LOG, error);
    while (ok && (ok = records_next(&records, &record, error)) && record.bson) {
        bson_iter_t document = element_of_document(&wrapper, record.bson, record.size);
        add_record(reading, &document);
        if (record.broken && !reading->broken++) {
            reading->first_broken = record.place;
            reading->unit = records.format->unit;
        }
        if (reading->operation_count > OPERATIONS_MAX) {
            ok = error_input(error, "it has over %s operations; give a part of it",
                             format_count(OPERATIONS_MAX).text);
        }
    }
    bson_destroy(&wrapper);
    records_finish(&records);
    return ok;
}

static bool is_named_after(const char *path, const char *namespace)
{
    const char *file = basename(path), *name = collection_name(namespace);
    size_t length = strlen(name);
    return !strncmp(file, name, length) && (!file[length] || file[length] == '.');
}

/* NULL if none answers to the name, which may be NULL. */
static struct collection *choose(const struct reading *reading, const char *name,
                                 const char *source_path)
{
    struct collection *best = NULL;
    size_t best_score = 0;
    for (struct collection *next = reading->collections; next; next = next->next) {
        bool allowed = !name || !strcmp(next->namespace, name) ||
                       !strcmp(collection_name(next->namespace), name);
        bool namesake = source_path && is_named_after(source_path, next->namespace);
        size_t score = 1 + next->operations.count + (namesake ? 2 * OPERATIONS_MAX : 0);
        if (allowed && score >= best_score) {
            best = next;
            best_score = score;
        }
    }
    return best;
}

/* What follows the count of operations kept: "; left out: ...", or "". */
static const char *describe_losses(const struct reading *reading, const struct collection *chosen)
{
    static const char *const reasons[UNUSABLE_REASONS] = {
        [UNUSABLE_CUT] = "with a filter that the log cut short",
        [UNUSABLE_NO_FILTER] = "with no filter in the log (mongos leaves out those of updates and "
                               "deletes; a shard's log has them)",
        [UNUSABLE_KIND] = "of a kind that is not simulated (change streams, statistics, mapReduce, "
                          "bulkWrite)",
    };
    struct arena *arena = reading->pool.arena;
    const char *text = "";
    for (size_t i = USABLE + 1; chosen && i < UNUSABLE_REASONS; i++) {
        if (chosen->unusable[i]) {
            text = arena_format(arena, "%s; %s %s", text,
                                format_count((double)chosen->unusable[i]).text, reasons[i]);
        }
    }
    if (reading->broken) {
        text = arena_format(arena, "%s; %s with broken JSON, the first at %s %" PRId64, text,
                            format_count((double)reading->broken).text, reading->unit,
                            reading->first_broken);
    }
    int64_t elsewhere = reading->operation_count - (chosen ? (int64_t)chosen->operations.count : 0);
    if (elsewhere) {
        text = arena_format(arena, "%s; %s on other collections", text,
                            format_count((double)elsewhere).text);
    }
    return *text ? arena_format(arena, ". Left out:%s", text + 1) : text;
}

static int compare_times(const void *left, const void *right)
{
    const struct replay_operation *a = *(const struct replay_operation *const *)left;
    const struct replay_operation *b = *(const struct replay_operation *const *)right;
    return a->at_ns != b->at_ns ? (a->at_ns > b->at_ns) - (a->at_ns < b->at_ns) : (a > b) - (a < b);
}

/* In order of time, as logs of several servers may have been joined. */
static void keep_operations(const struct operation_list *list, struct arena *arena,
                            struct replay *replay)
{
    size_t count = list->count;
    const struct replay_operation **order = memory_allocate(count, sizeof *order);
    for (size_t i = 0; i < count; i++) {
        order[i] = &list->items[i];
    }
    qsort(order, count, sizeof *order, compare_times);
    double start_ms = (double)order[0]->at_ns;
    double span_ns = ((double)order[count - 1]->at_ns - start_ms) * MILLISECOND_NS;
    bool timed =
        order[0]->at_ns != TIME_UNKNOWN && span_ns > 0 && span_ns < (double)TIME_MAX_NS / 2;
    struct replay_operation *operations = arena_allocate(arena, count, sizeof *operations);
    for (size_t i = 0; i < count; i++) {
        operations[i] = *order[i];
        operations[i].at_ns = timed ? (order[i]->at_ns - order[0]->at_ns) * MILLISECOND_NS : 0;
        replay->total += operations[i].count;
        replay->inserted += operations[i].kind == OPERATION_INSERT ? operations[i].count : 0;
    }
    free(order);
    replay->operations = operations;
    replay->operation_count = count;
    /* The next pass starts one usual gap after the last operation. */
    replay->span_ns = timed ? (int64_t)(span_ns * (double)count / (double)(count - 1)) : 0;
}

static const struct replay *make_replay(const struct reading *reading,
                                        const struct collection *chosen)
{
    struct arena *arena = reading->pool.arena;
    struct replay *replay = arena_allocate(arena, 1, sizeof *replay);
    keep_operations(&chosen->operations, arena, replay);
    replay->namespace = chosen->namespace;
    replay->fields = chosen->filters.fields;
    replay->field_count = chosen->filters.field_count;
    replay->unusable = reading->broken;
    for (size_t i = USABLE + 1; i < UNUSABLE_REASONS; i++) {
        replay->unusable += chosen->unusable[i];
    }
    replay->note = arena_format(arena, "The log has %s usable operations on %s%s.",
                                format_count((double)replay->operation_count).text,
                                chosen->namespace, describe_losses(reading, chosen));
    return replay;
}

static void explain_emptiness(const struct reading *reading, const struct collection *chosen,
                              const char *namespace, struct error *error)
{
    const struct collection *busiest = choose(reading, NULL, NULL);
    if (chosen) {
        error_input(error, "it has no usable operation on %s%s", chosen->namespace,
                    describe_losses(reading, chosen));
    } else if (busiest) {
        error_input(error, "it has no operation on %s; its busiest collection is %s", namespace,
                    busiest->namespace);
    } else {
        error_input(error,
                    "it has no operations; expected a JSON log (4.4 or later) with \"Slow query\" "
                    "lines, or an export of system.profile or config.sampledQueries%s",
                    describe_losses(reading, NULL));
    }
}

static void leave_be(void *collection)
{
    (void)collection;
}

const struct replay *query_log_read(const char *path, const char *namespace,
                                    const char *source_path, struct arena *arena,
                                    struct error *error)
{
    struct reading reading = {.pool.arena = arena};
    const struct replay *replay = NULL;
    if (read_records(&reading, path, error)) {
        const struct collection *chosen = choose(&reading, namespace, source_path);
        if (chosen && chosen->operations.count) {
            replay = make_replay(&reading, chosen);
        } else {
            explain_emptiness(&reading, chosen, namespace, error);
        }
    }
    tdestroy(reading.by_name, leave_be);
    for (struct collection *next = reading.collections; next; next = next->next) {
        free(next->operations.items);
    }
    if (!replay) {
        error_in_file(error, path);
    }
    return replay;
}
