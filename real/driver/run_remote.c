#include "real/driver/run.h"

#include "real/driver/clients.h"
#include "real/driver/collection.h"
#include "real/driver/interrupt.h"
#include "real/driver/remote_state.h"
#include "real/driver/session.h"

#include <string.h>

static bool set_up(struct remote *remote, struct target_collection *collection, struct arena *arena,
                   struct error *error)
{
    struct scratch *scratch = &remote->scratch;
    mongoc_client_t *router = remote->router;
    patience_step(&remote->patience);
    bool ok = sleep_until(0, error) && scratch_next_collection(scratch, router, error);
    collection->database = scratch->database;
    collection->name = scratch->collection;
    collection->namespace = arena_format(arena, "%s.%s", scratch->database, scratch->collection);
    const struct handle handle = {.router = router, .names = collection, .spec = collection->spec};
    return (ok &&
            (scratch->collections > 1 ||
             mongo_admin(router, BCON_NEW("enableSharding", BCON_UTF8(scratch->database)),
                         error)) &&
            collection_create(&handle, error) && collection_shard_plainly(&handle, error)) ||
           patience_explain(&remote->patience, error);
}

static bool run_load(struct real_run *run, struct session *session, struct patience *patience,
                     size_t index, struct error *error)
{
    int64_t deadline_ns = patience_step(patience);
    struct clients *clients =
        clients_start(&session->target, run->scenario, &run->scenario->phases[index], NULL);
    bool in_time = clients_wait(clients, deadline_ns - STEP_GRACE_NS);
    bool ok = clients_finish(clients, &run->result->phases[index], error) && in_time;
    return ok || patience_explain(patience, error) || error_in_phase(error, run->scenario, index);
}

bool run_remote(struct real_run *run, struct remote *remote, struct error *error)
{
    const struct scenario *scenario = run->scenario;
    struct session session = {0};
    memcpy(run->version, remote->facts.version, sizeof run->version);
    bool ok = session_init(&session, run, error) &&
              set_up(remote, session.target.collections, &run->result->arena, error);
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
