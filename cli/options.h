/* The options that commands share. */
#pragma once

#include "study/draft.h"
#include "study/load/quantity.h"

#include <argp.h>

enum shared_options {
    OPTIONS_JSON = 1,     /* --json */
    OPTIONS_OUT = 2,      /* --out DIR */
    OPTIONS_JOBS = 4,     /* --jobs N */
    OPTIONS_SEED = 8,     /* --seed N */
    OPTIONS_SET = 16,     /* --set PATH=VALUE */
    OPTIONS_PLUGINS = 32, /* --allow-plugins */
    OPTIONS_ALL = 63,
};

struct options {
    bool json, allow_plugins;
    const char *out; /* NULL if not given */
    int jobs;        /* 0 for one on each core */
    int64_t seed;    /* negative if not given */
    char **settings;
    size_t setting_count;
    char **arguments; /* what is left when the options are gone */
    size_t argument_count;
};

struct command_line {
    /* The command's usage, help and own options. Its parser may be NULL; it sees no arguments but
     * options, whose short names are not among j, o and s. */
    struct argp argp;
    void *input;     /* the parser's state->input */
    unsigned shared; /* of enum shared_options */
    size_t arguments_min, arguments_max;
};

/* Ends the program after --help, and with status 2 after bad usage. */
struct options options_parse(const struct command_line *line, int argc, char **argv);
void options_finish(struct options *options);

/* For a parser: the option's whole number, such as 1500000 or 1.5e6. Anything else is bad usage. */
int64_t options_count(const struct argp_state *state, const char *option, const char *text,
                      int64_t min, int64_t max);

/* The same for a size or a duration, which may not be negative, in bytes or nanoseconds. */
long double options_quantity(const struct argp_state *state, const char *option, const char *text,
                             const struct quantity *quantity);

/* Applies --set, --seed and --allow-plugins. */
bool options_apply(const struct options *options, struct draft *draft, struct error *error);
