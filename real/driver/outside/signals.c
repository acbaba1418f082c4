#include "real/driver/outside/signals.h"

#include "base/numbers.h"
#include "real/driver/outside/profile.h"
#include "real/driver/top.h"
#include "real/driver/watch.h"

void signals_init(struct signals *signals, struct link *link, struct mirror *mirrors)
{
    const struct scenario *scenario = link->cluster->scenario;
    *signals = (struct signals){.link = link, .mirrors = mirrors, .counting_since_ns = -1};
    struct arena *arena = &signals->arena;
    signals->shards = arena_allocate(arena, scenario->cluster.shard_total, sizeof *signals->shards);
    for (int64_t i = 0; i < scenario->cluster.shard_total; i++) {
        struct shard_signals *shard = &signals->shards[i];
        shard->profiled_ms = arena_allocate(arena, scenario->database_count, sizeof(int64_t));
        shard->requests =
            arena_allocate(arena, scenario->collection_count, sizeof *shard->requests);
    }
}

void signals_finish(struct signals *signals)
{
    arena_finish(&signals->arena);
}

double signals_busy_ns(const struct signals *signals, int32_t shard)
{
    const struct shard_signals *own = &signals->shards[shard];
    double share = signals->link->cluster->scenario->cluster.shards[shard].hardware->shard_cpu;
    return (double)(own->cpu_us - own->first_cpu_us) * 1000 / (share > 0 ? share : host_cores());
}

/* Returns the documents inserted since the last call. The large sections are left out, as making
 * them would cost a small shard several percent of its time. */
static int64_t read_status(struct signals *signals, int32_t index)
{
    static const char *const unwanted[] = {"wiredTiger",
                                           "metrics",
                                           "locks",
                                           "tcmalloc",
                                           "repl",
                                           "network",
                                           "transactions",
                                           "shardingStatistics",
                                           "queues",
                                           "logicalSessionRecordCache",
                                           "electionMetrics",
                                           "flowControl",
                                           "indexStats"};
    struct shard_signals *shard = &signals->shards[index];
    bson_t *command = BCON_NEW("serverStatus", BCON_INT32(1)), reply;
    for (size_t i = 0; i < COUNT_OF(unwanted); i++) {
        BSON_APPEND_INT32(command, unwanted[i], 0);
    }
    int64_t before = shard->inserted;
    if (link_ask(signals->link, index, "admin", command, &reply)) {
        shard->cpu_us = member_number(&reply, "extra_info.user_time_us") +
                        member_number(&reply, "extra_info.system_time_us");
        shard->inserted = member_number(&reply, "opcounters.insert");
    }
    bson_destroy(&reply);
    return shard->inserted - before;
}

/* A count that has fallen started again, as when a resharded copy replaces its collection. */
static int64_t advance(int64_t *count, int64_t now)
{
    int64_t fresh = now < *count ? 0 : now - *count;
    *count = now;
    return fresh;
}

static void count_requests(struct signals *signals, struct mirror *mirror, int32_t index,
                           const bson_t *top)
{
    struct shard_signals *shard = &signals->shards[index];
    struct requests *requests = &shard->requests[mirror->spec->number];
    int64_t time_us = 0;
    for (int kind = 0; kind < OPERATION_KINDS; kind++) {
        struct top_entry entry = top_entry(top, mirror->names->namespace, kind);
        int64_t own = kind == OPERATION_QUERY ? mirror->finds[index] : 0;
        int64_t fresh = advance(&requests->counted[kind], entry.count - own) * shard->started;
        time_us += entry.time_us;
        requests->unsampled[kind] += fresh;
        shard->meters.requests += (double)fresh;
        shard->meters.operations += kind == OPERATION_INSERT ? 0 : (double)fresh;
        mirror->standing.operations[kind != OPERATION_QUERY] += fresh;
        if (fresh && kind != OPERATION_QUERY) {
            mirror->recounts_due = mirror->table.count;
        }
    }
    shard->meters.request_ns +=
        (double)(advance(&requests->time_us, time_us) * shard->started) * 1000;
}

static void read_shard(struct signals *signals, int32_t index, int64_t now_ns)
{
    const struct scenario *scenario = signals->link->cluster->scenario;
    struct shard_signals *shard = &signals->shards[index];
    double before = shard->meters.requests;
    shard->meters.operations += (double)(read_status(signals, index) * shard->started);
    bson_t top;
    bool answered = link_ask(signals->link, index, "admin", BCON_NEW("top", BCON_INT32(1)), &top);
    for (size_t i = 0; answered && i < scenario->collection_count; i++) {
        count_requests(signals, &signals->mirrors[i], index, &top);
    }
    bson_destroy(&top);
    if (!answered) {
        return;
    }
    if (scenario->balancer.window_ns) {
        profile_follow(signals, index, shard->meters.requests - before, now_ns);
    }
    shard->first_cpu_us = shard->started ? shard->first_cpu_us : shard->cpu_us;
    shard->started = true;
    shard->read_ns = now_ns;
}

void signals_read(struct signals *signals, int64_t now_ns)
{
    for (int32_t i = 0; i < (int32_t)signals->link->cluster->shards_added; i++) {
        read_shard(signals, i, now_ns);
    }
}
