#include "study/load/loader.h"

#include <string.h>

struct measured {
    double query, insert, update, delete, growth;
};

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

static const struct section measured_section = {
    "measured",
    "What `snapshot` saw a collection do in a second. `what-if` takes its loads from it.",
    (const struct param[]){
        {"query", REAL_AT(struct measured, query), .min = "0", .help = "Reads."},
        {"insert", REAL_AT(struct measured, insert), .min = "0", .help = "Inserted documents."},
        {"update", REAL_AT(struct measured, update), .min = "0", .help = "Updates."},
        {"delete", REAL_AT(struct measured, delete), .min = "0", .help = "Deletes."},
        {"growth", REAL_AT(struct measured, growth), .help = "Documents gained, less those lost."},
        {0},
    },
};

const struct section collection_section = {
    "collection",
    "The lone `collection`, or an entry of `collections`. `_id` and the shard key are always indexed.",
    (const struct param[]){
        {"shard_key", FORMS(FORM_OBJECT),
         .help = "As MongoDB writes it, such as {\"Month\": 1, \"Label\": 1} or {\"_id\": "
                 "\"hashed\"}. Without one, the collection is unsharded."},
        {"unique", FLAG_AT(struct collection_spec, shard_key.unique), .preset = "false",
         .help = "Whether the shard key's index is unique."},
        {"indexes", FORMS(FORM_TEXT | FORM_LIST), .preset = "[]",
         .help = "Other indexes, each like {\"user\": 1, \"at\": -1} or {\"key\": {...}, "
                 "\"unique\": true} or {\"key\": {...}, \"expireAfterSeconds\": 3600}; or the "
                 "metadata file of a dump."},
        {"collated", FLAG_AT(struct collection_spec, collated),
         .help = "Whether it has a default collation, under which a router cannot target by a "
                 "string. A dump's metadata says so by itself."},
        {"timeseries", FORMS(FORM_OBJECT), .section = &time_series_section,
         .help = "As for createCollection. A dump's metadata says so by itself."},
        {"source", FORMS(FORM_TEXT),
         .help = "A file of real documents, in place of `fields`."},
        {"source_part", FORMS(FORM_TEXT),
         .help = "Which part of a larger collection the `source` is: `sample` (from all over), "
                 "`start` or `end`. By default, `auto`, the evidence decides."},
        {"document_size", BYTES_AT(struct collection_spec, document_size_bytes), .min = "16B",
         .max = "16MiB",
         .help = "The whole BSON size; 256B by default. Give it with a `source` that holds only "
                 "some of the fields."},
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
        {"census", FORMS(FORM_TEXT),
         .help = "A file from `snapshot`, with the chunks and what they hold. It takes the place "
                 "of `chunks`, `preloaded` and the generators of the key's fields."},
        {"census_values", FLAG_AT(struct collection_spec, census_has_values),
         .help = "False if the census has ranks in place of the real keys."},
        {"rising", FLAG_AT(struct collection_spec, rising),
         .help = "With a `census`: whether new keys lie above all the old ones."},
        {"orphans", FORMS(FORM_OBJECT),
         .help = "Orphaned documents at the start, by shard, like {\"shard02\": 5000}."},
        {"shard", FORMS(FORM_TEXT),
         .help = "Where an unsharded collection starts, if not on its database's primary."},
        {"measured", FORMS(FORM_OBJECT), .section = &measured_section,
         .help = "Its rates on a real cluster."},
        {"zones", FORMS(FORM_LIST), .section = &zone_section,
         .help = "Ranges of keys that must live on certain shards."},
        {"chunk_size", BYTES_AT(struct collection_spec, chunk_size_bytes), .min = "1KiB",
         .max = "1TiB",
         .help = "Its own, in place of the cluster's."},
        {"balance", FLAG_AT(struct collection_spec, no_balance),
         .help = "With false the balancer leaves it alone, even on a draining shard (`noBalance`)."},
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
    return loader->reading->source_path || field_find(loader, field->name);
}

bool pattern_load(struct loader *loader, json_t *json, bool may_descend,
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

bool key_check(struct loader *loader, const struct collection_traits *traits)
{
    const struct release *release = loader->scenario->cluster.release;
    struct key_refusal refusal = key_refusal_of(&loader->collection->shard_key, traits, release);
    return !refusal.fault || loader->collection->unsharded ||
           error_input(loader->error, "MongoDB refuses this shard key, as %s",
                       key_refusal_reason(refusal, traits, release, loader->arena));
}

static bool time_series_load(struct loader *loader, json_t *options)
{
    struct collection_spec *spec = loader->collection;
    return params_read(time_series_section.params, options, spec, loader->error) &&
           key_check(loader, &(struct collection_traits){.time_field = spec->time_field,
                                                         .meta_field = spec->meta_field});
}

static bool documents_load(struct loader *loader, json_t *collection)
{
    if (!json_object_get(collection, "source")) {
        return fields_load(loader, json_object_get(collection, "fields")) ||
               loader_within(loader, "fields");
    }
    if (json_object_get(collection, "fields")) {
        return loader_fail(loader, "fields",
                           "the documents come from \"source\", with their own fields; "
                           "remove one of the two keys");
    }
    loader->reading->source_path = loader_file(loader, collection, "source");
    return loader->reading->source_path != NULL;
}

static bool leave_unsharded(struct loader *loader, const json_t *collection)
{
    static const char *const keys[] = {"initial_chunks", "chunks", "zones",   "chunk_size",
                                       "balance",        "census", "orphans", NULL};
    static const struct key_field id = {.name = "_id"};
    struct collection_spec *spec = loader->collection;
    const char *const *key = keys;
    while (*key && !json_object_get(collection, *key)) {
        key++;
    }
    if (*key || spec->shard_key.unique) {
        return loader_fail(loader, *key ? *key : "unique",
                           "only a sharded collection has this; add a \"shard_key\", or remove it");
    }
    spec->unsharded = true;
    spec->shard_key = (struct key_pattern){&id, 1, false};
    return true;
}

static bool sharding_load(struct loader *loader, json_t *collection)
{
    struct collection_spec *spec = loader->collection;
    json_t *key = json_object_get(collection, "shard_key");
    if (!key) {
        return leave_unsharded(loader, collection);
    }
    if (json_object_get(collection, "shard")) {
        return loader_fail(loader, "shard", "only an unsharded collection has this; remove it");
    }
    if (!pattern_load(loader, key, false, &spec->shard_key)) {
        return loader_within(loader, "shard_key");
    }
    if (spec->initial_chunk_count && !spec->shard_key.fields[0].hashed) {
        return loader_fail(loader, "initial_chunks",
                           "it needs a key that starts with a hashed field; use \"chunks\" or a "
                           "split phase instead");
    }
    spec->no_balance = json_is_false(json_object_get(collection, "balance"));
    return !spec->chunk_size_bytes ||
           feature_check(loader, FEATURE_OWN_CHUNK_SIZE, "give a collection its own chunk size") ||
           loader_within(loader, "chunk_size");
}

bool collection_load(struct loader *loader, json_t *collection)
{
    struct collection_spec *spec = loader->collection;
    if (!json_object_get(collection, "source")) {
        params_preset(collection, "document_size", json_string("256B"));
        params_preset(collection, "fields", json_object());
    }
    spec->census_has_values = true;
    if (!params_read(collection_section.params, collection, spec, loader->error) ||
        !documents_load(loader, collection) || !sharding_load(loader, collection)) {
        return false;
    }
    json_t *measured = json_object_get(collection, "measured");
    if (measured &&
        !params_read(measured_section.params, measured, &(struct measured){0}, loader->error)) {
        return loader_within(loader, "measured");
    }
    json_t *time_series = json_object_get(collection, "timeseries");
    if (time_series && !time_series_load(loader, time_series)) {
        return loader_within(loader, "timeseries");
    }
    return indexes_load(loader, collection);
}
