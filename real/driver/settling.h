/* What a settle needs to know of a real cluster: when chunks last moved, and what is left to do. */
#pragma once

#include "models/control/phases.h"
#include "real/driver/census.h"
#include "real/driver/outside/balancer.h"

#define ACTIVITY_POLL_NS (200 * MILLISECOND_NS)

struct activity {
    int64_t commits, attempts;
    int64_t commit_ns, attempt_ns; /* when each count was last seen to change */
    bool migrating;                /* or stalled in a migration */
};

bool activity_start(struct activity *activity, struct local_cluster *cluster, struct error *error);
bool activity_read(struct activity *activity, struct local_cluster *cluster, struct error *error);

/* `outside` is NULL unless shardsim runs the policy. */
bool find_work_left(struct census *census, const struct activity *activity, struct outside *outside,
                    enum work_left *left, struct error *error);
