#include "models/jobs/resharding.h"

#include "base/format.h"
#include "models/chunks/bulk.h"
#include "models/jobs/procedure.h"
#include "models/jobs/resharding_oplog.h"
#include "models/jobs/resharding_plan.h"

#include <math.h>
#include <stdlib.h>

#define LONGEST_POLL_NS (30 * SECOND_NS)
#define CRITICAL_SECTION_NS (5 * SECOND_NS)

struct resharding {
    struct procedure procedure;
    struct cluster *cluster;
    struct collection *collection;
    const struct resharding_rules *rules;
    struct random random;
    struct layout next; /* without a codec if there is none: in a move, and after the commit */
    struct consignment *recipients;
    int32_t recipient_count;
    struct oplog_follower *oplog;
    int64_t cloning_since_ns, blocked_since_ns;
    double remaining_ns; /* as last estimated */
    bool locked, blocks_writes, blocks_reads, fell_behind;
};

static bool is_move(const struct resharding *resharding)
{
    return resharding->procedure.command->phase->kind == PHASE_MOVE_COLLECTION;
}

static const struct layout *copy_layout(const struct resharding *resharding)
{
    return is_move(resharding) ? &resharding->collection->layout : &resharding->next;
}

static void hold(void *job, int64_t until_ns)
{
    struct resharding *resharding = job;
    for (int32_t i = 0; resharding->blocks_writes && i < resharding->cluster->shard_count; i++) {
        portion_block(&resharding->collection->portions[i], true, until_ns);
        if (resharding->blocks_reads) {
            portion_block(&resharding->collection->portions[i], false, until_ns);
        }
    }
}

static void mark_recipients(struct resharding *resharding, bool receiving)
{
    for (int32_t r = 0; r < resharding->recipient_count; r++) {
        resharding->collection->portions[resharding->recipients[r].shard].receiving = receiving;
    }
}

static void release(void *job)
{
    struct resharding *resharding = job;
    struct command *command = resharding->procedure.command;
    if (resharding->oplog) {
        oplog_stop(resharding->oplog);
    }
    mark_recipients(resharding, false);
    if (resharding->blocks_writes) {
        command->figures->write_pause_ns =
            resharding->cluster->sim.now_ns - resharding->blocked_since_ns;
    }
    if (resharding->locked) {
        migrations_freeze(command->executor, resharding->collection, false);
    }
}

static void finish(void *job)
{
    struct resharding *resharding = job;
    if (resharding->next.codec) {
        layout_finish(&resharding->next);
    }
    free(resharding->recipients);
}

static const struct procedure_type RESHARDING = {
    .hold = hold, .release = release, .finish = finish};

static void tell(const struct resharding *resharding, const char *news)
{
    log_add(&resharding->cluster->log,
            collection_entry(resharding->collection, DECISION_NOTICE, NULL), "%s", news);
}

static void install(struct resharding *resharding)
{
    struct command *command = resharding->procedure.command;
    struct selection stored = layout_select_stored(&resharding->next, resharding->collection);
    chunks_fill(&resharding->next.table, &stored);
    command_install_layout(command, &resharding->next);
    resharding->next.codec = NULL;
    command_drop_old_copy(command, resharding->collection);
}

/* Now that the copy's parts are known, they replace the estimates that filled the disks. */
static void take_figures(struct resharding *resharding)
{
    struct result_command *figures = resharding->procedure.command->figures;
    figures->documents = resharding->collection->layout.table.documents;
    figures->disk_needed_bytes = 0;
    for (int32_t r = 0; r < resharding->recipient_count; r++) {
        const struct portion *portion =
            &resharding->collection->portions[resharding->recipients[r].shard];
        int64_t needed_bytes =
            portion_index_bytes(portion) +
            shard_disk_bytes(
                &resharding->collection->cluster->shards[resharding->recipients[r].shard],
                portion->bytes + (int64_t)oplog_stored_bytes(resharding->oplog, r));
        figures->bytes += portion->bytes;
        figures->disk_needed_bytes = max64(figures->disk_needed_bytes, needed_bytes);
    }
}

static void commit(void *job)
{
    struct resharding *resharding = job;
    struct collection *collection = resharding->collection;
    procedure_drop_workspace(&resharding->procedure);
    if (is_move(resharding)) {
        copying_hand_over(collection, resharding->recipients[0].shard);
        collection->layout.placed = true;
    } else {
        install(resharding);
    }
    take_figures(resharding);
    collection_log_layout(resharding->collection,
                          "the new copy took over, and the old one was dropped");
    procedure_record(&resharding->procedure, 1, procedure_end);
}

static void await_last_writes(void *job)
{
    struct resharding *resharding = job;
    struct procedure *procedure = &resharding->procedure;
    int64_t now_ns = resharding->cluster->sim.now_ns;
    int64_t deadline_ns = resharding->blocked_since_ns + CRITICAL_SECTION_NS;
    int64_t progress_ns = oplog_next_progress_ns(resharding->oplog);
    if (progress_ns < 0 && config_is_writable(resharding->cluster)) {
        resharding->blocks_reads = true;
        procedure_record(procedure, 1, commit);
    } else if (now_ns >= deadline_ns) {
        procedure_refuse(
            procedure,
            progress_ns < 0
                ? "the config servers had no majority for the commit, and writes may be blocked "
                  "for only 5 s"
                : "the recipients did not catch up in the 5 s for which writes may be blocked; "
                  "try again under a lighter load");
    } else {
        procedure_then(procedure, await_last_writes,
                       min64(deadline_ns, max64(progress_ns, now_ns) + MILLISECOND_NS));
    }
}

static void block_writes(void *job)
{
    struct resharding *resharding = job;
    resharding->blocks_writes = true;
    resharding->blocked_since_ns = resharding->cluster->sim.now_ns;
    oplog_close(resharding->oplog);
    await_last_writes(resharding);
}

/* A shard without a primary gives no estimate. */
static bool lacks_a_recipient(const struct resharding *resharding)
{
    const struct cluster *cluster = resharding->cluster;
    for (int32_t r = 0; r < resharding->recipient_count; r++) {
        if (cluster->shards[resharding->recipients[r].shard].down_until_ns > cluster->sim.now_ns) {
            return true;
        }
    }
    return false;
}

static void ask_what_is_left(void *job)
{
    struct resharding *resharding = job;
    struct cluster *cluster = resharding->cluster;
    double remaining_ns =
        lacks_a_recipient(resharding) ? INFINITY : oplog_remaining_ns(resharding->oplog);
    double excess_ns = remaining_ns - (double)resharding->rules->threshold_ns;
    if (excess_ns <= 0) {
        procedure_record(&resharding->procedure, 1, block_writes);
        return;
    }
    bool grows =
        isfinite(remaining_ns) && remaining_ns > fmax(resharding->remaining_ns, LONGEST_POLL_NS);
    if (grows && !resharding->fell_behind) {
        resharding->fell_behind = true;
        log_add(&cluster->log, collection_entry(resharding->collection, DECISION_STALL, NULL),
                "writes come faster than the new copy can apply them, so it cannot commit until "
                "they slow down");
    }
    resharding->remaining_ns = remaining_ns;
    double sleep_ns =
        fmin(excess_ns, (double)max64(LONGEST_POLL_NS,
                                      longest_step_ns(cluster, resharding->cloning_since_ns)));
    procedure_then(&resharding->procedure, ask_what_is_left,
                   cluster->sim.now_ns + max64(MILLISECOND_NS, (int64_t)sleep_ns));
}

static void await_first_estimate(void *job)
{
    struct resharding *resharding = job;
    resharding->remaining_ns = INFINITY;
    procedure_then(&resharding->procedure, ask_what_is_left,
                   resharding->cluster->sim.now_ns + resharding->rules->first_estimate_ns);
}

static void apply(void *job)
{
    struct resharding *resharding = job;
    tell(resharding, "the copy is indexed, and applies the writes that came meanwhile");
    oplog_start_applying(resharding->oplog);
    procedure_record(&resharding->procedure, 1, await_first_estimate);
}

static void build_indexes(void *job)
{
    struct resharding *resharding = job;
    for (int32_t r = 0; resharding->rules->builds_indexes_last && r < resharding->recipient_count;
         r++) {
        copying_add_index_build(&resharding->procedure.stage, resharding->cluster,
                                resharding->recipients[r], copy_layout(resharding)->indexes - 1);
    }
    procedure_work(&resharding->procedure, apply);
}

/* The clone ends with the sessions' records, which are not copied before the minimum has passed. */
static void await_minimum(void *job)
{
    struct resharding *resharding = job;
    const struct cluster *cluster = resharding->cluster;
    tell(resharding, "the documents are copied");
    procedure_then(
        &resharding->procedure, build_indexes,
        max64(cluster->sim.now_ns,
              resharding->cloning_since_ns + cluster->scenario->cluster.resharding_minimum_ns));
}

static void clone_documents(void *job)
{
    struct resharding *resharding = job;
    struct procedure *procedure = &resharding->procedure;
    bool indexes_last = resharding->rules->builds_indexes_last;
    resharding->cloning_since_ns = resharding->cluster->sim.now_ns;
    resharding->oplog =
        oplog_follow(resharding->collection, copy_layout(resharding), resharding->recipients,
                     resharding->recipient_count, &procedure->workspace);
    copying_add_clone(&procedure->stage, resharding->collection, copy_layout(resharding),
                      resharding->recipients, resharding->recipient_count,
                      (struct copy_method){indexes_last ? 2 : 1, indexes_last});
    procedure_work(procedure, await_minimum);
}

static void record_cloning(void *job)
{
    procedure_record(job, 1, clone_documents);
}

static void record_plan(struct resharding *resharding)
{
    mark_recipients(resharding, true);
    procedure_record(&resharding->procedure, copy_layout(resharding)->table.count, record_cloning);
}

static void plan_move(struct resharding *resharding)
{
    struct procedure *procedure = &resharding->procedure;
    struct layout *layout = &resharding->collection->layout;
    const struct shardsim_chunk *whole = &layout->table.first->view;
    int32_t recipient = (int32_t)procedure->command->phase->shard;
    if (recipient == whole->shard) {
        layout->placed = true;
        procedure_end(procedure);
    } else if (!procedure_refuse_draining(procedure, recipient)) {
        resharding->recipients[resharding->recipient_count++] =
            (struct consignment){recipient, (double)whole->documents, (double)whole->bytes};
        record_plan(resharding);
    }
}

static void plan_new_key(struct resharding *resharding)
{
    struct procedure *procedure = &resharding->procedure;
    struct collection *collection = resharding->collection;
    struct layout *next = &resharding->next;
    layout_init(next, collection, procedure->command->phase->keyed_as,
                collection->layout.table.first->view.shard);
    if (!resharding_plan_chunks(collection, next, &resharding->random)) {
        procedure_refuse(
            procedure,
            "a sample has too few distinct keys for %s chunks, and makes only %s; lower "
            "initial_chunks, or add a field to the key",
            format_count((double)resharding_chunks_wanted(collection, next)).text,
            format_count((double)next->table.count).text);
        return;
    }
    resharding->recipient_count =
        resharding_plan_recipients(collection, next, &resharding->random, resharding->recipients);
    record_plan(resharding);
}

static void plan(void *job)
{
    struct resharding *resharding = job;
    if (is_move(resharding)) {
        plan_move(resharding);
    } else {
        plan_new_key(resharding);
    }
}

static void lock(void *job)
{
    struct resharding *resharding = job;
    struct procedure *procedure = &resharding->procedure;
    if (resharding->collection->frozen) {
        procedure_await_lock(procedure, lock);
    } else if (resharding->collection->layout.sharded == is_move(resharding)) {
        procedure_refuse(procedure, is_move(resharding) ? "the collection is sharded"
                                                        : "the collection is not sharded yet");
    } else {
        resharding->locked = true;
        migrations_freeze(procedure->command->executor, resharding->collection, true);
        procedure_record(procedure, 1, plan);
    }
}

void resharding_start(struct command *command)
{
    struct cluster *cluster = command->cluster;
    if (procedure_runs(cluster, &RESHARDING)) {
        command_refuse(command, "a cluster reshards or moves one collection at a time; start it "
                                "after the other has ended");
        return;
    }
    struct resharding *resharding = procedure_create(command, &RESHARDING, sizeof *resharding);
    resharding->cluster = cluster;
    resharding->collection = command->collection;
    resharding->rules = &cluster->release->resharding;
    resharding->random = random_substream(random_stream(cluster->scenario->seed, "resharding"),
                                          command->phase - cluster->scenario->phases);
    resharding->recipients = memory_allocate(cluster->shard_total, sizeof *resharding->recipients);
    lock(resharding);
}
