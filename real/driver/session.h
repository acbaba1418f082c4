/* What a run needs to send its scenario's operations, on a cluster of either kind. */
#pragma once

#include "models/workload/workload.h"
#include "real/driver/requests.h"
#include "real/driver/run.h"

struct session {
    struct target target; /* the caller sets its database and routers */
    struct shard_key shard_key;
    struct population population;
};

/* The session starts zeroed; finish it whatever the outcome. This also gives the result its phases,
 * with every figure unknown. */
bool session_init(struct session *session, const struct real_run *run, struct error *error);
void session_finish(struct session *session);

/* Puts the phase's place into the error. */
bool error_in_phase(struct error *error, size_t phase);

void report_phase(const struct real_run *run, size_t phase, int64_t now_ns);
