/* Takes the driver's place in a build without its libraries. */
#include "real/driver/run.h"
#include "real/snapshot/live.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters) */

static bool refuse(struct error *error)
{
    return error_system(error, "this build cannot talk to MongoDB; install libmongoc (Debian: "
                               "libmongoc-dev) and build again");
}

bool run_local(struct real_run *run, const char *bin, struct error *error)
{
    return refuse(error);
}

bool run_remote(struct real_run *run, struct remote *remote, struct error *error)
{
    return refuse(error);
}

bool remote_open(struct remote **remote, const char *uri, const char *database,
                 struct cluster_facts *facts, struct error *error)
{
    return refuse(error);
}

bool remote_close(struct remote *remote, bool ok, struct error *error)
{
    return ok;
}

bool snapshot_read_live(struct snapshot *snapshot, const struct live_request *request,
                        struct error *error)
{
    return refuse(error);
}

/* NOLINTEND(misc-unused-parameters) */
