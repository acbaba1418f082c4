#include "cli/commands.h"
#include "cli/console.h"
#include "cli/options.h"
#include "models/balancers/registry.h"
#include "report/text.h"
#include "study/json/file.h"
#include "study/json/nearest.h"
#include "study/load/loader.h"

#include <stdlib.h>
#include <string.h>

static const struct shardsim_policy *find_or_load(const char *name, struct error *error)
{
    if (strpbrk(name, "/.")) {
        return policy_load_plugin(name, error);
    }
    const struct shardsim_policy *found = policy_find(name);
    if (!found) {
        struct nearest nearest = {.typed = name};
        for (size_t i = 0; builtin_policies[i]; i++) {
            nearest_offer(&nearest, builtin_policies[i]->name);
        }
        nearest_fail(&nearest, "policy", error);
    }
    return found;
}

static json_t *policy_json(const struct shardsim_policy *policy)
{
    struct arena arena = {0};
    json_t *params = json_array();
    for (const struct param *param = policy_params(policy, &arena); param->key; param++) {
        if (param->preset) {
            json_array_append_new(params,
                                  json_pack("{s:s, s:o*, s:o*, s:o*, s:s}", "key", param->key,
                                            "default", json_from_setting(param->preset), "min",
                                            json_from_setting(param->min), "max",
                                            json_from_setting(param->max), "help", param->help));
        }
    }
    arena_finish(&arena);
    return json_pack("{s:s, s:s, s:o}", "name", policy->name, "help", policy->help, "parameters",
                     params);
}

static void print_policy(const struct shardsim_policy *policy)
{
    struct arena arena = {0};
    text_print_paragraph(stdout, "", arena_format(&arena, "%s: %s", policy->name, policy->help));
    for (const struct param *param = policy_params(policy, &arena); param->key; param++) {
        if (!param->preset) {
            continue;
        }
        const char *range = !param->min ? ""
                            : !param->max
                                ? arena_format(&arena, " At least %s.", param->min)
                                : arena_format(&arena, " From %s to %s.", param->min, param->max);
        char *prefix =
            text_plain(arena_format(&arena, "  %-17s %-6s ", param->key, param->preset), 80);
        text_print_paragraph(stdout, prefix, arena_format(&arena, "%s%s", param->help, range));
        free(prefix);
    }
    arena_finish(&arena);
}

static void show(const struct shardsim_policy *const *policies, bool as_json)
{
    json_t *list = json_array();
    for (size_t i = 0; policies[i]; i++) {
        if (as_json) {
            json_array_append_new(list, policy_json(policies[i]));
        } else {
            fputs(i > 0 ? "\n" : "", stdout);
            print_policy(policies[i]);
        }
    }
    json_t *result = json_pack("{s:o}", "policies", list);
    if (as_json) {
        console_json(result);
    }
    json_decref(result);
}

int command_policies(int argc, char **argv)
{
    struct command_line line = {
        .argp = {.args_doc = "[POLICY...]",
                 .doc =
                     "Lists balancer policies, with their parameters and defaults.\vA POLICY is a "
                     "built-in one, or the path of a plugin, which is then loaded."},
        .shared = OPTIONS_JSON,
        .arguments_max = SIZE_MAX,
    };
    struct options options = options_parse(&line, argc, argv);
    const struct shardsim_policy **named =
        memory_allocate(options.argument_count + 1, sizeof *named);
    struct error error = {0};
    for (size_t i = 0; i < options.argument_count && !error.kind; i++) {
        named[i] = find_or_load(options.arguments[i], &error);
    }
    if (!error.kind) {
        show(named[0] ? named : builtin_policies, options.json);
    }
    free(named);
    options_finish(&options);
    return error.kind ? console_fail(&error) : EXIT_SUCCESS;
}
