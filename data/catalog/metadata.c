#include "data/catalog/metadata.h"

#include "base/numbers.h"
#include "data/catalog/visit.h"

#include <unistd.h>

enum { INDEXES_MAX = 64 }; /* as on a server */

struct index_reading {
    struct arena *arena;
    struct key_pattern *indexes;
    size_t count;
    bool any;
};

static bool read_index(struct index_reading *reading, const bson_iter_t *index, struct error *error)
{
    bson_iter_t key, member;
    if (!element_find(index, "key", &key) || !element_enter(&key, &member)) {
        return error_input(error, "an index needs a key; expected a dump's metadata.json or the "
                                  "result of getIndexes()");
    }
    struct key_field *fields = arena_allocate(reading->arena, KEY_FIELDS_MAX, sizeof *fields);
    size_t count = 0;
    while (count < KEY_FIELDS_MAX && bson_iter_next(&member)) {
        const char *name = bson_iter_key(&member);
        bool named_kind = BSON_ITER_HOLDS_UTF8(&member);
        if ((named_kind && strcmp(bson_iter_utf8(&member, NULL), "hashed") != 0) ||
            strchr(name, '$')) {
            return true;
        }
        fields[count++] = (struct key_field){arena_format(reading->arena, "%s", name), named_kind};
    }
    if (!count || (count == 1 && !fields[0].hashed && !strcmp(fields[0].name, "_id"))) {
        return true;
    }
    if (reading->count == INDEXES_MAX) {
        return error_input(error, "a collection has at most %d indexes", INDEXES_MAX);
    }
    reading->indexes[reading->count++] =
        (struct key_pattern){fields, count, element_integer(index, "unique", 0)};
    return true;
}

static bool visit_indexes(void *context, const bson_iter_t *document, struct error *error)
{
    struct index_reading *reading = context;
    reading->any = true;
    bson_iter_t list, index;
    if (!element_find(document, "indexes", &list) || !element_enter(&list, &index)) {
        return read_index(reading, document, error);
    }
    while (bson_iter_next(&index)) {
        if (!read_index(reading, &index, error)) {
            return false;
        }
    }
    return true;
}

bool catalog_read_indexes(const char *path, struct arena *arena, struct exported_indexes *indexes,
                          struct error *error)
{
    struct index_reading reading = {
        .arena = arena, .indexes = arena_allocate(arena, INDEXES_MAX, sizeof *reading.indexes)};
    bool ok = visit_records(path, visit_indexes, &reading, error) &&
              (reading.any || error_input(error, "it is empty: it lists no indexes"));
    *indexes = (struct exported_indexes){reading.indexes, reading.count};
    return ok || error_in_file(error, path);
}

const char *catalog_metadata_path(const char *dump_path, struct arena *arena)
{
    const char *extension = strstr(basename(dump_path), ".bson");
    static const char *const endings[] = {"", ".gz"};
    for (size_t i = 0; extension && i < COUNT_OF(endings); i++) {
        const char *path = arena_format(arena, "%.*s.metadata.json%s", (int)(extension - dump_path),
                                        dump_path, endings[i]);
        if (!access(path, F_OK)) {
            return path;
        }
    }
    return NULL;
}
