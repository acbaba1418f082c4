#include "data/source.h"

#include "base/format.h"
#include "base/numbers.h"
#include "data/columns/column_set.h"
#include "data/formats/csv_cell.h"
#include "data/growth/grown.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { ROWS_MAX = 2000000000, HELPER_THREADS = 3 };

struct source {
    const char *path;
    const struct record_format *format;
    struct column_set set;
    uint32_t *age_order;
    struct outlook *outlooks; /* one for each column */
};

static bool read_rows(struct source *source, struct error *error)
{
    struct records records;
    struct record record;
    bool ok = records_init(&records, source->path, RECORDS_DOCUMENTS, error);
    while (ok && (ok = records_next(&records, &record, error)) && record.bson) {
        column_set_add(&source->set, &record);
        if (source->set.row_count > ROWS_MAX) {
            ok = error_input(error, "it has over %s documents; export a sample",
                             format_count(ROWS_MAX).text);
        }
    }
    source->format = records.format;
    records_finish(&records);
    if (ok && !source->set.row_count) {
        ok = error_input(error, "it is empty: it holds no documents; check the export's database "
                                "and collection names");
    }
    return ok || error_in_file(error, source->path);
}

struct column_work {
    struct source *source;
    void (*work)(struct source *source, size_t column);
    atomic_size_t next;
};

static void *work_on_columns(void *context)
{
    struct column_work *job = context;
    for (size_t column; (column = job->next++) < job->source->set.column_count;) {
        job->work(job->source, column);
    }
    return NULL;
}

static void for_each_column(struct source *source, void (*work)(struct source *, size_t))
{
    struct column_work job = {.source = source, .work = work};
    pthread_t threads[HELPER_THREADS];
    size_t started = 0;
    while (started < HELPER_THREADS &&
           !pthread_create(&threads[started], NULL, work_on_columns, &job)) {
        started++;
    }
    work_on_columns(&job);
    while (started) {
        pthread_join(threads[--started], NULL);
    }
}

static void sort_column(struct source *source, size_t column)
{
    column_sort(source->set.columns[column]);
}

static void foresee_column(struct source *source, size_t column)
{
    source->outlooks[column] = outlook_of(source->set.columns[column], source->age_order);
}

struct source *source_open(const char *path, const char *const *fields, size_t field_count,
                           struct error *error)
{
    struct source *source = memory_allocate(1, sizeof *source);
    struct column_set *set = &source->set;
    column_set_init(set, fields, field_count);
    source->path = arena_format(&set->arena, "%s", path);
    source->outlooks = arena_allocate(&set->arena, set->column_count, sizeof(struct outlook));
    if (!read_rows(source, error)) {
        source_close(source);
        return NULL;
    }
    for_each_column(source, sort_column);
    source->age_order = outlook_age_order(set->columns[0]);
    for_each_column(source, foresee_column);
    return source;
}

void source_close(struct source *source)
{
    if (source) {
        for (size_t i = 0; i < source->set.column_count; i++) {
            free(source->outlooks[i].spreads);
        }
        free(source->age_order);
        column_set_finish(&source->set);
        free(source);
    }
}

struct source_summary source_summarize(const struct source *source)
{
    int64_t count = (int64_t)source->set.row_count;
    return (struct source_summary){count, source->set.total_bytes / count};
}

bool source_covers(const struct source *source, const char *const *fields, size_t field_count)
{
    for (size_t i = 0; i < field_count; i++) {
        if (!column_set_find(&source->set, fields[i])) {
            return false;
        }
    }
    return true;
}

static bool is_absent(const struct column *column)
{
    return !column || column->flaws[FLAW_MISSING].count == (int64_t)column->row_count;
}

static bool check_flaw(const struct source *source, const struct column *column, enum flaw flaw,
                       struct error *error)
{
    static const char *const problems[FLAW_KINDS] = {
        [FLAW_MISSING] = "is missing, which this release of MongoDB refuses for a shard key; fill "
                         "it in, or choose 4.4 or later",
        [FLAW_ARRAY] = "is an array or lies inside one, which a shard key cannot; choose a field "
                       "with one value for each document",
        [FLAW_TYPE] = "holds a regular expression, code or undefined, which a shard key cannot; "
                      "choose another field",
        [FLAW_UNHASHABLE] = "holds a real number past 2^53, which a hashed index does not "
                            "support; choose a ranged key",
    };
    if (!column->flaws[flaw].count) {
        return true;
    }
    error_input(error, "in %s of %s documents, first here, \"%s\" %s",
                format_count((double)column->flaws[flaw].count).text,
                format_count((double)column->row_count).text, column->name, problems[flaw]);
    return record_error_at(error, source->format, column->flaws[flaw].first_place);
}

/* Codes such as 1,2 turn up among other text; a spreadsheet rewrites a whole column. */
static bool check_spelling(const struct source *source, const struct column *column,
                           struct error *error)
{
    size_t texts = 0, doubted = 0;
    const struct value *example = NULL;
    for (size_t i = 0; source->format == &csv_format && i < column->value_count; i++) {
        const struct value *value = &column->values[i];
        texts += value->type == VALUE_STRING;
        if (value->type == VALUE_STRING && csv_cell_doubt(value->bytes, value->length)) {
            doubted++;
            example = value;
        }
    }
    return 2 * doubted <= texts ||
           error_input(error, "\"%s\" has values such as \"%.*s\", which is ambiguous: %s",
                       column->name, (int)example->length, example->bytes,
                       csv_cell_doubt(example->bytes, example->length));
}

static bool check_column(const struct source *source, const char *field, enum field_use use,
                         bool may_be_missing, struct error *error)
{
    const struct column *column = column_set_find(&source->set, field);
    if (column && use != FIELD_IN_FILTER && !check_flaw(source, column, FLAW_ARRAY, error)) {
        return false;
    }
    if (column && is_absent(column) && column->namesake) {
        return error_input(
            error,
            "no document has the field \"%s\"; letter case counts, and the file writes \"%s\"",
            field, column->namesake);
    }
    if (is_absent(column)) {
        return error_input(error,
                           "no document has the field \"%s\"; check its spelling and letter case, "
                           "and write a nested field like \"address.city\"",
                           field);
    }
    return use == FIELD_IN_FILTER ||
           (check_flaw(source, column, FLAW_TYPE, error) &&
            (may_be_missing || check_flaw(source, column, FLAW_MISSING, error)) &&
            (use != FIELD_IN_HASHED_KEY || check_flaw(source, column, FLAW_UNHASHABLE, error)) &&
            check_spelling(source, column, error));
}

bool source_check_field(const struct source *source, const char *field, enum field_use use,
                        bool may_be_missing, struct error *error)
{
    return check_column(source, field, use, may_be_missing, error) ||
           error_in_file(error, source->path);
}

struct source_documents {
    struct documents documents;
    struct passes passes;
    const int32_t *sizes;
};

static void sizes_of(const struct documents *documents, const int64_t *numbers, size_t count,
                     int32_t *sizes)
{
    const struct source_documents *self = (const struct source_documents *)documents;
    for (size_t i = 0; i < count; i++) {
        sizes[i] = self->sizes[passes_locate(&self->passes, numbers[i]).row];
    }
}

const struct documents *source_documents(const struct source *source, int64_t bound,
                                         struct arena *arena)
{
    return source_documents_as_sample(source, 0, bound, arena);
}

const struct documents *source_documents_as_sample(const struct source *source, int64_t population,
                                                   int64_t bound, struct arena *arena)
{
    const struct column_set *set = &source->set;
    struct source_summary summary = source_summarize(source);
    int64_t rows = summary.document_count;
    struct passes passes = {rows, max64(1, (bound + rows - 1) / rows), max64(rows, population),
                            source->age_order};
    const struct field **fields = arena_allocate(arena, set->column_count, sizeof *fields);
    size_t field_count = 0;
    for (size_t i = 0; i < set->column_count; i++) {
        if (!is_absent(set->columns[i])) {
            fields[field_count++] =
                grown_field(set->columns[i], &source->outlooks[i], passes, arena);
        }
    }
    struct source_documents *self = arena_allocate(arena, 1, sizeof *self);
    *self = (struct source_documents){
        .documents = {.fields = fields,
                      .field_count = field_count,
                      .mean_size_bytes = summary.mean_size_bytes,
                      .recorded = passes.spanned,
                      .sizes = sizes_of},
        .passes = passes,
        .sizes = set->sizes,
    };
    return &self->documents;
}

enum future { FUTURE_RISES, FUTURE_FALLS, FUTURE_UNIQUE, FUTURE_WIDENS, FUTURE_SAME, FUTURES };

static enum future future_of(const struct column *column, const struct outlook *outlook)
{
    if (outlook->trend) {
        return outlook->trend == TREND_RISING ? FUTURE_RISES : FUTURE_FALLS;
    }
    size_t endless = 0, spread = 0;
    for (size_t i = 0; i < column->value_count; i++) {
        endless += outlook->spreads[i] == SPREAD_ENDLESS;
        spread += outlook->spreads[i] > 1;
    }
    return endless == column->row_count ? FUTURE_UNIQUE : spread ? FUTURE_WIDENS : FUTURE_SAME;
}

const char *source_growth_note(const struct source *source, int64_t bound, struct arena *arena)
{
    static const char *const titles[FUTURES] = {"Keep rising", "Keep falling", "Stay unique",
                                                "Gain values that the file missed",
                                                "Keep their values"};
    const struct column_set *set = &source->set;
    if (bound <= (int64_t)set->row_count) {
        return NULL;
    }
    const char *lists[FUTURES] = {0};
    for (size_t i = 0; i < set->column_count; i++) {
        const struct column *column = set->columns[i];
        if (!is_absent(column)) {
            const char **list = &lists[future_of(column, &source->outlooks[i])];
            *list = *list ? arena_format(arena, "%s, %s", *list, column->name) : column->name;
        }
    }
    const char *note =
        arena_format(arena, "The file's documents were continued from %s to %s%s.",
                     format_count((double)set->row_count).text, format_count((double)bound).text,
                     source->age_order ? ", in the order of their ObjectIds" : "");
    for (size_t i = 0; i < FUTURES; i++) {
        note = lists[i] ? arena_format(arena, "%s %s: %s.", note, titles[i], lists[i]) : note;
    }
    return note;
}
