#include "base/numbers.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/publish.h"
#include "cli/real_cluster.h"
#include "real/comparison.h"
#include "real/driver/interrupt.h"
#include "real/driver/remote.h"
#include "real/fit.h"
#include "real/probe.h"
#include "report/comparison.h"
#include "study/json/file.h"

#include <stdlib.h>
#include <string.h>

enum { KEY_LOCAL = 0x2000, KEY_URI, KEY_DATABASE, KEY_FROM, KEY_RUNS, RUNS_MAX = 25 };

#define PROFILE_FILE "profile.json"
#define PROBE_FILE "probe.json"

struct request {
    struct probe_target target;
    const char *from;
    int64_t runs;
    char *hidden_uri;
};

static error_t parse(int key, char *text, struct argp_state *state)
{
    struct request *request = state->input;
    switch (key) {
    case KEY_LOCAL:
        request->target.bin = text;
        break;
    case KEY_URI:
        request->target.uri = uri_option(&request->hidden_uri, text, state);
        break;
    case KEY_DATABASE:
        request->target.database = text;
        break;
    case ARGP_KEY_END:
        if (request->target.database && !request->target.uri) {
            argp_error(state, "--database goes with --uri");
        }
        if (request->runs && !request->target.uri && !request->target.bin) {
            argp_error(state, "--runs goes with --local or --uri");
        }
        request->target.database =
            request->target.database ? request->target.database : SCRATCH_DATABASE;
        request->runs = request->runs ? request->runs : 1;
        break;
    case KEY_FROM:
        request->from = text;
        break;
    case KEY_RUNS:
        request->runs = options_count(state, "--runs", text, 1, RUNS_MAX);
        break;
    default:
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

struct calibration {
    struct experiments experiments;
    json_t *probed; /* NULL if the results came from files */
    struct fit fit;
    json_t *profile, *result;
};

static void announce(const char *name)
{
    console_note("probing: %.*s", (int)strcspn(name, "."), name);
}

/* Connection strings are pasted whole, and often have these, so they are not refused. */
static void note_overridden_options(const char *uri)
{
    static const char *const options[] = {"retryWrites=true",
                                          "w=",
                                          "journal=",
                                          "wTimeoutMS=",
                                          "readPreference=",
                                          "readConcernLevel=",
                                          "serverSelectionTryOnce=false"};
    for (const char *at = strchr(uri, '?'); at; at = strchr(at + 1, '&')) {
        for (size_t i = 0; i < COUNT_OF(options); i++) {
            if (strncasecmp(at + 1, options[i], strlen(options[i])) == 0) {
                console_note("the probe sets %.*s itself, so that all profiles are measured alike",
                             (int)strcspn(options[i], "="), options[i]);
            }
        }
    }
}

/* The default profile leaves some mechanisms out, and a cost of 0 would stay there. So these start
 * near what real servers have shown, unless the profile `from` has its own. */
static bool read_start(const char *from, struct hardware *hardware, struct error *error)
{
    static const struct hardware starts = {
        .cold_request_ns = 20e3,
        .cold_write_ns = 20e3,
        .crowded_entry_ns = 500,
        .time_slice_ns = 1.4e6,
        .client_kibibyte_ns = 1500,
        .client_reply = 0.2,
        .router_round_ns = 40e3,
        .router_kibibyte_ns = 1000,
        .router_reply = 0.4,
        .copy_kibibyte_ns = 5000,
        .write_out = 0.5,
        .journal_variability = 0.5,
    };
    struct hardware usual;
    if (!read_profile("default", &usual, error) ||
        !read_profile(from ? from : "default", hardware, error)) {
        return false;
    }
    struct hardware start = starts;
    for (const struct param *param = hardware_params; param->key; param++) {
        if (*hardware_member(&start, param) > 0 && !hardware_differs(param, hardware, &usual)) {
            *hardware_member(hardware, param) = *hardware_member(&start, param);
        }
    }
    return true;
}

static bool gather(const struct request *request, const struct options *options,
                   struct calibration *calibration, struct error *error)
{
    if (!!request->target.bin + !!request->target.uri + !!options->argument_count != 1) {
        return error_input(error, "calibrate takes one of --local BIN_DIR, --uri URI and files of "
                                  "measured results");
    }
    static const char *const names[] = {PROFILE_FILE, PROBE_FILE, NULL};
    if (!read_start(request->from, &calibration->fit.hardware, error) ||
        (options->out &&
         (!report_prepare(options->out, error) || !output_prepare(options->out, names, error)))) {
        return false;
    }
    if (options->argument_count) {
        return read_results(options, &calibration->experiments, NULL, error);
    }
    if (request->target.uri) {
        note_overridden_options(request->target.uri);
    }
    interrupt_catch();
    calibration->probed =
        probe(&request->target, &calibration->fit.hardware, request->runs, announce, error);
    interrupt_release();
    return calibration->probed &&
           experiments_add(&calibration->experiments, calibration->probed, PROBE_FILE, error);
}

static bool calibrate(struct calibration *calibration, int jobs, struct error *error)
{
    const struct experiments *experiments = &calibration->experiments;
    size_t disturbed = experiments_disturbed(experiments);
    if (disturbed) {
        console_note("other work on the host disturbed %zu of the loads, so the costs may come out "
                     "too high; measure again while it is idle",
                     disturbed);
    }
    console_note("fitting");
    if (!fit_costs(&calibration->fit, experiments, jobs, error)) {
        return false;
    }
    json_t *simulated =
        experiments_simulate(experiments, &calibration->fit.hardware, 1, jobs, error);
    if (!simulated) {
        return false;
    }
    calibration->result = comparison_json(experiments, simulated);
    json_object_set_new(calibration->result, "costs", fit_costs_json(&calibration->fit));
    calibration->profile = fit_profile_json(&calibration->fit, experiments);
    json_decref(simulated);
    return true;
}

static void print_profile(const json_t *profile, FILE *out)
{
    json_dumpf(profile, out, JSON_PRINT_FLAGS | JSON_INDENT(2));
    fputc('\n', out);
}

static bool publish(const struct options *options, const struct calibration *calibration,
                    struct error *error)
{
    struct report report = {.files.folder = options->out, .title = "Calibration"};
    comparison_show(calibration->result, &report, options->json ? stderr : stdout);
    if (options->json || !options->out) {
        fputs(options->json ? ""
                            : "\nSave this profile as a file, and name it in cluster.hardware:\n",
              stdout);
        print_profile(calibration->profile, stdout);
    }
    print_profile(calibration->profile, output_add(&report.files, PROFILE_FILE));
    if (calibration->probed) {
        json_dumpf(calibration->probed, output_add(&report.files, PROBE_FILE),
                   JSON_PRINT_FLAGS | JSON_COMPACT);
    }
    bool ok = publish_report(options, &report, calibration->result, calibration->result, error);
    report_finish(&report);
    return ok;
}

int command_calibrate(int argc, char **argv)
{
    static const struct argp_option own[] = {
        LOCAL_OPTION(KEY_LOCAL),
        {"uri", KEY_URI, "URI", 0,
         "Probe a test cluster of yours, in a scratch database; - reads URI from standard input",
         0},
        {"database", KEY_DATABASE, "NAME", 0,
         "The scratch database, which must be empty (" SCRATCH_DATABASE ")", 0},
        {"runs", KEY_RUNS, "N", 0, "Run the probe N times, and fit the medians", 0},
        {"from", KEY_FROM, "PROFILE", 0,
         "Start from this profile, which also gives the cores, cache and disk", 0},
        {0},
    };
    struct request request = {.hidden_uri = hide_uri(argc, argv)};
    const struct command_line line = {
        .argp = {own, parse, "[RESULT...]",
                 .doc = "Fits a hardware profile to a short built-in probe, or to results of "
                        "`shardsim measure`. --json prints the profile alone; --out also writes it "
                        "to DIR/" PROFILE_FILE "."},
        .input = &request,
        .shared = OPTIONS_JSON | OPTIONS_OUT | OPTIONS_JOBS,
        .arguments_max = SIZE_MAX,
    };
    struct options options = options_parse(&line, argc, argv);
    struct error error = {0};
    struct calibration calibration = {0};
    bool ok = gather(&request, &options, &calibration, &error) &&
              calibrate(&calibration, options.jobs, &error) &&
              publish(&options, &calibration, &error);
    json_decref(calibration.result);
    json_decref(calibration.profile);
    json_decref(calibration.probed);
    experiments_finish(&calibration.experiments);
    free(request.hidden_uri);
    options_finish(&options);
    return ok ? 0 : fail_or_resignal(&error);
}
