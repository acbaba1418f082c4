#include "cli/real_cluster.h"

#include "base/numbers.h"
#include "cli/console.h"
#include "real/driver/interrupt.h"
#include "study/json/file.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

int fail_or_resignal(const struct error *error)
{
    int status = console_fail(error);
    if (interrupt_signal()) {
        raise(interrupt_signal());
    }
    return status;
}

bool read_results(const struct options *options, struct experiments *experiments, json_t *simulated,
                  struct error *error)
{
    bool ok = true;
    for (size_t i = 0; ok && i < options->argument_count; i++) {
        const char *file = options->arguments[i];
        json_t *result = json_file_read(file, 256 * MIB, error);
        json_t *runs = json_object_get(result, "runs");
        if (!result) {
            ok = error_in_file(error, file);
        } else if (!simulated || result_is_measured(result) || !json_object_get(result, "format")) {
            ok = experiments_add(experiments, result, file, error);
        } else {
            (runs ? json_array_extend : json_array_append)(simulated, runs ? runs : result);
        }
        json_decref(result);
    }
    return ok;
}

bool read_profile(const char *name, struct hardware *hardware, struct error *error)
{
    json_t *profile = json_string(name);
    bool ok = profile ? hardware_load(profile, NULL, hardware, error)
                      : error_input(error, "the profile's name is not UTF-8");
    json_decref(profile);
    return ok;
}

char *hide_uri(int argc, char **argv)
{
    char *uri = NULL;
    for (int i = 1; i < argc; i++) {
        char *start = strstr(argv[i], "://");
        if (start) {
            char *value = strncmp(argv[i], "--", 2) == 0 ? strchr(argv[i], '=') : NULL;
            free(uri);
            uri = memory_checked(strdup(value ? value + 1 : argv[i]));
            memset(start + 3, '*', strlen(start + 3));
        }
    }
    return uri;
}

const char *uri_option(char **hidden, const char *text, const struct argp_state *state)
{
    if (strcmp(text, "-") == 0) {
        size_t capacity = 0;
        free(*hidden);
        *hidden = NULL;
        if (getline(hidden, &capacity, stdin) < 0) {
            argp_error(state, "--uri - found no connection string on standard input");
        } else {
            (*hidden)[strcspn(*hidden, "\r\n")] = '\0';
        }
    }
    return *hidden ? *hidden : text;
}
