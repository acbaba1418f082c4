/* Cores as an operating system shares them out, which is where most of a latency's tail comes from.
 * Each core has a queue of its own, so one job can wait while another core is idle. A long job runs
 * in slices, between which shorter ones pass it. While all cores are idle the host cools, as its
 * processor's caches lose what they held, and the next few jobs do more work to fill them again.
 *
 * Like a station, it says when a job will finish as the job arrives. For a long job that is an
 * estimate from how long jobs have fared lately; the work itself is always done in full. */
#pragma once

#include "sim/random.h"

#include <stdbool.h>

struct scheduling {
    double slice_ns; /* infinite for first come, first served */
    double affinity; /* the chance that a job which meets a busy core overlooks an idle one */
    double wake_ns;  /* the further work that warms a host which has been idle for long */
    double chore_ns; /* the work of each process once a second */
    int64_t processes;
    int64_t groups; /* if over 1, the cores are in so many, and a job keeps to one at random */
};

struct scheduler;

/* free() ends it. */
struct scheduler *scheduler_create(int64_t cores, struct scheduling rules, struct random stream);

/* Returns when the job finishes, and adds its further work on a cold host to `total_ns`. Jobs must
 * be offered in order of arrival. */
int64_t scheduler_serve(struct scheduler *scheduler, int64_t now_ns, double work_ns,
                        double *total_ns);

/* Returns the further work of a job that keeps the host busy now, but was queued earlier. */
double scheduler_warm_up(struct scheduler *scheduler, int64_t now_ns, double work_ns);

/* Whether every core has work now. */
bool scheduler_is_full(const struct scheduler *scheduler, int64_t now_ns);
