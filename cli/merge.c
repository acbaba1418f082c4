#include "study/sweep/merge.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/publish.h"

int command_merge(int argc, char **argv)
{
    const struct command_line line = {
        .argp = {.args_doc = "DIR...",
                 .doc =
                     "Joins the parts of a sweep that `shardsim run --part I/N --out DIR` saved, "
                     "or names those that are missing.\v"
                     "The result and its report go to the first DIR, unless --out names another."},
        .shared = OPTIONS_JSON | OPTIONS_OUT,
        .arguments_min = 1,
        .arguments_max = SIZE_MAX,
    };
    struct options options = options_parse(&line, argc, argv);
    options.out = options.out ? options.out : options.arguments[0];
    struct error error = {0};
    struct store store;
    bool complete = store_open(&store, (const char *const *)options.arguments,
                               options.argument_count, &error) &&
                    merge_check(&store, &error) && report_prepare(options.out, &error);
    int status = complete ? publish_sweep(&options, &store) : console_fail(&error);
    store_finish(&store);
    options_finish(&options);
    return status;
}
