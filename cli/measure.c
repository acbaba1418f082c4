#include "real/measure.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/publish.h"
#include "cli/real_cluster.h"
#include "real/driver/cpu_group.h"
#include "real/driver/interrupt.h"
#include "study/expect.h"
#include "study/result_json.h"
#include "study/sweep/summary.h"
#include "study/sweep/sweep.h"

#include <stdlib.h>

enum { KEY_LOCAL = 0x2000, KEY_SHARD_CPU };

struct request {
    struct site site;
    double shard_cpu; /* 0 if it is not given */
};

static error_t parse(int key, char *text, struct argp_state *state)
{
    struct request *request = state->input;
    if (key == KEY_LOCAL) {
        request->site.bin = text;
        return 0;
    }
    if (key == KEY_SHARD_CPU) {
        char *end;
        request->shard_cpu = strtod(text, &end);
        if (*end || !(request->shard_cpu >= CPU_SHARE_MIN && request->shard_cpu <= 1)) {
            argp_error(state,
                       "--shard-cpu takes a share of one core from %g to 1, such as 0.2, not '%s'",
                       CPU_SHARE_MIN, text);
        }
        return 0;
    }
    if (key == ARGP_KEY_END && !request->site.bin) {
        argp_error(state, "missing --local BIN_DIR, the folder with mongod and mongos");
    }
    return ARGP_ERR_UNKNOWN;
}

/* Every combination, so that a mistake shows before any server starts. */
static bool check_runs(const struct sweep *sweep, struct inputs *inputs, const struct site *site,
                       struct error *error)
{
    bool ok = true;
    for (size_t run = 0; ok && run < sweep->run_count; run += sweep->repeat) {
        struct draft draft = {0};
        ok = (sweep_draft(sweep, run, &draft, error) &&
              measure_check(&draft, inputs, site, error)) ||
             sweep_blame(sweep, run, error);
        draft_finish(&draft);
    }
    return ok;
}

static bool add_run(const struct sweep *sweep, size_t run, struct inputs *inputs,
                    const struct site *site, json_t *runs, struct error *error)
{
    console_note("run %zu of %zu", run + 1, sweep->run_count);
    struct draft draft = {0};
    json_t *result =
        sweep_draft(sweep, run, &draft, error) ? measure(&draft, inputs, site, error) : NULL;
    draft_finish(&draft);
    if (!result) {
        return sweep_blame(sweep, run, error);
    }
    json_t *labelled = json_pack("{so sO}", "parameters", sweep_parameters(sweep, run), "seed",
                                 json_object_get(json_object_get(result, "scenario"), "seed"));
    json_object_update_new(labelled, result);
    json_array_append_new(runs, labelled);
    return true;
}

static json_t *measure_sweep(const struct options *options, const struct draft *draft,
                             struct inputs *inputs, const struct site *site, struct error *error)
{
    struct sweep sweep = {0};
    json_t *runs = json_array(), *result = NULL;
    bool ok = sweep_init(&sweep, draft, error) && check_runs(&sweep, inputs, site, error) &&
              (!options->out || report_prepare(options->out, error));
    for (size_t run = 0; ok && run < sweep.run_count; run++) {
        ok = add_run(&sweep, run, inputs, site, runs, error);
    }
    if (ok) {
        result = json_pack("{si ss sO so}", "format", RESULT_FORMAT, "version", SHARDSIM_VERSION,
                           "runs", runs, "summary", sweep_summarize(runs));
        if (json_array_size(sweep.expect) && !expect_judge(sweep.expect, result, error)) {
            json_decref(result);
            result = NULL;
        }
    }
    json_decref(runs);
    sweep_finish(&sweep);
    return result;
}

static json_t *measure_draft(const struct options *options, const struct draft *draft,
                             const struct site *site, struct error *error)
{
    struct inputs *inputs = inputs_create();
    json_t *result = NULL;
    interrupt_catch();
    if (draft_is_sweep(draft)) {
        result = measure_sweep(options, draft, inputs, site, error);
    } else if (measure_check(draft, inputs, site, error) &&
               (!options->out || report_prepare(options->out, error))) {
        result = measure(draft, inputs, site, error);
    }
    interrupt_release();
    inputs_destroy(inputs);
    return result;
}

int command_measure(int argc, char **argv)
{
    static const struct argp_option own[] = {
        LOCAL_OPTION(KEY_LOCAL),
        {"shard-cpu", KEY_SHARD_CPU, "SHARE", 0,
         "Let each shard use only this share of one core, so that shards are the bottleneck", 0},
        {0},
    };
    struct request request = {.site.progress = console_progress};
    const struct command_line line = {
        .argp = {own, parse, "FILE",
                 .doc =
                     "Runs the scenario in FILE on a throw-away cluster of real MongoDB on "
                     "127.0.0.1, in real time, and reports as `shardsim run` does. The cluster's "
                     "files go to TMPDIR."},
        .input = &request,
        .shared = OPTIONS_JSON | OPTIONS_OUT | OPTIONS_SEED | OPTIONS_SET | OPTIONS_PLUGINS,
        .arguments_min = 1,
        .arguments_max = 1,
    };
    struct options options = options_parse(&line, argc, argv);
    struct error error = {0};
    struct draft draft = {0};
    json_t *result = NULL;
    if (draft_read(&draft, options.arguments[0], &error) &&
        options_apply(&options, &draft, &error) &&
        (request.shard_cpu == 0 ||
         draft_set(&draft, "cluster.hardware.shard_cpu", json_real(request.shard_cpu), &error))) {
        result = measure_draft(&options, &draft, &request.site, &error);
    }
    int status = result ? publish_result(&options, result) : fail_or_resignal(&error);
    json_decref(result);
    draft_finish(&draft);
    options_finish(&options);
    return status;
}
