/* Takes the driver's place in a build without its libraries. */
#include "real/driver/run.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters) */

static bool refuse(struct error *error)
{
    return error_system(error,
                        "this build cannot talk to MongoDB; install libmongoc, libcsv and "
                        "zlib (Debian: libmongoc-dev libcsv-dev zlib1g-dev) and build again");
}

bool run_local(struct real_run *run, const char *bin, struct error *error)
{
    return refuse(error);
}

bool run_remote(struct real_run *run, const char *uri, struct error *error)
{
    return refuse(error);
}

bool remote_describe(const char *uri, struct cluster_facts *facts, struct error *error)
{
    return refuse(error);
}

/* NOLINTEND(misc-unused-parameters) */
