/* The `trace` of a replay, which may also give its collection the documents. */
#include "study/json/file.h"
#include "study/load/files.h"
#include "study/load/inputs.h"
#include "study/load/loader.h"

#include <stdlib.h>

enum { USUAL_SIZE_BYTES = 256 };

#define COLUMN FORMS(FORM_NUMBER | FORM_TEXT)

/* clang-format off */
/* The columns come first, in the order of enum trace_role, and then the names of each action. */
const struct section trace_section = {
    "trace",
    "Makes a replay's `log` a CSV file with a row for each request. A column is given by its heading, "
    "or by its number from 1.",
    (const struct param[]){
        {"key", COLUMN, .required = true, .help = "The column of the key."},
        {"time", COLUMN, .help = "The column of numbers or dates that set the pace."},
        {"operation", COLUMN, .help = "The column of the operation; without one, all are reads."},
        {"size", COLUMN, .help = "The column of the value's bytes. A document has its key's largest."},
        {"count", COLUMN, .help = "The column that says how many requests a row stands for."},
        {"reads", FORMS(FORM_NAMES), .help = "Further names of operations that read."},
        {"writes", FORMS(FORM_NAMES), .help = "The same for those that write."},
        {"deletes", FORMS(FORM_NAMES), .help = "The same for those that delete."},
        {"ignored", FORMS(FORM_NAMES), .help = "Operations to leave out."},
        {"time_unit", DURATION_AT(struct trace_layout, time_unit_ns), .min = "0.001us",
         .help = "What a time of 1 stands for; by default a second."},
        {"field", TEXT_AT(struct trace_layout, field),
         .help = "The field that holds the key; by default the first of the shard key."},
        {0},
    },
};
/* clang-format on */

static bool is_same_file(struct loader *loader, const json_t *a, const json_t *b)
{
    const char *paths[2] = {json_string_value(a), json_string_value(b)};
    for (size_t i = 0; i < 2; i++) {
        paths[i] = paths[i]
                       ? file_locate(paths[i], loader->folder, loader->arena, &(struct error){0})
                       : NULL;
    }
    return paths[0] && paths[1] && !strcmp(paths[0], paths[1]);
}

void traces_lend_keys(struct loader *loader, const json_t *phases)
{
    size_t index;
    json_t *phase;
    json_array_foreach(phases, index, phase)
    {
        traces_lend_keys(loader, json_object_get(phase, "of"));
        const char *namespace = json_string_value(json_object_get(phase, "collection"));
        const json_t *number =
            namespace ? json_object_get(loader->collection_numbers, namespace) : NULL;
        if (!json_object_get(phase, "trace") ||
            (!number && loader->scenario->collection_count > 1)) {
            continue;
        }
        struct collection_reading *reading = &loader->readings[json_integer_value(number)];
        json_t *log = json_object_get(phase, "log");
        if (!json_object_get(reading->json, "fields") &&
            !json_object_get(reading->json, "census") && is_same_file(loader, log, log)) {
            params_preset(reading->json, "source", json_copy(log));
        }
        if (!reading->trace_phase &&
            is_same_file(loader, log, json_object_get(reading->json, "source"))) {
            reading->trace_phase = phase;
        }
    }
}

static bool layout_read(struct loader *loader, json_t *json, struct trace_layout *layout)
{
    params_preset(json, "field", json_string(loader->collection->shard_key.fields[0].name));
    if (!params_read(trace_section.params, json, layout, loader->error)) {
        return false;
    }
    const struct param *param = trace_section.params;
    for (struct trace_column *column = layout->columns; column < layout->columns + TRACE_ROLES;
         column++, param++) {
        const struct param number = {param->key, COUNT_AT(struct trace_column, number), .min = "1",
                                     .max = "20000"};
        column->heading = json_string_value(json_object_get(json, param->key));
        if (!column->heading && !param_read(&number, json, column, loader->error)) {
            return false;
        }
    }
    for (int action = 0; action < TRACE_ACTIONS; action++, param++) {
        const json_t *list = json_object_get(json, param->key);
        const char **names =
            arena_allocate(loader->arena, json_array_size(list) + 1, sizeof *names);
        layout->names[action] = (struct path_list){names, json_array_size(list)};
        for (size_t i = 0; i < json_array_size(list); i++) {
            names[i] = json_string_value(json_array_get(list, i));
        }
        if (list && !json_object_get(json, "operation")) {
            return loader_fail(loader, param->key, "name the \"operation\" column too");
        }
    }
    return !layout->time_unit_ns || json_object_get(json, "time") ||
           loader_fail(loader, "time_unit", "name the \"time\" column too");
}

/* Keys of another type than the field's would all go to one chunk. */
static bool check_field(struct loader *loader, const struct trace *trace)
{
    const char *field = trace->replay.fields[0];
    if (loader->reading->source_path ||
        (field_find(loader, field) && field_type_check(loader, field, trace->keys))) {
        return true;
    }
    return loader_fail(loader, "field",
                       "the documents have no \"%s\" of the type of the trace's keys; name another "
                       "field, or remove the collection's \"fields\" to store the trace's own keys",
                       field);
}

static bool check_sizes(struct loader *loader, const json_t *phase, const struct trace *trace)
{
    const struct collection_reading *reading = loader->reading;
    return !trace->sizes ||
           (reading->trace_phase &&
            (reading->trace_phase != phase || !json_object_get(reading->json, "document_size"))) ||
           loader_fail(loader, "size",
                       "the collection sets its documents' size already; remove one of the two");
}

const struct replay *trace_load(struct loader *loader, json_t *phase, size_t *collection)
{
    json_t *json = json_object_get(phase, "trace");
    struct trace_layout layout = {0};
    if (json_object_get(phase, "namespace")) {
        loader_fail(loader, "namespace", "a trace names no collections; remove this key");
        return NULL;
    }
    const char *path =
        collection_find(loader, phase, collection) ? loader_file(loader, phase, "log") : NULL;
    if (!path) {
        return NULL;
    }
    const struct trace *trace = NULL;
    if (layout_read(loader, json, &layout)) {
        char *name = json_dumps(json, JSON_SORT_KEYS);
        trace = inputs_trace(loader->inputs, path, &layout, name, loader->error);
        free(name);
    }
    if (!trace || !check_field(loader, trace) || !check_sizes(loader, phase, trace)) {
        loader_within(loader, "trace");
        return NULL;
    }
    if (loader->reading->trace_phase == phase) {
        int64_t size_bytes = loader->reading->spec->document_size_bytes;
        loader->reading->traced =
            (struct source_keys){layout.field, trace->keys, trace->sizes, trace->key_count,
                                 size_bytes ? size_bytes : USUAL_SIZE_BYTES};
    }
    return &trace->replay;
}
