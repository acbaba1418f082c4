#include "cli/commands.h"
#include "cli/console.h"
#include "cli/publish.h"
#include "cli/real_cluster.h"
#include "real/comparison.h"
#include "report/comparison.h"

enum { KEY_HARDWARE = 0x2000 };

static error_t parse(int key, char *text, struct argp_state *state)
{
    if (key != KEY_HARDWARE) {
        return ARGP_ERR_UNKNOWN;
    }
    *(const char **)state->input = text;
    return 0;
}

static json_t *predictions(const struct experiments *experiments, const json_t *given,
                           const char *profile, int jobs, struct error *error)
{
    if (!experiments->count) {
        error_input(error, "none of these results is measured; make one with shardsim measure");
        return NULL;
    }
    if (json_array_size(given) && profile) {
        error_input(error, "give either --hardware or simulated results");
        return NULL;
    }
    if (json_array_size(given)) {
        return comparison_match(experiments, given, error);
    }
    struct hardware hardware;
    if (profile && !read_profile(profile, &hardware, error)) {
        return NULL;
    }
    return experiments_simulate(experiments, profile ? &hardware : NULL, 1, jobs, error);
}

static bool publish(const struct options *options, const json_t *comparison, struct error *error)
{
    struct report report = {.files.folder = options->out, .title = "Simulated against measured"};
    comparison_show(comparison, &report, options->json ? NULL : stdout);
    if (options->json) {
        console_json(comparison);
    }
    bool ok = publish_report(options, &report, comparison, comparison, error);
    report_finish(&report);
    return ok;
}

int command_compare(int argc, char **argv)
{
    static const struct argp_option own[] = {
        {"hardware", KEY_HARDWARE, "PROFILE", 0, "Simulate with the costs of this profile", 0},
        {0},
    };
    const char *profile = NULL;
    const struct command_line line = {
        .argp = {own, parse, "RESULT...",
                 .doc = "Holds the simulator against results of `shardsim measure`. It simulates "
                        "their scenarios, unless simulated results are among the files. Several "
                        "runs of one scenario count by their median."},
        .input = &profile,
        .shared = OPTIONS_JSON | OPTIONS_OUT | OPTIONS_JOBS,
        .arguments_min = 1,
        .arguments_max = SIZE_MAX,
    };
    struct options options = options_parse(&line, argc, argv);
    struct error error = {0};
    struct experiments experiments = {0};
    json_t *given = json_array(), *simulated = NULL, *comparison = NULL;
    if (read_results(&options, &experiments, given, &error) &&
        (!options.out || report_prepare(options.out, &error)) &&
        (simulated = predictions(&experiments, given, profile, options.jobs, &error))) {
        comparison = comparison_json(&experiments, simulated);
    }
    bool ok = comparison && publish(&options, comparison, &error);
    json_decref(comparison);
    json_decref(simulated);
    json_decref(given);
    experiments_finish(&experiments);
    options_finish(&options);
    return ok ? 0 : console_fail(&error);
}
