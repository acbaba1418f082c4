#include "data/logs/query_log.h"

#include "base/format.h"
#include "base/numbers.h"
#include "data/logs/choice.h"
#include "data/logs/copies.h"

#include "data/logs/operations.h"
#include "data/logs/text_log.h"
#include "data/logs/timeline.h"

#include <inttypes.h>
#include <stdlib.h>

struct reading {
    struct query_entries entries;
    int64_t broken, first_broken;
    const char *unit;
};

static bool refuse_size(struct error *error)
{
    return error_input(error, "it has over %s operations; give a part of it",
                       format_count(OPERATIONS_MAX).text);
}

static bool read_records(struct reading *reading, const char *path, struct error *error)
{
    struct records records;
    struct record record;
    bson_t wrapper = BSON_INITIALIZER;
    bool ok = records_init_log(&records, path, &text_log_format, error);
    while (ok && (ok = records_next(&records, &record, error)) && record.bson) {
        bson_iter_t document = element_of_document(&wrapper, record.bson, record.size);
        query_entries_add(&reading->entries, &document);
        if (record.broken && !reading->broken++) {
            reading->first_broken = record.place;
            reading->unit = records.format->unit;
        }
        ok = reading->entries.count <= OPERATIONS_MAX || refuse_size(error);
    }
    bson_destroy(&wrapper);
    records_finish(&records);
    return ok;
}

/* Each operation's `at_ns` holds the log's milliseconds. */
static void list_operations(const struct query_entries *entries, struct operation_list *list)
{
    for (size_t i = 0; i < entries->count && list->count <= OPERATIONS_MAX; i++) {
        size_t first = list->count;
        if (!entries->items[i].dropped) {
            operations_add(list, &entries->items[i]);
        }
        for (size_t j = first; j < list->count && list->count <= OPERATIONS_MAX; j++) {
            list->items[j].at_ns = entries->items[i].logged_ms;
        }
    }
}

/* A sentence on what was left out, with a full stop before it; or "". */
static const char *describe_losses(const struct reading *reading, const struct operation_list *list,
                                   struct arena *arena)
{
    static const char *const reasons[LOSSES] = {
        [LOSS_CUT] = "with a filter that the log cut short",
        [LOSS_NO_FILTER] =
            ("with no filter in the log (mongos leaves out those of updates and deletes, so these "
             "writes are not checked or simulated; add the shards' logs, which have them)"),
        [LOSS_KIND] = "of a kind that is not simulated (change streams, statistics, mapReduce)",
        [LOSS_OUTPUT] = "that write into it by $merge or $out",
    };
    const char *text = "";
    for (size_t i = LOSS_NONE + 1; i < LOSSES; i++) {
        if (list->lost[i]) {
            text = arena_format(arena, "%s; %s %s", text, format_count((double)list->lost[i]).text,
                                reasons[i]);
        }
    }
    if (reading->entries.unplaced) {
        text = arena_format(arena, "%s; %s by bulkWrite, whose statements only a shard's log has",
                            text, format_count((double)reading->entries.unplaced).text);
    }
    if (reading->broken) {
        text = arena_format(arena, "%s; %s with broken JSON, the first at %s %" PRId64, text,
                            format_count((double)reading->broken).text, reading->unit,
                            reading->first_broken);
    }
    if (list->elsewhere) {
        text = arena_format(arena, "%s; %s on other collections", text,
                            format_count((double)list->elsewhere).text);
    }
    return *text ? arena_format(arena, ". Left out:%s", text + 1) : text;
}

static const char *describe_origins(const struct operation_list *list, struct arena *arena)
{
    const char *joined = list->joined ? arena_format(arena, ", %s of them by joins",
                                                     format_count((double)list->joined).text)
                                      : "";
    return list->through_views
               ? arena_format(arena, "%s%s %s%s through views", joined, *joined ? " and" : ",",
                              format_count((double)list->through_views).text,
                              *joined ? "" : " of them")
               : joined;
}

static void keep_operations(const struct operation_list *list, struct arena *arena,
                            struct replay *replay)
{
    size_t count = list->count;
    int64_t start_ms = list->items[0].at_ns, end_ms = list->items[count - 1].at_ns;
    double span_ns = ((double)end_ms - (double)start_ms) * MILLISECOND_NS;
    bool timed = start_ms != TIME_UNKNOWN && span_ns > 0 && span_ns < (double)TIME_MAX_NS / 2;
    struct replay_operation *operations = arena_allocate(arena, count, sizeof *operations);
    for (size_t i = 0; i < count; i++) {
        operations[i] = list->items[i];
        operations[i].at_ns = timed ? (operations[i].at_ns - start_ms) * MILLISECOND_NS : 0;
        replay->total += operations[i].count;
        replay->inserted += operations[i].kind == OPERATION_INSERT ? operations[i].count : 0;
    }
    replay->operations = operations;
    replay->operation_count = count;
    replay->ended_ms = end_ms == TIME_UNKNOWN ? 0 : end_ms;
    /* The next pass starts one usual gap after the last operation. */
    replay->span_ns = timed ? (int64_t)(span_ns * (double)count / (double)(count - 1)) : 0;
}

static const struct replay *make_replay(const struct reading *reading,
                                        const struct log_choice *choice,
                                        const struct operation_list *list, struct arena *arena)
{
    struct replay *replay = arena_allocate(arena, 1, sizeof *replay);
    keep_operations(list, arena, replay);
    replay->namespace = arena_format(arena, "%s", choice->collection->namespace);
    replay->fields = list->filters->fields;
    replay->field_count = list->filters->field_count;
    replay->unusable = reading->broken + reading->entries.unplaced;
    for (size_t i = LOSS_NONE + 1; i < LOSSES; i++) {
        replay->unusable += list->lost[i];
    }
    replay->note = arena_format(
        arena, "The log has %s usable operations on %s%s%s.%s",
        format_count((double)replay->operation_count).text, replay->namespace,
        describe_origins(list, arena), describe_losses(reading, list, arena),
        choice->guessed ? " Nothing named that collection; if you mean another, give its namespace."
                        : "");
    return replay;
}

static const struct replay *use_entries(struct reading *reading, const char *namespace,
                                        const char *source_path, struct arena *arena,
                                        struct error *error)
{
    struct query_entries *entries = &reading->entries;
    if (source_path) {
        log_collections_define_from_dump(&entries->collections, source_path);
    }
    query_entries_sort(entries);
    copies_drop(entries);
    struct log_choice choice = log_choose(entries, namespace, source_path);
    struct pool pool = {.arena = arena};
    struct operation_list list = {.collections = &entries->collections,
                                  .target = choice.collection,
                                  .filters = arena_allocate(arena, 1, sizeof *list.filters)};
    list.filters->pool = &pool;
    if (choice.collection) {
        list_operations(entries, &list);
    }
    const struct replay *replay = NULL;
    if (list.count > OPERATIONS_MAX) {
        refuse_size(error);
    } else if (list.count) {
        replay = make_replay(reading, &choice, &list, arena);
    } else if (choice.collection) {
        error_input(error, "it has no usable operation on %s%s", choice.collection->namespace,
                    describe_losses(reading, &list, arena));
    } else if (choice.busiest) {
        error_input(error,
                    "it has no operation on %s; its busiest collection is %s. Give the namespace "
                    "of the one that you mean",
                    choice.meant, choice.busiest->namespace);
    } else {
        error_input(
            error,
            "it has no operations; expected a server's log of slow operations, or an export "
            "of system.profile or $listSampledQueries%s",
            describe_losses(reading, &list, arena));
    }
    free(list.items);
    return replay;
}

const struct replay *query_log_read(const char *path, const char *namespace,
                                    const char *source_path, struct arena *arena,
                                    struct error *error)
{
    struct arena scratch = {0};
    struct pool pool = {.arena = &scratch};
    struct reading reading = {.entries = {.pool = &pool, .collections.pool = &pool}};
    reading.entries.items =
        memory_reserve(NULL, &reading.entries.capacity, 1, sizeof *reading.entries.items);
    const struct replay *replay = read_records(&reading, path, error)
                                      ? use_entries(&reading, namespace, source_path, arena, error)
                                      : NULL;
    log_collections_finish(&reading.entries.collections);
    free(reading.entries.items);
    arena_finish(&scratch);
    if (!replay) {
        error_in_file(error, path);
    }
    return replay;
}
