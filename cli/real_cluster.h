/* What the commands that deal with real clusters share. */
#pragma once

#include "cli/options.h"
#include "real/experiments.h"

#define LOCAL_OPTION(key)                                                                          \
    {                                                                                              \
        "local", (key), "BIN_DIR", 0, "Start a throw-away cluster of the mongod and mongos there", \
            0                                                                                      \
    }

/* Like console_fail(), but after Ctrl-C the program ends by that signal, as shells expect. */
int fail_or_resignal(const struct error *error);

/* Reads the files among the arguments. Simulated results go to `simulated`, if that is not NULL. */
bool read_results(const struct options *options, struct experiments *experiments, json_t *simulated,
                  struct error *error);

/* A shipped profile's name, or a file. */
bool read_profile(const char *name, struct hardware *hardware, struct error *error);

/* A connection string may hold a password, so it leaves the arguments before an error message or
 * the list of processes can show it. Returns it, for the caller to free; NULL if there is none. */
char *hide_uri(int argc, char **argv);

/* The value of --uri: the hidden string or, for "-", a line of standard input in its place. */
const char *uri_option(char **hidden, const char *text, const struct argp_state *state);
