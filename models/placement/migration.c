#include "models/placement/migration.h"

#include "base/format.h"
#include "models/collection/paging.h"
#include "models/placement/cuts.h"

#include <assert.h>
#include <stdlib.h>

#define STEADY_POLL_NS (10 * MILLISECOND_NS)
#define ORPHAN_POLL_NS (100 * MILLISECOND_NS)
#define BRIEF_WAIT_NS (10 * SECOND_NS)
#define COPY_PATIENCE_NS (6 * HOUR_NS)
#define CLONE_BATCH_BYTES (16 * MIB)
#define CHANGE_QUEUE_MAX_BYTES (500 * MIB)
#define FROZEN "a command is copying or re-keying the collection"
enum { CHANGE_BYTES = 24 }; /* the donor notes a changed document's _id */

struct migration {
    struct job job;
    void (*step)(struct migration *migration);
    struct executor *executor;
    struct cluster *cluster;
    struct collection *collection;
    struct move move;
    move_callback *done;
    void *context;
    struct chunk *chunk;
    struct shard *donor, *recipient;
    struct portion *source, *target; /* theirs */
    struct shardsim_chunk range;     /* what moves, as it was when the move began */
    double share;                    /* of the chunk's writes that fall in the range */
    double luck;                     /* the factor by which its copying is slower than usual */
    int64_t changes_before;
    int64_t copied, received; /* written by the recipient, and waiting there to be */
    int64_t started_ns, waiting_since_ns, copying_since_ns;
    bool stalled, caught_up, committing;
    struct log_entry stall;
};

static void take_step(void *job);

static void then(struct migration *migration, void (*step)(struct migration *), int64_t at_ns)
{
    migration->step = step;
    job_then(&migration->job, take_step, at_ns);
}

static struct log_entry entry_of(const struct migration *migration, enum decision_kind kind)
{
    struct log_entry entry = collection_entry(migration->collection, kind, &migration->range);
    entry.recipient = migration->move.recipient;
    entry.grounds = migration->move.grounds;
    entry.duration_ns = entry.at_ns - migration->started_ns;
    return entry;
}

/* Takes the two shards and the chunk, or lets them go. */
static void hold(struct migration *migration, bool holds)
{
    struct executor *executor = migration->executor;
    int change = holds ? 1 : -1;
    assert(migration->source->migrating != holds && migration->target->migrating != holds);
    executor->migrations[migration->move.donor] = executor->migrations[migration->move.recipient] =
        holds ? migration : NULL;
    migration->source->migrating = migration->target->migrating = holds;
    executor->running += change;
    migration->collection->migrations += change;
    migration->chunk->pins += change;
}

static void end(struct migration *migration, enum move_outcome outcome)
{
    hold(migration, false);
    migration->collection->upheavals++;
    /* The other collections' policies saw its shards busy, and no round waited for it. */
    migration->cluster->upheavals += migration->move.manual;
    if (outcome == MOVE_TOO_BIG && !migration->move.manual &&
        config_is_writable(migration->cluster)) {
        executor_cut_or_flag(migration->executor, migration->collection, migration->chunk);
    }
    if (migration->done) {
        migration->done(migration->context, &migration->move, outcome);
    }
    job_end(&migration->job);
}

static void log_refusal(const struct migration *migration, const char *reason)
{
    migration->collection->counters.refusals++;
    log_add(&migration->cluster->log, entry_of(migration, DECISION_REFUSAL), "%s", reason);
}

/* The recipient deletes what it has copied, without the usual delay. */
static void give_up(struct migration *migration, enum move_outcome outcome, const char *reason)
{
    log_refusal(migration, reason);
    if (migration->copied) {
        struct shardsim_chunk copies = migration->range;
        copies.documents = min64(migration->copied, copies.documents);
        copies.bytes = copies.documents * portion_mean_bytes(migration->source);
        collection_adjust(migration->collection, migration->move.recipient, copies.documents,
                          copies.bytes);
        orphans_add(migration->executor->orphans[migration->move.recipient], migration->collection,
                    &copies, 0);
    }
    end(migration, outcome);
}

static void block_writes(struct migration *migration, int64_t until_ns)
{
    portion_block(migration->source, true, until_ns);
    if (migration->cluster->release->recipient_blocks_writes) {
        portion_block(migration->target, true, until_ns);
    }
}

static void finish(struct migration *migration)
{
    struct executor *executor = migration->executor;
    struct cluster *cluster = migration->cluster;
    int32_t donor = migration->move.donor;
    executor_commit(executor, migration->collection, migration->chunk, migration->range.max,
                    migration->move.recipient);
    migration->range = migration->chunk->view;
    migration->range.shard = donor;
    log_add(&cluster->log, entry_of(migration, DECISION_MIGRATION), "%s", migration->move.why);
    if (catalog_review_drain(executor->catalog, donor)) {
        log_add(&cluster->log, log_notice(cluster->sim.now_ns, donor), "it is drained");
    }
    executor->copy_ns += (double)(cluster->sim.now_ns - migration->copying_since_ns);
    executor->copied_bytes += (double)migration->range.bytes;
    end(migration, MOVE_COMMITTED);
}

/* What distance adds to a round trip between a shard and the config servers. */
static int64_t detour_ns(const struct shard *shard)
{
    return max64(0, shard->detour_ns);
}

/* The same between the two shards, whose way leads past the rest of the cluster. */
static int64_t exchange_detour_ns(const struct migration *migration)
{
    return detour_ns(migration->donor) + detour_ns(migration->recipient);
}

/* Until the config servers answer, the donor cannot tell who owns the range, and serves nothing. */
static void commit(struct migration *migration)
{
    struct cluster *cluster = migration->cluster;
    int64_t now_ns = cluster->sim.now_ns;
    bool writable = config_is_writable(cluster);
    int64_t until_ns = now_ns + SECOND_NS;
    if (writable) {
        int64_t write_ns = config_request(cluster, true, 2) - now_ns;
        until_ns = config_request(cluster, false, 2) + write_ns + 2 * detour_ns(migration->donor);
    } else if (!migration->committing) {
        log_add(&cluster->log, entry_of(migration, DECISION_STALL),
                "the commit waits for the config servers, and the donor serves nothing meanwhile");
    }
    migration->committing = true;
    portion_block(migration->source, false, until_ns);
    block_writes(migration, until_ns);
    then(migration, writable ? finish : commit, until_ns);
}

static void enter_critical_section(struct migration *migration)
{
    struct cluster *cluster = migration->cluster;
    bool replicates = cluster->scenario->cluster.replicas > 1;
    /* The donor tells the recipient to commit, which fetches the last changes first. */
    int64_t until_ns = cluster->sim.now_ns + STEADY_POLL_NS + 2 * exchange_detour_ns(migration) +
                       (replicates ? (int64_t)cluster->hardware.replication_ns : 0);
    block_writes(migration, until_ns);
    then(migration, commit, until_ns);
}

/* So many slices of documents that take `each_ns` are one step. */
static int64_t turns_of(const struct migration *migration, int64_t slice, double each_ns)
{
    return job_turns(migration->cluster, !chunks_are_exact(&migration->collection->layout.table),
                     (double)slice * each_ns);
}

/* The donor reads a slice of the pending documents and sends them. Returns when they arrive. */
static int64_t read_slice(struct migration *migration, int64_t pending)
{
    struct shard *donor = migration->donor;
    int64_t now_ns = migration->cluster->sim.now_ns;
    double each_bytes = (double)portion_mean_bytes(migration->source);
    double each_ns = cost_clone_read(donor->hardware, 1, each_bytes) * migration->luck;
    struct sweep sweep =
        sweep_to_copy(migration->collection, migration->move.donor, migration->range.documents);
    double paged_ns =
        each_ns + paging_sweep_each_ns(migration->collection, migration->move.donor, sweep);
    int64_t slice = shard_slice(donor, pending, paged_ns);
    migration->received = min64(pending, slice * turns_of(migration, slice, paged_ns));
    migration->caught_up = migration->received == pending;
    double documents = (double)migration->received;
    int64_t read_ns =
        shard_work(donor, now_ns, documents * each_ns) +
        paging_sweep(migration->collection, migration->move.donor, sweep, migration->received);
    /* The recipient asks for one batch at a time, and learns from an empty one that it has all. */
    int64_t batch = max64(1, CLONE_BATCH_BYTES / (int64_t)each_bytes), copied = migration->copied;
    int64_t requests = (copied + migration->received + batch - 1) / batch -
                       (copied + batch - 1) / batch + migration->caught_up;
    double slices = slice ? documents / (double)slice : 1;
    double transfer_ns = cost_transfer(&migration->cluster->hardware, (double)slice * each_bytes);
    return read_ns + requests * exchange_detour_ns(migration) + (int64_t)(slices * transfer_ns);
}

/* The recipient writes a slice of what it has received. Returns when it is done. */
static int64_t write_slice(struct migration *migration)
{
    const struct cluster *cluster = migration->cluster;
    struct shard *recipient = migration->recipient;
    double each_bytes = (double)portion_mean_bytes(migration->source);
    double each_ns = cost_write_documents(recipient->hardware, 1, each_bytes,
                                          migration->collection->layout.indexes) *
                     migration->luck;
    int64_t slice = shard_slice(recipient, migration->received, each_ns);
    int64_t documents = min64(migration->received, slice * turns_of(migration, slice, each_ns));
    migration->received -= documents;
    migration->copied += documents;
    return max64(shard_work(recipient, cluster->sim.now_ns, (double)documents * each_ns),
                 shard_flush(recipient, cluster->sim.now_ns, (double)documents * each_bytes));
}

static void copy(struct migration *migration)
{
    struct cluster *cluster = migration->cluster;
    int64_t now_ns = cluster->sim.now_ns;
    int64_t elapsed_ns = now_ns - migration->copying_since_ns;
    int64_t poll_ns = cluster->release->clone_poll_ns;
    int64_t changes = (int64_t)((double)(migration->chunk->changes - migration->changes_before) *
                                migration->share);
    int64_t pending = migration->range.documents + changes - migration->copied;
    if (min64(changes, pending) * CHANGE_BYTES > CHANGE_QUEUE_MAX_BYTES) {
        give_up(migration, MOVE_TOO_BIG, "the donor's queue of changes passed 500 MiB");
    } else if (elapsed_ns > COPY_PATIENCE_NS) {
        give_up(migration, MOVE_FAILED, "the copy did not catch up with the writes in 6 h");
    } else if (migration->received) {
        then(migration, copy, write_slice(migration));
    } else if (!migration->caught_up) {
        then(migration, copy, read_slice(migration, pending));
    } else {
        then(migration, enter_critical_section,
             now_ns + (poll_ns ? poll_ns - elapsed_ns % poll_ns : 0));
    }
}

static void await_orphans(struct migration *migration)
{
    struct cluster *cluster = migration->cluster;
    int64_t now_ns = cluster->sim.now_ns;
    enum orphan_rule rule = cluster->release->orphan_rule;
    const struct orphan_range *orphans =
        orphans_in_the_way(migration->executor->orphans[migration->move.recipient],
                           migration->collection, migration->range.min, migration->range.max);
    if (!orphans) {
        migration->stalled = false;
        migration->copying_since_ns = now_ns;
        copy(migration);
        return;
    }
    if (!migration->stalled) {
        migration->waiting_since_ns = now_ns;
    }
    int64_t deadline_ns = rule == ORPHANS_WAIT ? SIM_NEVER
                          : rule == ORPHANS_WAIT_BRIEFLY
                              ? migration->waiting_since_ns + BRIEF_WAIT_NS
                              : now_ns;
    if (now_ns >= deadline_ns) {
        give_up(migration, MOVE_FAILED,
                "the recipient has yet to delete orphans that an earlier move left");
        return;
    }
    if (!migration->stalled) {
        migration->stalled = true;
        log_add(
            &cluster->log, entry_of(migration, DECISION_STALL),
            "it waits for the recipient to delete its orphans of that range, which are due in %s",
            format_duration((double)max64(0, orphans->ready_ns - now_ns)).text);
        migration->stall = cluster->log.latest[DECISION_STALL];
    }
    then(migration, await_orphans,
         min64(deadline_ns, max64(orphans->ready_ns, now_ns + ORPHAN_POLL_NS)));
}

static void refuse_as_too_big(struct migration *migration)
{
    give_up(migration, MOVE_TOO_BIG, "the range has more documents than a donor will move");
}

int64_t migration_document_limit(const struct collection *collection, int64_t mean_bytes)
{
    const struct release *release = collection->cluster->release;
    int64_t limit =
        max64(1, collection->chunk_size_bytes / mean_bytes) * release->move_limit_percent / 100;
    return release->move_limit_documents ? min64(limit, release->move_limit_documents) : limit;
}

static void choose_range(struct migration *migration)
{
    struct cluster *cluster = migration->cluster;
    struct chunk *chunk = migration->chunk;
    migration->share = 1;
    migration->luck = jitter_of(&cluster->jitter, random_next(&migration->executor->luck));
    migration->changes_before = chunk->changes;
    if (migration->move.cuts_range) {
        struct cuts cuts = cuts_find(migration->collection, chunk, CUT_FULL,
                                     migration->collection->chunk_size_bytes, 1);
        if (cuts.count) {
            migration->range.max = cuts.keys[0];
            migration->range.documents =
                chunks_documents_below(&migration->collection->layout.table, chunk, cuts.keys[0]);
            migration->share = (double)migration->range.documents / (double)chunk->view.documents;
            migration->range.bytes = (int64_t)((double)chunk->view.bytes * migration->share);
        }
        free(cuts.keys);
    }
}

/* The shards agree with the config servers, and the donor counts the range's keys. */
static void prepare(struct migration *migration)
{
    struct cluster *cluster = migration->cluster;
    int64_t now_ns = cluster->sim.now_ns;
    choose_range(migration);
    int64_t limit =
        migration_document_limit(migration->collection, portion_mean_bytes(migration->source));
    if (cluster->shards[migration->move.donor].draining &&
        cluster->release->drain_ignores_move_limit) {
        limit = INT64_MAX;
    }
    double scan_ns = cost_scan_keys(migration->donor->hardware,
                                    (double)min64(migration->range.documents, limit));
    int64_t ready_ns = shard_work(migration->donor, now_ns, scan_ns);
    /* The donor is told to begin, and tells the recipient, which asks about the collection. */
    ready_ns += detour_ns(migration->donor) + 2 * exchange_detour_ns(migration);
    ready_ns += (config_request(cluster, true, 1) - now_ns) * cluster->release->bookkeeping_writes;
    then(migration, migration->range.documents > limit ? refuse_as_too_big : await_orphans,
         ready_ns);
}

static bool lost_a_primary(const struct migration *migration)
{
    return max64(migration->donor->down_until_ns, migration->recipient->down_until_ns) >
           migration->started_ns;
}

static void take_step(void *job)
{
    struct migration *migration = job;
    if (!migration->committing && lost_a_primary(migration)) {
        give_up(migration, MOVE_FAILED, "one of its shards lost its primary");
    } else {
        migration->step(migration);
    }
}

static const char *obstacle(const struct migration *migration)
{
    const struct move *move = &migration->move;
    const struct shardsim_chunk *view = &migration->chunk->view;
    if (view->min != move->min || view->max != move->max || view->shard != move->donor) {
        return "the chunk changed after the move was planned";
    }
    if (migration->collection->frozen) {
        return FROZEN;
    }
    if (view->jumbo) {
        return "the chunk is flagged jumbo";
    }
    if (migration->recipient->draining) {
        return "the recipient is being removed";
    }
    if (!config_is_writable(migration->cluster)) {
        return "the config servers have no majority";
    }
    if (migration->executor->migrations[move->donor] ||
        migration->executor->migrations[move->recipient]) {
        return "one of its shards is in another migration";
    }
    return lost_a_primary(migration) ? "one of its shards has no primary" : NULL;
}

bool migration_start(struct executor *executor, const struct move *move, move_callback *done,
                     void *context)
{
    struct cluster *cluster = executor->cluster;
    struct collection *collection = move->collection;
    struct chunk *chunk = chunks_find(&collection->layout.table, move->min);
    struct migration *migration = job_create(cluster, sizeof *migration);
    *migration = (struct migration){
        .job = migration->job,
        .collection = collection,
        .source = &collection->portions[move->donor],
        .target = &collection->portions[move->recipient],
        .executor = executor,
        .cluster = cluster,
        .move = *move,
        .done = done,
        .context = context,
        .chunk = chunk,
        .donor = &cluster->shards[move->donor],
        .recipient = &cluster->shards[move->recipient],
        .range = chunk->view,
        .started_ns = cluster->sim.now_ns,
    };
    const char *reason = obstacle(migration);
    if (reason) {
        log_refusal(migration, reason);
        job_end(&migration->job);
        return false;
    }
    hold(migration, true);
    prepare(migration);
    return true;
}

const struct log_entry *migration_stall(const struct executor *executor)
{
    for (int32_t i = 0; i < executor->cluster->shard_count; i++) {
        if (executor->migrations[i] && executor->migrations[i]->stalled) {
            return &executor->migrations[i]->stall;
        }
    }
    return NULL;
}

void migrations_freeze(struct executor *executor, struct collection *collection, bool frozen)
{
    collection->frozen = frozen;
    collection->upheavals++;
    for (int32_t i = 0; frozen && i < executor->cluster->shard_count; i++) {
        if (collection->portions[i].migrating) {
            give_up(executor->migrations[i], MOVE_FAILED, FROZEN);
        }
    }
}
