#include "study/advise/subject.h"

#include "base/numbers.h"
#include "data/catalog/metadata.h"
#include "data/formats/dump_folder.h"
#include "study/advise/plan.h"
#include "study/advise/scale.h"
#include "study/load/source.h"
#include "study/usage.h"

#include <stdlib.h>
#include <string.h>

enum { SURVEYED_FIELDS_MAX = 24, SORTED_FIELDS_END = 256 };

int64_t subject_documents_in(const struct subject *subject, int64_t bytes)
{
    return max64(1, bytes / subject->file.mean_size_bytes);
}

int64_t subject_horizon_bytes(const struct subject *subject)
{
    return max64(subject->size_bytes, HORIZON_BYTES);
}

bool subject_allows(const struct subject *subject, const char *field, struct error *error)
{
    return source_check_field(subject->source, field, FIELD_IN_KEY,
                              subject->release->accepts_missing_key_fields, error);
}

const struct key_pattern *subject_present_key(const struct subject *subject)
{
    const struct collection_spec *existing = subject->request->existing;
    return existing && !existing->unsharded ? &existing->shard_key : NULL;
}

bool subject_has_key(const struct subject *subject, const struct key_pattern *key)
{
    const struct key_pattern *present = subject_present_key(subject);
    return present && present->field_count == key->field_count &&
           patterns_agree_for(*present, *key) == key->field_count;
}

/* A twin's indexes, with that of its shard key. */
static struct exported_indexes existing_indexes(struct subject *subject)
{
    const struct collection_spec *existing = subject->request->existing;
    size_t count = existing->index_count + !existing->unsharded;
    struct index_spec *indexes = arena_allocate(&subject->arena, count + 1, sizeof *indexes);
    for (size_t i = 0; i < count; i++) {
        bool is_own = i < existing->index_count;
        indexes[i].pattern = is_own ? existing->indexes[i] : existing->shard_key;
        indexes[i].collated = is_own && existing->collated;
    }
    return (struct exported_indexes){
        .traits = {.indexes = indexes, .index_count = count, .collated = existing->collated},
        .lists_indexes = true,
        .lists_options = true};
}

/* The user's word comes first, then the log's, then the file's name. */
static void find_name(struct subject *subject, const char *in_metadata)
{
    const char *namespace = subject->log ? subject->log->namespace : subject->request->namespace;
    const char *dot = namespace ? strchr(namespace, '.') : NULL;
    if (dot) {
        subject->name = (struct collection_name){
            arena_format(&subject->arena, "%.*s", (int)(dot - namespace), namespace), dot + 1};
        return;
    }
    const char *collection = namespace ? namespace : in_metadata;
    struct export_names names = export_names(subject->data_path, &subject->arena);
    subject->name.collection = collection;
    for (size_t i = names.count; i--;) {
        if (!collection || !strcmp(collection, names.readings[i].collection)) {
            subject->name = names.readings[i];
        }
    }
}

static bool read_catalog(struct subject *subject, struct error *error)
{
    const struct advise_request *request = subject->request;
    const char *path = request->indexes_path
                           ? request->indexes_path
                           : export_metadata_path(subject->data_path, &subject->arena);
    struct exported_indexes exported =
        request->existing && !path ? existing_indexes(subject) : (struct exported_indexes){0};
    if (path && !catalog_read_indexes(path, &subject->arena, &exported, error)) {
        return false;
    }
    find_name(subject, exported.collection);
    subject->indexes_known = exported.lists_indexes;
    subject->options_known = exported.lists_options;
    subject->collection = exported.traits;

    size_t listed = exported.traits.index_count;
    size_t count = listed + json_array_size(request->unique_indexes);
    struct index_spec *indexes = arena_allocate(&subject->arena, count, sizeof *indexes);
    for (size_t i = 0; i < count; i++) {
        indexes[i] =
            i < listed ? exported.traits.indexes[i]
                       : unique_index_from_json(json_array_get(request->unique_indexes, i - listed),
                                                exported.traits.collated, &subject->arena);
    }
    subject->collection.indexes = indexes;
    subject->collection.index_count = count;
    return true;
}

static void list_simulated_indexes(struct subject *subject)
{
    size_t told, assumed = 0;
    const struct key_pattern *own = ordinary_indexes(&subject->collection, &subject->arena, &told);
    const struct key_pattern *needed = subject->log && !subject->indexes_known
                                           ? usage_indexes(subject->log, &subject->arena, &assumed)
                                           : NULL;
    subject->index_count = (size_t)min64((int64_t)(told + assumed), INDEXES_MAX);
    subject->indexes = arena_allocate(&subject->arena, subject->index_count, sizeof *own);
    for (size_t i = 0; i < subject->index_count; i++) {
        subject->indexes[i] = needed && i >= told ? needed[i - told] : own[i];
        subject->indexes[i].unique = false; /* so that a refused key can be simulated too */
    }
}

static void add_field(struct subject *subject, size_t *capacity, const char *name)
{
    for (size_t i = 0; i < subject->field_count; i++) {
        if (!strcmp(subject->fields[i], name)) {
            return;
        }
    }
    subject->fields =
        memory_reserve(subject->fields, capacity, subject->field_count + 1, sizeof name);
    subject->fields[subject->field_count++] = name;
}

static void add_fields(struct subject *subject, size_t *capacity, struct key_pattern pattern)
{
    for (size_t i = 0; i < pattern.field_count; i++) {
        add_field(subject, capacity, pattern.fields[i].name);
    }
}

/* With a log, only a field that queries or indexes name could beat a hashed _id. A time series
 * cannot have that key, so its meta field is always looked at. */
static bool read_documents(struct subject *subject, struct error *error)
{
    const struct advise_request *request = subject->request;
    size_t capacity = 0;
    add_field(subject, &capacity, "_id");
    for (size_t i = 0; i < json_array_size(request->keys); i++) {
        add_fields(subject, &capacity,
                   pattern_from_json(json_array_get(request->keys, i), &subject->arena));
    }
    for (size_t i = 0; i < subject->index_count; i++) {
        add_fields(subject, &capacity, subject->indexes[i]);
    }
    for (size_t i = 0; i < subject->collection.index_count; i++) {
        if (subject->collection.indexes[i].pattern.unique) {
            add_fields(subject, &capacity, subject->collection.indexes[i].pattern);
        }
    }
    for (size_t i = 0; subject->log && i < subject->log->field_count; i++) {
        add_field(subject, &capacity, subject->log->fields[i]);
    }
    for (size_t i = 0; subject->log && i < subject->log->operation_count; i++) {
        const char *sort = subject->log->operations[i].sort;
        if (sort && subject->field_count < SORTED_FIELDS_END) {
            add_field(subject, &capacity, sort);
        }
    }
    const char *time_field = subject->collection.time_field;
    if (time_field) {
        add_field(subject, &capacity, time_field);
    }
    if ((!subject->log || time_field) && !request->only_given_keys) {
        size_t count;
        const char **names = source_survey(subject->data_path, &subject->arena, &count, error);
        if (!names) {
            return false;
        }
        for (size_t i = 0, taken = 0; i < count && taken < SURVEYED_FIELDS_MAX; i++) {
            if (!time_field || is_meta_path(&subject->collection, names[i])) {
                add_field(subject, &capacity, names[i]);
                taken++;
            }
        }
    }
    subject->source = inputs_source(subject->inputs, subject->data_path, subject->fields,
                                    subject->field_count, error);
    if (subject->source) {
        subject->file = source_summarize(subject->source);
    }
    if (request->existing) { /* Its sample has only some fields. */
        subject->file.mean_size_bytes = request->existing->document_size_bytes;
    }
    return subject->source;
}

/* A field that no document of the file has may be an array in others. */
static void mark_multikey_indexes(struct subject *subject)
{
    struct index_spec *indexes = (struct index_spec *)subject->collection.indexes;
    for (struct index_spec *index = indexes; index < indexes + subject->collection.index_count;
         index++) {
        for (size_t i = 0; !index->special && i < index->pattern.field_count; i++) {
            index->multikey |= !source_check_field(subject->source, index->pattern.fields[i].name,
                                                   FIELD_IN_KEY, true, &(struct error){0});
        }
    }
}

/* The user's settings may change the release, the shards, the chunk size and the hardware. */
static bool read_cluster(struct subject *subject, struct error *error)
{
    const struct key_pattern key = {&(struct key_field){.name = "_id"}, 1, false};
    struct draft draft;
    struct loaded_scenario loaded = {0};
    struct source_setting setting = {0};
    bool ok = plan_trial(subject, &key, 0, &draft, error) &&
              scenario_load(&draft, subject->inputs, &loaded, error) &&
              source_part_read(json_object_get(loaded.resolved, "collection"), &setting, error);
    subject->part = setting.part;
    const struct cluster_spec *cluster = &loaded.scenario.cluster;
    subject->release = cluster->release;
    subject->shards = cluster->shard_count;
    subject->chunk_size_bytes = cluster->chunk_size_bytes;
    subject->cache_bytes = (int64_t)cluster->hardware.cache_bytes;
    loaded_scenario_finish(&loaded);
    draft_finish(&draft);
    return ok;
}

/* At full size, as a scale model cannot show how large one value gets. Only a size that the
 * user gives is evidence of what the file is. */
static void grow_documents(struct subject *subject)
{
    int64_t loaded = subject_documents_in(subject, subject->request->loaded_bytes);
    int64_t judged = subject_documents_in(subject, subject->size_bytes);
    bool preloaded = loaded > subject->file.document_count;
    struct source_setting setting = {
        .bound = subject_documents_in(subject, subject_horizon_bytes(subject)),
        .expected = judged,
        .existing = preloaded ? loaded : judged,
        .preloaded = preloaded,
        .part = subject->part,
        .logs = &subject->log,
        .log_count = subject->log != NULL,
    };
    subject->grown = source_grow(subject->source, &setting, &subject->arena);
}

bool subject_init(struct subject *subject, const struct advise_request *request,
                  struct error *error)
{
    *subject = (struct subject){
        .request = request, .inputs = inputs_create(), .shards = request->shards, .scale = 1};
    subject->data_path =
        export_resolve(request->data_path, request->namespace, &subject->arena, error);
    if (!subject->data_path) {
        return false;
    }
    if (request->log_path) {
        subject->log = inputs_log(subject->inputs, request->log_path, request->namespace,
                                  subject->data_path, error);
    }
    if ((request->log_path && !subject->log) || !read_catalog(subject, error)) {
        return false;
    }
    list_simulated_indexes(subject);
    if (!read_documents(subject, error)) {
        return false;
    }
    mark_multikey_indexes(subject);
    subject->recorded = source_documents(subject->source, 0, &subject->arena);
    if (!read_cluster(subject, error)) {
        return false;
    }
    scale_choose(subject);
    grow_documents(subject);
    return true;
}

void subject_finish(struct subject *subject)
{
    free(subject->fields);
    arena_finish(&subject->arena);
    inputs_destroy(subject->inputs);
}
