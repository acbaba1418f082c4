#include "data/formats/buckets.h"

#include "base/memory.h"
#include "data/formats/export_path.h"
#include "data/formats/packed_column.h"
#include "data/values.h"

#define CURE "export the time series itself with mongoexport, which unpacks it"

/* A server closes a bucket at 1,000 measurements, unless it is told otherwise. */
enum { VERSION_MAX = 3, MEASUREMENTS_MAX = 100000 };

/* Without compression it is a document, in which each value is named by its measurement's index. */
struct column {
    bson_iter_t value;
    bool has_value;
    const char *name;
    struct packed_column *packed;
};

struct buckets {
    char *meta_field;
    bson_value_t meta; /* without a type if the bucket has none */
    struct column *columns;
    size_t column_count;
    uint32_t index;
    int64_t place;
    bson_t *measurement;
};

static bool find(const struct record *record, const char *path, bson_iter_t *found)
{
    bson_iter_t members;
    return record->bson && bson_iter_init_from_data(&members, record->bson, record->size) &&
           bson_iter_find_descendant(&members, path, found);
}

bool record_is_bucket(const struct record *record)
{
    bson_iter_t found;
    return find(record, "control.version", &found) && find(record, "control.min", &found) &&
           find(record, "control.max", &found) && find(record, "data", &found) &&
           BSON_ITER_HOLDS_DOCUMENT(&found);
}

static bool read_meta_field(struct buckets *buckets, const char *path, struct error *error)
{
    struct records records;
    struct record metadata;
    bson_iter_t name;
    bool ok = records_init(&records, path, RECORDS_CATALOG, error) &&
              records_next(&records, &metadata, error);
    if (ok && find(&metadata, "options.timeseries.metaField", &name) &&
        BSON_ITER_HOLDS_UTF8(&name)) {
        buckets->meta_field = bson_iter_dup_utf8(&name, NULL);
    }
    records_finish(&records);
    return ok;
}

struct buckets *buckets_create(const char *path, struct error *error)
{
    struct buckets *buckets = memory_allocate(1, sizeof *buckets);
    buckets->measurement = bson_new();
    struct arena arena = {0};
    const char *metadata = export_metadata_path(path, &arena);
    if (metadata && !read_meta_field(buckets, metadata, error)) {
        buckets_destroy(buckets);
        buckets = NULL;
    }
    arena_finish(&arena);
    return buckets;
}

static void drop_columns(struct buckets *buckets)
{
    while (buckets->column_count) {
        packed_column_destroy(buckets->columns[--buckets->column_count].packed);
    }
    free(buckets->columns);
    buckets->columns = NULL;
}

void buckets_destroy(struct buckets *buckets)
{
    if (buckets) {
        drop_columns(buckets);
        bson_free(buckets->meta_field);
        bson_destroy(buckets->measurement);
        free(buckets);
    }
}

static bool damaged(struct error *error)
{
    return error_input(error, "this bucket is damaged, or packed in an unknown way; " CURE);
}

static bool add_column(struct buckets *buckets, const bson_iter_t *field)
{
    struct column column = {.name = bson_iter_key(field)};
    if (BSON_ITER_HOLDS_BINARY(field)) {
        column.packed = packed_column_create(field);
    } else if (BSON_ITER_HOLDS_DOCUMENT(field) && bson_iter_recurse(field, &column.value)) {
        column.has_value = bson_iter_next(&column.value);
    } else {
        return false;
    }
    buckets->columns[buckets->column_count++] = column;
    return true;
}

bool buckets_open(struct buckets *buckets, const struct record *bucket, struct error *error)
{
    drop_columns(buckets);
    buckets->index = 0;
    buckets->place = bucket->place;
    bson_iter_t meta, version, data, field;
    buckets->meta = find(bucket, "meta", &meta) ? *bson_iter_value(&meta) : (bson_value_t){0};
    if (buckets->meta.value_type && !buckets->meta_field) {
        return error_input(error,
                           "these are the buckets of a time series, and the name of its meta "
                           "field is unknown; keep the dump's COLLECTION.metadata.json "
                           "beside its .bson file, or " CURE);
    }
    if (!record_is_bucket(bucket) || !find(bucket, "control.version", &version) ||
        bson_iter_as_double(&version) > VERSION_MAX || !find(bucket, "data", &data) ||
        !bson_iter_recurse(&data, &field)) {
        return damaged(error);
    }
    /* libbson's iterators need more alignment than malloc gives. */
    buckets->columns = memory_checked(
        aligned_alloc(_Alignof(struct column), (element_count(&data) + 1) * sizeof(struct column)));
    while (bson_iter_next(&field)) {
        if (!add_column(buckets, &field)) {
            return damaged(error);
        }
    }
    return true;
}

static enum column_step append_plain(struct column *column, uint32_t index, bson_t *measurement)
{
    if (!column->has_value) {
        return STEP_END;
    }
    if (strtoul(bson_iter_key(&column->value), NULL, 10) == index) {
        bson_append_iter(measurement, column->name, -1, &column->value);
        column->has_value = bson_iter_next(&column->value);
    }
    return STEP_READ;
}

bool buckets_next(struct buckets *buckets, struct record *measurement, struct error *error)
{
    bson_t *document = buckets->measurement;
    bson_reinit(document);
    *measurement = (struct record){.place = buckets->place};
    bool ended = true;
    for (size_t i = 0; i < buckets->column_count; i++) {
        struct column *column = &buckets->columns[i];
        enum column_step step = column->packed ? packed_column_next(column->packed, document)
                                               : append_plain(column, buckets->index, document);
        if (step == STEP_DAMAGED) {
            return damaged(error);
        }
        ended &= step == STEP_END;
    }
    if (ended) {
        drop_columns(buckets);
        return true;
    }
    /* Every measurement has at least its time. */
    if (bson_empty(document) || ++buckets->index > MEASUREMENTS_MAX) {
        return damaged(error);
    }
    if (buckets->meta.value_type) {
        bson_append_value(document, buckets->meta_field, -1, &buckets->meta);
    }
    measurement->bson = bson_get_data(document);
    measurement->size = document->len;
    return true;
}
