#include "data/catalog/census.h"

#include "base/numbers.h"
#include "data/catalog/bounds.h"
#include "data/catalog/visit.h"

#include <inttypes.h>
#include <stdlib.h>

enum { ROWS_MAX = 2 * CHUNKS_MAX };

struct reading {
    struct pool pool;
    struct census_collection *collections;
    size_t count, capacity, rows;
    struct census_collection open; /* its lists are the reader's own */
    size_t row_capacity, chunk_capacity;
};

static void *keep(struct reading *reading, const void *items, size_t count, size_t size)
{
    void *copy = arena_allocate(reading->pool.arena, count, size);
    return count ? memcpy(copy, items, count * size) : copy;
}

static void close_collection(struct reading *reading)
{
    struct census_collection own = reading->open;
    if (own.row_count) {
        own.rows = keep(reading, own.rows, own.row_count, sizeof *own.rows);
        own.chunks = keep(reading, own.chunks, own.chunk_count, sizeof *own.chunks);
        reading->collections = memory_reserve(reading->collections, &reading->capacity,
                                              reading->count + 1, sizeof own);
        reading->collections[reading->count++] = own;
    }
    reading->open.row_count = reading->open.chunk_count = 0;
}

static bool open_collection(struct reading *reading, const char *namespace, const bson_iter_t *min)
{
    close_collection(reading);
    reading->open.namespace = pool_text(&reading->pool, namespace);
    if (!pattern_from_bson(min, &reading->pool, &reading->open.key)) {
        return false;
    }
    for (size_t i = 0; i < reading->open.key.field_count; i++) {
        ((struct key_field *)reading->open.key.fields)[i].hashed = false;
    }
    return true;
}

static bool check_row(const struct census_collection *open, const struct census_row *row,
                      const char *shard, struct error *error)
{
    size_t fields = open->key.field_count;
    if (row->documents < 0 || row->documents > DOCUMENTS_MAX || row->bytes < row->documents ||
        row->bytes > row->documents * 17 * MIB || row->bytes > 1024 * TIB) {
        return error_input(error, "give the row its documents, and from 1 B to 16 MiB for each");
    }
    if (!open->row_count) {
        return (*shard && bound_is_all(row->min.values, fields, VALUE_MIN_KEY)) ||
               error_input(error, "a collection's first row has a shard, and starts at MinKey");
    }
    return (bounds_compare(open->rows[open->row_count - 1].min.values, row->min.values, fields) <
                0 &&
            !bound_is_all(row->min.values, fields, VALUE_MAX_KEY)) ||
           error_input(error, "out of order; list the rows by rising key, below MaxKey");
}

static bool visit_row(void *context, const bson_iter_t *document, struct error *error)
{
    struct reading *reading = context;
    struct census_collection *open = &reading->open;
    const char *namespace = element_text(document, "collection");
    const char *shard = element_text(document, "shard");
    bson_iter_t min;
    bool goes_on = open->row_count && !strcmp(open->namespace, namespace);
    struct census_row row = {.documents = element_integer(document, "documents", -1),
                             .bytes = element_integer(document, "bytes", -1),
                             .one_key = element_integer(document, "one_key", 0)};
    if (!element_find(document, "min", &min) ||
        !(goes_on || open_collection(reading, namespace, &min)) ||
        !(row.min.values = bound_from_bson(&min, &open->key, &reading->pool))) {
        return error_input(error, "a row needs a min with the fields of the collection's key; "
                                  "expected the census.json that `shardsim snapshot` writes");
    }
    if (++reading->rows > ROWS_MAX) {
        return error_input(error, "there are over %d rows", ROWS_MAX);
    }
    if (!check_row(open, &row, shard, error)) {
        return false;
    }
    if (*shard) {
        open->chunks = memory_reserve(open->chunks, &reading->chunk_capacity, open->chunk_count + 1,
                                      sizeof *open->chunks);
        open->chunks[open->chunk_count++] =
            (struct census_chunk){open->row_count, pool_text(&reading->pool, shard),
                                  element_integer(document, "jumbo", 0)};
    }
    open->rows =
        memory_reserve(open->rows, &reading->row_capacity, open->row_count + 1, sizeof row);
    open->rows[open->row_count++] = row;
    return true;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const struct census_collection *)a)->namespace,
                  ((const struct census_collection *)b)->namespace);
}

const struct census_file *census_file_read(const char *path, struct arena *arena,
                                           struct error *error)
{
    struct reading reading = {.pool.arena = arena};
    bool ok = visit_records(path, visit_row, &reading, error);
    close_collection(&reading);
    struct census_file *file = arena_allocate(arena, 1, sizeof *file);
    struct census_collection *all = keep(&reading, reading.collections, reading.count, sizeof *all);
    *file = (struct census_file){all, reading.count};
    qsort(all, file->count, sizeof *all, compare_names);
    for (size_t i = 1; ok && i < file->count; i++) {
        ok = compare_names(&all[i - 1], &all[i]) ||
             error_input(error, "it has %.255s twice; keep its rows together", all[i].namespace);
    }
    free(reading.collections);
    free(reading.open.rows);
    free(reading.open.chunks);
    return ok || error_in_file(error, path) ? file : NULL;
}

const struct census_collection *census_file_find(const struct census_file *file,
                                                 const char *namespace)
{
    return bsearch(&(struct census_collection){.namespace = namespace}, file->collections,
                   file->count, sizeof *file->collections, compare_names);
}

static void write_text(const char *text, FILE *out)
{
    char *escaped = bson_utf8_escape_for_json(text, -1);
    fprintf(out, "\"%s\"", escaped ? escaped : "?");
    bson_free(escaped);
}

/* libbson writes a value exactly, but slowly, so the commonest kind is spared that. */
static void write_value(const struct value *value, FILE *out)
{
    if (value->type == VALUE_INTEGER) {
        fprintf(out,
                llabs(value->integer / 2) >> 52 ? "{\"$numberLong\": \"%" PRId64 "\"}" : "%" PRId64,
                value->integer);
        return;
    }
    bson_t wrapper = BSON_INITIALIZER;
    value_to_bson(&wrapper, "", value);
    size_t length;
    char *text = memory_checked(bson_as_canonical_extended_json(&wrapper, &length));
    const size_t head = strlen("{ \"\" : "), tail = strlen(" }");
    fwrite(text + head, 1, length - head - tail, out);
    bson_free(text);
    bson_destroy(&wrapper);
}

void census_collection_write(const struct census_collection *collection, FILE *out)
{
    const struct census_chunk *chunk = collection->chunks;
    for (size_t i = 0; i < collection->row_count; i++) {
        const struct census_row *row = &collection->rows[i];
        fputs("{\"collection\": ", out);
        write_text(collection->namespace, out);
        for (size_t part = 0; part < collection->key.field_count; part++) {
            fputs(part ? ", " : ", \"min\": {", out);
            write_text(collection->key.fields[part].name, out);
            fputs(": ", out);
            write_value(&row->min.values[part], out);
        }
        fputc('}', out);
        if (chunk < collection->chunks + collection->chunk_count && chunk->row == i) {
            fputs(", \"shard\": ", out);
            write_text(chunk->shard, out);
            fputs(chunk++->jumbo ? ", \"jumbo\": true" : "", out);
        }
        fprintf(out, ", \"documents\": %" PRId64 ", \"bytes\": %" PRId64 "%s}\n", row->documents,
                row->bytes, row->one_key ? ", \"one_key\": true" : "");
    }
}
