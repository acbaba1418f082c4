/* Reads a collection's `source`, once the rest of the scenario has said which fields matter. */
#include "study/load/source.h"

#include "models/documents/generated.h"
#include "models/load_operations.h"
#include "study/load/inputs.h"
#include "study/load/loader.h"

static void want_pattern(json_t *wanted, const struct key_pattern *pattern)
{
    for (size_t i = 0; i < pattern->field_count; i++) {
        json_object_set_new(wanted, pattern->fields[i].name, json_true());
    }
}

/* What the phase replays on the loader's collection; NULL if nothing. */
static const struct replay *log_of(const struct loader *loader, const struct phase_spec *phase)
{
    const struct replay_part *part = load_part_on(&phase->load, loader->collection->number);
    return part ? part->log : NULL;
}

static const struct source *open_source(struct loader *loader)
{
    const struct scenario *scenario = loader->scenario;
    json_t *wanted = json_copy(loader->reading->filtered_fields);
    /* The last key's indexes include those of the earlier keys. */
    want_pattern(wanted, &loader->collection->shard_key);
    for (size_t i = 0; i < loader->collection->index_count; i++) {
        want_pattern(wanted, &loader->collection->indexes[i]);
    }
    for (size_t i = 0; i < scenario_phase_total(scenario); i++) {
        const struct replay *log = log_of(loader, &scenario->phases[i]);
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
    if (loader->reading->traced.count) {
        return inputs_keys(loader->inputs, loader->reading->source_path, &loader->reading->traced,
                           names, count);
    }
    return inputs_source(loader->inputs, loader->reading->source_path, names, count, loader->error);
}

static bool check_key_fields(struct loader *loader, const struct keying *keying)
{
    const struct key_pattern *key = &keying->spec->shard_key;
    for (const struct key_field *field = key->fields; field < key->fields + key->field_count;
         field++) {
        if (!census_field(loader, field->name) &&
            !source_check_field(loader->reading->source, field->name, FIELD_IN_KEY,
                                loader->scenario->cluster.release->accepts_missing_key_fields,
                                loader->error)) {
            loader_within(loader, "shard_key");
            return keying->previous ? loader_within_phase(loader, keying->phase)
                                    : loader_within_collection(loader, NULL);
        }
    }
    return true;
}

static bool check_fields(struct loader *loader, const struct source *source)
{
    for (const struct keying *keying = loader->reading->keying; keying; keying = keying->previous) {
        if (!check_key_fields(loader, keying)) {
            return false;
        }
    }
    const char *name;
    json_t *phase;
    json_object_foreach(loader->reading->filtered_fields, name, phase)
    {
        if (!census_field(loader, name) &&
            !source_check_field(source, name, FIELD_IN_FILTER, true, loader->error)) {
            return loader_within_phase(loader, (size_t)json_integer_value(phase));
        }
    }
    return true;
}

/* An insert without a count takes the rest of the file, or as much again if none is left. */
static void count_documents(struct loader *loader, json_t *collection, int64_t recorded)
{
    struct collection_spec *spec = loader->reading->spec;
    int64_t stored = spec->preloaded_documents;
    bool inserts = false;
    for (size_t i = 0; i < scenario_phase_total(loader->scenario); i++) {
        size_t number = loader->phase_order[i];
        struct phase_spec *phase = &loader->phases[number];
        if (phase->kind != PHASE_INSERT || phase->load.operations->collection != spec->number) {
            continue;
        }
        if (!phase->load.total && !phase->duration_ns) {
            phase->load.total = stored < recorded ? recorded - stored : recorded;
            json_object_set_new(loader->phase_jsons[number], "documents",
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

/* The file holds only some fields of each document. A trace applies the size by itself. */
static bool has_own_size(const struct collection_reading *reading)
{
    return json_object_get(reading->json, "document_size") && !reading->trace_phase;
}

bool source_part_read(json_t *collection, struct source_setting *setting, struct error *error)
{
    const struct param part = {
        "source_part", CHOICE_AT(struct source_setting, part, "auto", "sample", "start", "end")};
    return param_read(&part, collection, setting, error);
}

bool source_load(struct loader *loader)
{
    struct collection_reading *reading = loader->reading;
    if (!reading->source_path) {
        return !json_object_get(reading->json, "source_part") ||
               error_input(loader->error,
                           "it describes a file; give a \"source\", or remove this key") ||
               loader_within_collection(loader, "source_part");
    }
    if (!source_part_read(reading->json, &(struct source_setting){0}, loader->error)) {
        return loader_within_collection(loader, NULL);
    }
    reading->source = open_source(loader);
    if (!reading->source) {
        return loader_within_collection(loader, "source");
    }
    struct source_summary summary = source_summarize(reading->source);
    if (!has_own_size(reading)) {
        reading->spec->document_size_bytes = summary.mean_size_bytes;
    }
    count_documents(loader, reading->json, summary.document_count);
    return check_fields(loader, reading->source);
}

static void list_logs(const struct loader *loader, struct source_setting *setting)
{
    const struct replay **logs = NULL;
    size_t total = scenario_phase_total(loader->scenario);
    for (size_t i = 0; i < total; i++) {
        const struct replay *log = log_of(loader, &loader->phases[loader->phase_order[i]]);
        if (log) {
            logs = logs ? logs : arena_allocate(loader->arena, total - i, sizeof *logs);
            logs[setting->log_count++] = log;
        }
    }
    setting->logs = logs;
}

/* The documents that there are when the first log is replayed, or else in the end. */
static int64_t documents_before_logs(const struct loader *loader)
{
    struct collection_spec spec = *loader->reading->spec;
    for (size_t i = 0; i < scenario_phase_total(loader->scenario); i++) {
        struct scenario step = {.phases = &loader->phases[loader->phase_order[i]],
                                .phase_count = 1};
        if (log_of(loader, step.phases)) {
            break;
        }
        spec.preloaded_documents = documents_expected(&step, &spec);
    }
    return spec.preloaded_documents;
}

static const struct documents *resized(const struct documents *documents, int64_t size_bytes,
                                       struct arena *arena)
{
    struct documents *copy = arena_allocate(arena, 1, sizeof *copy);
    *copy = *documents;
    copy->mean_size_bytes = size_bytes;
    copy->recorded_bytes = 0;
    copy->sizes = NULL;
    return copy;
}

void source_attach(struct loader *loader)
{
    const struct collection_reading *reading = loader->reading;
    if (!reading->source) {
        return;
    }
    struct collection_spec *spec = reading->spec;
    bool preloaded = spec->preloaded_documents > source_summarize(reading->source).document_count;
    struct source_setting setting = {
        .bound = documents_bound(loader->scenario, spec),
        .expected = documents_expected(loader->scenario, spec),
        .existing = preloaded ? spec->preloaded_documents : documents_before_logs(loader),
        .preloaded = preloaded,
        .collection = spec,
    };
    source_part_read(reading->json, &setting, loader->error);
    list_logs(loader, &setting);
    struct grown_documents grown = source_grow(reading->source, &setting, loader->arena);
    if (has_own_size(reading)) {
        grown.documents = resized(grown.documents, spec->document_size_bytes, loader->arena);
    }
    for (const struct keying *keying = reading->keying; keying; keying = keying->previous) {
        keying->spec->source = grown.documents;
        keying->spec->document_size_bytes = spec->document_size_bytes;
        keying->spec->preloaded_documents = spec->preloaded_documents;
    }
    /* A trace's keys are in no order that a user chose. */
    if (grown.note && !spec->census_count && (preloaded || !reading->traced.count)) {
        collection_note(loader, grown.note);
    }
}
