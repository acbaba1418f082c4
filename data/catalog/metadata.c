#include "data/catalog/metadata.h"

#include "data/catalog/visit.h"

struct reading {
    struct arena *arena;
    struct index_spec *indexes;
    struct exported_indexes *found;
};

/* NULL unless the member is a string with something in it. */
static const char *keep_text(const struct reading *reading, const bson_iter_t *parent,
                             const char *path)
{
    const char *text = element_text(parent, path);
    return *text ? arena_format(reading->arena, "%s", text) : NULL;
}

static bool has_member(const bson_iter_t *parent, const char *path)
{
    bson_iter_t member;
    return element_find(parent, path, &member);
}

static bool is_collated(const bson_iter_t *parent)
{
    const char *locale = element_text(parent, "collation.locale");
    return *locale && strcmp(locale, "simple") != 0;
}

static void read_fields(const struct reading *reading, bson_iter_t *member,
                        struct index_spec *index)
{
    struct key_field *fields = arena_allocate(reading->arena, KEY_FIELDS_MAX, sizeof *fields);
    size_t count = 0;
    for (; count < KEY_FIELDS_MAX && bson_iter_next(member); count++) {
        const char *name = bson_iter_key(member);
        const char *kind = BSON_ITER_HOLDS_UTF8(member) ? bson_iter_utf8(member, NULL) : NULL;
        bool hashed = kind && !strcmp(kind, "hashed");
        fields[count] = (struct key_field){arena_format(reading->arena, "%s", name), hashed};
        index->special |= (uint32_t)((kind && !hashed) || strstr(name, "$**")) << count;
        /* The server takes any other number as a direction, but a shard key needs exactly 1. */
        index->descending |= (uint32_t)(!kind && bson_iter_as_double(member) != 1) << count;
    }
    index->pattern.fields = fields;
    index->pattern.field_count = count;
}

static bool read_index(struct reading *reading, const bson_iter_t *listed, struct error *error)
{
    struct collection_traits *traits = &reading->found->traits;
    struct index_spec index = {
        .pattern.unique =
            element_integer(listed, "unique", 0) || element_integer(listed, "prepareUnique", 0),
        .name = keep_text(reading, listed, "name"),
        .incomplete =
            element_integer(listed, "sparse", 0) || has_member(listed, "partialFilterExpression"),
        .partial = has_member(listed, "partialFilterExpression"),
        .collated = is_collated(listed),
        .hidden = element_integer(listed, "hidden", 0),
        .expires = has_member(listed, "expireAfterSeconds"),
        .expire_after_seconds = element_integer(listed, "expireAfterSeconds", 0),
    };
    bson_iter_t key, member;
    if (element_find(listed, "key", &key) && element_enter(&key, &member)) {
        read_fields(reading, &member, &index);
    }
    const struct key_field *first = index.pattern.fields;
    if (!index.pattern.field_count) {
        return error_input(error, "an index needs a key; expected a dump's metadata.json, or the "
                                  "result of getIndexes() or getCollectionInfos()");
    }
    reading->found->lists_indexes = true;
    if (index.pattern.field_count == 1 && !first->hashed && !strcmp(first->name, "_id")) {
        traits->collated |= index.collated; /* this index always has the collection's collation */
        return true;
    }
    if (traits->index_count == INDEXES_MAX) {
        return error_input(error, "a collection has at most %d indexes", INDEXES_MAX);
    }
    reading->indexes[traits->index_count++] = index;
    return true;
}

static bool read_options(struct reading *reading, const bson_iter_t *document,
                         const bson_iter_t *options, struct error *error)
{
    struct exported_indexes *found = reading->found;
    if (found->lists_options) {
        return error_input(error, "it describes several collections; keep one, as "
                                  "db.getCollectionInfos({name: \"NAME\"}) does");
    }
    found->lists_options = true;
    found->collection =
        keep_text(reading, document, has_member(document, "name") ? "name" : "collectionName");
    found->traits.capped = element_integer(options, "capped", 0);
    found->traits.view = has_member(options, "viewOn") && !has_member(options, "timeseries");
    found->traits.collated |= is_collated(options);
    found->traits.time_field = keep_text(reading, options, "timeseries.timeField");
    found->traits.meta_field = keep_text(reading, options, "timeseries.metaField");
    found->expire_after_seconds = element_integer(options, "expireAfterSeconds", -1);
    return true;
}

static bool visit_description(void *context, const bson_iter_t *document, struct error *error)
{
    struct reading *reading = context;
    bson_iter_t options, list, index;
    bool has_options = element_find(document, "options", &options);
    if (has_options && !read_options(reading, document, &options, error)) {
        return false;
    }
    if (!element_find(document, "indexes", &list) || !element_enter(&list, &index)) {
        return has_options || read_index(reading, document, error);
    }
    reading->found->lists_indexes = true;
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
    struct reading reading = {arena, arena_allocate(arena, INDEXES_MAX, sizeof *reading.indexes),
                              indexes};
    *indexes =
        (struct exported_indexes){.traits.indexes = reading.indexes, .expire_after_seconds = -1};
    bool ok = visit_records(path, visit_description, &reading, error) &&
              (indexes->lists_indexes || indexes->lists_options ||
               error_input(error, "it is empty: it lists no indexes"));
    indexes->indexes = ordinary_indexes(&indexes->traits, arena, &indexes->index_count);
    return ok || error_in_file(error, path);
}
