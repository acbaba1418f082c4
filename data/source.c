#include "data/source.h"

#include "base/format.h"
#include "base/numbers.h"
#include "data/columns/column_set.h"
#include "data/formats/csv_cell.h"
#include "data/growth/grow.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { ROWS_MAX = 2000000000, HELPER_THREADS = 3 };

struct source {
    const char *path;
    const struct record_format *format;
    struct column_set set;
    struct witnesses witnesses;
    struct growth growth;
};

static void add_row(struct source *source, const struct record *record)
{
    if (!source->set.row_count) {
        source->witnesses = witnesses_choose(&source->set, record);
    }
    column_set_add(&source->set, record);
}

static bool read_rows(struct source *source, struct error *error)
{
    struct records records;
    struct record record;
    bool ok = records_init(&records, source->path, RECORDS_DOCUMENTS, error);
    while (ok && (ok = records_next(&records, &record, error)) && record.bson) {
        add_row(source, &record);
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
    struct growth *growth = &source->growth;
    if (column < source->set.named_count) {
        growth->outlooks[column] = outlook_of(source->set.columns[column], &growth->chronology);
    }
}

static void find_ages(struct source *source)
{
    struct column_set *set = &source->set;
    struct growth *growth = &source->growth;
    growth->chronology = chronology_of(&source->witnesses, set->row_count);
    growth->stride = stride_of(&source->witnesses, &growth->chronology);
    /* Made-up ids rise with age, as real ones would. */
    for (uint32_t age = 0; set->made_up_ids == set->row_count && age < set->row_count; age++) {
        set->columns[0]->rows[chronology_row(&growth->chronology, age)] = age;
    }
}

/* Runs then read the rows one after the other, which is several times faster. */
static void put_oldest_first(const struct source *source, uint32_t *rows)
{
    size_t count = source->set.row_count;
    uint32_t *copy = memcpy(memory_allocate(count, sizeof *copy), rows, count * sizeof *copy);
    for (size_t age = 0; age < count; age++) {
        rows[age] = copy[source->growth.chronology.order[age]];
    }
    free(copy);
}

static void reorder_column(struct source *source, size_t column)
{
    put_oldest_first(source, source->set.columns[column]->rows);
}

static struct source *create(const char *path, const char *const *fields, size_t field_count)
{
    struct source *source = memory_allocate(1, sizeof *source);
    struct column_set *set = &source->set;
    column_set_init(set, fields, field_count);
    source->path = arena_format(&set->arena, "%s", path);
    source->growth.set = set;
    source->growth.outlooks = arena_allocate(&set->arena, set->named_count, sizeof(struct outlook));
    return source;
}

static struct source *complete(struct source *source)
{
    for_each_column(source, sort_column);
    find_ages(source);
    for_each_column(source, foresee_column);
    if (source->growth.chronology.order) {
        for_each_column(source, reorder_column);
        put_oldest_first(source, (uint32_t *)source->set.sizes);
    }
    return source;
}

struct source *source_open(const char *path, const char *const *fields, size_t field_count,
                           struct error *error)
{
    struct source *source = create(path, fields, field_count);
    if (!read_rows(source, error)) {
        source_close(source);
        return NULL;
    }
    return complete(source);
}

static void append_at_path(bson_t *document, const char *path, const struct value *value)
{
    const char *dot = strchr(path, '.');
    bson_t inner;
    if (!dot) {
        value_to_bson(document, path, value);
    } else if (bson_append_document_begin(document, path, (int)(dot - path), &inner)) {
        append_at_path(&inner, dot + 1, value);
        bson_append_document_end(document, &inner);
    }
}

struct source *source_of_keys(const char *path, const struct source_keys *keys,
                              const char *const *fields, size_t field_count)
{
    struct source *source = create(path, fields, field_count);
    struct column_set *set = &source->set;
    source->format = &json_format;
    bson_t document = BSON_INITIALIZER;
    for (size_t i = 0; i < keys->count; i++) {
        bson_reinit(&document);
        append_at_path(&document, keys->field, &keys->values[i]);
        add_row(source, &(struct record){bson_get_data(&document), document.len, 0, false});
        int64_t size = max64(set->sizes[i], keys->sizes ? keys->sizes[i] : keys->size_bytes);
        set->total_bytes += size - set->sizes[i];
        set->sizes[i] = (int32_t)size;
    }
    bson_destroy(&document);
    return complete(source);
}

void source_close(struct source *source)
{
    if (source) {
        for (size_t i = 0; i < source->set.named_count; i++) {
            free(source->growth.outlooks[i].spreads);
        }
        free(source->growth.chronology.order);
        column_set_finish(&source->set);
        free(source);
    }
}

struct source_summary source_summarize(const struct source *source)
{
    int64_t count = (int64_t)source->set.row_count;
    return (struct source_summary){count, source->set.total_bytes / count};
}

/* NULL unless the source was opened for this field. */
static const struct column *find_column(const struct source *source, const char *field)
{
    size_t index = column_set_index(&source->set, field);
    return index < source->set.named_count ? source->set.columns[index] : NULL;
}

bool source_covers(const struct source *source, const char *const *fields, size_t field_count)
{
    for (size_t i = 0; i < field_count; i++) {
        if (!find_column(source, fields[i])) {
            return false;
        }
    }
    return true;
}

static bool check_flaw(const struct source *source, const struct column *column, enum flaw flaw,
                       struct error *error)
{
    static const char *const problems[FLAW_KINDS] = {
        [FLAW_MISSING] = "is missing, which this release of MongoDB refuses for a shard key; fill "
                         "it in, or choose 4.4 or later",
        [FLAW_ARRAY] = "is an array or lies inside one, which a shard key cannot; choose a field "
                       "with one value for each document",
        [FLAW_TYPE] = "holds undefined, a DBPointer or code with a scope, which are deprecated and "
                      "cannot be simulated in a key; choose another field",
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
    const struct column *column = find_column(source, field);
    if (column && use != FIELD_IN_FILTER && !check_flaw(source, column, FLAW_ARRAY, error)) {
        return false;
    }
    if (column && column_is_absent(column) && column->namesake) {
        return error_input(
            error,
            "no document has the field \"%s\"; letter case counts, and the file writes \"%s\"",
            field, column->namesake);
    }
    if (!column || column_is_absent(column)) {
        return error_input(error,
                           "no document has the field \"%s\"; check its spelling and letter case, "
                           "and write a nested field like \"address.city\"",
                           field);
    }
    return use == FIELD_IN_FILTER ||
           (check_flaw(source, column, FLAW_TYPE, error) &&
            (may_be_missing || check_flaw(source, column, FLAW_MISSING, error)) &&
            check_spelling(source, column, error));
}

bool source_check_field(const struct source *source, const char *field, enum field_use use,
                        bool may_be_missing, struct error *error)
{
    return check_column(source, field, use, may_be_missing, error) ||
           error_in_file(error, source->path);
}

struct grown_documents source_grow(const struct source *source,
                                   const struct source_setting *setting, struct arena *arena)
{
    return grow(&source->growth, setting, arena);
}

const struct documents *source_documents(const struct source *source, int64_t bound,
                                         struct arena *arena)
{
    return source_grow(source, &(struct source_setting){.bound = bound}, arena).documents;
}
