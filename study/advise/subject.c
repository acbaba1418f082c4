#include "study/advise/subject.h"

#include "base/numbers.h"
#include "data/catalog/metadata.h"
#include "study/advise/plan.h"
#include "study/advise/usage.h"

#include <stdlib.h>
#include <string.h>

enum {
    SURVEYED_FIELDS_MAX = 24,
    CHUNKS_PER_SHARD = 64,
    /* A scale model keeps at least this many documents, in all and in a chunk. */
    MODEL_DOCUMENTS_MIN = 1000000,
    MODEL_CHUNK_DOCUMENTS_MIN = 1000,
    /* Past this many documents it makes do with fewer chunks on each shard. */
    MODEL_DOCUMENTS_MANY = 5000000,
    MODEL_CHUNKS_PER_SHARD_MIN = 16,
};

int64_t subject_documents_in(const struct subject *subject, int64_t bytes)
{
    return max64(1, bytes / subject->file.mean_size_bytes);
}

int64_t subject_horizon_bytes(const struct subject *subject)
{
    return max64(subject->size_bytes, HORIZON_BYTES);
}

bool subject_allows(const struct subject *subject, const struct key_field *field,
                    struct error *error)
{
    return source_check_field(subject->source, field->name,
                              field->hashed ? FIELD_IN_HASHED_KEY : FIELD_IN_KEY,
                              subject->release->accepts_missing_key_fields, error);
}

static void add_index(struct subject *subject, struct key_pattern index)
{
    subject->indexes = memory_reserve(subject->indexes, &subject->index_capacity,
                                      subject->index_count + 1, sizeof index);
    subject->indexes[subject->index_count++] = index;
}

static bool read_indexes(struct subject *subject, struct error *error)
{
    const struct advise_request *request = subject->request;
    const char *path = request->indexes_path
                           ? request->indexes_path
                           : catalog_metadata_path(request->data_path, &subject->arena);
    struct exported_indexes exported = {0};
    if (path && !catalog_read_indexes(path, &subject->arena, &exported, error)) {
        return false;
    }
    subject->indexes_known = path;
    for (size_t i = 0; i < exported.index_count; i++) {
        add_index(subject, exported.indexes[i]);
    }
    for (size_t i = 0; i < json_array_size(request->unique_indexes); i++) {
        add_index(subject,
                  pattern_from_json(json_array_get(request->unique_indexes, i), &subject->arena));
        subject->indexes[subject->index_count - 1].unique = true;
    }
    if (!path && subject->log) {
        size_t count;
        const struct key_pattern *assumed = usage_indexes(subject->log, &subject->arena, &count);
        for (size_t i = 0; i < count; i++) {
            add_index(subject, assumed[i]);
        }
    }
    return true;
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

/* With a log, only a field that queries or indexes name could beat a hashed _id. */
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
    for (size_t i = 0; subject->log && i < subject->log->field_count; i++) {
        add_field(subject, &capacity, subject->log->fields[i]);
    }
    if (!subject->log && !request->only_given_keys) {
        size_t count;
        const char **names = source_survey(request->data_path, &subject->arena, &count, error);
        if (!names) {
            return false;
        }
        for (size_t i = 0; i < count && i < SURVEYED_FIELDS_MAX; i++) {
            add_field(subject, &capacity, names[i]);
        }
    }
    subject->source = inputs_source(subject->inputs, request->data_path, subject->fields,
                                    subject->field_count, error);
    if (subject->source) {
        subject->file = source_summarize(subject->source);
    }
    return subject->source;
}

/* The user's settings may change the release, the shards and the chunk size. */
static bool read_cluster(struct subject *subject, struct error *error)
{
    const struct key_pattern key = {&(struct key_field){.name = "_id"}, 1, false};
    struct draft draft;
    struct loaded_scenario loaded = {0};
    bool ok = plan_draft(subject, &key, &draft, error) &&
              scenario_load(&draft, subject->inputs, &loaded, error);
    subject->release = loaded.scenario.cluster.release;
    subject->shards = loaded.scenario.cluster.shard_count;
    subject->chunk_size_bytes = loaded.scenario.cluster.chunk_size_bytes;
    loaded_scenario_finish(&loaded);
    draft_finish(&draft);
    return ok;
}

/* What the balancer does depends on sizes counted in chunks, so both may shrink together. Once
 * chunks can shrink no further, their number may, down to where it starts to matter. */
static void choose_size(struct subject *subject)
{
    const struct advise_request *request = subject->request;
    subject->size_bytes =
        request->size_bytes ? request->size_bytes
                            : max64(subject->shards * CHUNKS_PER_SHARD * subject->chunk_size_bytes,
                                    subject->file.document_count * subject->file.mean_size_bytes);
    int64_t documents = subject_documents_in(subject, subject->size_bytes);
    int64_t documents_min = max64(MODEL_DOCUMENTS_MIN, subject->file.document_count);
    int64_t chunk_min = max64(MIB, MODEL_CHUNK_DOCUMENTS_MIN * subject->file.mean_size_bytes);
    int64_t chunk = subject->chunk_size_bytes;
    while (!request->full_scale && documents / (2 * subject->scale) >= documents_min) {
        int64_t chunks_left = subject->size_bytes / (2 * subject->scale) / chunk / subject->shards;
        bool many = documents / subject->scale > MODEL_DOCUMENTS_MANY;
        if (chunk / 2 >= chunk_min) {
            chunk /= 2;
        } else if (chunks_left < (many ? MODEL_CHUNKS_PER_SHARD_MIN : CHUNKS_PER_SHARD)) {
            break;
        }
        subject->scale *= 2;
    }
    subject->model_chunk_bytes = chunk;
}

bool subject_init(struct subject *subject, const struct advise_request *request,
                  struct error *error)
{
    *subject = (struct subject){
        .request = request, .inputs = inputs_create(), .shards = request->shards, .scale = 1};
    if (request->log_path) {
        subject->log = inputs_log(subject->inputs, request->log_path, request->namespace,
                                  request->data_path, error);
    }
    if ((request->log_path && !subject->log) || !read_indexes(subject, error) ||
        !read_documents(subject, error)) {
        return false;
    }
    subject->recorded = source_documents(subject->source, 0, &subject->arena);
    if (!read_cluster(subject, error)) {
        return false;
    }
    choose_size(subject);
    subject->grown = source_documents(subject->source,
                                      subject_documents_in(subject, subject_horizon_bytes(subject)),
                                      &subject->arena);
    return true;
}

void subject_finish(struct subject *subject)
{
    free(subject->fields);
    free(subject->indexes);
    arena_finish(&subject->arena);
    inputs_destroy(subject->inputs);
}
