#include "cli/run.h"

#include "base/numbers.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/publish.h"
#include "study/json/path.h"
#include "study/sweep/runner.h"

#include <stdlib.h>
#include <string.h>

enum { KEY_PART = 0x100, KEY_CHECK };

struct request {
    struct part part; /* zeroed for the whole */
    bool check_only;
};

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    struct request *request = state->input;
    if (key == KEY_CHECK) {
        request->check_only = true;
        return 0;
    }
    if (key != KEY_PART) {
        return ARGP_ERR_UNKNOWN;
    }
    struct part *part = &request->part;
    char *count = text;
    const char *index = strsep(&count, "/");
    if (!count) {
        argp_error(state, "--part takes I/N, such as 2/8");
    }
    part->count = (size_t)options_count(state, "the N of --part I/N", count, 1, SWEEP_RUNS_MAX);
    part->index =
        (size_t)options_count(state, "the I of --part I/N", index, 1, (int64_t)part->count);
    return 0;
}

struct single {
    const struct options *options;
    const struct draft *draft;
    json_t *result;
};

static bool copy_draft(void *context, size_t run, struct draft *draft, struct error *error)
{
    (void)run, (void)error;
    *draft = draft_copy(((struct single *)context)->draft);
    return true;
}

/* Choosing another policy, generator or distribution drops the keys that it lacks. That is meant
 * for those in the file, and not for one that the command line has just set. */
static bool check_settings_hold(const struct single *single, const json_t *resolved,
                                struct error *error)
{
    static const char *const choices[] = {"policy", "generator", "distribution"};
    bool valid = true;
    for (size_t i = 0; valid && i < single->options->setting_count; i++) {
        const char *setting = single->options->settings[i];
        char *path = memory_checked(strndup(setting, strcspn(setting, "=")));
        char *dot = strrchr(path, '.');
        if (dot && json_path_get(single->draft->json, path, &(struct error){0})) {
            *dot = 0;
            const json_t *owner = json_path_get(resolved, path, &(struct error){0});
            for (size_t c = 0; c < COUNT_OF(choices) && !json_object_get(owner, dot + 1); c++) {
                const char *choice = json_string_value(json_object_get(owner, choices[c]));
                if (choice) {
                    valid = error_input(error, "the %s \"%s\" takes no \"%s\"; remove --set %.200s",
                                        choices[c], choice, dot + 1, setting) ||
                            error_prepend_key(error, path);
                }
            }
        }
        free(path);
    }
    return valid;
}

/* Only now, so that a mistaken scenario leaves no folder behind. */
static bool prepare_folder(void *context, size_t run, const struct loaded_scenario *loaded,
                           struct error *error)
{
    (void)run;
    const struct single *single = context;
    const char *folder = single->options->out;
    return check_settings_hold(single, loaded->resolved, error) &&
           (!folder || report_prepare(folder, error));
}

static bool keep_result(void *context, size_t run, json_t *result, struct error *error)
{
    (void)run, (void)error;
    ((struct single *)context)->result = json_incref(result);
    return true;
}

static int run_single(const struct options *options, const struct draft *draft,
                      struct run_extras extras)
{
    struct error error = {0};
    struct single single = {options, draft, NULL};
    struct batch batch = {.count = 1,
                          .inputs = extras.inputs,
                          .brief = !options->json && !options->out,
                          .amendment = extras.amendment,
                          .context = &single,
                          .draft = copy_draft,
                          .checked = prepare_folder,
                          .finished = keep_result,
                          .progress = console_progress};
    bool ran = batch_run(&batch, &(size_t){0}, &error);
    int status = ran ? publish_result(options, single.result) : console_fail(&error);
    json_decref(single.result);
    return status;
}

static int run_sweep(const struct options *options, const struct draft *draft, struct part part,
                     struct amendment amendment)
{
    struct error error = {0};
    struct runner runner;
    bool ran = runner_init(&runner, draft, options->jobs, options->out != NULL, &error) &&
               (!options->out || report_prepare(options->out, &error)) &&
               runner_plan(&runner, &options->out, part.count ? part : (struct part){1, 1}, &error);
    if (ran && runner.saved_count) {
        console_note("%zu runs are saved in %s already; %zu are left", runner.saved_count,
                     options->out, runner.pending_count);
    }
    ran = ran &&
          runner_run(&runner, !options->json && !options->out, amendment, console_progress, &error);
    int status = EXIT_SUCCESS;
    if (!ran) {
        status = console_fail(&error);
    } else if (part.count) {
        console_note("part %zu of %zu is saved; when all are, run: shardsim merge %s", part.index,
                     part.count, options->out);
    } else {
        status = publish_sweep(options, &runner.store);
    }
    runner_finish(&runner);
    return status;
}

int run_draft(const struct options *options, const struct draft *draft, struct run_extras extras)
{
    return draft_is_sweep(draft) ? run_sweep(options, draft, (struct part){0}, extras.amendment)
                                 : run_single(options, draft, extras);
}

static int check_only(const struct options *options, const struct draft *draft)
{
    struct error error = {0};
    struct runner runner;
    bool valid = runner_init(&runner, draft, options->jobs, false, &error);
    if (valid) {
        console_note("%s is valid, with %zu run%s", draft->file, runner.sweep.run_count,
                     runner.sweep.run_count > 1 ? "s" : "");
    }
    runner_finish(&runner);
    return valid ? EXIT_SUCCESS : console_fail(&error);
}

static bool check_part(const struct options *options, const struct draft *draft,
                       struct error *error)
{
    if (!draft_is_sweep(draft)) {
        return error_input(error,
                           "--part splits a sweep; give the scenario a \"sweep\" or a \"repeat\"");
    }
    return (options->out && !options->json) ||
           error_input(error, "a part is saved, not printed: use --part with --out DIR, and --json "
                              "with `shardsim merge DIR`");
}

int command_run(int argc, char **argv)
{
    static const struct argp_option own[] = {
        {"check", KEY_CHECK, NULL, 0, "Only check the scenario and the files that it names", 0},
        {"part", KEY_PART, "I/N", 0, "Run only part I of N of a sweep; `shardsim merge` joins them",
         0},
        {0},
    };
    struct request request = {0};
    const struct command_line line = {
        .argp =
            {own, parse_option, "FILE",
             "Simulates the scenario in FILE and prints a summary.\v"
             "With --out, a sweep saves each run as it ends, and resumes where it stopped.\n\n"
             "Exit status: 0 done; 1 an expectation failed; 2 bad usage or input; 3 anything else.",
             NULL, NULL, NULL},
        .input = &request,
        .shared = OPTIONS_ALL,
        .arguments_min = 1,
        .arguments_max = 1,
    };
    struct options options = options_parse(&line, argc, argv);
    struct error error = {0};
    struct draft draft;
    int status;
    if (!draft_read(&draft, options.arguments[0], &error) ||
        !options_apply(&options, &draft, &error) ||
        (request.part.count && !check_part(&options, &draft, &error))) {
        status = console_fail(&error);
    } else if (request.check_only) {
        status = check_only(&options, &draft);
    } else if (request.part.count) {
        status = run_sweep(&options, &draft, request.part, (struct amendment){0});
    } else {
        status = run_draft(&options, &draft, (struct run_extras){0});
    }
    draft_finish(&draft);
    options_finish(&options);
    return status;
}
