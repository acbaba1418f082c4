#include "models/jobs/ttl.h"

#include "base/format.h"
#include "models/jobs/expiry.h"

#include <stdlib.h>

/* ttlMonitorSleepSecs, ttlIndexDeleteTargetTimeMS and ttlIndexDeleteTargetDocs. */
#define SLEEP_NS MINUTE_NS
#define TURN_NS SECOND_NS
enum { TURN_DOCUMENTS = 50000 };

struct ttl_monitor {
    struct timer timer;
    struct ttl *ttl;
    bool resting;    /* its timer is not set; see `look` */
    int64_t pass_ns; /* when its pass began, or when the next one may */
    size_t index;    /* that is in hand */
    int64_t allowance, turn_end_ns;
    bool cut_short; /* an index had more to delete when its turn ended */
    bool warned;
};

struct ttl {
    struct job job;
    struct expiry *indexes;
    size_t index_count;
    struct ttl_monitor *monitors; /* one for each shard */
};

static void finish(void *job)
{
    struct ttl *ttl = job;
    for (int32_t i = 0; i < ttl->job.cluster->shard_total; i++) {
        sim_cancel_timer(&ttl->job.cluster->sim, &ttl->monitors[i].timer);
    }
    for (size_t i = 0; i < ttl->index_count; i++) {
        expiry_finish(&ttl->indexes[i]);
    }
    free(ttl->indexes);
    free(ttl->monitors);
}

static int32_t shard_of(const struct ttl_monitor *monitor)
{
    return (int32_t)(monitor - monitor->ttl->monitors);
}

/* A release that takes no turns deletes all that had expired when it came to the index. */
static void open_index(struct ttl_monitor *monitor, size_t index)
{
    const struct cluster *cluster = monitor->ttl->job.cluster;
    struct expiry *expiry = &monitor->ttl->indexes[index];
    bool turns = cluster->release->ttl_takes_turns;
    expiry_collect(expiry);
    int64_t pending = expiry->backlog.queues[shard_of(monitor)].pending;
    monitor->index = index;
    monitor->allowance = turns ? min64(pending, TURN_DOCUMENTS) : pending;
    monitor->turn_end_ns = turns ? cluster->sim.now_ns + TURN_NS : SIM_NEVER;
    monitor->cut_short = (index && monitor->cut_short) || monitor->allowance < pending;
}

/* Moves on to an index that has something to delete. NULL at the end of the pass. */
static struct backlog *find_work(struct ttl_monitor *monitor)
{
    const struct ttl *ttl = monitor->ttl;
    for (;;) {
        struct backlog *backlog = &ttl->indexes[monitor->index].backlog;
        if (monitor->allowance && backlog_has_work(backlog, shard_of(monitor))) {
            if (ttl->job.cluster->sim.now_ns < monitor->turn_end_ns) {
                return backlog;
            }
            monitor->cut_short = true;
        }
        if (monitor->index + 1 == ttl->index_count && !monitor->cut_short) {
            return NULL;
        }
        open_index(monitor, (monitor->index + 1) % ttl->index_count);
    }
}

static void warn(struct ttl_monitor *monitor, const struct backlog *backlog)
{
    struct log_entry entry = collection_entry(backlog->collection, DECISION_NOTICE, NULL);
    entry.shard = shard_of(monitor);
    entry.documents = backlog->queues[entry.shard].pending;
    log_add(&backlog->collection->cluster->log, entry,
            "its TTL monitor is behind: a pass has lasted over %s, and expired documents wait",
            format_duration(SLEEP_NS).text);
    monitor->warned = true;
}

static void delete_some(void *owner)
{
    struct ttl_monitor *monitor = owner;
    struct sim *sim = &monitor->ttl->job.cluster->sim;
    struct backlog *backlog = find_work(monitor);
    bool slow = sim->now_ns > monitor->pass_ns + SLEEP_NS;
    if (!backlog) {
        monitor->warned &= slow;
        monitor->pass_ns = sim->now_ns + SLEEP_NS;
        monitor->resting = true;
        return;
    }
    if (slow && !monitor->warned) {
        warn(monitor, backlog);
    }
    int64_t before = backlog->documents;
    int64_t next_ns = backlog_work(backlog, shard_of(monitor), &monitor->allowance);
    backlog->collection->counters.expired_documents += backlog->documents - before;
    sim_set_timer(sim, &monitor->timer, next_ns);
}

static void begin_pass(void *owner)
{
    struct ttl_monitor *monitor = owner;
    monitor->timer.fire = delete_some;
    open_index(monitor, 0);
    delete_some(monitor);
}

/* Lets the monitors make their passes of the coming minute, if a document may expire by then or
 * anything else happens. Otherwise those passes would find nothing, so idle time costs nothing. */
static void look(void *job)
{
    struct ttl *ttl = job;
    struct cluster *cluster = ttl->job.cluster;
    int64_t now_ns = cluster->sim.now_ns, due_ns = sim_next_work_ns(&cluster->sim);
    for (size_t i = 0; i < ttl->index_count; i++) {
        struct expiry *expiry = &ttl->indexes[i];
        due_ns = min64(due_ns, expiry->backlog.pending ? now_ns : expiry_next_ns(expiry));
    }
    if (due_ns > now_ns + SLEEP_NS) {
        job_then(&ttl->job, look, min64(due_ns, STATION_FOREVER_NS) - SLEEP_NS);
        return;
    }
    for (int32_t i = 0; i < cluster->shard_count; i++) {
        struct ttl_monitor *monitor = &ttl->monitors[i];
        if (monitor->resting) {
            monitor->pass_ns +=
                max64(0, now_ns - monitor->pass_ns + SLEEP_NS - 1) / SLEEP_NS * SLEEP_NS;
            monitor->resting = false;
            monitor->timer.fire = begin_pass;
            sim_set_timer(&cluster->sim, &monitor->timer, monitor->pass_ns);
        }
    }
    job_then(&ttl->job, look, now_ns + SLEEP_NS);
}

void ttl_start(struct catalog *catalog, struct traffic *traffic)
{
    struct cluster *cluster = catalog->cluster;
    const struct scenario *scenario = cluster->scenario;
    size_t count = 0;
    for (size_t c = 0; c < catalog->count; c++) {
        count += scenario->collections[c].ttl_index_count;
    }
    if (!count) {
        return;
    }
    struct ttl *ttl = job_create(cluster, sizeof *ttl);
    ttl->job.finish = finish;
    ttl->indexes = memory_allocate(count, sizeof *ttl->indexes);
    for (size_t c = 0; c < catalog->count; c++) {
        for (size_t i = 0; i < scenario->collections[c].ttl_index_count; i++) {
            expiry_init(&ttl->indexes[ttl->index_count++], &scenario->collections[c].ttl_indexes[i],
                        &catalog->collections[c], traffic);
        }
    }
    /* The shards started together, some time before the run. */
    int64_t first_ns =
        (int64_t)random_below(random_at(random_stream(scenario->seed, "ttl"), 0), SLEEP_NS);
    ttl->monitors = memory_allocate(cluster->shard_total, sizeof *ttl->monitors);
    for (int32_t i = 0; i < cluster->shard_total; i++) {
        ttl->monitors[i] = (struct ttl_monitor){
            .timer.owner = &ttl->monitors[i], .ttl = ttl, .resting = true, .pass_ns = first_ns};
    }
    job_then(&ttl->job, look, 0);
}
