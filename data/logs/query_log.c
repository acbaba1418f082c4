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
    struct log_choice choice; /* with several targets, it has only the busiest collection */
    struct operation_lists lists;
    struct log_collection **targets; /* that of each list */
    const struct log_target *wanted;
    size_t target_count;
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

/* The counts of all the lists. */
static struct operation_list add_up(const struct reading *reading)
{
    struct operation_list sum = {0};
    for (size_t i = 0; i < reading->target_count; i++) {
        const struct operation_list *list = &reading->lists.each[i];
        sum.joined += list->joined;
        sum.through_views += list->through_views;
        for (size_t loss = 0; loss < LOSSES; loss++) {
            sum.lost[loss] += list->lost[loss];
        }
    }
    return sum;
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
    if (reading->lists.elsewhere) {
        text = arena_format(arena, "%s; %s on other collections", text,
                            format_count((double)reading->lists.elsewhere).text);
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

/* Times count from the first operation of the whole log, whose span each part has too. */
static struct replay *keep_part(const struct reading *reading, size_t target, struct arena *arena)
{
    const struct operation_lists *all = &reading->lists;
    const struct operation_list *list = &all->each[target];
    double span_ns = ((double)all->last_ms - (double)all->first_ms) * MILLISECOND_NS;
    bool timed = all->first_ms != TIME_UNKNOWN && span_ns > 0 && span_ns < (double)TIME_MAX_NS / 2;
    struct replay_operation *operations = arena_allocate(arena, list->count, sizeof *operations);
    struct replay *replay = arena_allocate(arena, 1, sizeof *replay);
    *replay = (struct replay){
        .namespace = arena_format(arena, "%s", reading->targets[target]->namespace),
        .operations = operations,
        .operation_count = list->count,
        /* The next pass starts one usual gap after the last operation. */
        .span_ns = timed ? (int64_t)(span_ns * (double)all->total / (double)(all->total - 1)) : 0,
        .ended_ms = all->last_ms == TIME_UNKNOWN ? 0 : all->last_ms,
        .fields = list->filters->fields,
        .field_count = list->filters->field_count,
        .unusable = reading->broken + reading->entries.unplaced,
    };
    for (size_t i = 0; i < list->count; i++) {
        operations[i] = list->items[i];
        operations[i].at_ns = timed ? (operations[i].at_ns - all->first_ms) * MILLISECOND_NS : 0;
        replay->total += operations[i].count;
        replay->inserted += operations[i].kind == OPERATION_INSERT ? operations[i].count : 0;
    }
    for (size_t i = LOSS_NONE + 1; i < LOSSES; i++) {
        replay->unusable += list->lost[i];
    }
    return replay;
}

/* Such as "shop.orders", or "2 of the 3 collections (90 on shop.orders, 10 on shop.users)". */
static const char *describe_parts(const struct reading *reading, const struct query_log *log,
                                  struct arena *arena)
{
    enum { NAMED_MAX = 8 };
    if (reading->target_count == 1) {
        return log->parts->log->namespace;
    }
    const char *text = "";
    for (size_t i = 0; i < log->part_count && i < NAMED_MAX; i++) {
        const struct replay *part = log->parts[i].log;
        text = arena_format(arena, "%s%s%s on %s", text, i ? ", " : "",
                            format_count((double)part->operation_count).text, part->namespace);
    }
    return arena_format(arena, "%zu of the %zu collections (%s%s)", log->part_count,
                        reading->target_count, text,
                        log->part_count > NAMED_MAX ? ", and so on" : "");
}

static const uint32_t *keep_order(const struct reading *reading, const struct query_log *log,
                                  struct arena *arena)
{
    uint32_t *part_of = arena_allocate(arena, reading->target_count, sizeof *part_of);
    for (size_t i = 0; i < log->part_count; i++) {
        part_of[log->parts[i].collection] = (uint32_t)i;
    }
    uint32_t *order = arena_allocate(arena, reading->lists.total, sizeof *order);
    for (size_t i = 0; i < reading->lists.total; i++) {
        order[i] = part_of[reading->lists.order[i]];
    }
    return order;
}

static const struct query_log *keep_log(const struct reading *reading, struct arena *arena)
{
    struct query_log *log = arena_allocate(arena, 1, sizeof *log);
    struct replay_part *parts = arena_allocate(arena, reading->target_count, sizeof *parts);
    struct replay *sum = arena_allocate(arena, 1, sizeof *sum), *whole = sum;
    log->parts = parts;
    for (size_t i = 0; i < reading->target_count; i++) {
        if (reading->lists.each[i].count) {
            struct replay *part = keep_part(reading, i, arena);
            whole = log->part_count ? sum : part;
            parts[log->part_count++] = (struct replay_part){part, i};
            sum->operation_count += part->operation_count;
            sum->total += part->total;
            sum->inserted += part->inserted;
            sum->span_ns = part->span_ns;
        }
    }
    log->whole = whole;
    log->part_order = log->part_count > 1 ? keep_order(reading, log, arena) : NULL;
    struct operation_list counts = add_up(reading);
    whole->note = arena_format(
        arena, "The log has %s usable operations on %s%s%s.%s",
        format_count((double)whole->operation_count).text, describe_parts(reading, log, arena),
        describe_origins(&counts, arena), describe_losses(reading, &counts, arena),
        reading->choice.guessed
            ? " Nothing named that collection; if you mean another, give its namespace."
            : "");
    return log;
}

static void explain_emptiness(const struct reading *reading, struct arena *arena,
                              struct error *error)
{
    const struct log_choice *choice = &reading->choice;
    struct operation_list counts = add_up(reading);
    const char *losses = describe_losses(reading, &counts, arena);
    if (choice->busiest && reading->target_count > 1) {
        error_input(error,
                    "it has no usable operation on any of the scenario's collections%s. Its "
                    "busiest is %s; name them as the log does",
                    losses, choice->busiest->namespace);
    } else if (choice->collection) {
        error_input(error, "it has no usable operation on %s%s", choice->collection->namespace,
                    losses);
    } else if (choice->busiest) {
        error_input(error,
                    "it has no operation on %s; its busiest collection is %s. Give the namespace "
                    "of the one that you mean",
                    choice->meant, choice->busiest->namespace);
    } else {
        error_input(
            error,
            "it has no operations; expected a server's log of slow operations, or an export "
            "of system.profile or $listSampledQueries%s",
            losses);
    }
}

/* Each folder of sources is looked through once, if its sources are listed one after another. */
static void define_views(struct reading *reading)
{
    const char *last = NULL;
    for (size_t i = 0; i < reading->target_count; i++) {
        const char *path = reading->wanted[i].source_path;
        size_t folder = path ? (size_t)(basename(path) - path) : 0;
        if (path && !(last && basename(last) == last + folder && !strncmp(path, last, folder))) {
            log_collections_define_from_dump(&reading->entries.collections, path);
            last = path;
        }
    }
}

/* Gives a list to each collection that is wanted. */
static void choose_targets(struct reading *reading, struct pool *pool)
{
    const struct log_target *targets = reading->wanted;
    struct operation_lists *all = &reading->lists;
    struct arena *scratch = reading->entries.pool->arena;
    reading->choice = log_choose(&reading->entries, targets->namespace, targets->source_path);
    all->collections = &reading->entries.collections;
    all->each = arena_allocate(scratch, reading->target_count, sizeof *all->each);
    reading->targets =
        arena_allocate(scratch, reading->target_count, sizeof(struct log_collection *));
    for (size_t i = 0; i < reading->target_count; i++) {
        const char *namespace = targets[i].namespace;
        struct log_collection *target = reading->targets[i] =
            reading->target_count == 1
                ? reading->choice.collection
                : log_collection_named(all->collections, namespace, strchr(namespace, '.') + 1);
        struct operation_list *list = &all->each[i];
        list->all = all;
        list->filters = arena_allocate(pool->arena, 1, sizeof *list->filters);
        list->filters->pool = pool;
        if (target) {
            target->list = list;
        }
    }
}

static const struct query_log *use_entries(struct reading *reading, struct arena *arena,
                                           struct error *error)
{
    struct query_entries *entries = &reading->entries;
    struct operation_lists *lists = &reading->lists;
    define_views(reading);
    query_entries_sort(entries);
    copies_drop(entries);
    struct pool pool = {.arena = arena};
    choose_targets(reading, &pool);
    for (size_t i = 0; i < entries->count && lists->total <= OPERATIONS_MAX; i++) {
        if (!entries->items[i].dropped) {
            operations_add(lists, &entries->items[i]);
        }
    }
    const struct query_log *log = NULL;
    if (lists->total > OPERATIONS_MAX) {
        refuse_size(error);
    } else if (lists->total) {
        log = keep_log(reading, arena);
    } else {
        explain_emptiness(reading, arena, error);
    }
    for (size_t i = 0; i < reading->target_count; i++) {
        free(lists->each[i].items);
    }
    free(lists->order);
    return log;
}

const struct query_log *query_log_read_parts(const char *path, const struct log_target *targets,
                                             size_t target_count, struct arena *arena,
                                             struct error *error)
{
    struct arena scratch = {0};
    struct pool pool = {.arena = &scratch};
    struct reading reading = {.entries = {.pool = &pool, .collections.pool = &pool},
                              .wanted = targets,
                              .target_count = target_count};
    reading.entries.items =
        memory_reserve(NULL, &reading.entries.capacity, 1, sizeof *reading.entries.items);
    const struct query_log *log =
        read_records(&reading, path, error) ? use_entries(&reading, arena, error) : NULL;
    log_collections_finish(&reading.entries.collections);
    free(reading.entries.items);
    arena_finish(&scratch);
    if (!log) {
        error_in_file(error, path);
    }
    return log;
}

const struct replay *query_log_read(const char *path, const char *namespace,
                                    const char *source_path, struct arena *arena,
                                    struct error *error)
{
    const struct query_log *log =
        query_log_read_parts(path, &(struct log_target){namespace, source_path}, 1, arena, error);
    return log ? log->whole : NULL;
}
