/* What the balancer has left to do, for a settle. */
#include "models/run/run.h"

/* How long a policy that stays awake, but asks for nothing, is given to change its mind. */
#define AWAKE_PATIENCE_NS HOUR_NS

/* When the last load will have left the policy's window. The policy may then start on work that it
 * put off, such as evening out sizes. Load that it counts for longer than a day is taken to stand,
 * as traffic would be back by then. */
static int64_t load_forgotten_ns(const struct run *run)
{
    int64_t window_ns = run->scenario->balancer.window_ns;
    int64_t seen_ns = 0;
    for (size_t i = 0; i < run->catalog.count; i++) {
        seen_ns = max64(seen_ns, run->balancer.planners[i].last.traffic_ns);
    }
    bool fades = window_ns && window_ns <= DAY_NS && run->cluster.counting_since_ns >= 0;
    return fades ? seen_ns + window_ns + 2 * run->catalog.collections->layout.table.load_bucket_ns
                 : 0;
}

static bool is_anything_stuck(struct run *run)
{
    for (int32_t i = 0; i < run->cluster.shard_count; i++) {
        if (run->cluster.shards[i].draining && cluster_uses_shard(&run->cluster, i)) {
            return true;
        }
    }
    for (size_t i = 0; i < run->catalog.count; i++) {
        if (planner_sees_strays(&run->balancer.planners[i])) {
            return true;
        }
    }
    return false;
}

static enum work_left find_work(struct run *run, int64_t still_ns)
{
    struct balancer *balancer = &run->balancer;
    bool moving = run->executor.running || balancer->plan.count;
    bool balances = false;
    for (size_t i = 0; i < run->catalog.count; i++) {
        moving |= run->catalog.collections[i].frozen;
        balances |= planner_may_move(&balancer->planners[i]);
    }
    if (moving) {
        return WORK_MOVES;
    }
    struct wishes wishes = balancer_rehearse(balancer);
    if (wishes.changes) {
        return balancer->enabled ? WORK_MOVES : WORK_STOPPED;
    }
    if (wishes.met_orphans) {
        return balancer->enabled ? WORK_ORPHANS : WORK_STOPPED;
    }
    int64_t awake_ns = wishes.stays_awake ? still_ns + AWAKE_PATIENCE_NS : 0;
    if (balances && balancer->enabled &&
        run->cluster.sim.now_ns < max64(load_forgotten_ns(run), awake_ns)) {
        return WORK_UNKNOWN;
    }
    return is_anything_stuck(run) ? WORK_STUCK : WORK_NONE;
}

/* A move that is stalled, or that has failed since the last commit. */
static struct log_entry last_setback(const struct run *run, int64_t still_ns)
{
    const struct log_entry *stall = migration_stall(&run->executor);
    const struct log_entry *refusal = &run->cluster.log.latest[DECISION_REFUSAL];
    if (stall) {
        return *stall;
    }
    return refusal->at_ns > still_ns ? *refusal : (struct log_entry){0};
}

struct outlook settle_look(struct run *run, size_t phase, int64_t start_ns)
{
    int64_t now_ns = run->cluster.sim.now_ns;
    int64_t still_ns = max64(start_ns, run->executor.changed_ns);
    enum work_left left = find_work(run, still_ns);
    struct ending *ending = &run->endings[phase];
    *ending = (struct ending){
        .left = left, .at_limit = now_ns >= start_ns + run->scenario->phases[phase].duration_ns};
    if (left == WORK_MOVES) {
        ending->setback = last_setback(run, still_ns);
    }
    int64_t again_ns = max64(now_ns + SETTLE_PAUSE_NS, load_forgotten_ns(run));
    if (!run->executor.running) {
        again_ns = max64(again_ns, balancer_opens_ns(&run->balancer));
    }
    return (struct outlook){left, again_ns};
}
