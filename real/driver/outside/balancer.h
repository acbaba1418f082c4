/* A throw-away cluster as the back end of the balancer's rounds, with MongoDB's own balancer off.
 * It has a thread of its own, and learns only what MongoDB tells any program that connects to it.
 * The run's main thread calls these functions. */
#pragma once

#include "models/control/phases.h"
#include "models/result.h"
#include "real/driver/local.h"
#include "real/driver/target.h"

struct outside;

/* Reads the chunks. Destroy it whatever the outcome; `*made` is always set. */
bool outside_create(struct outside **made, const struct local_cluster *cluster,
                    struct target *target, struct error *error);

/* The first phase begins now. */
bool outside_start(struct outside *outside, struct error *error);

/* The servers must have been killed, which ends any move. It accepts NULL. */
void outside_destroy(struct outside *outside);

/* False, with the reason, if the policy has made an impossible request or a server is lost. */
bool outside_check(struct outside *outside, struct error *error);

void outside_enable(struct outside *outside, bool enabled);

/* Leaves a collection alone while a command shards or re-keys it. It has `spec` afterwards, and its
 * policy starts afresh unless the command was `refused`. */
void outside_hold(struct outside *outside, size_t collection);
void outside_release(struct outside *outside, const struct collection_spec *spec, bool refused);

/* For a settle in which nothing has changed since that time of clock_ns(). */
enum work_left outside_work_left(struct outside *outside, int64_t still_ns);

/* Gives the result's decisions the policy's reasons, and returns a finding on the balancing. */
const char *outside_explain(struct outside *outside, struct result *result);
