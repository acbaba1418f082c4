/* Runs a scenario's phases on a real cluster. As for simulate(), the result starts zeroed, and the
 * caller finishes its arena whatever the outcome. */
#pragma once

#include "models/simulate.h"
#include "real/driver/remote.h"
#include "real/scenario_facts.h"

enum { REAL_CLIENTS_MAX = 500 };

/* Other work that takes more of the cores spoils a timing. */
#define DISTURBING_SHARE 0.15

struct real_run {
    const struct scenario *scenario;
    const char *const *source_paths; /* for each collection that has a source */
    const char *const *filters;      /* for each phase that has one, as Extended JSON */
    const struct progress *progress; /* may be NULL */
    struct result *result;
    enum balancing balancing; /* on a throw-away cluster */

    /* Afterwards: */
    char version[VERSION_BYTES]; /* the server's */
    int cores;                   /* that all servers and clients shared; 0 if that is not known */
    double *others; /* with `cores`: for each phase, the share of them that other work took */
};

/* On a throw-away cluster of the programs in `bin`. */
bool run_local(struct real_run *run, const char *bin, struct error *error);

/* On a cluster that exists, in its scratch database. It runs only loads of generated documents, and
 * the result has only what clients see. */
bool run_remote(struct real_run *run, struct remote *remote, struct error *error);
