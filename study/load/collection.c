#include "data/catalog/metadata.h"
#include "models/key_rules.h"
#include "study/json/file.h"
#include "study/load/loader.h"

#include <string.h>

/* clang-format off */
static const struct section time_series_section = {
    "timeseries",
    "Makes the collection a time series, which limits its shard key and its writes. Each "
    "measurement is simulated as a document.",
    (const struct param[]){
        {"timeField", TEXT_AT(struct collection_spec, time_field), .required = true,
         .help = "The field that holds a measurement's time."},
        {"metaField", TEXT_AT(struct collection_spec, meta_field),
         .help = "The field that says where it comes from."},
        {0},
    },
};

const struct section collection_section = {
    "collection",
    "The one sharded collection. `_id` and the shard key are always indexed.",
    (const struct param[]){
        {"shard_key", FORMS(FORM_OBJECT), .required = true,
         .help = "As MongoDB writes it, such as {\"Month\": 1, \"Label\": 1} or {\"_id\": "
                 "\"hashed\"}."},
        {"unique", FLAG_AT(struct collection_spec, shard_key.unique), .preset = "false",
         .help = "Whether the shard key's index is unique."},
        {"indexes", FORMS(FORM_TEXT | FORM_LIST), .preset = "[]",
         .help = "Other indexes, each like {\"user\": 1, \"at\": -1} or {\"key\": {...}, "
                 "\"unique\": true}; or the metadata file of a dump."},
        {"collated", FLAG_AT(struct collection_spec, collated),
         .help = "Whether it has a default collation, under which a router cannot target by a "
                 "string. A dump's metadata says so by itself."},
        {"timeseries", FORMS(FORM_OBJECT), .section = &time_series_section,
         .help = "As for createCollection. A dump's metadata says so by itself."},
        {"source", FORMS(FORM_TEXT),
         .help = "A file of real documents, in place of `fields` and `document_size`."},
        {"source_part", FORMS(FORM_TEXT),
         .help = "Which part of a larger collection the `source` is: `sample` (from all over), "
                 "`start` or `end`. By default, `auto`, the evidence decides."},
        {"document_size", BYTES_AT(struct collection_spec, document_size_bytes), .min = "16B",
         .max = "16MiB",
         .help = "The whole BSON size; 256B by default."},
        {"fields", FORMS(FORM_MAP), .section = &field_section,
         .help = "A generator for each field. `_id` is a rising ObjectId unless it has one."},
        {"preloaded", COUNT_AT(struct collection_spec, preloaded_documents), .min = "0",
         .max = "1e11",
         .help = "Documents that are there at the start. By default none, or all of a `source` if "
                 "no phase is an `insert`."},
        {"initial_chunks", COUNT_AT(struct collection_spec, initial_chunk_count), .min = "1",
         .max = "1e6",
         .help = "`numInitialChunks`, for a key that starts with a hashed field."},
        {"chunks", FORMS(FORM_TEXT | FORM_LIST), .section = &chunk_section,
         .help = "The routing table to start from, or a file exported from config.chunks."},
        {"zones", FORMS(FORM_LIST), .section = &zone_section,
         .help = "Ranges of keys that must live on certain shards."},
        {0},
    },
};
/* clang-format on */

static bool key_field_load(struct loader *loader, json_t *pattern, bool may_descend,
                           struct key_field *field)
{
    const json_t *order = json_object_get(pattern, field->name);
    double direction = json_number_value(order);
    field->hashed = json_is_string(order) && strcasecmp(json_string_value(order), "hashed") == 0;
    if (!field->hashed && direction != 1 && !(may_descend && direction == -1)) {
        return error_input(loader->error, "write 1%s or \"hashed\"", may_descend ? ", -1" : "");
    }
    json_object_set_new(pattern, field->name,
                        field->hashed ? json_string("hashed")
                                      : json_integer((json_int_t)direction));
    return loader->source_path || field_find(loader, field->name);
}

static bool pattern_load(struct loader *loader, json_t *json, bool may_descend,
                         struct key_pattern *pattern)
{
    size_t count = json_object_size(json);
    if (count == 0 || count > KEY_FIELDS_MAX) {
        return error_input(loader->error, "name from 1 to %d fields, like {\"user\": 1}",
                           KEY_FIELDS_MAX);
    }
    struct key_field *field = arena_allocate(loader->arena, count, sizeof *field);
    pattern->fields = field;
    pattern->field_count = count;
    int hashed = 0;
    for (void *entry = json_object_iter(json); entry;
         entry = json_object_iter_next(json, entry), field++) {
        field->name = json_object_iter_key(entry);
        if (!key_field_load(loader, json, may_descend, field)) {
            return loader_within(loader, field->name);
        }
        hashed += field->hashed;
    }
    const struct release *release = loader->scenario->cluster.release;
    if (hashed > 1) {
        return error_input(loader->error,
                           "MongoDB hashes at most one field of a key; write 1 for the others");
    }
    if (hashed && count > 1 && !release->compound_hashed_keys) {
        return error_input(loader->error,
                           "MongoDB %s has no compound hashed keys; hash one field alone, or set a "
                           "later cluster.mongodb",
                           release->name);
    }
    if (hashed && pattern->unique) {
        return error_input(loader->error, "a hashed index cannot be unique; remove \"unique\"");
    }
    return true;
}

static bool index_load(struct loader *loader, json_t *json, struct key_pattern *index)
{
    static const struct param params[] = {
        {"key", FORMS(FORM_OBJECT)},
        {"unique", FLAG_AT(struct key_pattern, unique), .preset = "false"},
        {"name", FORMS(FORM_TEXT)},
        {"v", FORMS(FORM_NUMBER)},
        {0},
    };
    json_t *key = json_object_get(json, "key");
    if (!json_is_object(key)) {
        return pattern_load(loader, json, true, index);
    }
    return params_read(params, json, index, loader->error) &&
           (pattern_load(loader, key, true, index) || loader_within(loader, "key"));
}

static bool check_key(struct loader *loader, const struct collection_traits *traits)
{
    const struct release *release = loader->scenario->cluster.release;
    struct key_refusal refusal = key_refusal_of(&loader->collection->shard_key, traits, release);
    return !refusal.fault ||
           error_input(loader->error, "MongoDB refuses this shard key, as %s",
                       key_refusal_reason(refusal, traits, release, loader->arena));
}

static bool check_index(struct loader *loader, const struct key_pattern *index)
{
    return check_key(loader,
                     &(struct collection_traits){.indexes = &(struct index_spec){.pattern = *index},
                                                 .index_count = 1});
}

static void note_unsimulated(struct loader *loader, const struct collection_traits *traits)
{
    for (const struct index_spec *index = traits->indexes;
         index < traits->indexes + traits->index_count; index++) {
        if (index->expires || index->special) {
            json_array_append_new(
                loader->loaded->notes,
                json_text(arena_format(loader->arena, "The index that starts with \"%s\" %s.",
                                       index->pattern.fields[0].name,
                                       index->expires
                                           ? "expires documents, but here they all stay"
                                           : "is of a kind that is not simulated, so it costs "
                                             "nothing here")));
        }
    }
}

static bool indexes_import(struct loader *loader, json_t *collection)
{
    struct collection_spec *spec = loader->collection;
    const char *path = loader_file(loader, collection, "indexes");
    struct exported_indexes exported;
    if (!path || !catalog_read_indexes(path, loader->arena, &exported, loader->error)) {
        return false;
    }
    spec->indexes = exported.indexes;
    spec->index_count = exported.index_count;
    for (const struct key_pattern *index = spec->indexes; index < spec->indexes + spec->index_count;
         index++) {
        for (size_t i = 0; i < index->field_count; i++) {
            if (!loader->source_path && !field_find(loader, index->fields[i].name)) {
                return loader_within(loader, "indexes");
            }
        }
    }
    if (!json_object_get(collection, "collated")) {
        spec->collated = exported.traits.collated;
    }
    if (!spec->time_field) {
        spec->time_field = exported.traits.time_field;
        spec->meta_field = exported.traits.meta_field;
    }
    note_unsimulated(loader, &exported.traits);
    return check_key(loader, &exported.traits) || loader_within(loader, "indexes");
}

static bool time_series_load(struct loader *loader, json_t *options)
{
    struct collection_spec *spec = loader->collection;
    return params_read(time_series_section.params, options, spec, loader->error) &&
           check_key(loader, &(struct collection_traits){.time_field = spec->time_field,
                                                         .meta_field = spec->meta_field});
}

static bool indexes_load(struct loader *loader, json_t *collection)
{
    const json_t *list = json_object_get(collection, "indexes");
    if (json_is_string(list)) {
        return indexes_import(loader, collection);
    }
    size_t count = json_array_size(list);
    if (count > INDEXES_MAX) {
        return loader_fail(loader, "indexes", "too many; give at most %d, as MongoDB demands",
                           INDEXES_MAX);
    }
    struct key_pattern *indexes = arena_allocate(loader->arena, count, sizeof *indexes);
    loader->collection->indexes = indexes;
    loader->collection->index_count = count;
    for (size_t i = 0; i < count; i++) {
        if (!index_load(loader, json_array_get(list, i), &indexes[i]) ||
            !check_index(loader, &indexes[i])) {
            return loader_within_list(loader, "indexes", i);
        }
    }
    return true;
}

static bool documents_load(struct loader *loader, json_t *collection)
{
    if (!json_object_get(collection, "source")) {
        return fields_load(loader, json_object_get(collection, "fields")) ||
               loader_within(loader, "fields");
    }
    const char *clash = json_object_get(collection, "fields")          ? "fields"
                        : json_object_get(collection, "document_size") ? "document_size"
                                                                       : NULL;
    if (clash) {
        return loader_fail(loader, clash,
                           "the documents come from \"source\", with their own fields and sizes; "
                           "remove one of the two keys");
    }
    loader->source_path = loader_file(loader, collection, "source");
    return loader->source_path != NULL;
}

bool collection_load(struct loader *loader, json_t *collection)
{
    struct collection_spec *spec = loader->collection;
    if (!json_object_get(collection, "source")) {
        params_preset(collection, "document_size", json_string("256B"));
        params_preset(collection, "fields", json_object());
    }
    if (!params_read(collection_section.params, collection, spec, loader->error) ||
        !documents_load(loader, collection)) {
        return false;
    }
    if (!pattern_load(loader, json_object_get(collection, "shard_key"), false, &spec->shard_key)) {
        return loader_within(loader, "shard_key");
    }
    if (spec->initial_chunk_count && !spec->shard_key.fields[0].hashed) {
        return loader_fail(loader, "initial_chunks",
                           "it needs a key that starts with a hashed field; use \"chunks\" or a "
                           "split phase instead");
    }
    json_t *time_series = json_object_get(collection, "timeseries");
    if (time_series && !time_series_load(loader, time_series)) {
        return loader_within(loader, "timeseries");
    }
    return indexes_load(loader, collection);
}
