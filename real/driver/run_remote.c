#include "real/driver/run.h"

#include "real/driver/clients.h"
#include "real/driver/collection.h"
#include "real/driver/interrupt.h"
#include "real/driver/remote_state.h"
#include "real/driver/session.h"

#include <string.h>

static bool set_up(struct remote *remote, const struct collection_spec *spec, struct error *error)
{
    struct scratch *scratch = &remote->scratch;
    mongoc_client_t *router = remote->router;
    patience_step(&remote->patience);
    return (sleep_until(0, error) && scratch_next_collection(scratch, router, error) &&
            (scratch->collections > 1 ||
             mongo_admin(router, BCON_NEW("enableSharding", BCON_UTF8(scratch->database)),
                         error)) &&
            collection_create(router, scratch->database, scratch->collection, spec, error) &&
            collection_shard_plainly(router, scratch->database, scratch->collection, spec,
                                     error)) ||
           patience_explain(&remote->patience, error);
}

static bool run_load(struct real_run *run, struct session *session, struct patience *patience,
                     size_t index, struct error *error)
{
    struct workload workload;
    workload_init(&workload, run->scenario, &run->scenario->phases[index], &session->population);
    int64_t deadline_ns = patience_step(patience);
    struct clients *clients =
        clients_start(&session->target, &run->scenario->phases[index], &workload);
    bool in_time = clients_wait(clients, deadline_ns - STEP_GRACE_NS);
    bool ok = clients_finish(clients, &run->result->phases[index], error) && in_time;
    workload_finish(&workload);
    return ok || patience_explain(patience, error) || error_in_phase(error, index);
}

bool run_remote(struct real_run *run, struct remote *remote, struct error *error)
{
    const struct scenario *scenario = run->scenario;
    struct session session = {0};
    memcpy(run->version, remote->facts.version, sizeof run->version);
    bool ok =
        session_init(&session, run, error) && set_up(remote, &scenario->collections[0], error);
    session.target.database = remote->scratch.database;
    session.target.collection = remote->scratch.collection;
    session.target.routers = (const mongoc_uri_t *const *)&remote->uri;
    session.target.router_count = 1;
    int64_t start_ns = clock_ns();
    for (size_t i = 0; ok && i < scenario->phase_count; i++) {
        run->result->phases[i].start_ns = clock_ns() - start_ns;
        report_phase(run, i, clock_ns() - start_ns);
        ok = !phase_is_load(&scenario->phases[i]) ||
             run_load(run, &session, &remote->patience, i, error);
    }
    session_finish(&session);
    return ok;
}
