/* The phases that send requests. */
#include "base/format.h"
#include "base/numbers.h"
#include "models/load_operations.h"
#include "study/load/loader.h"

#include <stdlib.h>
#include <string.h>

enum { MIXED_MAX = 10000 };

/* clang-format off */
const struct section range_section = {
    "range",
    "Adds `value <= field < value + width` to the filter, where `value` is the picked document's.",
    (const struct param[]){
        {"field", TEXT_AT(struct operation_spec, range_field), .required = true,
         .help = "The field's name."},
        {"width", FORMS(FORM_NUMBER | FORM_TEXT), .required = true,
         .help = "A number; for dates a duration; for other types a count of values."},
        {0},
    },
};

const struct section pick_section = {
    "pick",
    "How an operation chooses a stored document.",
    (const struct param[]){
        {"distribution",
         CHOICE_AT(struct pick_spec, distribution, "uniform", "zipf", "latest", "hotspot"),
         .preset = "uniform",
         .help = "`uniform` picks any document alike. `zipf` favours a few that lie anywhere, "
                 "`latest` favours the newest, and `hotspot` favours one stretch of keys."},
        {"exponent", REAL_AT(struct pick_spec, exponent), .preset = "0.99", .min = "0", .max = "20",
         .only = BIT(PICK_ZIPF) | BIT(PICK_LATEST),
         .help = "The skew."},
        {"fraction", REAL_AT(struct pick_spec, fraction), .preset = "0.2", .min = "1e-12",
         .max = "1", .only = BIT(PICK_HOTSPOT),
         .help = "The hot share of the documents, adjacent in shard-key order."},
        {"share", REAL_AT(struct pick_spec, share), .preset = "0.8", .min = "0", .max = "1",
         .only = BIT(PICK_HOTSPOT),
         .help = "The share of the picks that they get."},
        {"position", REAL_AT(struct pick_spec, position), .min = "0", .max = "1",
         .only = BIT(PICK_HOTSPOT),
         .help = "Where in key order the hot spot starts. By default drawn from the seed."},
        {"shift_every", DURATION_AT(struct pick_spec, shift_every_ns), .min = "1ms",
         .only = BIT(PICK_HOTSPOT),
         .help = "It jumps to a random place this often."},
        {"slide", DURATION_AT(struct pick_spec, slide_ns), .min = "1ms", .only = BIT(PICK_HOTSPOT),
         .help = "It slides once round the keys in this time."},
        {0},
    },
};

const struct section cycle_section = {
    "cycle",
    "Multiplies the rate by `1 + amplitude * sin(2 pi t / period)`.",
    (const struct param[]){
        {"amplitude", REAL_AT(struct load_spec, cycle_amplitude), .preset = "0.5", .min = "0",
         .max = "1",
         .help = "How far the rate swings."},
        {"period", DURATION_AT(struct load_spec, cycle_period_ns), .preset = "1d", .min = "1ms",
         .help = "The time from peak to peak."},
        {0},
    },
};
/* clang-format on */

static bool match_load(struct loader *loader, const json_t *list, struct operation_spec *operation,
                       size_t phase)
{
    operation->match_count = json_array_size(list);
    if (operation->match_count > KEY_FIELDS_MAX) {
        return loader_fail(loader, "match", "too many; name at most %d fields", KEY_FIELDS_MAX);
    }
    const char **names = arena_allocate(loader->arena, operation->match_count, sizeof *names);
    operation->match = names;
    for (size_t i = 0; i < operation->match_count; i++) {
        names[i] = json_string_value(json_array_get(list, i));
        if (!field_want(loader, names[i], phase)) {
            return loader_within_list(loader, "match", i);
        }
        bool repeated = operation->range_field && !strcmp(names[i], operation->range_field);
        for (size_t j = 0; j < i; j++) {
            repeated |= !strcmp(names[i], names[j]);
        }
        if (repeated) {
            return loader_fail(loader, "match", "the filter has \"%.100s\" twice; keep one",
                               names[i]);
        }
    }
    return true;
}

static bool range_load(struct loader *loader, json_t *range, struct operation_spec *operation,
                       size_t phase)
{
    static const struct param count = {"width", COUNT_AT(struct operation_spec, range_width),
                                       .min = "1"};
    static const struct param duration = {"width", DURATION_AT(struct operation_spec, range_width),
                                          .min = "1ms"};
    if (!params_read(range_section.params, range, operation, loader->error)) {
        return false;
    }
    if (!field_want(loader, operation->range_field, phase)) {
        return loader_within(loader, "field");
    }
    bool timed = json_is_string(json_object_get(range, "width")) &&
                 (loader->reading->source_path ||
                  field_find(loader, operation->range_field)->type == GENERATED_DATE);
    if (!param_read(timed ? &duration : &count, range, operation, loader->error)) {
        return false;
    }
    operation->range_width /= timed ? MILLISECOND_NS : 1;
    return true;
}

static bool pick_load(struct loader *loader, json_t *json, struct pick_spec *pick)
{
    if (loader->draft->choice_overridden) {
        params_drop_foreign(pick_section.params, json);
    }
    pick->position = -1;
    return params_read(pick_section.params, json, pick, loader->error);
}

static bool operation_load(struct loader *loader, json_t *json, struct phase_reading *reading,
                           size_t phase)
{
    static const enum operation_kind kinds[] = {
        [PHASE_INSERT] = OPERATION_INSERT,
        [PHASE_QUERY] = OPERATION_QUERY,
        [PHASE_UPDATE] = OPERATION_UPDATE,
        [PHASE_DELETE] = OPERATION_DELETE,
    };
    struct operation_spec *operation = &reading->operation;
    operation->kind = kinds[reading->phase.kind];
    if (operation->kind == OPERATION_INSERT) {
        json_t *fields = json_object_get(json, "fields");
        return !fields || redrawn_fields_load(loader, fields, operation) ||
               loader_within(loader, "fields");
    }
    if (operation->read_preference == READ_SECONDARY && loader->scenario->cluster.replicas == 1) {
        return loader_fail(loader, "read_preference",
                           "the shards have no secondaries; set cluster.replicas to 3");
    }
    if (operation->grow_bytes && operation->limit != 1) {
        return loader_fail(loader, "grow",
                           "an update grows one document; set \"limit\" to 1, or use update_many");
    }
    operation->batch = 1;
    if (operation->limit_min > operation->limit) {
        return loader_fail(loader, "limit_min", "it is above \"limit\"; raise that, or lower this");
    }
    operation->limit_min = operation->limit_min ? operation->limit_min : operation->limit;
    json_t *range = json_object_get(json, "range");
    return (!range || range_load(loader, range, operation, phase) ||
            loader_within(loader, "range")) &&
           match_load(loader, json_object_get(json, "match"), operation, phase) &&
           (!operation->sort || field_want(loader, operation->sort, phase) ||
            loader_within(loader, "sort")) &&
           (pick_load(loader, json_object_get(json, "pick"), &operation->pick) ||
            loader_within(loader, "pick"));
}

static int compare_collections(const void *left, const void *right)
{
    const struct operation_spec *a = *(const struct operation_spec *const *)left;
    const struct operation_spec *b = *(const struct operation_spec *const *)right;
    return a->collection != b->collection ? (a->collection > b->collection ? 1 : -1)
                                          : (a > b) - (a < b);
}

/* See models/load_operations.h. Those of one collection stay in their order. */
static void sort_by_collection(struct load_spec *load, struct arena *arena)
{
    size_t count = load->operation_count;
    const struct operation_spec **order = arena_allocate(arena, count, sizeof *order);
    struct operation_spec *sorted = arena_allocate(arena, count, sizeof *sorted);
    for (size_t i = 0; i < count; i++) {
        order[i] = &load->operations[i];
    }
    qsort(order, count, sizeof *order, compare_collections);
    for (size_t i = 0; i < count; i++) {
        sorted[i] = *order[i];
    }
    load->operations = sorted;
}

static bool mix_load(struct loader *loader, const json_t *mix, struct load_spec *load, size_t phase)
{
    const json_t *list = json_object_get(mix, "of");
    json_t *usual = json_object_get(mix, "collection");
    if (usual && !collection_find(loader, mix, &(size_t){0})) {
        return false;
    }
    if (json_array_size(list) > MIXED_MAX) {
        return loader_fail(loader, "of", "too many; give at most %d", MIXED_MAX);
    }
    struct operation_spec *operations =
        arena_allocate(loader->arena, json_array_size(list), sizeof *operations);
    load->operations = operations;
    double total = 0;
    for (size_t i = 0; i < json_array_size(list); i++) {
        json_t *json = json_array_get(list, i);
        struct phase_reading reading = {0};
        const json_t *naming = usual && !json_object_get(json, "collection") ? mix : json;
        if (!params_read(mixed_section.params, json, &reading, loader->error) ||
            !collection_find(loader, naming, &reading.operation.collection) ||
            !operation_load(loader, json, &reading, phase)) {
            return loader_within_list(loader, "of", i);
        }
        if (reading.operation.share > 0) {
            operations[load->operation_count++] = reading.operation;
            total += reading.operation.share;
        }
    }
    for (size_t i = 0; i < load->operation_count; i++) {
        operations[i].share /= total;
    }
    sort_by_collection(load, loader->arena);
    return total > 0 ||
           loader_fail(loader, "of",
                       "it has nothing to send; give an operation a \"share\" above 0");
}

static bool requests_load(struct loader *loader, json_t *json, struct phase_reading *reading,
                          size_t index)
{
    struct load_spec *load = &reading->phase.load;
    if (reading->phase.kind == PHASE_MIX) {
        return mix_load(loader, json, load, index);
    }
    if (reading->phase.kind == PHASE_REPLAY) {
        return replay_load(loader, json, reading);
    }
    struct operation_spec *operation = arena_allocate(loader->arena, 1, sizeof *operation);
    load->operations = operation;
    load->operation_count = 1;
    bool valid = collection_find(loader, json, &reading->operation.collection) &&
                 operation_load(loader, json, reading, index);
    *operation = reading->operation;
    return valid;
}

static bool check_length(struct loader *loader, const struct phase_spec *phase)
{
    const char *count = phase->kind == PHASE_INSERT ? "documents" : "operations";
    if (phase->load.total && phase->duration_ns) {
        return loader_fail(loader, "duration", "the phase has \"%s\" too; keep one of them", count);
    }
    if (!phase->load.total && !phase->duration_ns &&
        !(phase->kind == PHASE_INSERT && loader->reading->source_path)) {
        return loader_fail(loader, count, "missing; say how many, or give a \"duration\"");
    }
    if (phase->duration_ns && phase->load.warmup_ns >= phase->duration_ns) {
        return loader_fail(loader, "warmup",
                           "it leaves nothing to measure; make it shorter than \"duration\"");
    }
    return true;
}

static bool pace_load(struct loader *loader, json_t *json, struct load_spec *load)
{
    json_t *cycle = json_object_get(json, "cycle");
    if (load->rate == 0 && (cycle || load->arrivals != ARRIVALS_EVEN)) {
        return loader_fail(loader, cycle ? "cycle" : "arrivals", "it shapes a rate; add \"rate\"");
    }
    for (size_t i = 0; i < load->operation_count; i++) {
        if (load->clients * load->operations[i].batch > IN_FLIGHT_MAX) {
            return loader_fail(loader, "clients",
                               "too many documents in flight; keep clients times batch within %s",
                               format_count(IN_FLIGHT_MAX).text);
        }
    }
    return !cycle || params_read(cycle_section.params, cycle, load, loader->error) ||
           loader_within(loader, "cycle");
}

bool traffic_load(struct loader *loader, json_t *json, struct phase_reading *reading, size_t index)
{
    struct load_spec *load = &reading->phase.load;
    if (!requests_load(loader, json, reading, index)) {
        return false;
    }
    for (size_t i = 0; i < load->operation_count; i++) {
        load->request_size += operation_size(&load->operations[i]);
    }
    return check_length(loader, &reading->phase) && pace_load(loader, json, load);
}
