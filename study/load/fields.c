#include "base/numbers.h"
#include "study/json/extended.h"
#include "study/json/nearest.h"
#include "study/load/loader.h"

#include <string.h>

enum { AFFIX_BYTES_MAX = 100, PARTS_MAX = 8 };

#define NUMBERED (BIT(GENERATOR_COMPOSE) - 1)

/* clang-format off */
const struct section field_section = {
    "field",
    "An entry of a collection's or an insert's `fields`. A generator makes an index for document `i`, and the value "
    "is `start + step * index`.",
    (const struct param[]){
        {"generator", CHOICE_AT(struct field_spec, generator, "sequence", "uniform", "zipf",
         "unique", "compose", "clock"), .required = true,
         .help = "A `sequence` counts up, `uniform` draws any index below `values`, and `zipf` "
                 "draws `k` with weight `(k + 1) ^ -exponent`. `unique` never repeats, and has no "
                 "order. `compose` joins other fields into a string, and `clock` is the date of "
                 "the insert."},
        {"type", CHOICE_AT(struct field_spec, type, "integer", "string", "date", "object_id"),
         .preset = "integer", .only = NUMBERED,
         .help = "What the number becomes. Each type sorts as its numbers do."},
        {"values", COUNT_AT(struct field_spec, values), .required = true, .min = "1", .max = "4e18",
         .only = BIT(GENERATOR_UNIFORM) | BIT(GENERATOR_ZIPF),
         .help = "How many different values there are."},
        {"values", COUNT_AT(struct field_spec, values), .min = "1", .max = "4e18",
         .only = BIT(GENERATOR_SEQUENCE),
         .help = "Start again after this many values."},
        {"exponent", REAL_AT(struct field_spec, exponent), .preset = "1", .min = "0", .max = "20",
         .only = BIT(GENERATOR_ZIPF),
         .help = "The skew; 0 is uniform."},
        {"every", COUNT_AT(struct field_spec, every), .preset = "1", .min = "1", .max = "1e11",
         .only = BIT(GENERATOR_SEQUENCE),
         .help = "Documents in a row that share a value."},
        {"start", FORMS(FORM_NUMBER | FORM_TEXT), .only = NUMBERED,
         .help = "The value of index 0: by default 0, or \"2024-01-01\" for a date."},
        {"step", FORMS(FORM_NUMBER | FORM_TEXT), .only = NUMBERED,
         .help = "From one value to the next: by default 1, or the duration \"1s\" for a date."},
        {"start", FORMS(FORM_TEXT), .only = BIT(GENERATOR_CLOCK),
         .help = "The date at which the run begins; by default \"2024-01-01\"."},
        {"history", DURATION_AT(struct field_spec, history_ns), .min = "1ms",
         .only = BIT(GENERATOR_CLOCK),
         .help = "How far before `start` the preloaded documents' dates reach. By default the "
                 "field's `expireAfterSeconds`, or else 30 days."},
        {"prefix", TEXT_AT(struct field_spec, prefix), .only = NUMBERED | BIT(GENERATOR_COMPOSE),
         .help = "Text at the start of a string."},
        {"parts", FORMS(FORM_NAMES), .required = true, .only = BIT(GENERATOR_COMPOSE),
         .help = "The fields to join."},
        {"separator", TEXT_AT(struct field_spec, separator), .preset = "-",
         .only = BIT(GENERATOR_COMPOSE),
         .help = "Text between the parts."},
        DESCRIPTION_PARAM,
        {0},
    },
};
/* clang-format on */

static bool dates_load(struct loader *loader, json_t *json, struct field_spec *field)
{
    static const struct param step = {"step", DURATION_AT(struct field_spec, step), .preset = "1s",
                                      .min = "1ms"};
    params_preset(json, "start", json_string("2024-01-01"));
    const char *start = json_string_value(json_object_get(json, "start"));
    if (!start) {
        return loader_fail(loader, "start", "a date is text; write it like \"2024-03-31\"");
    }
    if (!date_parse(start, &field->start, loader->error)) {
        return loader_within(loader, "start");
    }
    json_object_set_new(json, "start", date_json(field->start));
    if (field->generator == GENERATOR_CLOCK) {
        return !field->history_ns || loader->collection->preloaded_documents ||
               loader_fail(loader, "history",
                           "it dates the documents that are there at the start; set \"preloaded\", "
                           "or remove it");
    }
    if (!param_read(&step, json, field, loader->error)) {
        return false;
    }
    if (field->step % MILLISECOND_NS) {
        return loader_fail(loader, "step", "dates count milliseconds; use a whole number of them");
    }
    field->step /= MILLISECOND_NS;
    return true;
}

static bool numbers_load(struct loader *loader, json_t *json, struct field_spec *field)
{
    static const struct param step = {"step", COUNT_AT(struct field_spec, step), .preset = "1"};
    const struct param start = {"start", COUNT_AT(struct field_spec, start), .preset = "0",
                                .min = field->type == GENERATED_INTEGER ? NULL : "0"};
    return param_read(&start, json, field, loader->error) &&
           param_read(&step, json, field, loader->error) &&
           (field->step != 0 ||
            loader_fail(loader, "step", "it cannot be 0; for a constant, use \"values\": 1"));
}

static bool field_load(struct loader *loader, const char *name, json_t *json,
                       struct field_spec *field)
{
    *field = (struct field_spec){.name = name,
                                 .type = GENERATED_STRING,
                                 .step = 1,
                                 .every = 1,
                                 .prefix = "",
                                 .separator = ""};
    if (!name[0]) {
        return error_input(loader->error, "a field's name is empty; give it one");
    }
    if (loader->draft->choice_overridden) {
        params_drop_foreign(field_section.params, json);
    }
    if (!params_read(field_section.params, json, field, loader->error)) {
        return false;
    }
    if (field->generator == GENERATOR_CLOCK) {
        field->type = GENERATED_DATE;
    }
    if (field->prefix[0] && field->type != GENERATED_STRING) {
        return loader_fail(loader, "prefix", "only a string has one; add \"type\": \"string\"");
    }
    if (strlen(field->prefix) + strlen(field->separator) > AFFIX_BYTES_MAX) {
        return loader_fail(loader, "prefix",
                           "too long; use at most %d bytes, the separator included",
                           AFFIX_BYTES_MAX);
    }
    if (field->generator == GENERATOR_COMPOSE) {
        return true;
    }
    return field->type == GENERATED_DATE ? dates_load(loader, json, field)
                                         : numbers_load(loader, json, field);
}

const struct field_spec *field_find(struct loader *loader, const char *name)
{
    const struct collection_spec *collection = loader->collection;
    for (size_t i = 0; i < collection->field_count; i++) {
        if (strcmp(collection->fields[i].name, name) == 0) {
            return &collection->fields[i];
        }
    }
    const struct field_spec *counted = census_field(loader, name);
    if (counted) {
        return counted;
    }
    struct nearest nearest = {.typed = name};
    for (size_t i = 0; i < collection->field_count; i++) {
        nearest_offer(&nearest, collection->fields[i].name);
    }
    nearest_fail(&nearest, "field", loader->error);
    error_input(loader->error, "%s (or give it a generator in %s.fields)", loader->error->message,
                loader->reading->place);
    return NULL;
}

/* Generated fields are known now; those of a source once it is read, which takes this list. */
bool field_want(struct loader *loader, const char *name, size_t phase)
{
    if (!loader->reading->source_path) {
        return field_find(loader, name) != NULL;
    }
    params_preset(loader->reading->filtered_fields, name, json_integer((json_int_t)phase));
    return true;
}

bool field_type_check(struct loader *loader, const char *name, const struct value *value)
{
    static const struct {
        enum value_type type;
        const char *example;
    } types[] = {
        [GENERATED_INTEGER] = {VALUE_INTEGER, "a number"},
        [GENERATED_STRING] = {VALUE_STRING, "text"},
        [GENERATED_DATE] = {VALUE_DATE, "a date, like {\"$date\": \"2024-03-31\"}"},
        [GENERATED_OBJECT_ID] = {VALUE_OBJECT_ID,
                                 "an ObjectId, like {\"$oid\": \"65f1c0de0000000000000000\"}"},
    };
    if (loader->reading->source_path || census_field(loader, name) ||
        value->type == VALUE_MIN_KEY || value->type == VALUE_MAX_KEY) {
        return true;
    }
    enum generated_type type = field_find(loader, name)->type;
    return value_rank(value->type) == value_rank(types[type].type) ||
           error_input(loader->error, "the field holds another type; write %s",
                       types[type].example);
}

static bool parts_load(struct loader *loader, const json_t *list, struct field_spec *field)
{
    field->part_count = json_array_size(list);
    if (field->part_count == 0 || field->part_count > PARTS_MAX) {
        return loader_fail(loader, "parts", "name from 1 to %d fields", PARTS_MAX);
    }
    const char **parts = arena_allocate(loader->arena, field->part_count, sizeof *parts);
    field->parts = parts;
    for (size_t i = 0; i < field->part_count; i++) {
        parts[i] = json_string_value(json_array_get(list, i));
        const struct field_spec *part = field_find(loader, parts[i]);
        if (part && part->generator == GENERATOR_COMPOSE) {
            error_input(loader->error, "\"%s\" is itself composed; name its parts instead",
                        parts[i]);
        }
        if (!part || part->generator == GENERATOR_COMPOSE) {
            return loader_within_list(loader, "parts", i);
        }
    }
    return true;
}

bool fields_load(struct loader *loader, json_t *fields)
{
    params_preset(fields, "_id", json_pack("{ssss}", "generator", "sequence", "type", "object_id"));
    size_t count = json_object_size(fields);
    if (count > FIELDS_MAX) {
        return error_input(loader->error,
                           "too many; give at most %d, as only those in keys and filters matter",
                           FIELDS_MAX);
    }
    struct field_spec *specs = arena_allocate(loader->arena, count, sizeof *specs);
    loader->collection->fields = specs;
    loader->collection->field_count = count;

    /* Composed fields fill the list from its end, and so follow their parts. */
    size_t plain = 0;
    size_t composed = count;
    const char *name;
    json_t *json;
    json_object_foreach(fields, name, json)
    {
        struct field_spec field;
        if (!field_load(loader, name, json, &field)) {
            return loader_within(loader, name);
        }
        specs[field.generator == GENERATOR_COMPOSE ? --composed : plain++] = field;
    }
    for (struct field_spec *field = specs + composed; field < specs + count; field++) {
        if (!parts_load(loader, json_object_get(json_object_get(fields, field->name), "parts"),
                        field)) {
            return loader_within(loader, field->name);
        }
    }
    return true;
}

static bool is_redrawable(enum generator generator)
{
    return BIT(generator) & NUMBERED;
}

/* What it does not say of how numbers become values, it takes from the collection's field. */
static bool redrawn_field_load(struct loader *loader, const char *name, json_t *json,
                               struct field_spec *field)
{
    static const char *const inherited[] = {"type", "prefix", "start", "step", NULL};
    const struct field_spec *usual = field_find(loader, name);
    if (!usual) {
        return false;
    }
    if (!is_redrawable(usual->generator) || !strcmp(name, "_id")) {
        return error_input(
            loader->error,
            "an insert cannot redraw _id, a clock or a composed field; name another");
    }
    const json_t *usual_json =
        json_object_get(json_object_get(loader->reading->json, "fields"), name);
    for (const char *const *key = inherited; *key; key++) {
        params_preset(json, *key, json_copy(json_object_get(usual_json, *key)));
    }
    bool valid = field_load(loader, name, json, field);
    if (!is_redrawable(field->generator)) {
        return loader_fail(loader, "generator", "use sequence, uniform, zipf or unique here");
    }
    if (valid && (field->type != usual->type || strcmp(field->prefix, usual->prefix) != 0)) {
        return loader_fail(loader, field->type != usual->type ? "type" : "prefix",
                           "it differs from that of the collection's field; remove it");
    }
    return valid;
}

bool redrawn_fields_load(struct loader *loader, json_t *fields, struct operation_spec *insert)
{
    if (loader->reading->source_path) {
        return error_input(
            loader->error,
            "the documents come from a \"source\", with their own fields; remove this");
    }
    struct field_spec *specs =
        arena_allocate(loader->arena, json_object_size(fields), sizeof *specs);
    insert->fields = specs;
    const char *name;
    json_t *json;
    json_object_foreach(fields, name, json)
    {
        if (!redrawn_field_load(loader, name, json, &specs[insert->field_count++])) {
            return loader_within(loader, name);
        }
    }
    return true;
}
