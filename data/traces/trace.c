#include "data/traces/trace.h"

#include "base/format.h"
#include "base/numbers.h"
#include "data/columns/column.h"
#include "data/formats/csv_cell.h"
#include "data/formats/records.h"
#include "data/logs/operations.h"
#include "data/traces/rows.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>

struct request {
    int64_t at_ns; /* since the first row */
    uint32_t row, key;
    int32_t count;
    enum trace_action action;
};

struct reading {
    struct trace_rows rows;
    struct column keys; /* as text */
    struct request *requests;
    size_t count, capacity;
    int32_t *sizes;
    size_t size_capacity;
    int64_t totals[TRACE_ACTIONS], total;
    long double first_ns;
    bool in_order;
};

/* A spreadsheet may save a date as the days since 1900, with the time of day as a fraction. */
static bool may_count_days(const struct reading *reading, long double time_ns)
{
    enum { YEAR_2000 = 36526, YEAR_2050 = 54789 };
    return !reading->rows.layout->time_unit_ns && reading->first_ns >= YEAR_2000 * SECOND_NS &&
           reading->first_ns < YEAR_2050 * SECOND_NS && fmodl(time_ns, SECOND_NS) != 0;
}

static bool add_request(struct reading *reading, const struct trace_row *row, struct error *error)
{
    reading->totals[row->action] += row->count;
    if (row->action == TRACE_IGNORE || row->count == 0) {
        return true;
    }
    reading->total += row->count;
    reading->first_ns = reading->count ? reading->first_ns : row->time_ns;
    size_t length = strlen(row->key), known = reading->keys.value_count;
    if (reading->total > OPERATIONS_MAX) {
        return error_input(error, "that makes over %s requests; cut the trace before this line",
                           format_count(OPERATIONS_MAX).text);
    }
    if (!(fabsl(row->time_ns - reading->first_ns) < (long double)TIME_MAX_NS / 8)) {
        return error_input(error, "this is over 12 years from the first row; check the trace's "
                                  "\"time\" and \"time_unit\"");
    }
    if (may_count_days(reading, row->time_ns)) {
        return error_input(error, "these times may be seconds or a spreadsheet's day numbers; give "
                                  "the trace a \"time_unit\" of \"1s\" or \"1d\"");
    }
    column_offer(&reading->keys,
                 &(struct value){VALUE_STRING, (uint32_t)length + 1, .bytes = row->key});
    column_commit(&reading->keys);
    uint32_t key = reading->keys.rows[reading->count];
    if (key == known) {
        reading->sizes =
            memory_reserve(reading->sizes, &reading->size_capacity, known + 1, sizeof(int32_t));
        reading->sizes[key] = 0;
        if (!bson_utf8_validate(row->key, length, false)) {
            return error_input(error, "this key's encoding is not UTF-8; save the file as UTF-8");
        }
    }
    reading->sizes[key] = (int32_t)max64(reading->sizes[key], min64(row->size_bytes, 16 * MIB));
    reading->requests = memory_reserve(reading->requests, &reading->capacity, reading->count + 1,
                                       sizeof *reading->requests);
    struct request *request = &reading->requests[reading->count];
    *request = (struct request){llroundl(row->time_ns - reading->first_ns),
                                (uint32_t)reading->count, key, (int32_t)row->count, row->action};
    reading->in_order &= reading->count++ == 0 || request->at_ns >= request[-1].at_ns;
    return true;
}

static bool read_requests(struct reading *reading, struct error *error)
{
    struct trace_row row;
    while (trace_rows_next(&reading->rows, &row, error)) {
        if (!row.key) {
            return reading->count > 0 || error_input(error, "it has no requests");
        }
        if (!add_request(reading, &row, error)) {
            return record_error_at(error, &csv_format, reading->rows.csv.line);
        }
    }
    return false;
}

/* Keys have the type that they all look like, as in an export. Otherwise they are all text, as are
 * numbers with zeros in front. */
static const struct value *keep_keys(const struct column *texts, struct pool *pool)
{
    struct value *keys = arena_allocate(pool->arena, texts->value_count, sizeof *keys);
    bool typed = true;
    for (size_t i = 0; typed && i < texts->value_count; i++) {
        const char *text = texts->values[i].bytes;
        bson_t cell = BSON_INITIALIZER;
        bson_iter_t element;
        csv_cell_append(&cell, "", 0, text, true);
        typed = bson_iter_init_find(&element, &cell, "") && !BSON_ITER_HOLDS_ARRAY(&element) &&
                value_from_bson(&element, pool, &keys[i]) && keys[i].type != VALUE_STRING &&
                value_rank(keys[i].type) == value_rank(keys->type) &&
                !(keys[i].type == VALUE_INTEGER && text[0] == '0' && isdigit((uint8_t)text[1]));
        keys[i] = typed ? value_keep(keys[i], pool) : keys[i];
        bson_destroy(&cell);
    }
    for (size_t i = 0; !typed && i < texts->value_count; i++) {
        struct value text = texts->values[i];
        text.length--;
        keys[i] = value_keep(text, pool);
    }
    return keys;
}

/* The filter that finds one key. All the requests for a key share it. */
struct key_filter {
    struct replay_clause clause;
    struct replay_condition condition;
    struct replay_interval point;
};

static const struct key_filter *keep_filters(const struct trace *trace, struct arena *arena)
{
    struct key_filter *filters = arena_allocate(arena, trace->key_count, sizeof *filters);
    for (size_t i = 0; i < trace->key_count; i++) {
        struct key_filter *filter = &filters[i];
        const struct value *key = &trace->keys[i];
        *filter = (struct key_filter){
            .clause = {&filter->condition, 1},
            .condition = {.equality = true,
                          .intervals = &filter->point,
                          .interval_count = 1,
                          .points = &filter->point,
                          .point_count = 1,
                          .exact = key,
                          .under_collation = key->type == VALUE_STRING ? NULL : &filter->condition},
            .point = {*key, *key, false, false},
        };
    }
    return filters;
}

static int by_time(const void *a, const void *b)
{
    const struct request *left = a, *right = b;
    return left->at_ns != right->at_ns ? (left->at_ns > right->at_ns) - (left->at_ns < right->at_ns)
                                       : (left->row > right->row) - (left->row < right->row);
}

/* The step of the trace's clock; 0 if it stands still. */
static int64_t tick_of(const struct reading *reading)
{
    int64_t tick_ns = 0;
    for (size_t i = 1; i < reading->count; i++) {
        int64_t gap_ns = reading->requests[i].at_ns - reading->requests[i - 1].at_ns;
        tick_ns = gap_ns && (!tick_ns || gap_ns < tick_ns) ? gap_ns : tick_ns;
    }
    return tick_ns;
}

static struct replay_operation operation_of(enum trace_action action,
                                            const struct key_filter *filter)
{
    static const struct replay_write update = {"updateOne", .style = UPDATE_OPERATORS};
    static const struct replay_write removal = {"deleteOne", .style = UPDATE_NONE};
    static const struct replay_operation kinds[] = {
        [TRACE_READ] = {.kind = OPERATION_QUERY, .command = COMMAND_FIND},
        [TRACE_WRITE] = {.kind = OPERATION_UPDATE, .command = COMMAND_UPDATE, .write = &update},
        [TRACE_DELETE] = {.kind = OPERATION_DELETE, .command = COMMAND_DELETE, .write = &removal},
    };
    struct replay_operation operation = kinds[action];
    operation.clauses = &filter->clause;
    operation.clause_count = 1;
    operation.count = 1;
    operation.limit = operation.returned = 1;
    return operation;
}

/* Most traces count whole seconds. The requests of one tick are spread evenly over it, as they
 * would otherwise come in bursts that the real clients never sent. */
static void keep_operations(const struct reading *reading, struct trace *trace, struct arena *arena)
{
    const struct key_filter *filters = keep_filters(trace, arena);
    const struct request *first = reading->requests, *last = first + reading->count;
    struct replay_operation *next = arena_allocate(arena, (size_t)reading->total, sizeof *next);
    int64_t tick_ns = tick_of(reading);
    /* For each key and action, the number of its first operation, from 1. */
    uint32_t(*firsts)[TRACE_IGNORE] = memory_allocate(trace->key_count, sizeof *firsts);
    trace->replay.operations = next;
    trace->replay.span_ns = last[-1].at_ns - first->at_ns + tick_ns;
    for (const struct request *request = first; request < last;) {
        int64_t at_ns = request->at_ns, total = 0, done = 0;
        for (const struct request *same = request; same < last && same->at_ns == at_ns; same++) {
            total += same->count;
        }
        for (; done < total; request++) {
            for (int32_t i = 0; i < request->count; i++, next++) {
                *next = operation_of(request->action, &filters[request->key]);
                uint32_t number = (uint32_t)(next - trace->replay.operations) + 1;
                uint32_t *earliest = &firsts[request->key][request->action];
                *earliest = *earliest ? *earliest : number;
                next->repeats = number - *earliest;
                next->at_ns = at_ns - first->at_ns +
                              (int64_t)((double)tick_ns * (double)done++ / (double)total);
            }
        }
    }
    free(firsts);
}

static const char *describe(const struct reading *reading, const struct trace *trace,
                            struct arena *arena)
{
    const int64_t *totals = reading->totals;
    const char *text = arena_format(
        arena, "The trace has %s reads, %s writes and %s deletes of %s keys, %s%s.",
        format_count((double)totals[TRACE_READ]).text,
        format_count((double)totals[TRACE_WRITE]).text,
        format_count((double)totals[TRACE_DELETE]).text,
        format_count((double)trace->key_count).text,
        trace->replay.span_ns ? "over " : "and no pace",
        trace->replay.span_ns ? format_duration((double)trace->replay.span_ns).text : "");
    if (totals[TRACE_IGNORE]) {
        text = arena_format(arena, "%s Another %s requests are ignored.", text,
                            format_count((double)totals[TRACE_IGNORE]).text);
    }
    if (reading->rows.joined_keys) {
        text =
            arena_format(arena, "%s In %s rows with extra cells, those count as part of the key.",
                         text, format_count((double)reading->rows.joined_keys).text);
    }
    return text;
}

static const struct trace *keep_trace(struct reading *reading, struct arena *arena)
{
    const struct trace_layout *layout = reading->rows.layout;
    struct pool pool = {.arena = arena};
    struct trace *trace = arena_allocate(arena, 1, sizeof *trace);
    const char *field = pool_text(&pool, layout->field);
    *trace = (struct trace){
        .replay = {.namespace = "the trace",
                   .operation_count = (size_t)reading->total,
                   .total = reading->total,
                   .fields = pool_copy(&pool, &field, sizeof field),
                   .field_count = 1},
        .keys = keep_keys(&reading->keys, &pool),
        .key_count = reading->keys.value_count,
    };
    if (reading->rows.cells[TRACE_SIZE]) {
        trace->sizes = pool_copy(&pool, reading->sizes, trace->key_count * sizeof(int32_t));
    }
    if (!reading->in_order) {
        qsort(reading->requests, reading->count, sizeof *reading->requests, by_time);
    }
    keep_operations(reading, trace, arena);
    trace->replay.note = describe(reading, trace, arena);
    return trace;
}

const struct trace *trace_read(const char *path, const struct trace_layout *layout,
                               struct arena *arena, struct error *error)
{
    struct reading reading = {.in_order = true};
    column_init(&reading.keys, layout->field);
    bool ok = trace_rows_init(&reading.rows, path, layout, error) && read_requests(&reading, error);
    const struct trace *trace = ok ? keep_trace(&reading, arena) : NULL;
    trace_rows_finish(&reading.rows);
    column_finish(&reading.keys);
    free(reading.requests);
    free(reading.sizes);
    if (!ok) {
        error_in_file(error, path);
    }
    return trace;
}
