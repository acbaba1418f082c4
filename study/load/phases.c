#include "study/load/loader.h"

#include <stdlib.h>
#include <strings.h>

#define FILTERS (BIT(PHASE_QUERY) | BIT(PHASE_UPDATE) | BIT(PHASE_DELETE))
#define LOADS (BIT(PHASE_REPLAY + 1) - 1)
#define REKEYINGS (BIT(PHASE_RESHARD_COLLECTION) | BIT(PHASE_REFINE_SHARD_KEY))
#define STATEMENTS (BIT(PHASE_DELETE_MANY) | BIT(PHASE_UPDATE_MANY))
#define COPYINGS                                                                                   \
    (BIT(PHASE_RESHARD_COLLECTION) | BIT(PHASE_MOVE_COLLECTION) | BIT(PHASE_MOVE_PRIMARY))
#define ON_COLLECTION                                                                              \
    (BIT(PHASE_SHARD_COLLECTION) | BIT(PHASE_SPLIT) | BIT(PHASE_MOVE) | REKEYINGS |                \
     BIT(PHASE_MOVE_COLLECTION) | STATEMENTS)

/* clang-format off */
/* An operation has the same keys as a phase of its own and as an entry of a mix. */
#define OPERATION_PARAMS \
    {"batch", COUNT_AT(struct phase_reading, operation.batch), .preset = "1", .min = "1", \
     .max = "100000", .only = BIT(PHASE_INSERT), \
     .help = "Documents in one request."}, \
    {"ordered", FLAG_AT(struct phase_reading, operation.ordered), .preset = "true", \
     .only = BIT(PHASE_INSERT), \
     .help = "Whether a batch is written in order, one shard's run at a time."}, \
    {"match", FORMS(FORM_NAMES), .preset = "[]", .only = FILTERS, \
     .help = "Fields that must equal those of the picked document."}, \
    {"range", FORMS(FORM_OBJECT), .section = &range_section, .only = FILTERS, \
     .help = "A field that must lie in a range. With neither this nor `match`, the filter is " \
             "empty."}, \
    {"sort", TEXT_AT(struct phase_reading, operation.sort), .only = FILTERS, \
     .help = "The field to sort by."}, \
    {"limit", COUNT_AT(struct phase_reading, operation.limit), .preset = "1", .min = "0", \
     .max = "1e11", .only = BIT(PHASE_QUERY) | BIT(PHASE_UPDATE), \
     .help = "The most documents to return or change; 0 for all."}, \
    {"limit", COUNT_AT(struct phase_reading, operation.limit), .preset = "1", .min = "1", \
     .max = "1", .only = BIT(PHASE_DELETE), \
     .help = "A delete removes one document."}, \
    {"limit_min", COUNT_AT(struct phase_reading, operation.limit_min), .min = "1", .max = "1e11", \
     .only = BIT(PHASE_QUERY), \
     .help = "Each query draws its own limit, from this to `limit`."}, \
    {"pick", FORMS(FORM_OBJECT), .section = &pick_section, .preset = "{}", .only = FILTERS, \
     .help = "How the document is chosen whose values fill the filter."}, \
    {"read_preference", \
     CHOICE_AT(struct phase_reading, operation.read_preference, "primary", "secondary"), \
     .only = BIT(PHASE_QUERY), \
     .help = "Which member of a shard answers; by default the primary."}, \
    {"grow", BYTES_AT(struct phase_reading, operation.grow_bytes), .max = "16MiB", \
     .only = BIT(PHASE_UPDATE), \
     .help = "A size that it adds to its document; `limit` must be 1."}, \
    {"fields", FORMS(FORM_MAP), .section = &field_section, .only = BIT(PHASE_INSERT), \
     .help = "Generators for these documents, in place of the collection's of the same names."}

const struct section mixed_section = {
    "operation",
    "An entry of a mix's `of`.",
    (const struct param[]){
        {"do", CHOICE_AT(struct phase_reading, phase.kind, "insert", "query", "update", "delete"),
         .required = true,
         .help = "The kind of request."},
        DESCRIPTION_PARAM,
        {"collection", FORMS(FORM_TEXT),
         .help = "Which one, by its namespace; by default that of the mix."},
        {"share", REAL_AT(struct phase_reading, operation.share), .preset = "1", .min = "0",
         .max = "1e12",
         .help = "Its weight among the requests of the mix."},
        OPERATION_PARAMS,
        {0},
    },
};

const struct section phase_section = {
    "phase",
    "An entry of `phases`, or of a together's `of`. A load (`insert` to `replay`) ends after its "
    "count or its `duration`.",
    (const struct param[]){
        {"do", CHOICE_AT(struct phase_reading, phase.kind, "insert", "query", "update", "delete",
         "mix", "replay", "shard_collection", "stop_balancer", "start_balancer", "add_shard",
         "remove_shard", "split", "move", "settle", "wait", "grow", "together",
         "reshard_collection", "refine_shard_key", "move_collection", "move_primary", "delete_many",
         "update_many"),
         .required = true,
         .help = "What happens."},
        DESCRIPTION_PARAM,
        {"collection", FORMS(FORM_TEXT), .only = LOADS | ON_COLLECTION | BIT(PHASE_GROW),
         .help = "Which one, by its namespace, if there are several. A `replay` or a `grow` "
                 "without it takes all of them."},
        {"documents", COUNT_AT(struct phase_reading, phase.load.total), .min = "1", .max = "1e11",
         .only = BIT(PHASE_INSERT),
         .help = "How many. With a `source`, by default the rest of it."},
        {"operations", COUNT_AT(struct phase_reading, phase.load.total), .min = "1", .max = "1e11",
         .only = LOADS & ~BIT(PHASE_INSERT),
         .help = "How many, with each inserted document as one. For a `replay`, by default the "
                 "whole log."},
        {"duration", DURATION_AT(struct phase_reading, phase.duration_ns), .min = "1us",
         .only = LOADS,
         .help = "How long, in place of a count."},
        {"duration", DURATION_AT(struct phase_reading, phase.duration_ns), .required = true,
         .only = BIT(PHASE_WAIT),
         .help = "How long to wait, such as \"30s\"."},
        {"duration", DURATION_AT(struct phase_reading, phase.duration_ns), .required = true,
         .min = "1s", .only = BIT(PHASE_GROW),
         .help = "How long documents arrive, without clients. It ends sooner if a disk fills."},
        {"rate", REAL_AT(struct phase_reading, growth_rate), .min = "1e-6", .max = "1e9",
         .only = BIT(PHASE_GROW),
         .help = "Documents a second. By default each collection's `measured.growth`."},
        {"clients", COUNT_AT(struct phase_reading, phase.load.clients), .preset = "1", .min = "1",
         .max = "1e6", .only = LOADS,
         .help = "Each has one request in flight."},
        {"rate", REAL_AT(struct phase_reading, phase.load.rate), .min = "1e-6", .max = "1e9",
         .only = LOADS,
         .help = "Documents or queries a second, over all clients. Without it they send as fast as "
                 "they can."},
        {"arrivals", CHOICE_AT(struct phase_reading, phase.load.arrivals, "even", "poisson"),
         .preset = "even", .only = LOADS,
         .help = "How requests are spaced at a `rate`."},
        {"cycle", FORMS(FORM_OBJECT), .section = &cycle_section, .only = LOADS,
         .help = "Makes the `rate` rise and fall."},
        {"warmup", DURATION_AT(struct phase_reading, phase.load.warmup_ns), .preset = "0s",
         .only = LOADS,
         .help = "The first stretch, left out of throughput, latency and imbalance."},
        OPERATION_PARAMS,
        {"of", FORMS(FORM_LIST), .section = &mixed_section, .required = true,
         .only = BIT(PHASE_MIX),
         .help = "The kinds of request, each with a `share`."},
        {"of", FORMS(FORM_LIST), .section = &phase_section, .required = true,
         .only = BIT(PHASE_TOGETHER),
         .help = "The phases to run at once. It ends with the last of them."},
        {"log", FORMS(FORM_TEXT), .required = true, .only = BIT(PHASE_REPLAY),
         .help = "A file of real operations."},
        {"trace", FORMS(FORM_OBJECT), .section = &trace_section, .only = BIT(PHASE_REPLAY),
         .help = "The columns of a `log` that is plain CSV."},
        {"namespace", TEXT_AT(struct phase_reading, namespace), .only = BIT(PHASE_REPLAY),
         .help = "The log's name for the one collection to replay, such as \"shop.orders\"."},
        {"paced", FLAG_AT(struct phase_reading, paced), .preset = "true", .only = BIT(PHASE_REPLAY),
         .help = "Whether to keep the log's own pace when there is no `rate`."},
        {"sample", FORMS(FORM_OBJECT), .section = &sample_section, .only = BIT(PHASE_REPLAY),
         .help = "Replays a shuffled sample of the log, so that a short phase stands for all of it."},
        {"failures", FORMS(FORM_LIST), .section = &failure_section,
         .only = LOADS | BIT(PHASE_WAIT) | BIT(PHASE_TOGETHER) | COPYINGS | STATEMENTS,
         .help = "What goes wrong meanwhile."},
        {"auto_split", FLAG_AT(struct phase_reading, phase.auto_split), .preset = "false",
         .only = BIT(PHASE_STOP_BALANCER),
         .help = "Keep auto-splitting on, where the release has it."},
        {"name", FORMS(FORM_TEXT), .only = BIT(PHASE_ADD_SHARD),
         .help = "The new shard's name. By default the next of shard01, shard02 and so on."},
        {"zones", FORMS(FORM_NAMES), .only = BIT(PHASE_ADD_SHARD),
         .help = "The zones that the new shard belongs to."},
        {"hardware", FORMS(FORM_TEXT | FORM_OBJECT), .section = &hardware_section,
         .only = BIT(PHASE_ADD_SHARD),
         .help = "How its host differs from the cluster's."},
        {"shard", FORMS(FORM_TEXT), .required = true, .only = BIT(PHASE_REMOVE_SHARD),
         .help = "The shard to drain, such as \"shard02\"."},
        {"at", FORMS(FORM_TEXT | FORM_OBJECT | FORM_LIST),
         .help = "In a together, when it starts: by default \"0s\". For a `split`, it may instead "
                 "be the key, or keys, at which to cut."},
        {"middle", FORMS(FORM_OBJECT | FORM_LIST), .only = BIT(PHASE_SPLIT),
         .help = "The key, or keys, at which to cut, where `at` is a time."},
        {"find", FORMS(FORM_OBJECT), .required = true, .only = BIT(PHASE_MOVE),
         .help = "A key in the chunk to move."},
        {"to", FORMS(FORM_TEXT), .required = true,
         .only = BIT(PHASE_MOVE) | BIT(PHASE_MOVE_COLLECTION) | BIT(PHASE_MOVE_PRIMARY),
         .help = "The recipient, such as \"shard02\"."},
        {"database", FORMS(FORM_TEXT), .only = BIT(PHASE_MOVE_PRIMARY),
         .help = "Which one, if there are several."},
        {"shard_key", FORMS(FORM_OBJECT), .required = true, .only = REKEYINGS,
         .help = "The new key. Resharding to the same key spreads the documents afresh, and a "
                 "refined key starts with the old one."},
        {"initial_chunks", COUNT_AT(struct phase_reading, initial_chunks), .min = "1", .max = "1e6",
         .only = BIT(PHASE_RESHARD_COLLECTION),
         .help = "`numInitialChunks`. By default the release's."},
        {"zones", FORMS(FORM_LIST), .section = &zone_section, .only = BIT(PHASE_RESHARD_COLLECTION),
         .help = "The zones' ranges under the new key; required if the old key has any."},
        {"filter", FORMS(FORM_OBJECT), .required = true, .only = STATEMENTS,
         .help = "A MongoDB filter in Extended JSON, such as {\"_id\": {\"$lt\": 1000}}; {} matches "
                 "every document."},
        {"grow", BYTES_AT(struct phase_reading, phase.grow_bytes), .preset = "0B", .max = "16MiB",
         .only = BIT(PHASE_UPDATE_MANY),
         .help = "A size that it adds to each document that it changes."},
        {"limit", DURATION_AT(struct phase_reading, phase.duration_ns), .preset = "24h",
         .min = "1s", .only = BIT(PHASE_SETTLE),
         .help = "When to give up, with an explanation."},
        {"quiet", DURATION_AT(struct phase_reading, phase.quiet_ns), .min = "1s",
         .only = BIT(PHASE_SETTLE),
         .help = "End after this long without a split or a move, even if work is left."},
        {0},
    },
};
/* clang-format on */

static bool keys_load(struct loader *loader, json_t *json, const char *name,
                      struct phase_spec *phase)
{
    json_t *given = json_object_get(json, name);
    bool several = json_is_array(given);
    phase->key_count = several ? json_array_size(given) : 1;
    if (phase->key_count == 0) {
        return loader_fail(loader, name, "the list is empty; give at least one key");
    }
    struct key_literal *keys = arena_allocate(loader->arena, phase->key_count, sizeof *keys);
    phase->keys = keys;
    phase->keyed_as = loader->collection;
    for (size_t i = 0; i < phase->key_count; i++) {
        bool valid = key_load(loader, several ? json_array_get(given, i) : given, &keys[i]);
        if (valid && (key_is_all(loader, keys[i], VALUE_MAX_KEY) ||
                      (phase->kind == PHASE_SPLIT && key_is_all(loader, keys[i], VALUE_MIN_KEY)))) {
            valid =
                error_input(loader->error, "this is an end of the key space; give a key inside it");
        }
        if (!valid) {
            return several ? loader_within_list(loader, name, i) : loader_within(loader, name);
        }
    }
    return true;
}

static bool split_load(struct loader *loader, json_t *json, struct phase_spec *phase)
{
    const json_t *at = json_object_get(json, "at");
    bool at_keys = at && !json_is_string(at);
    if (!json_object_get(json, "middle")) {
        return at_keys ? keys_load(loader, json, "at", phase)
                       : loader_fail(loader, at ? "middle" : "at",
                                     "missing; add it. The key, or keys, at which to cut.");
    }
    return at_keys ? loader_fail(loader, "middle", "\"at\" gives the keys too; keep one of them")
                   : keys_load(loader, json, "middle", phase);
}

static bool command_load(struct loader *loader, json_t *json, struct phase_reading *reading,
                         size_t index)
{
    struct phase_spec *phase = &reading->phase;
    if ((BIT(phase->kind) & ON_COLLECTION && !collection_find(loader, json, &phase->collection)) ||
        (json_object_get(json, "to") && !shard_find(loader, json, "to", &phase->shard))) {
        return false;
    }
    bool needs_key = BIT(phase->kind) & ON_COLLECTION & ~(STATEMENTS | BIT(PHASE_MOVE_COLLECTION));
    if (needs_key && loader->collection->unsharded) {
        return loader_fail(loader, "do",
                           "the collection is unsharded; give %s a \"shard_key\", which a "
                           "shard_collection phase may apply later, or use move_collection",
                           loader->reading->place);
    }
    switch (phase->kind) {
    case PHASE_ADD_SHARD:
        phase->shard = loader->scenario->cluster.shard_total;
        return shard_load(loader, json);
    case PHASE_REMOVE_SHARD:
        return shard_find(loader, json, "shard", &phase->shard);
    case PHASE_GROW:
        return grow_load(loader, json, reading);
    case PHASE_SHARD_COLLECTION:
        loader->reading->spec->sharded_later = true;
        return true;
    case PHASE_SPLIT:
        return split_load(loader, json, phase);
    case PHASE_MOVE:
        return keys_load(loader, json, "find", phase);
    case PHASE_RESHARD_COLLECTION:
    case PHASE_REFINE_SHARD_KEY:
    case PHASE_MOVE_COLLECTION:
        return rekeying_load(loader, json, reading, index);
    case PHASE_MOVE_PRIMARY:
        return database_find(loader, json, &phase->database);
    case PHASE_DELETE_MANY:
    case PHASE_UPDATE_MANY:
        return statement_load(loader, json, phase, index);
    default:
        return true;
    }
}

static bool check_placing(struct loader *loader, const json_t *json, const struct phase_spec *phase)
{
    const json_t *at = json_object_get(json, "at");
    if (phase->kind == PHASE_TOGETHER && (phase->parent || !phase->member_count)) {
        return phase->parent
                   ? loader_fail(
                         loader, "do",
                         "a together cannot hold another; move its phases into the outer one")
                   : loader_fail(loader, "of", "the list is empty; give at least one phase");
    }
    if (at && !phase->parent && (phase->kind != PHASE_SPLIT || json_is_string(at))) {
        return loader_fail(loader, "at",
                           "only a phase in a together starts at a set time; put a wait phase "
                           "before this one instead");
    }
    return true;
}

/* The phase has its place among the others already. */
static bool phase_load(struct loader *loader, size_t index)
{
    json_t *json = loader->phase_jsons[index];
    struct phase_reading reading = {.phase = loader->phases[index], .operation.share = 1};
    struct phase_spec *phase = &reading.phase;
    if (!params_read(phase_section.params, json, &reading, loader->error) ||
        !check_placing(loader, json, phase)) {
        return false;
    }
    phase->name = phase_section.params->choices[phase->kind];
    bool valid = phase_is_load(phase) ? traffic_load(loader, json, &reading, index)
                                      : command_load(loader, json, &reading, index);
    loader->phases[index] = *phase;
    return valid;
}

bool phase_does(const json_t *json, enum phase_kind kind)
{
    const char *name = json_string_value(json_object_get(json, "do"));
    return name && strcasecmp(name, phase_section.params->choices[kind]) == 0;
}

static const json_t *members_of(const json_t *phase)
{
    return phase_does(phase, PHASE_TOGETHER) ? json_object_get(phase, "of") : NULL;
}

size_t phases_count(const json_t *phases)
{
    size_t count = json_array_size(phases);
    for (size_t i = 0; i < json_array_size(phases); i++) {
        count += json_array_size(members_of(json_array_get(phases, i)));
    }
    return count;
}

static int compare_starts(const void *a, const void *b, void *phases)
{
    const struct phase_spec *first = (const struct phase_spec *)phases + *(const size_t *)a;
    const struct phase_spec *second = (const struct phase_spec *)phases + *(const size_t *)b;
    if (first->at_ns != second->at_ns) {
        return first->at_ns < second->at_ns ? -1 : 1;
    }
    return (first > second) - (first < second);
}

/* Numbers the members of a together, and lists them in `order` as they start. */
static bool members_place(struct loader *loader, struct phase_spec *together, const json_t *list,
                          size_t *order)
{
    static const struct param at = {"at", DURATION_AT(struct phase_spec, at_ns), .preset = "0s"};
    size_t first = scenario_phase_total(loader->scenario);
    together->members = &loader->phases[first];
    together->member_count = json_array_size(list);
    loader->scenario->member_count += together->member_count;
    for (size_t i = 0; i < together->member_count; i++) {
        struct phase_spec *member = &loader->phases[order[i] = first + i];
        json_t *json = loader->phase_jsons[first + i] = json_array_get(list, i);
        member->parent = together;
        bool timed = json_is_object(json) && (!phase_does(json, PHASE_SPLIT) ||
                                              json_is_string(json_object_get(json, "at")));
        if (timed && !param_read(&at, json, member, loader->error)) {
            return loader_within_phase(loader, first + i);
        }
    }
    qsort_r(order, together->member_count, sizeof *order, compare_starts, loader->phases);
    return true;
}

/* Phases load as they start, since each sees the shards and keys that earlier ones leave. A
 * together's failures come last, as they may name a shard that a member adds. */
static bool phase_load_whole(struct loader *loader, size_t index, const size_t *member_order)
{
    struct phase_spec *phase = &loader->phases[index];
    if (!phase_load(loader, index)) {
        return loader_within_phase(loader, index);
    }
    for (size_t i = 0; member_order && i < phase->member_count; i++) {
        if (!phase_load_whole(loader, member_order[i], NULL)) {
            return false;
        }
    }
    return failures_load(loader, json_object_get(loader->phase_jsons[index], "failures"), phase) ||
           loader_within_phase(loader, index);
}

bool phases_load(struct loader *loader, json_t *phases)
{
    size_t total = phases_count(phases);
    loader->scenario->phases = loader->phases =
        arena_allocate(loader->arena, total, sizeof *loader->phases);
    loader->scenario->phase_count = json_array_size(phases);
    loader->phase_jsons = arena_allocate(loader->arena, total, sizeof(json_t *));
    size_t *order = loader->phase_order = arena_allocate(loader->arena, total, sizeof *order);
    for (size_t i = 0; i < json_array_size(phases); i++) {
        const json_t *members = members_of(loader->phase_jsons[i] = json_array_get(phases, i));
        *order++ = i;
        if ((members && !members_place(loader, &loader->phases[i], members, order)) ||
            !phase_load_whole(loader, i, order)) {
            return false;
        }
        order += loader->phases[i].member_count;
    }
    return true;
}
