/* The scenarios that advice rests on. The caller finishes a draft whatever the outcome. */
#pragma once

#include "study/advise/subject.h"

/* The collection is sharded and balanced, grows while the balancer keeps up, settles, and then
 * takes as much load as it can. */
enum trial_phase {
    TRIAL_SHARD,
    TRIAL_BALANCE,
    TRIAL_GROW,
    TRIAL_SETTLE,
    TRIAL_DELETE_ORPHANS,
    TRIAL_WARM_UP,
    TRIAL_LOAD
};

/* Until the subject knows its cluster, this gives the user's settings as they are. */
bool plan_trial(const struct subject *subject, const struct key_pattern *key, int64_t loaded_bytes,
                struct draft *draft, struct error *error);

/* The size at which that trial ends. Even a full collection grows a little, to show where new
 * documents go. */
int64_t plan_final_bytes(const struct subject *subject, int64_t loaded_bytes);

/* The share of inserted documents among the operations of a trial's load. */
double plan_insert_share(const struct replay *log);

/* A scale model's migrations are too small to time. This scenario ends with one of real size, out
 * of a shard whose cache holds as much of it as it would of `loaded_bytes`. */
bool plan_copy(const struct subject *subject, const struct key_pattern *key, int64_t loaded_bytes,
               struct draft *draft, struct error *error);
