#include "report/league.h"

#include "cli/commands.h"
#include "cli/console.h"
#include "cli/publish.h"
#include "study/league/league.h"

#include <stdlib.h>

enum { OPTION_POLICY = 'p', OPTION_ADD = 'a', OPTION_SEEDS = 'n', SEEDS_MAX = 1000 };

struct request {
    struct league league;
    bool names_the_field;
};

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    struct request *request = state->input;
    if (key == OPTION_SEEDS) {
        request->league.seed_count = options_count(state, "--seeds", argument, 1, SEEDS_MAX);
    } else if (key == OPTION_POLICY || key == OPTION_ADD) {
        request->names_the_field |= key == OPTION_POLICY;
        league_add_entrant(&request->league, argument);
    } else {
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

static const struct argp_option own_options[] = {
    {"add", OPTION_ADD, "POLICY", 0,
     "Enter this beside the built-in policies: a plugin's path, or a policy with parameters, such "
     "as fodo,window=5min or fodo,tuned",
     0},
    {"policy", OPTION_POLICY, "POLICY", 0, "The same, but leave out the policies not named", 0},
    {"seeds", OPTION_SEEDS, "N", 0, "Seeds for each scenario, from --seed up (default 3)", 0},
    {0},
};

static bool add_scenarios(struct league *league, const struct options *options, struct error *error)
{
    for (size_t i = 0; i < options->argument_count; i++) {
        if (!league_add_scenario(league, options->arguments[i], error)) {
            return false;
        }
    }
    for (const struct embedded_file *file = league_scenarios;
         file->name && options->argument_count == 0; file++) {
        if (!league_add_scenario(league, league_scenario_name(league, file->name), error)) {
            return false;
        }
    }
    for (size_t i = 0; i < league->scenario_count; i++) {
        if (!options_apply(options, &league->scenarios[i].draft, error)) {
            return false;
        }
    }
    return true;
}

static bool play(struct league *league, const struct options *options, struct error *error)
{
    if (!add_scenarios(league, options, error) ||
        (options->out && !report_prepare(options->out, error))) {
        return false;
    }
    json_t *result = league_play(league, options->jobs, console_progress, error);
    console_progress_end();
    if (!result) {
        return false;
    }
    json_object_set_new(result, "findings", league_findings(result));

    struct report report = {.files.folder = options->out};
    league_report(&report, result);
    bool ok = publish_report(options, &report, result, result, error);
    if (options->json) {
        console_json(result);
    } else {
        league_print(result, stdout);
    }
    report_finish(&report);
    json_decref(result);
    return ok;
}

int command_league(int argc, char **argv)
{
    struct request request = {.league.seed_count = 3};
    struct command_line line = {
        .argp = {own_options, parse_option, "[SCENARIO...]",
                 "Runs every balancer policy on every scenario, with the same workloads, and ranks "
                 "them.\vA SCENARIO is a file, or the name of a built-in one. Without any, all the "
                 "built-in ones are played.",
                 NULL, NULL, NULL},
        .input = &request,
        .shared = OPTIONS_ALL & ~OPTIONS_PLUGINS,
        .arguments_max = SIZE_MAX,
    };
    struct options options = options_parse(&line, argc, argv);
    request.league.first_seed = options.seed < 0 ? 1 : options.seed;
    if (!request.names_the_field) {
        league_add_builtin_entrants(&request.league);
    }

    struct error error = {0};
    int status = play(&request.league, &options, &error) ? EXIT_SUCCESS : console_fail(&error);
    league_finish(&request.league);
    options_finish(&options);
    return status;
}
