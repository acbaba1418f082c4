/* What a run needs to send its scenario's operations, on a cluster of either kind. */
#pragma once

#include "models/documents/shard_key.h"
#include "real/driver/run.h"
#include "real/driver/target.h"

struct session {
    struct target target; /* the caller sets its routers and its start */
    /* Each collection's. Real routers do the targeting, so these only order the documents for hot
     * spots. */
    struct shard_key *shard_keys;
};

/* The session starts zeroed; finish it whatever the outcome. This also gives the result its phases,
 * with every figure unknown. */
bool session_init(struct session *session, const struct real_run *run, struct error *error);
void session_finish(struct session *session);

/* A collection has a new shard key. Call it with the target's lock, and then clients_rekey() for
 * each load that is running. */
void session_rekey(struct session *session, const struct scenario *scenario,
                   const struct collection_spec *spec);

void report_phase(const struct real_run *run, size_t phase, int64_t now_ns);
