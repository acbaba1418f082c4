/* The settle phase: it lets the balancer work until nothing is left that would move. */
#include "models/balancers/builtin.h"
#include "models/run/run.h"

/* Long enough for the splits that the last writes set off, and for an idle balancer to wake. */
#define PAUSE_NS (25 * SECOND_NS)

/* How long a policy that stays awake, but asks for nothing, is given to change its mind. */
#define AWAKE_PATIENCE_NS HOUR_NS

/* When a split or a move last committed, or else when the phase began. */
static int64_t still_since_ns(const struct run *run)
{
    return max64(run->monitor->phase.at_ns, run->executor.changed_ns);
}

/* When the last load will have left the policy's window. The policy may then start on work that it
 * put off, such as evening out sizes. Load that it counts for longer than a day is taken to stand,
 * as traffic would be back by then. */
static int64_t load_forgotten_ns(const struct run *run)
{
    int64_t window_ns = run->scenario->balancer.window_ns;
    int64_t seen_ns = run->balancer.last.traffic_ns;
    bool fades = window_ns && window_ns <= DAY_NS && run->cluster.counting_since_ns >= 0;
    return fades ? seen_ns + window_ns + 2 * run->cluster.table.load_bucket_ns : 0;
}

static enum work_left find_work(struct run *run)
{
    struct balancer *balancer = &run->balancer;
    int64_t now_ns = run->cluster.sim.now_ns;
    if (run->executor.running || balancer->queued) {
        return WORK_MOVES;
    }
    if (!run->cluster.sharded) {
        return WORK_NONE;
    }
    struct wishes wishes = balancer_rehearse(balancer);
    if (wishes.changes) {
        return balancer->enabled ? WORK_MOVES : WORK_STOPPED;
    }
    if (wishes.met_orphans) {
        return balancer->enabled ? WORK_ORPHANS : WORK_STOPPED;
    }
    int64_t awake_ns = wishes.stays_awake ? still_since_ns(run) + AWAKE_PATIENCE_NS : 0;
    if (balancer->enabled && now_ns < max64(load_forgotten_ns(run), awake_ns)) {
        return WORK_UNKNOWN;
    }
    return chunks_are_astray(&balancer->view) ? WORK_STUCK : WORK_NONE;
}

/* A move that is stalled, or that has failed since the last commit. */
static struct log_entry last_setback(const struct run *run)
{
    const struct log_entry *stall = migration_stall(&run->executor);
    const struct log_entry *refusal = &run->cluster.log.latest[DECISION_REFUSAL];
    if (stall) {
        return *stall;
    }
    return refusal->at_ns > still_since_ns(run) ? *refusal : (struct log_entry){0};
}

static int64_t pause_ns(const struct run *run, const struct phase_spec *phase)
{
    const struct balancer_spec *balancer = &run->scenario->balancer;
    int64_t round_ns = min64(TIME_MAX_NS / 4, max64(balancer->round_ns, balancer->pause_ns));
    return phase->quiet_ns ? phase->quiet_ns : max64(PAUSE_NS, 2 * round_ns);
}

void settle_look(void *owner)
{
    struct run *run = owner;
    const struct phase_spec *phase = &run->scenario->phases[run->phase];
    struct sim *sim = &run->cluster.sim;
    int64_t limit_ns = run->monitor->phase.at_ns + phase->duration_ns;
    int64_t next_ns = still_since_ns(run) + pause_ns(run, phase);
    if (sim->now_ns >= min64(next_ns, limit_ns)) {
        enum work_left left = find_work(run);
        struct ending *ending = &run->endings[run->phase];
        *ending = (struct ending){.left = left, .at_limit = sim->now_ns >= limit_ns};
        if (left == WORK_MOVES) {
            ending->setback = last_setback(run);
        }
        run->phase_over = phase->quiet_ns || ending->at_limit || left == WORK_NONE ||
                          left == WORK_STOPPED || left == WORK_STUCK;
        next_ns = max64(sim->now_ns + PAUSE_NS, load_forgotten_ns(run));
        if (!run->executor.running) {
            next_ns = max64(next_ns, balancer_opens_ns(&run->balancer));
        }
    }
    if (!run->phase_over) {
        sim_set_timer(sim, &run->phase_timer, min64(next_ns, limit_ns));
    }
}
