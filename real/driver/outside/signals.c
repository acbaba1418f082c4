#include "real/driver/outside/signals.h"

#include "base/numbers.h"
#include "models/cluster/profiler.h"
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

static double between(double from, double to, double part)
{
    return from + (to - from) * part;
}

struct counters_read signals_counters(const struct signals *signals, int32_t shard, int64_t at_ns)
{
    const struct counters_read *from = &signals->shards[shard].before,
                               *to = &signals->shards[shard].latest;
    double part = at_ns < to->at_ns
                      ? (double)max64(0, at_ns - from->at_ns) / (double)(to->at_ns - from->at_ns)
                      : 1;
    const struct hardware *hardware =
        signals->link->cluster->scenario->cluster.shards[shard].hardware;
    double cores = hardware->shard_cpu > 0 ? hardware->shard_cpu : host_cores();
    return (struct counters_read){
        .at_ns = at_ns,
        .cpu_ns = between(from->cpu_ns, to->cpu_ns, part) / cores,
        .meters.sample_ns = cost_profile_entry(hardware) / cores,
        .meters.cores = cores,
        .meters.operations = between(from->meters.operations, to->meters.operations, part),
        .meters.requests = between(from->meters.requests, to->meters.requests, part),
        .meters.request_ns = between(from->meters.request_ns, to->meters.request_ns, part),
    };
}

/* A count that has fallen started again, as when a resharded copy replaces its collection. */
static int64_t advance(int64_t *count, int64_t now)
{
    int64_t fresh = now < *count ? 0 : now - *count;
    *count = now;
    return fresh;
}

/* The large sections are left out, as making
 * them would cost a small shard several percent of its time. */
static void read_status(struct signals *signals, int32_t index)
{
    static const char *const unwanted[] = {
        "wiredTiger",      "metrics",     "locks",
        "tcmalloc",        "repl",        "network",
        "transactions",    "queues",      "logicalSessionRecordCache",
        "electionMetrics", "flowControl", "indexStats"};
    struct shard_signals *shard = &signals->shards[index];
    bson_t *command = BCON_NEW("serverStatus", BCON_INT32(1)), reply;
    for (size_t i = 0; i < COUNT_OF(unwanted); i++) {
        BSON_APPEND_INT32(command, unwanted[i], 0);
    }
    if (link_ask(signals->link, index, "admin", command, &reply)) {
        int64_t cpu_us =
            advance(&shard->cpu_us, member_number(&reply, "extra_info.user_time_us") +
                                        member_number(&reply, "extra_info.system_time_us"));
        int64_t inserted = inserted_by_clients(&reply) - shard->inserted;
        shard->inserted += inserted;
        shard->before = shard->latest;
        if (shard->started) {
            shard->latest.at_ns = link_now_ns(signals->link);
            shard->latest.cpu_ns += (double)cpu_us * 1000;
            shard->latest.meters.operations += (double)inserted;
            shard->unclaimed += inserted;
        }
    }
    bson_destroy(&reply);
}

static void count_operations(struct signals *signals, struct mirror *mirror, int32_t shard,
                             enum operation_kind kind, double operations)
{
    const struct balancer_spec *spec = &signals->link->cluster->scenario->balancer;
    double load = spec->window_ns ? operations * spec->weights[kind] : 0;
    mirror->table.shards[shard].operations += load;
    if (load > 0 && signals->counting_since_ns < 0) {
        signals->counting_since_ns = signals->shards[shard].read_ns;
    }
}

/* Only the whole shard counts inserted documents, so collections share them by their batches. */
static void share_inserts(struct signals *signals, int32_t index)
{
    struct shard_signals *shard = &signals->shards[index];
    size_t count = signals->link->target->collection_count;
    int64_t batches = 0;
    for (size_t i = 0; i < count; i++) {
        batches += shard->requests[i].batches;
    }
    for (size_t i = 0; batches && i < count; i++) {
        int64_t documents = max64(0, shard->unclaimed) * shard->requests[i].batches / batches;
        count_operations(signals, &signals->mirrors[i], index, OPERATION_INSERT, (double)documents);
        signals->mirrors[i].standing.operations[true] += documents;
        shard->requests[i].batches = 0;
    }
    shard->unclaimed = 0;
}

static void count_requests(struct signals *signals, struct mirror *mirror, int32_t index,
                           const bson_t *top)
{
    struct shard_signals *shard = &signals->shards[index];
    struct requests *requests = &shard->requests[mirror->spec->number];
    int64_t time_us = 0;
    for (int kind = 0; kind < OPERATION_KINDS; kind++) {
        struct top_entry entry = top_entry(top, mirror->names->namespace, kind);
        int64_t own = kind == OPERATION_QUERY ? mirror->index.finds[index] : 0;
        int64_t fresh = advance(&requests->counted[kind], entry.count - own) * shard->started;
        time_us += entry.time_us;
        requests->unsampled[kind] += fresh;
        shard->latest.meters.requests += (double)fresh;
        shard->latest.meters.operations += kind == OPERATION_INSERT ? 0 : (double)fresh;
        if (kind == OPERATION_INSERT) {
            requests->batches += fresh;
        } else {
            count_operations(signals, mirror, index, kind,
                             (double)fresh * (1 - requests->keyless[kind]));
            mirror->standing.operations[kind != OPERATION_QUERY] += fresh;
        }
        if (fresh && kind != OPERATION_QUERY) {
            mirror_note_writes(mirror);
        }
    }
    shard->latest.meters.request_ns +=
        (double)(advance(&requests->time_us, time_us) * shard->started) * 1000;
}

static void read_shard(struct signals *signals, int32_t index, int64_t now_ns, bool moving)
{
    const struct scenario *scenario = signals->link->cluster->scenario;
    struct shard_signals *shard = &signals->shards[index];
    read_status(signals, index);
    bson_t top;
    bool answered = link_ask(signals->link, index, "admin", BCON_NEW("top", BCON_INT32(1)), &top);
    for (size_t i = 0; answered && i < scenario->collection_count; i++) {
        count_requests(signals, &signals->mirrors[i], index, &top);
    }
    bson_destroy(&top);
    if (!answered) {
        return;
    }
    if (!moving) {
        share_inserts(signals, index);
    }
    if (scenario->balancer.window_ns) {
        profile_follow(signals, index,
                       shard->latest.meters.requests - shard->before.meters.requests, now_ns);
    }
    shard->started = true;
    shard->read_ns = now_ns;
}

void signals_read(struct signals *signals, int64_t now_ns, bool moving)
{
    for (int32_t i = 0; i < (int32_t)signals->link->cluster->shards_added; i++) {
        read_shard(signals, i, now_ns, moving);
    }
}
