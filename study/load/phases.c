#include "study/load/loader.h"

#define FILTERS (BIT(PHASE_QUERY) | BIT(PHASE_UPDATE) | BIT(PHASE_DELETE))
#define LOADS (BIT(PHASE_REPLAY + 1) - 1)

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
     .help = "How the document is chosen whose values fill the filter."}

const struct section mixed_section = {
    "operation",
    "An entry of a mix's `of`.",
    (const struct param[]){
        {"do", CHOICE_AT(struct phase_reading, phase.kind, "insert", "query", "update", "delete"),
         .required = true,
         .help = "The kind of request."},
        DESCRIPTION_PARAM,
        {"share", REAL_AT(struct phase_reading, operation.share), .preset = "1", .min = "0",
         .max = "1e12",
         .help = "Its weight among the requests of the mix."},
        OPERATION_PARAMS,
        {0},
    },
};

const struct section phase_section = {
    "phase",
    "An entry of `phases`. A load (`insert` to `replay`) ends after its count or its `duration`.",
    (const struct param[]){
        {"do", CHOICE_AT(struct phase_reading, phase.kind, "insert", "query", "update", "delete",
         "mix", "replay", "shard_collection", "stop_balancer", "start_balancer", "add_shard",
         "remove_shard", "split", "move", "settle", "wait"), .required = true,
         .help = "What happens."},
        DESCRIPTION_PARAM,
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
        {"log", FORMS(FORM_TEXT), .required = true, .only = BIT(PHASE_REPLAY),
         .help = "A file of real operations."},
        {"namespace", TEXT_AT(struct phase_reading, namespace), .only = BIT(PHASE_REPLAY),
         .help = "The collection whose operations to keep, such as \"shop.orders\"."},
        {"paced", FLAG_AT(struct phase_reading, paced), .preset = "true", .only = BIT(PHASE_REPLAY),
         .help = "Whether to keep the log's own pace when there is no `rate`."},
        {"sample", FORMS(FORM_OBJECT), .section = &sample_section, .only = BIT(PHASE_REPLAY),
         .help = "Replays a shuffled sample of the log, so that a short phase stands for all of it."},
        {"failures", FORMS(FORM_LIST), .section = &failure_section, .only = LOADS | BIT(PHASE_WAIT),
         .help = "What goes wrong meanwhile."},
        {"auto_split", FLAG_AT(struct phase_reading, phase.auto_split), .preset = "false",
         .only = BIT(PHASE_STOP_BALANCER),
         .help = "Keep auto-splitting on, where the release has it."},
        {"zones", FORMS(FORM_NAMES), .only = BIT(PHASE_ADD_SHARD),
         .help = "The zones that the new shard belongs to."},
        {"hardware", FORMS(FORM_TEXT | FORM_OBJECT), .section = &hardware_section,
         .only = BIT(PHASE_ADD_SHARD),
         .help = "How its host differs from the cluster's."},
        {"shard", FORMS(FORM_TEXT), .required = true, .only = BIT(PHASE_REMOVE_SHARD),
         .help = "The shard to drain, such as \"shard02\"."},
        {"at", FORMS(FORM_OBJECT | FORM_LIST), .required = true, .only = BIT(PHASE_SPLIT),
         .help = "The key, or keys, at which to cut."},
        {"find", FORMS(FORM_OBJECT), .required = true, .only = BIT(PHASE_MOVE),
         .help = "A key in the chunk to move."},
        {"to", FORMS(FORM_TEXT), .required = true, .only = BIT(PHASE_MOVE),
         .help = "The recipient, such as \"shard02\"."},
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

static bool command_load(struct loader *loader, json_t *json, struct phase_spec *phase)
{
    switch (phase->kind) {
    case PHASE_ADD_SHARD:
        phase->shard = loader->scenario->cluster.shard_total;
        return shard_load(loader, json);
    case PHASE_REMOVE_SHARD:
        return shard_find(loader, json, "shard", &phase->shard);
    case PHASE_SPLIT:
        return keys_load(loader, json, "at", phase);
    case PHASE_MOVE:
        return keys_load(loader, json, "find", phase) &&
               shard_find(loader, json, "to", &phase->shard);
    default:
        return true;
    }
}

static bool phase_load(struct loader *loader, json_t *json, size_t index)
{
    struct phase_reading reading = {.operation.share = 1};
    struct phase_spec *phase = &reading.phase;
    if (!params_read(phase_section.params, json, &reading, loader->error)) {
        return false;
    }
    phase->name = phase_section.params->choices[phase->kind];
    bool valid = phase_is_load(phase) ? traffic_load(loader, json, &reading, index)
                                      : command_load(loader, json, phase);
    valid = valid && failures_load(loader, json_object_get(json, "failures"), phase);
    loader->phases[index] = *phase;
    return valid;
}

bool phases_load(struct loader *loader, json_t *phases)
{
    size_t count = json_array_size(phases);
    loader->scenario->phases = loader->phases =
        arena_allocate(loader->arena, count, sizeof *loader->phases);
    loader->scenario->phase_count = count;
    for (size_t i = 0; i < count; i++) {
        if (!phase_load(loader, json_array_get(phases, i), i)) {
            return loader_within_list(loader, "phases", i);
        }
    }
    return true;
}
