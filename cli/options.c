#include "cli/options.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "study/json/file.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { KEY_JSON = 0x1000, KEY_SEED, KEY_ALLOW_PLUGINS, JOBS_MAX = 1024 };

/* In the order of the bits of enum shared_options. */
static const struct argp_option shared_options[] = {
    {"json", KEY_JSON, NULL, 0, "Print the result as JSON, and nothing else", 0},
    {"out", 'o', "DIR", 0, "Write result.json, CSV files, plots and report.html to DIR", 0},
    {"jobs", 'j', "N", 0, "Simulate N runs at once (default: one on each core)", 0},
    {"seed", KEY_SEED, "N", 0, "Draw all random numbers from this seed", 0},
    {"set", 's', "PATH=VALUE", 0, "Change the scenario, as in --set cluster.shards=8; repeatable",
     0},
    {"allow-plugins", KEY_ALLOW_PLUGINS, NULL, 0,
     "Load a plugin that the scenario names, which runs its code", 0},
};

struct parse {
    const struct command_line *line;
    struct options options;
};

int64_t options_count(const struct argp_state *state, const char *option, const char *text,
                      int64_t min, int64_t max)
{
    char *end;
    long double number = strtold(text, &end);
    if (end == text || *end || number != floorl(number) || number < min || number > max) {
        argp_error(state, "%s takes a whole number from %" PRId64 " to %" PRId64 ", not \"%s\"",
                   option, min, max, text);
    }
    return (int64_t)number;
}

long double options_quantity(const struct argp_state *state, const char *option, const char *text,
                             const struct quantity *quantity)
{
    json_t *json = json_from_setting(text);
    long double amount = 0;
    struct error error = {.message = "it cannot be negative"};
    bool valid =
        !strcmp(text, "0") || (quantity_parse(quantity, json, &amount, &error) && amount >= 0);
    json_decref(json);
    if (!valid) {
        argp_error(state, "%s: %s", option, error.message);
    }
    return amount;
}

static error_t parse_shared(int key, char *text, struct argp_state *state)
{
    struct parse *parse = state->input;
    struct options *options = &parse->options;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = parse->line->input;
        break;
    case KEY_JSON:
        options->json = true;
        break;
    case 'o':
        if (!text[0]) {
            argp_error(state, "--out takes the name of a folder");
        }
        options->out = text;
        break;
    case 'j':
        options->jobs = (int)options_count(state, "--jobs", text, 1, JOBS_MAX);
        break;
    case KEY_SEED:
        options->seed = options_count(state, "--seed", text, 0, INT64_MAX);
        break;
    case 's':
        options->settings[options->setting_count++] = text;
        break;
    case KEY_ALLOW_PLUGINS:
        options->allow_plugins = true;
        break;
    case ARGP_KEY_ARG:
        if (options->argument_count == parse->line->arguments_max) {
            argp_error(state, "unexpected argument \"%s\"", text);
        }
        options->arguments[options->argument_count++] = text;
        break;
    case ARGP_KEY_END:
        if (options->argument_count < parse->line->arguments_min) {
            argp_error(state, "missing %s", parse->line->argp.args_doc);
        }
        break;
    default:
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

struct options options_parse(const struct command_line *line, int argc, char **argv)
{
    struct argp_option offered[COUNT_OF(shared_options) + 1] = {0};
    for (size_t i = 0, count = 0; i < COUNT_OF(shared_options); i++) {
        if (line->shared >> i & 1) {
            offered[count++] = shared_options[i];
        }
    }
    const struct argp_child children[] = {{.argp = &line->argp}, {0}};
    const struct argp argp = {.options = offered, .parser = parse_shared, .children = children};
    struct parse parse = {
        .line = line,
        .options = {.seed = -1,
                    .settings = memory_allocate((size_t)argc, sizeof(char *)),
                    .arguments = memory_allocate((size_t)argc, sizeof(char *))},
    };
    argp_err_exit_status = ERROR_INPUT;
    argp_parse(&argp, argc, argv, 0, NULL, &parse);
    return parse.options;
}

void options_finish(struct options *options)
{
    free(options->settings);
    free(options->arguments);
}

bool options_apply(const struct options *options, struct draft *draft, struct error *error)
{
    draft->allow_plugins |= options->allow_plugins;
    for (size_t i = 0; i < options->setting_count; i++) {
        if (!draft_apply(draft, options->settings[i], error)) {
            return false;
        }
    }
    char seed[32];
    snprintf(seed, sizeof seed, "seed=%" PRId64, options->seed);
    return options->seed < 0 || draft_apply(draft, seed, error);
}
