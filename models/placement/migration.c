#include "models/placement/migration.h"

#include "base/format.h"
#include "models/collection/paging.h"
#include "models/placement/cuts.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>

#define STEADY_POLL_NS (10 * MILLISECOND_NS)
#define ORPHAN_POLL_NS (100 * MILLISECOND_NS)
#define BRIEF_WAIT_NS (10 * SECOND_NS)
#define COPY_PATIENCE_NS (6 * HOUR_NS)
#define DONOR_POLL_NS SECOND_NS
#define COMMIT_PATIENCE_NS (30 * SECOND_NS)
#define SHORTEST_MESSAGE_NS 100e3
#define CLONE_BATCH_BYTES (16 * MIB)
#define CHANGE_QUEUE_MAX_BYTES (500 * MIB)
#define FROZEN "a command is copying or re-keying the collection"
enum { CHANGE_BYTES = 24 }; /* the donor notes a changed document's _id */
enum { COMMIT_WRITES = 3 }; /* the move is recorded, and each shard stores its new table */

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
    /* Of the range's documents, and then of the changes to it: how many the recipient has asked
     * for, how many of those it has been sent, and how many it has written. */
    int64_t asked, sent, written;
    double donor_setup_ns, recipient_setup_ns; /* their work that is left before the copy */
    int64_t ready_ns;      /* when the copy can begin, or the commit end, if no work queues */
    double config_left_ns; /* of the commit */
    bool too_big;
    int64_t started_ns, waiting_since_ns, copying_since_ns;
    int64_t poll_ns;          /* when the donor next looks at what is left */
    int64_t steady_until_ns;  /* when it blocks writes; 0 until the recipient has caught up */
    int64_t blocked_since_ns; /* 0 before the critical section */
    bool stalled, committing;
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
    collection_upheave(migration->collection);
    /* The other collections' policies saw its shards busy, and no round waited for it. */
    if (migration->move.manual) {
        cluster_upheave(migration->cluster);
    }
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
    if (migration->written) {
        struct shardsim_chunk copies = migration->range;
        copies.documents = min64(migration->written, copies.documents);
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

/* Work on the config servers is a chain of short messages, and where they share the shards' host,
 * each of those queues with the clients' requests. Returns when the next one is done. */
static int64_t pass_message(struct migration *migration)
{
    struct cluster *cluster = migration->cluster;
    double each_ns = fmax(cluster->hardware.config_read_ns, SHORTEST_MESSAGE_NS);
    double work_ns =
        fmin(migration->config_left_ns, each_ns * (double)job_turns(cluster, true, each_ns));
    migration->config_left_ns -= work_ns;
    return station_work(cluster->config.cores, cluster->sim.now_ns, work_ns,
                        &cluster->meters.work.config_ns);
}

static void await_commit(struct migration *migration)
{
    int64_t next_ns = pass_message(migration);
    int64_t until_ns = max64(migration->ready_ns, next_ns + (int64_t)migration->config_left_ns);
    portion_block(migration->source, false, until_ns);
    block_writes(migration, until_ns);
    if (migration->config_left_ns > 0) {
        then(migration, await_commit, next_ns);
    } else {
        then(migration, finish, until_ns);
    }
}

/* Until the config servers answer, the donor cannot tell who owns the range, and serves nothing. */
static void commit(struct migration *migration)
{
    struct cluster *cluster = migration->cluster;
    int64_t now_ns = cluster->sim.now_ns;
    bool writable = config_is_writable(cluster);
    int64_t until_ns = now_ns + SECOND_NS;
    if (writable) {
        int64_t write_ns = COMMIT_WRITES * (config_request(cluster, true, 2) - now_ns);
        until_ns = config_refresh(cluster, 2, migration->collection->layout.table.count) +
                   write_ns + 2 * detour_ns(migration->donor);
    } else if (!migration->committing) {
        log_add(&cluster->log, entry_of(migration, DECISION_STALL),
                "the commit waits for the config servers, and the donor serves nothing meanwhile");
    }
    migration->committing = true;
    portion_block(migration->source, false, until_ns);
    block_writes(migration, until_ns);
    if (writable && shard_shares_host(migration->donor)) {
        migration->ready_ns = until_ns;
        migration->config_left_ns = COMMIT_WRITES * cluster->hardware.config_write_ns;
        await_commit(migration);
    } else {
        then(migration, writable ? finish : commit, until_ns);
    }
}

/* The range's documents, and the writes to it since the move began. */
static int64_t to_copy(const struct migration *migration)
{
    int64_t changes = migration->chunk->changes - migration->changes_before;
    return migration->range.documents + (int64_t)((double)changes * migration->share);
}

static bool has_cloned(const struct migration *migration)
{
    return migration->written >= migration->range.documents;
}

/* The recipient's work for the next document. It repeats a change by replacing the document. */
static double write_cost_ns(const struct migration *migration)
{
    const struct hardware *hardware = migration->recipient->hardware;
    const struct layout *layout = &migration->collection->layout;
    bool upserts = has_cloned(migration) || migration->cluster->release->upserts_clones;
    double bytes = (double)portion_mean_bytes(migration->source);
    return migration->luck *
           (bytes * KIB_PER_BYTE * hardware->copy_kibibyte_ns +
            cost_move_document(hardware, bytes, layout->indexes, layout->scattered_indexes) +
            (upserts ? hardware->catch_up_ns : 0));
}

/* So many slices of documents that take `each_ns` are one step. */
static int64_t turns_of(const struct migration *migration, int64_t slice, double each_ns)
{
    return job_turns(migration->cluster, !chunks_are_exact(&migration->collection->layout.table),
                     (double)slice * each_ns);
}

/* The recipient asks for the range's documents, and after those for one batch of changes at a time.
 * Returns when the last request has been answered, but for the work on its documents. */
static int64_t ask(struct migration *migration)
{
    int64_t batch = max64(1, CLONE_BATCH_BYTES / portion_mean_bytes(migration->source));
    int64_t documents = has_cloned(migration) ? min64(batch, to_copy(migration) - migration->asked)
                                              : migration->range.documents;
    migration->asked += documents;
    struct cluster *cluster = migration->cluster;
    int64_t trip_ns = (int64_t)(2 * cluster->hardware.network_ns) + exchange_detour_ns(migration);
    /* The clone ends with a request that comes back empty. */
    int64_t trips = max64(1, (documents + batch - 1) / batch) + !has_cloned(migration);
    return shard_work(migration->donor, cluster->sim.now_ns,
                      migration->donor->hardware->read_request_ns) +
           trips * trip_ns;
}

/* The donor reads a slice of what was asked for and sends it. Returns when it arrives. */
static int64_t read_slice(struct migration *migration)
{
    struct shard *donor = migration->donor;
    int64_t now_ns = migration->cluster->sim.now_ns;
    int64_t pending = migration->asked - migration->sent;
    double each_bytes = (double)portion_mean_bytes(migration->source);
    double each_ns = cost_clone_read(donor->hardware, 1, each_bytes) * migration->luck;
    struct sweep sweep =
        sweep_to_copy(migration->collection, migration->move.donor, migration->range.documents);
    double paged_ns =
        each_ns + paging_sweep_each_ns(migration->collection, migration->move.donor, sweep);
    int64_t slice = shard_slice(donor, pending, paged_ns);
    int64_t count = min64(pending, slice * turns_of(migration, slice, paged_ns));
    migration->sent += count;
    double documents = (double)count;
    int64_t read_ns = shard_work(donor, now_ns, documents * each_ns) +
                      paging_sweep(migration->collection, migration->move.donor, sweep, count);
    double transfer_ns = cost_transfer(&migration->cluster->hardware, (double)slice * each_bytes);
    return read_ns + (int64_t)(documents / (double)slice * transfer_ns);
}

/* The recipient writes a slice of what it has received. Returns when it is done. */
static int64_t write_slice(struct migration *migration)
{
    const struct cluster *cluster = migration->cluster;
    struct shard *recipient = migration->recipient;
    int64_t received = migration->sent - migration->written;
    double each_bytes = (double)portion_mean_bytes(migration->source);
    double each_ns = write_cost_ns(migration);
    int64_t slice = shard_slice(recipient, received, each_ns);
    int64_t documents = min64(received, slice * turns_of(migration, slice, each_ns));
    migration->written += documents;
    int64_t done_ns = shard_work(recipient, cluster->sim.now_ns, (double)documents * each_ns);
    return shard_flush(recipient, cluster->sim.now_ns, done_ns, (double)documents * each_bytes);
}

/* Takes the next step of the transfer, and returns when that is over. */
static int64_t transfer(struct migration *migration)
{
    return migration->written < migration->sent ? write_slice(migration)
           : migration->sent < migration->asked ? read_slice(migration)
                                                : ask(migration);
}

/* The critical section: writes wait while the recipient fetches the last changes. */
static void drain(struct migration *migration)
{
    struct cluster *cluster = migration->cluster;
    int64_t now_ns = cluster->sim.now_ns;
    int64_t left = to_copy(migration) - migration->written;
    int64_t deadline_ns = migration->blocked_since_ns + COMMIT_PATIENCE_NS;
    if (left <= 0) {
        /* The recipient then waits for a durable write of its own. */
        bool replicates = cluster->scenario->cluster.replicas > 1;
        int64_t until_ns =
            shard_work(migration->recipient, now_ns, cluster->hardware.config_write_ns) +
            2 * exchange_detour_ns(migration) +
            (replicates ? (int64_t)cluster->hardware.replication_ns : 0);
        block_writes(migration, until_ns);
        then(migration, commit, until_ns);
    } else if (now_ns >= deadline_ns) {
        give_up(migration, MOVE_FAILED,
                "the recipient did not catch up in the 30 s for which writes were blocked");
    } else {
        /* Blocked writes are told of the earliest end, so that they do not try at every slice. */
        double least_ns = fmin((double)left * write_cost_ns(migration), COMMIT_PATIENCE_NS);
        int64_t next_ns = min64(transfer(migration), deadline_ns);
        block_writes(migration, max64(next_ns, min64(now_ns + (int64_t)least_ns, deadline_ns)));
        then(migration, drain, next_ns);
    }
}

/* A recipient that has caught up is asleep between two requests for changes. */
static void enter_critical_section(struct migration *migration)
{
    int64_t now_ns = migration->cluster->sim.now_ns;
    int64_t awake_ns = now_ns + (migration->steady_until_ns ? STEADY_POLL_NS : 0);
    migration->blocked_since_ns = now_ns;
    block_writes(migration, awake_ns);
    then(migration, drain, awake_ns);
}

/* Once a second, the donor sees whether so few changes are left that it may block writes. */
static bool is_near_enough(struct migration *migration, int64_t queued)
{
    const struct cluster *cluster = migration->cluster;
    if (cluster->sim.now_ns < migration->poll_ns) {
        return false;
    }
    migration->poll_ns +=
        ((cluster->sim.now_ns - migration->poll_ns) / DONOR_POLL_NS + 1) * DONOR_POLL_NS;
    return has_cloned(migration) &&
           queued * portion_mean_bytes(migration->source) * 100 <
               migration->collection->chunk_size_bytes * cluster->release->catch_up_percent;
}

/* The recipient has caught up. It keeps up with the writes until the donor notices. */
static void keep_up(struct migration *migration)
{
    int64_t now_ns = migration->cluster->sim.now_ns;
    if (now_ns >= migration->steady_until_ns) {
        enter_critical_section(migration);
    } else if (to_copy(migration) > migration->written) {
        then(migration, keep_up, transfer(migration));
    } else {
        int64_t busy_ns = max64(now_ns + STEADY_POLL_NS, migration->cluster->idle_until_ns);
        then(migration, keep_up, min64(migration->steady_until_ns, busy_ns));
    }
}

/* At the speed that was measured on a real cluster, if any was. */
static int64_t least_copy_ns(const struct migration *migration)
{
    double speed = (double)migration->cluster->scenario->cluster.migration_bytes_per_second;
    return speed > 0 ? (int64_t)((double)migration->range.bytes / speed * SECOND_NS) : 0;
}

static void copy(struct migration *migration)
{
    struct cluster *cluster = migration->cluster;
    int64_t now_ns = cluster->sim.now_ns;
    int64_t elapsed_ns = now_ns - migration->copying_since_ns;
    int64_t beat_ns = cluster->release->clone_poll_ns;
    int64_t queued = to_copy(migration) - max64(migration->asked, migration->range.documents);
    if (queued * CHANGE_BYTES > CHANGE_QUEUE_MAX_BYTES) {
        give_up(migration, MOVE_TOO_BIG, "the donor's queue of changes passed 500 MiB");
    } else if (elapsed_ns > COPY_PATIENCE_NS) {
        give_up(migration, MOVE_FAILED, "the copy did not catch up with the writes in 6 h");
    } else if (has_cloned(migration) && elapsed_ns < least_copy_ns(migration)) {
        then(migration, copy, migration->copying_since_ns + least_copy_ns(migration));
    } else if (to_copy(migration) <= migration->written) {
        migration->steady_until_ns = now_ns + (beat_ns ? beat_ns - elapsed_ns % beat_ns : 0);
        keep_up(migration);
    } else if (is_near_enough(migration, queued)) {
        enter_critical_section(migration);
    } else {
        then(migration, copy, transfer(migration));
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
        migration->poll_ns = now_ns + DONOR_POLL_NS;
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

static void set_up(struct migration *migration)
{
    const struct cluster *cluster = migration->cluster;
    int64_t next_ns =
        migration->donor_setup_ns > 0
            ? job_take_turn(cluster, migration->donor, &migration->donor_setup_ns)
            : job_take_turn(cluster, migration->recipient, &migration->recipient_setup_ns);
    if (migration->donor_setup_ns + migration->recipient_setup_ns > 0) {
        then(migration, set_up, next_ns);
    } else {
        then(migration, migration->too_big ? refuse_as_too_big : await_orphans,
             max64(next_ns, migration->ready_ns));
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
    int64_t writes = cluster->release->bookkeeping_writes;
    int64_t write_ns = config_request(cluster, true, 1) - now_ns;
    /* The two shards take turns at those writes, and were measured to be about equally busy. */
    migration->recipient_setup_ns =
        (double)writes * fmin((double)write_ns, cluster->hardware.config_write_ns) / 2;
    migration->donor_setup_ns = migration->recipient_setup_ns + scan_ns;
    migration->too_big = migration->range.documents > limit;
    /* The donor is told to begin, and tells the recipient, which asks about the collection. */
    migration->ready_ns = now_ns + (int64_t)(scan_ns * migration->donor->slowdown) +
                          writes * write_ns + detour_ns(migration->donor) +
                          2 * exchange_detour_ns(migration);
    set_up(migration);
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
    collection_upheave(collection);
    for (int32_t i = 0; frozen && i < executor->cluster->shard_count; i++) {
        if (collection->portions[i].migrating) {
            give_up(executor->migrations[i], MOVE_FAILED, FROZEN);
        }
    }
}
