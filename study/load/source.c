/* Reads `collection.source`, once the rest of the scenario has said which fields matter. */
#include "models/documents/generated.h"
#include "study/json/file.h"
#include "study/load/inputs.h"
#include "study/load/loader.h"

static void want_pattern(json_t *wanted, const struct key_pattern *pattern)
{
    for (size_t i = 0; i < pattern->field_count; i++) {
        json_object_set_new(wanted, pattern->fields[i].name, json_true());
    }
}

static const struct source *open_source(struct loader *loader)
{
    const struct scenario *scenario = loader->scenario;
    json_t *wanted = json_copy(loader->filtered_fields);
    want_pattern(wanted, &scenario->collection.shard_key);
    for (size_t i = 0; i < scenario->collection.index_count; i++) {
        want_pattern(wanted, &scenario->collection.indexes[i]);
    }
    for (size_t i = 0; i < scenario->phase_count; i++) {
        const struct replay *log = scenario->phases[i].load.replay;
        for (size_t field = 0; log && field < log->field_count; field++) {
            json_object_set_new(wanted, log->fields[field], json_true());
        }
    }
    const char **names = arena_allocate(loader->arena, json_object_size(wanted), sizeof *names);
    size_t count = 0;
    for (void *entry = json_object_iter(wanted); entry;
         entry = json_object_iter_next(wanted, entry)) {
        names[count++] = arena_format(loader->arena, "%s", json_object_iter_key(entry));
    }
    json_decref(wanted);
    return inputs_source(loader->inputs, loader->source_path, names, count, loader->error);
}

static bool check_fields(struct loader *loader, const struct source *source)
{
    const struct key_pattern *key = &loader->scenario->collection.shard_key;
    for (const struct key_field *field = key->fields; field < key->fields + key->field_count;
         field++) {
        if (!source_check_field(
                source, field->name, field->hashed ? FIELD_IN_HASHED_KEY : FIELD_IN_KEY,
                loader->scenario->cluster.release->accepts_missing_key_fields, loader->error)) {
            return loader_within(loader, "collection.shard_key");
        }
    }
    const char *name;
    json_t *phase;
    json_object_foreach(loader->filtered_fields, name, phase)
    {
        if (!source_check_field(source, name, FIELD_IN_FILTER, true, loader->error)) {
            return loader_within_list(loader, "phases", (size_t)json_integer_value(phase));
        }
    }
    return true;
}

/* An insert without a count takes the rest of the file, or as much again if none is left. */
static void count_documents(struct loader *loader, json_t *collection, int64_t recorded)
{
    struct collection_spec *spec = &loader->scenario->collection;
    const json_t *phases = json_object_get(loader->loaded->resolved, "phases");
    int64_t stored = spec->preloaded_documents;
    bool inserts = false;
    for (size_t i = 0; i < loader->scenario->phase_count; i++) {
        struct phase_spec *phase = &loader->phases[i];
        if (phase->kind != PHASE_INSERT) {
            continue;
        }
        if (!phase->load.total && !phase->duration_ns) {
            phase->load.total = stored < recorded ? recorded - stored : recorded;
            json_object_set_new(json_array_get(phases, i), "documents",
                                json_integer(phase->load.total));
        }
        stored += phase->load.total;
        inserts = true;
    }
    if (!inserts && !json_object_get(collection, "preloaded")) {
        spec->preloaded_documents = recorded;
        json_object_set_new(collection, "preloaded", json_integer(recorded));
    }
}

bool source_load(struct loader *loader, json_t *collection)
{
    if (!loader->source_path) {
        return true;
    }
    loader->source = open_source(loader);
    if (!loader->source) {
        return loader_within(loader, "collection.source");
    }
    struct source_summary summary = source_summarize(loader->source);
    loader->scenario->collection.document_size_bytes = summary.mean_size_bytes;
    count_documents(loader, collection, summary.document_count);
    return check_fields(loader, loader->source);
}

void source_attach(struct loader *loader)
{
    int64_t bound = documents_bound(loader->scenario);
    struct collection_spec *spec = &loader->scenario->collection;
    /* An exported table covers the keys of the whole collection, of which the file is a sample. */
    int64_t population = spec->chunk_count ? spec->preloaded_documents : 0;
    spec->source = source_documents_as_sample(loader->source, population, bound, loader->arena);
    const char *note =
        source_growth_note(loader->source, documents_expected(loader->scenario), loader->arena);
    if (note) {
        json_array_append_new(loader->loaded->notes, json_text(note));
    }
}
