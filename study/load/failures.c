#include "study/load/loader.h"

/* clang-format off */
const struct section failure_section = {
    "failure",
    "An entry of a phase's `failures`.",
    (const struct param[]){
        {"do", CHOICE_AT(struct failure_spec, kind, "stop_router", "lose_config_servers",
         "fail_over", "slow_shard"), .required = true,
         .help = "What goes wrong."},
        DESCRIPTION_PARAM,
        {"at", DURATION_AT(struct failure_spec, at_ns), .preset = "0s",
         .help = "When, from the start of the phase."},
        {"duration", DURATION_AT(struct failure_spec, duration_ns), .preset = "10s", .min = "1ms",
         .help = "Until it is mended; for `fail_over`, until a secondary is elected."},
        {"router", COUNT_AT(struct failure_spec, target), .preset = "1", .min = "1",
         .only = BIT(FAILURE_STOP_ROUTER),
         .help = "Which one, from 1. It restarts with an empty cache."},
        {"servers", COUNT_AT(struct failure_spec, target), .min = "1",
         .only = BIT(FAILURE_LOSE_CONFIG_SERVERS),
         .help = "How many are lost; by default all."},
        {"shard", FORMS(FORM_TEXT), .required = true,
         .only = BIT(FAILURE_FAIL_OVER) | BIT(FAILURE_SLOW_SHARD),
         .help = "Which one, such as \"shard02\"."},
        {"factor", REAL_AT(struct failure_spec, factor), .preset = "10", .min = "1", .max = "1e6",
         .only = BIT(FAILURE_SLOW_SHARD),
         .help = "How many times as long its work takes."},
        {0},
    },
};
/* clang-format on */

static bool target_load(struct loader *loader, json_t *json, struct failure_spec *failure)
{
    const struct cluster_spec *cluster = &loader->scenario->cluster;
    switch (failure->kind) {
    case FAILURE_STOP_ROUTER:
        return --failure->target < cluster->routers ||
               loader_fail(loader, "router",
                           "the cluster has %d; name one of them, or raise cluster.routers",
                           (int)cluster->routers);
    case FAILURE_LOSE_CONFIG_SERVERS:
        failure->target = failure->target ? failure->target : cluster->config_servers;
        params_preset(json, "servers", json_integer(failure->target));
        return failure->target <= cluster->config_servers ||
               loader_fail(loader, "servers", "the cluster has %d; lose at most that many",
                           (int)cluster->config_servers);
    default:
        if (failure->kind == FAILURE_FAIL_OVER && cluster->replicas == 1) {
            return loader_fail(
                loader, "do", "the shard has no secondary to take over; set cluster.replicas to 3");
        }
        return shard_find(loader, json, "shard", &failure->target);
    }
}

static bool failure_load(struct loader *loader, json_t *json, const struct phase_spec *phase,
                         struct failure_spec *failure)
{
    failure->factor = 1;
    if (!params_read(failure_section.params, json, failure, loader->error)) {
        return false;
    }
    if (phase->duration_ns && failure->at_ns >= phase->duration_ns) {
        return loader_fail(loader, "at",
                           "the phase is over by then; give a time within its \"duration\"");
    }
    return target_load(loader, json, failure);
}

bool failures_load(struct loader *loader, json_t *failures, struct phase_spec *phase)
{
    phase->failure_count = json_array_size(failures);
    struct failure_spec *specs = arena_allocate(loader->arena, phase->failure_count, sizeof *specs);
    phase->failures = specs;
    for (size_t i = 0; i < phase->failure_count; i++) {
        if (!failure_load(loader, json_array_get(failures, i), phase, &specs[i])) {
            return loader_within_list(loader, "failures", i);
        }
    }
    return true;
}
