#include "data/columns/column_set.h"
#include "data/source.h"

#include <stdlib.h>

struct source_cursor {
    struct records records;
    size_t row;
    bson_t *completed;
    const uint32_t *order;
    struct record *kept; /* with an order, the whole file */
    size_t kept_count, kept_capacity;
    struct arena arena;
};

struct source_cursor *source_cursor_open(const char *path, struct error *error)
{
    struct source_cursor *cursor = memory_allocate(1, sizeof *cursor);
    cursor->completed = bson_new();
    if (!records_init(&cursor->records, path, RECORDS_DOCUMENTS, error)) {
        source_cursor_close(cursor);
        return NULL;
    }
    return cursor;
}

void source_cursor_close(struct source_cursor *cursor)
{
    if (cursor) {
        records_finish(&cursor->records);
        bson_destroy(cursor->completed);
        free(cursor->kept);
        arena_finish(&cursor->arena);
        free(cursor);
    }
}

bool source_cursor_sort(struct source_cursor *cursor, const struct documents *documents,
                        struct error *error)
{
    cursor->order = documents->recorded_rows;
    struct pool pool = {.arena = &cursor->arena};
    while (cursor->order && cursor->kept_count < (size_t)documents->recorded) {
        struct record record;
        if (!records_next(&cursor->records, &record, error)) {
            return false;
        }
        if (!record.bson) {
            return error_input(error, "the source has become shorter since it was read; run again");
        }
        record.bson = pool_copy(&pool, record.bson, record.size);
        cursor->kept = memory_reserve(cursor->kept, &cursor->kept_capacity, cursor->kept_count + 1,
                                      sizeof *cursor->kept);
        cursor->kept[cursor->kept_count++] = record;
    }
    return true;
}

bool source_cursor_next(struct source_cursor *cursor, const uint8_t **bson, size_t *size,
                        struct error *error)
{
    struct record record;
    if (cursor->row < cursor->kept_count) {
        record = cursor->kept[cursor->order[cursor->row]];
    } else if (!records_next(&cursor->records, &record, error)) {
        return false;
    }
    *bson = record.bson;
    *size = record.size;
    bson_t document;
    if (record.bson && bson_init_static(&document, record.bson, record.size) &&
        !bson_has_field(&document, "_id")) {
        bson_oid_t id = column_set_made_up_id(cursor->row);
        bson_reinit(cursor->completed);
        BSON_APPEND_OID(cursor->completed, "_id", &id);
        bson_concat(cursor->completed, &document);
        *bson = bson_get_data(cursor->completed);
        *size = cursor->completed->len;
    }
    cursor->row++;
    return true;
}
