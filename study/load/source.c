/* Reads `collection.source`, once the rest of the scenario has said which fields matter. */
#include "study/load/source.h"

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
    want_pattern(wanted, &scenario->collections[0].shard_key);
    for (size_t i = 0; i < scenario->collections[0].index_count; i++) {
        want_pattern(wanted, &scenario->collections[0].indexes[i]);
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
    const struct key_pattern *key = &loader->collection->shard_key;
    for (const struct key_field *field = key->fields; field < key->fields + key->field_count;
         field++) {
        if (!source_check_field(source, field->name, FIELD_IN_KEY,
                                loader->scenario->cluster.release->accepts_missing_key_fields,
                                loader->error)) {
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
    struct collection_spec *spec = loader->collection;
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

bool source_part_read(json_t *collection, struct source_setting *setting, struct error *error)
{
    const struct param part = {
        "source_part", CHOICE_AT(struct source_setting, part, "auto", "sample", "start", "end")};
    return param_read(&part, collection, setting, error);
}

bool source_load(struct loader *loader, json_t *collection)
{
    if (!loader->source_path) {
        return !json_object_get(collection, "source_part") ||
               loader_fail(loader, "collection.source_part",
                           "it describes a file; give a \"source\", or remove this key");
    }
    if (!source_part_read(collection, &(struct source_setting){0}, loader->error)) {
        return loader_within(loader, "collection");
    }
    loader->source = open_source(loader);
    if (!loader->source) {
        return loader_within(loader, "collection.source");
    }
    struct source_summary summary = source_summarize(loader->source);
    loader->collection->document_size_bytes = summary.mean_size_bytes;
    count_documents(loader, collection, summary.document_count);
    return check_fields(loader, loader->source);
}

/* Each log once. They are listed in the arena. */
static void list_logs(const struct scenario *scenario, struct source_setting *setting,
                      struct arena *arena)
{
    const struct replay **logs = arena_allocate(arena, scenario->phase_count, sizeof *logs);
    for (size_t i = 0; i < scenario->phase_count; i++) {
        const struct replay *log = scenario->phases[i].load.replay;
        size_t known = 0;
        while (known < setting->log_count && logs[known] != log) {
            known++;
        }
        if (log && known == setting->log_count) {
            logs[setting->log_count++] = log;
        }
    }
    setting->logs = logs;
}

/* The documents that there are when the first log is replayed, or else in the end. */
static int64_t documents_before_logs(const struct scenario *scenario)
{
    struct scenario start = *scenario;
    for (start.phase_count = 0; start.phase_count < scenario->phase_count &&
                                !scenario->phases[start.phase_count].load.replay;) {
        start.phase_count++;
    }
    return documents_expected(&start, &start.collections[0]);
}

void source_attach(struct loader *loader)
{
    struct scenario *scenario = loader->scenario;
    struct collection_spec *spec = loader->collection;
    bool preloaded = spec->preloaded_documents > source_summarize(loader->source).document_count;
    struct source_setting setting = {
        .bound = documents_bound(scenario, &scenario->collections[0]),
        .expected = documents_expected(scenario, &scenario->collections[0]),
        .existing = preloaded ? spec->preloaded_documents : documents_before_logs(scenario),
        .preloaded = preloaded,
        .collection = spec,
    };
    source_part_read(json_object_get(loader->loaded->resolved, "collection"), &setting,
                     loader->error);
    list_logs(scenario, &setting, loader->arena);
    struct grown_documents grown = source_grow(loader->source, &setting, loader->arena);
    spec->source = grown.documents;
    if (grown.note) {
        json_array_append_new(loader->loaded->notes, json_text(grown.note));
    }
}
