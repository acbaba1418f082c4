/* Runs a scenario's phases over a back end, which is the simulator or a real cluster. When a member
 * of a together starts, how long a wait lasts and when a settle ends are decided here alone. */
#pragma once

#include "base/numbers.h"
#include "models/scenario.h"

/* Long enough for the splits that the last writes set off, and for an idle balancer to wake. */
#define SETTLE_PAUSE_NS (25 * SECOND_NS)

/* What a settle finds after a pause in which nothing has changed. */
enum work_left {
    WORK_NONE,
    WORK_STOPPED, /* the balancer would move chunks, but it is stopped */
    WORK_STUCK,   /* data is where it should not be, and the balancer will not move it */
    WORK_MOVES,   /* with this one and the next two, waiting longer may help */
    WORK_ORPHANS,
    WORK_UNKNOWN,
};

struct outlook {
    enum work_left left;
    int64_t again_ns; /* when it is worth another look */
};

/* Every function takes the back end first. One that returns false has stored its error, and that
 * ends the run. Phases are given by their number. */
struct backend_type {
    /* Each starts a phase of its kind without letting time pass. Waits, settles and togethers need
     * no entry. */
    bool (*start[PHASE_KINDS])(void *backend, size_t phase);
    /* Whether what `start` began is over. */
    bool (*is_over)(void *backend, size_t phase);
    /* Called before and after a phase of any kind; a together's calls enclose its members'. */
    bool (*open)(void *backend, size_t phase);
    bool (*close)(void *backend, size_t phase);

    int64_t (*now_ns)(void *backend);
    /* Lets time pass until then, which may be INT64_MAX. It must return as soon as something that
     * was started is over, and may return sooner. */
    bool (*advance)(void *backend, int64_t until_ns);

    /* For settles: when chunks last changed, and what is left to do. The last outlook that a settle
     * asks for is how it ended. */
    int64_t (*changed_ns)(void *backend);
    bool (*look)(void *backend, size_t phase, struct outlook *outlook);
};

/* Runs one of the scenario's own phases to its end. After an error, `*failed` is the number of the
 * phase or member that met it. */
bool control_run_phase(const struct backend_type *type, void *backend,
                       const struct scenario *scenario, size_t phase, size_t *failed);
