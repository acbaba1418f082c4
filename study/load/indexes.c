/* A collection's indexes, as the scenario lists them or as a dump's metadata does. */
#include "base/numbers.h"
#include "data/catalog/metadata.h"
#include "study/load/loader.h"

#include <string.h>

/* Why documents could not expire by this index, with the cure; NULL if they can. */
static const char *expiry_fault(struct loader *loader, const struct index_spec *index)
{
    const struct key_field *field = index->pattern.fields;
    if (index->pattern.field_count > 1 || !strcmp(field->name, "_id")) {
        return "MongoDB expires documents only by an index on one field other than _id; give it an "
               "index of its own";
    }
    if (!loader->reading->source_path && field_find(loader, field->name)->type != GENERATED_DATE) {
        return "only dates expire; give the field the generator \"clock\", or the type \"date\"";
    }
    return index->partial ? "a partial index's filter is not simulated; list the "
                            "indexes in the scenario to expire every document"
                          : NULL;
}

static void add_expiry(struct loader *loader, const char *field, int64_t seconds)
{
    struct collection_spec *spec = loader->collection;
    struct ttl_index *all = arena_allocate(loader->arena, spec->ttl_index_count + 1, sizeof *all);
    for (size_t i = 0; i < spec->ttl_index_count; i++) {
        all[i] = spec->ttl_indexes[i];
    }
    all[spec->ttl_index_count++] =
        (struct ttl_index){field, min64(max64(seconds, 0), INT32_MAX) * SECOND_NS};
    spec->ttl_indexes = all;
}

static bool index_load(struct loader *loader, json_t *json, struct index_spec *index)
{
    static const struct param params[] = {
        {"key", FORMS(FORM_OBJECT)},
        {"unique", FLAG_AT(struct index_spec, pattern.unique), .preset = "false"},
        {"expireAfterSeconds", COUNT_AT(struct index_spec, expire_after_seconds), .min = "0",
         .max = "2147483647"},
        {"name", FORMS(FORM_TEXT)},
        {"v", FORMS(FORM_NUMBER)},
        {0},
    };
    json_t *key = json_object_get(json, "key");
    index->expires = json_object_get(json, "expireAfterSeconds");
    if (!json_is_object(key)) {
        return index->expires
                   ? loader_fail(loader, "expireAfterSeconds",
                                 "put the index's fields in \"key\", like {\"key\": {\"at\": 1}, "
                                 "\"expireAfterSeconds\": 3600}")
                   : pattern_load(loader, json, true, &index->pattern);
    }
    if (!params_read(params, json, index, loader->error)) {
        return false;
    }
    if (!pattern_load(loader, key, true, &index->pattern)) {
        return loader_within(loader, "key");
    }
    const char *fault = index->expires ? expiry_fault(loader, index) : NULL;
    if (index->expires && !fault) {
        add_expiry(loader, index->pattern.fields->name, index->expire_after_seconds);
    }
    return !fault || loader_fail(loader, "expireAfterSeconds", "%s", fault);
}

/* A real collection's indexes are as they are, so what cannot be simulated is only noted. */
static void adopt_index(struct loader *loader, const struct index_spec *index)
{
    const char *field = index->pattern.fields->name;
    const char *fault = index->expires && !index->special ? expiry_fault(loader, index) : NULL;
    if (index->special) {
        collection_note(loader, arena_format(loader->arena,
                                             "The index that starts with \"%s\" is of a kind that "
                                             "is not simulated, so it costs nothing here.",
                                             field));
    } else if (fault) {
        collection_note(loader,
                        arena_format(loader->arena,
                                     "The index that starts with \"%s\" expires nothing here: %s.",
                                     field, fault));
    } else if (index->expires) {
        add_expiry(loader, field, index->expire_after_seconds);
    }
}

/* A time series expires by an option of the collection, and not by an index. */
static void index_time_field(struct loader *loader, struct exported_indexes *exported)
{
    struct collection_traits *traits = &exported->traits;
    struct key_field *time = arena_allocate(loader->arena, 1, sizeof *time);
    struct index_spec *all = arena_allocate(loader->arena, traits->index_count + 1, sizeof *all);
    memcpy(all, traits->indexes, traits->index_count * sizeof *all);
    time->name = traits->time_field;
    all[traits->index_count++] =
        (struct index_spec){.pattern = {time, 1, false},
                            .expires = true,
                            .expire_after_seconds = exported->expire_after_seconds};
    traits->indexes = all;
}

static bool indexes_import(struct loader *loader, json_t *collection)
{
    struct collection_spec *spec = loader->collection;
    const char *path = loader_file(loader, collection, "indexes");
    struct exported_indexes exported;
    if (!path || !catalog_read_indexes(path, loader->arena, &exported, loader->error)) {
        return false;
    }
    if (exported.traits.time_field && exported.expire_after_seconds >= 0) {
        index_time_field(loader, &exported);
    }
    const struct collection_traits *traits = &exported.traits;
    for (const struct index_spec *index = traits->indexes;
         index < traits->indexes + traits->index_count; index++) {
        for (size_t i = 0; !index->special && i < index->pattern.field_count; i++) {
            if (!loader->reading->source_path &&
                !field_find(loader, index->pattern.fields[i].name)) {
                return loader_within(loader, "indexes");
            }
        }
        adopt_index(loader, index);
    }
    if (!json_object_get(collection, "collated")) {
        spec->collated = traits->collated;
    }
    if (!spec->time_field) {
        spec->time_field = traits->time_field;
        spec->meta_field = traits->meta_field;
    }
    loader->reading->traits = *traits;
    return key_check(loader, traits) || loader_within(loader, "indexes");
}

static bool indexes_list(struct loader *loader, const json_t *list)
{
    size_t count = json_array_size(list);
    if (count > INDEXES_MAX) {
        return loader_fail(loader, "indexes", "too many; give at most %d, as MongoDB demands",
                           INDEXES_MAX);
    }
    struct index_spec *indexes = arena_allocate(loader->arena, count, sizeof *indexes);
    loader->reading->traits = (struct collection_traits){.indexes = indexes, .index_count = count};
    for (size_t i = 0; i < count; i++) {
        if (!index_load(loader, json_array_get(list, i), &indexes[i]) ||
            !key_check(loader,
                       &(struct collection_traits){.indexes = &indexes[i], .index_count = 1})) {
            return loader_within_list(loader, "indexes", i);
        }
    }
    return true;
}

bool indexes_load(struct loader *loader, json_t *collection)
{
    struct collection_spec *spec = loader->collection;
    struct collection_traits *traits = &loader->reading->traits;
    const json_t *given = json_object_get(collection, "indexes");
    bool valid =
        json_is_string(given) ? indexes_import(loader, collection) : indexes_list(loader, given);
    traits->time_field = spec->time_field;
    traits->meta_field = spec->meta_field;
    spec->indexes = ordinary_indexes(traits, loader->arena, &spec->index_count);
    return valid;
}
