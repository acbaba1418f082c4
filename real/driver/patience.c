#include "real/driver/patience.h"

#include "real/driver/interrupt.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <sys/socket.h>

/* It cuts again at each look, because the driver connects anew to retry a read. */
static void cut_if_overdue(void *context)
{
    struct patience *patience = context;
    int64_t now_ns = clock_ns(), deadline_ns = patience->deadline_ns;
    if (interrupt_signal() && patience->interruptible && deadline_ns > now_ns + STEP_GRACE_NS) {
        /* This leaves the deadline alone if another step has just begun. */
        atomic_compare_exchange_strong(&patience->deadline_ns, &deadline_ns,
                                       now_ns + STEP_GRACE_NS);
    }
    for (int file = 0; file < FD_SETSIZE && now_ns >= patience->deadline_ns; file++) {
        if (!FD_ISSET(file, &patience->inherited)) {
            shutdown(file, SHUT_RDWR); /* does nothing to what is no socket */
        }
    }
}

static int64_t begin(struct patience *patience, int64_t limit_ns, bool interruptible)
{
    patience->limit_ns = limit_ns;
    patience->interruptible = interruptible;
    int64_t deadline_ns = clock_ns() + limit_ns;
    patience->deadline_ns = deadline_ns;
    return deadline_ns;
}

bool patience_init(struct patience *patience, struct error *error)
{
    FD_ZERO(&patience->inherited);
    for (int file = 0; file < FD_SETSIZE; file++) {
        if (fcntl(file, F_GETFD) >= 0) {
            FD_SET(file, &patience->inherited);
        }
    }
    patience_step(patience);
    return watchdog_start(&patience->watchdog, cut_if_overdue, patience, error);
}

void patience_finish(struct patience *patience)
{
    watchdog_stop(&patience->watchdog);
}

int64_t patience_step(struct patience *patience)
{
    return begin(patience, STEP_LIMIT_NS, true);
}

void patience_clean_up(struct patience *patience, int64_t limit_ns)
{
    begin(patience, limit_ns, false);
}

bool patience_explain(const struct patience *patience, struct error *error)
{
    if (patience->interruptible && interrupt_signal()) {
        return error_system(error, "interrupted");
    }
    if (clock_ns() >= patience->deadline_ns - STEP_GRACE_NS) {
        return error_system(error, "gave up after %d s, as a server is stalled or too busy",
                            (int)(patience->limit_ns / SECOND_NS));
    }
    return false;
}
