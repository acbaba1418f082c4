/* Bounds the waits for a cluster that this program did not start, and so cannot kill.
 *
 * Work is done in steps, each with a limit. The driver has no call that gives up a request, so once
 * a step is overdue a watchdog shuts down its sockets, which fails every request in flight. */
#pragma once

#include "real/driver/watchdog.h"

#include <sys/select.h>

#define STEP_LIMIT_NS (20 * SECOND_NS)

/* Requests in flight get this long to end by themselves, so that a healthy cluster has no write
 * under way when the clean-up starts. */
#define STEP_GRACE_NS SECOND_NS

struct patience {
    struct watchdog watchdog;
    fd_set inherited; /* open before the driver connected, so not the driver's */
    int64_t limit_ns;
    _Atomic int64_t deadline_ns;
    _Atomic bool interruptible;
};

/* Call it before the driver connects. This starts a first step. */
bool patience_init(struct patience *patience, struct error *error);
void patience_finish(struct patience *patience);

/* Starts a step that Ctrl-C ends too. Returns its deadline on clock_ns(). */
int64_t patience_step(struct patience *patience);

/* Starts a step that goes on after Ctrl-C. */
void patience_clean_up(struct patience *patience, int64_t limit_ns);

/* After a step has failed: if it was cut short, says so in place of the driver's complaint about a
 * closed socket. Returns false. */
bool patience_explain(const struct patience *patience, struct error *error);
