/* What the balancer has left to do, for a settle. */
#include "models/run/run.h"

static enum work_left find_work(struct run *run, int64_t still_ns)
{
    bool moving = run->executor.running;
    for (size_t i = 0; !moving && i < run->catalog.count; i++) {
        moving = run->catalog.collections[i].frozen;
    }
    enum work_left left = moving ? WORK_MOVES : rounds_work_left(&run->balancer.rounds, still_ns);
    for (int32_t i = 0; left == WORK_NONE && i < run->cluster.shard_count; i++) {
        if (run->cluster.shards[i].draining && cluster_uses_shard(&run->cluster, i)) {
            return WORK_STUCK;
        }
    }
    return left;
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
    int64_t again_ns =
        max64(now_ns + SETTLE_PAUSE_NS, rounds_load_forgotten_ns(&run->balancer.rounds));
    if (!run->executor.running) {
        again_ns = max64(again_ns, rounds_open_ns(&run->balancer.rounds));
    }
    return (struct outlook){left, again_ns};
}
