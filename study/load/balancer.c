#include "base/numbers.h"
#include "models/balancers/registry.h"
#include "study/json/file.h"
#include "study/json/nearest.h"
#include "study/load/loader.h"

#include <string.h>
#include <time.h>

/* One target for the common parameters and the policy's own. */
struct settings {
    struct balancer_spec spec;
    max_align_t state[];
};

/* clang-format off */
static const struct section hours_section = {
    "active_hours",
    "MongoDB's balancing window. A run begins at midnight, and the window may span it.",
    (const struct param[]){
        {"start", FORMS(FORM_TEXT), .required = true, .help = "A time of day, such as \"23:00\"."},
        {"stop", FORMS(FORM_TEXT), .required = true,
         .help = "The last time of day at which a round may start."},
        {0},
    },
};

#define WEIGHT_AT(kind) REAL_AT(struct balancer_spec, weights[kind]), .min = "0", .max = "1e6"

const struct section balancer_section = {
    "balancer",
    "`shardsim policies` lists each policy's defaults for these keys, and the keys that it adds. "
    "`window`, `samples` and the weights are for policies that count load.",
    (const struct param[]){
        {"policy", FORMS(FORM_TEXT),
         .help = "A built-in policy, or the path of a plugin. By default the release's own."},
        {"round", DURATION_AT(struct balancer_spec, round_ns), .min = "1ms",
         .help = "The pause after a round without moves."},
        {"pause", DURATION_AT(struct balancer_spec, pause_ns), .min = "0s",
         .help = "The pause after a round with moves."},
        {"active_hours", FORMS(FORM_OBJECT), .section = &hours_section,
         .help = "When rounds may start; by default at any time."},
        {"window", DURATION_AT(struct balancer_spec, window_ns), .min = "30ms",
         .help = "How far back load is counted."},
        {"samples", REAL_AT(struct balancer_spec, samples_per_second), .min = "0.01", .max = "1e6",
         .help = "About the most operations that each shard samples in a second."},
        {"query_weight", WEIGHT_AT(OPERATION_QUERY), .help = "The load that a query counts for."},
        {"insert_weight", WEIGHT_AT(OPERATION_INSERT),
         .help = "The load that an inserted document counts for."},
        {"update_weight", WEIGHT_AT(OPERATION_UPDATE),
         .help = "The load that an update counts for."},
        {"delete_weight", WEIGHT_AT(OPERATION_DELETE),
         .help = "The load that a delete counts for."},
        {0},
    },
};
/* clang-format on */

static const char *common_preset(const struct shardsim_policy *policy, const struct param *param)
{
    if (!strcmp(param->key, "round")) {
        return policy->round ? policy->round : "10s";
    }
    if (!strcmp(param->key, "pause")) {
        return policy->pause ? policy->pause : "1s";
    }
    if (!strcmp(param->key, "samples")) {
        return "50";
    }
    if (strstr(param->key, "_weight")) {
        return policy->counts_writes || !strcmp(param->key, "query_weight") ? "1" : "0";
    }
    return strcmp(param->key, "window") ? NULL : policy->window;
}

struct param *policy_params(const struct shardsim_policy *policy, struct arena *arena)
{
    /* The keys from `window` on are for policies that count load. */
    const struct param *common = balancer_section.params;
    size_t common_count = 0;
    while (common[common_count].key &&
           (policy->window || strcmp(common[common_count].key, "window") != 0)) {
        common_count++;
    }
    size_t own_count = 0;
    while (policy->params && policy->params[own_count].key) {
        own_count++;
    }
    struct param *params = arena_allocate(arena, common_count + own_count + 1, sizeof *params);
    for (size_t i = 0; i < common_count; i++) {
        params[i] = common[i];
        params[i].preset = common_preset(policy, &common[i]);
    }
    for (size_t i = 0; i < own_count; i++) {
        const struct shardsim_param *own = &policy->params[i];
        params[common_count + i] = (struct param){
            .key = own->key,
            .help = own->help,
            .preset = own->preset,
            .min = own->min,
            .max = own->max,
            .offset = offsetof(struct settings, state) + own->offset,
            .type = (enum param_type)own->type,
        };
    }
    return params;
}

static const struct shardsim_policy *plugin_load(struct loader *loader, json_t *balancer)
{
    const struct draft *draft = loader->draft;
    if (!draft->allow_plugins &&
        !json_equal(json_object_get(balancer, "policy"), draft->named_plugin)) {
        loader_fail(
            loader, "policy",
            "this is a plugin, and loading it runs its code; if you trust it, add --allow-plugins");
        return NULL;
    }
    const char *path = loader_file(loader, balancer, "policy");
    const struct shardsim_policy *policy = path ? policy_load_plugin(path, loader->error) : NULL;
    if (path && !policy) {
        loader_within(loader, "policy");
    }
    return policy;
}

static const struct shardsim_policy *policy_load(struct loader *loader, json_t *balancer)
{
    params_preset(balancer, "policy", json_string(loader->scenario->cluster.release->policy));
    if (!param_read(balancer_section.params, balancer, NULL, loader->error)) {
        return NULL;
    }
    struct nearest nearest = {.typed = json_string_value(json_object_get(balancer, "policy"))};
    if (strpbrk(nearest.typed, "/.")) {
        return plugin_load(loader, balancer);
    }
    for (const struct shardsim_policy *const *policy = builtin_policies; *policy; policy++) {
        if (strcasecmp(nearest.typed, (*policy)->name) == 0) {
            json_object_set_new(balancer, "policy", json_string((*policy)->name));
            return *policy;
        }
        nearest_offer(&nearest, (*policy)->name);
    }
    nearest_fail(&nearest, "policy", loader->error);
    loader_within(loader, "policy");
    return NULL;
}

/* A sweep over policies keeps the keys that only some of them have. */
static bool settle_foreign_keys(struct loader *loader, json_t *balancer, const struct param *own)
{
    for (const struct shardsim_policy *const *other = builtin_policies; *other; other++) {
        for (const struct param *param = policy_params(*other, loader->arena); param->key;
             param++) {
            if (!json_object_get(balancer, param->key) || params_find(own, param->key)) {
                continue;
            }
            if (!loader->draft->policy_overridden) {
                return loader_fail(loader, param->key,
                                   "policy \"%s\" has no such parameter; remove it, or choose one "
                                   "that has, such as \"%s\"",
                                   json_string_value(json_object_get(balancer, "policy")),
                                   (*other)->name);
            }
            json_object_del(balancer, param->key);
        }
    }
    return true;
}

/* A scenario that 0.1.0 stored spells out all the parameters that its `adaptive` had. */
static void drop_retired_keys(struct loader *loader, json_t *balancer)
{
    static const char *const retired[] = {"confidence", "move_cost", "moves_per_minute",
                                          "move_burst", "stripes",   "stripe_time",
                                          "bulk_time",  "max_chunks"};
    const char *dropped = NULL;
    for (size_t i = 0; i < COUNT_OF(retired); i++) {
        if (json_object_del(balancer, retired[i]) == 0) {
            dropped =
                dropped ? arena_format(loader->arena, "%s, %s", dropped, retired[i]) : retired[i];
        }
    }
    if (dropped) {
        json_array_append_new(
            loader->loaded->notes,
            json_sprintf(
                "There is no effect from the balancer's %s: only the adaptive of 0.1.0 took that.",
                dropped));
    }
}

static bool time_of_day_load(struct loader *loader, const json_t *hours, const char *key,
                             int64_t *time_ns)
{
    struct tm time = {0};
    const char *rest = strptime(json_string_value(json_object_get(hours, key)), "%H:%M", &time);
    *time_ns = time.tm_hour * HOUR_NS + time.tm_min * MINUTE_NS;
    return (rest && !*rest) ||
           loader_fail(loader, key, "write a time of day from \"00:00\" to \"23:59\"");
}

static bool hours_load(struct loader *loader, json_t *hours, struct balancer_spec *spec)
{
    spec->has_active_hours = true;
    return params_read(hours_section.params, hours, NULL, loader->error) &&
           time_of_day_load(loader, hours, "start", &spec->active_from_ns) &&
           time_of_day_load(loader, hours, "stop", &spec->active_until_ns) &&
           (spec->active_from_ns != spec->active_until_ns ||
            loader_fail(loader, "stop", "it equals \"start\"; give another time"));
}

bool balancer_load(struct loader *loader, json_t *balancer)
{
    const struct shardsim_policy *policy = policy_load(loader, balancer);
    if (!policy) {
        return false;
    }
    const struct release *release = loader->scenario->cluster.release;
    const char *const *presets =
        policy == policy_find(release->policy) ? release->policy_presets : NULL;
    for (; presets && presets[0]; presets += 2) {
        params_preset(balancer, presets[0], json_from_setting(presets[1]));
    }
    if (policy == policy_find("adaptive")) {
        drop_retired_keys(loader, balancer);
    }
    const struct param *params = policy_params(policy, loader->arena);
    struct settings *settings =
        arena_allocate(loader->arena, 1, sizeof *settings + policy->state_size);
    settings->spec = (struct balancer_spec){.policy = policy, .state = settings->state};
    if (!settle_foreign_keys(loader, balancer, params) ||
        !params_read(params, balancer, settings, loader->error)) {
        return false;
    }
    json_t *hours = json_object_get(balancer, "active_hours");
    if (hours && !hours_load(loader, hours, &settings->spec)) {
        return loader_within(loader, "active_hours");
    }
    loader->scenario->balancer = settings->spec;
    loader->balancer_params = params;
    return true;
}
