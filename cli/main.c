#include "base/memory.h"
#include "base/numbers.h"
#include "cli/commands.h"
#include "cli/console.h"

#include <errno.h>
#include <gsl/gsl_errno.h>
#include <malloc.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct command {
    const char *name, *summary;
    int (*main)(int argc, char **argv);
};

static const struct command commands[] = {
    {"new", "Start a scenario from an example", command_new},
    {"run", "Simulate a scenario", command_run},
    {"search", "Find the best parameters, or the smallest cluster, that passes", command_search},
    {"merge", "Join the parts of a sweep", command_merge},
    {"what-if", "Price changes to a cluster, and plan them", command_what_if},
    {"advise", "Rank shard keys for your own documents", command_advise},
    {"snapshot", "Make a twin of your own cluster, and diagnose it", command_snapshot},
    {"policies", "List the balancer policies and their parameters", command_policies},
    {"league", "Compare balancer policies over many scenarios", command_league},
    {"measure", "Run a scenario on a real cluster", command_measure},
    {"calibrate", "Fit a hardware profile to measurements", command_calibrate},
    {"compare", "Hold a simulated result against a measured one", command_compare},
    {"schema", "Print the JSON Schema of scenarios", command_schema},
};

static void print_usage(FILE *stream)
{
    fputs("Usage: shardsim COMMAND [OPTION...]\nSimulates a sharded MongoDB cluster.\n\n", stream);
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        fprintf(stream, "  %-11s%s\n", commands[i].name, commands[i].summary);
    }
    fputs("\n`shardsim COMMAND --help` lists a command's options.\n", stream);
}

static void out_of_memory(void)
{
    console_note("out of memory; try fewer --jobs, or a lower exact_keys in the scenario");
    _exit(ERROR_SYSTEM);
}

static void *allocate_json(size_t size)
{
    return memory_checked(malloc(size));
}

static int start(const struct command *command, int argc, char **argv)
{
    static char name[32]; /* argp shows it in usage and errors */
    snprintf(name, sizeof name, "shardsim %s", command->name);
    argv[0] = name;
    return command->main(argc, argv);
}

static int dispatch(int argc, char **argv)
{
    if (argc < 2) {
        print_usage(stderr);
        return ERROR_INPUT;
    }
    const char *word = argv[1];
    if (!strcmp(word, "--help") || !strcmp(word, "-h") || !strcmp(word, "help")) {
        print_usage(stdout);
        return EXIT_SUCCESS;
    }
    if (!strcmp(word, "--version")) {
        puts("shardsim " SHARDSIM_VERSION);
        return EXIT_SUCCESS;
    }
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (!strcmp(word, commands[i].name)) {
            return start(&commands[i], argc - 1, argv + 1);
        }
    }
    console_note("unknown command \"%s\"", word);
    print_usage(stderr);
    return ERROR_INPUT;
}

int main(int argc, char **argv)
{
    memory_on_exhaustion(out_of_memory);
    /* Large JSON is freed as millions of small blocks, which are cheaper to join at once than to
     * keep in glibc's fast bins for later. */
    mallopt(M_MXFAST, 0);
    json_set_alloc_funcs(allocate_json, free);
    gsl_set_error_handler_off();
    signal(SIGXFSZ, SIG_IGN); /* a file past its limit is a failed write, like a full disk */

    int status = dispatch(argc, argv);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        console_note("cannot write to standard output: %s", strerror(errno));
        return ERROR_SYSTEM;
    }
    return status;
}
