#include "models/jobs/resharding_oplog.h"

#include <math.h>
#include <stdlib.h>

#define FETCH_PAUSE_NS SECOND_NS
enum { BATCH_ENTRIES = 5000, THREADS_PER_DONOR = 4, THREADS_MAX = 8 };
enum { ENTRY_BYTES = 200 }; /* of an oplog entry, besides an inserted document */

/* One recipient's entries since the copy began. */
struct backlog {
    double fetched, applied, bytes;
    double document_bytes;     /* of the inserts that are fetched but not applied */
    double fetching, applying; /* in the stage that is under way */
};

struct oplog_follower {
    struct job job;
    const struct collection *collection;
    const struct layout *next;
    const struct consignment *recipients;
    int32_t recipient_count, donor_count;
    struct workspace *workspace;
    struct stage stage;
    struct backlog *backlogs;
    int64_t inserts_seen, changes_seen;
    int64_t started_ns, applying_since_ns; /* the second is negative until then */
    int64_t written_ns; /* when it last had work; after hours without, it looks less often */
    int64_t next_fetch_ns, next_step_ns;
    bool working; /* on a slice; otherwise it sleeps */
    bool closed, fetched_all, finished;
};

static int64_t count_inserts(const struct collection *collection)
{
    int64_t inserts = 0;
    for (int32_t i = 0; i < collection->cluster->shard_count; i++) {
        inserts += collection->portions[i].inserts;
    }
    return inserts;
}

static int64_t count_changes(const struct collection *collection)
{
    return collection->counters.updates + collection->counters.deletions;
}

static void add_entries(struct backlog *backlog, double entries, double document_bytes)
{
    backlog->fetching += entries;
    backlog->bytes += entries * (ENTRY_BYTES + document_bytes);
    backlog->document_bytes += entries * document_bytes;
}

/* Inserts go where the newest documents do, which under a rising key is all to one shard. */
static void address_inserts(struct oplog_follower *follower, int64_t inserts)
{
    enum { SAMPLES_MAX = 64 };
    const struct collection *collection = follower->collection;
    int64_t documents[SAMPLES_MAX] = {0};
    shardsim_key keys[SAMPLES_MAX];
    int32_t sizes[SAMPLES_MAX];
    int64_t count = min64(inserts, SAMPLES_MAX);
    for (int64_t i = 0; i < count; i++) {
        documents[i] = collection->population->numbered - 1 - i * inserts / count;
    }
    shard_key_of_documents(&follower->next->codec->key, documents, (size_t)count, keys);
    documents_sizes(collection->documents, documents, (size_t)count, sizes);
    for (int64_t i = 0; i < count; i++) {
        int32_t owner = chunks_find(&follower->next->table, keys[i])->view.shard;
        int32_t r = 0;
        while (r + 1 < follower->recipient_count && follower->recipients[r].shard != owner) {
            r++;
        }
        add_entries(&follower->backlogs[r], (double)inserts / (double)count, sizes[i]);
    }
}

/* Updates and deletes are taken to fall as the documents do. */
static void address_changes(struct oplog_follower *follower, int64_t changes)
{
    double documents = 0;
    for (int32_t r = 0; r < follower->recipient_count; r++) {
        documents += 1 + follower->recipients[r].documents;
    }
    for (int32_t r = 0; r < follower->recipient_count; r++) {
        double share = (1 + follower->recipients[r].documents) / documents;
        add_entries(&follower->backlogs[r], share * (double)changes, 0);
    }
}

static void add_fetch(struct oplog_follower *follower)
{
    const struct collection *collection = follower->collection;
    const struct cluster *cluster = collection->cluster;
    int64_t inserts = count_inserts(collection) - follower->inserts_seen;
    int64_t changes = count_changes(collection) - follower->changes_seen;
    follower->inserts_seen += inserts;
    follower->changes_seen += changes;
    follower->fetched_all = follower->closed;
    if (!inserts && !changes && !follower->closed) {
        follower->next_fetch_ns =
            cluster->sim.now_ns + longest_step_ns(cluster, follower->written_ns);
        return;
    }
    follower->written_ns = cluster->sim.now_ns;
    follower->next_fetch_ns = cluster->sim.now_ns + FETCH_PAUSE_NS;
    address_inserts(follower, inserts);
    address_changes(follower, changes);

    double all_bytes = 0;
    for (int32_t r = 0; r < follower->recipient_count; r++) {
        const struct backlog *backlog = &follower->backlogs[r];
        int32_t shard = follower->recipients[r].shard;
        double bytes =
            backlog->fetching * backlog->bytes / fmax(1, backlog->fetched + backlog->fetching);
        all_bytes += bytes;
        stage_add(&follower->stage,
                  (struct effort){.shard = shard,
                                  .threads = follower->donor_count,
                                  .work_ns = cost_write_documents(cluster->shards[shard].hardware,
                                                                  backlog->fetching, bytes, 1),
                                  .written_bytes = bytes,
                                  .kept_bytes = bytes});
    }
    double entries = (double)(inserts + changes) / follower->donor_count;
    double bytes = all_bytes / follower->donor_count;
    for (int32_t i = 0; i < cluster->shard_count; i++) {
        const struct hardware *hardware = cluster->shards[i].hardware;
        if (collection->layout.table.shards[i].chunks) {
            double scan_ns = follower->recipient_count * entries * hardware->scan_document_ns;
            stage_add(&follower->stage,
                      (struct effort){.shard = i,
                                      .threads = follower->recipient_count,
                                      .work_ns =
                                          scan_ns + cost_return_documents(hardware, entries, bytes),
                                      .sent_bytes = bytes});
        }
    }
}

/* Each entry is a write of its own, which first looks its document up. */
static void add_apply(struct oplog_follower *follower, int32_t r)
{
    struct backlog *backlog = &follower->backlogs[r];
    double waiting = backlog->fetched - backlog->applied;
    if (waiting <= 0) {
        return;
    }
    int32_t shard = follower->recipients[r].shard;
    const struct hardware *hardware = follower->job.cluster->shards[shard].hardware;
    double entries = fmin(waiting, (double)BATCH_ENTRIES * follower->donor_count);
    double bytes = backlog->document_bytes * entries / (waiting + backlog->fetching);
    backlog->applying = entries;
    backlog->document_bytes -= bytes;
    stage_add(
        &follower->stage,
        (struct effort){
            .shard = shard,
            .threads = (int32_t)min64(THREADS_PER_DONOR * follower->donor_count, THREADS_MAX),
            .work_ns = entries * hardware->change_document_ns +
                       cost_write_documents(hardware, entries, bytes, follower->next->indexes),
            .written_bytes = bytes,
            .kept_bytes = bytes,
        });
}

static void begin_stage(struct oplog_follower *follower)
{
    for (int32_t r = 0; r < follower->recipient_count; r++) {
        struct backlog *backlog = &follower->backlogs[r];
        bool all = backlog->applying >= backlog->fetched - backlog->applied;
        backlog->applied = all ? backlog->fetched : backlog->applied + backlog->applying;
        backlog->fetched += backlog->fetching;
        backlog->fetching = backlog->applying = 0;
    }
    if (!follower->fetched_all && follower->job.cluster->sim.now_ns >= follower->next_fetch_ns) {
        add_fetch(follower);
    }
    for (int32_t r = 0; follower->applying_since_ns >= 0 && r < follower->recipient_count; r++) {
        add_apply(follower, r);
    }
}

static void follow(void *job);

static void follow_at(struct oplog_follower *follower, int64_t at_ns)
{
    follower->next_step_ns = at_ns;
    job_then(&follower->job, follow, at_ns);
}

static void follow(void *job)
{
    struct oplog_follower *follower = job;
    struct cluster *cluster = follower->job.cluster;
    if (stage_is_done(&follower->stage)) {
        begin_stage(follower);
    }
    follower->working = !stage_is_done(&follower->stage);
    if (follower->working) {
        follow_at(follower, stage_advance(&follower->stage, cluster, follower->workspace));
    } else if (follower->fetched_all) {
        follower->finished = true;
    } else {
        follow_at(follower, follower->next_fetch_ns);
    }
}

static void finish(void *job)
{
    struct oplog_follower *follower = job;
    stage_finish(&follower->stage);
    free(follower->backlogs);
}

struct oplog_follower *oplog_follow(const struct collection *collection, const struct layout *next,
                                    const struct consignment *recipients, int32_t recipient_count,
                                    struct workspace *workspace)
{
    struct cluster *cluster = collection->cluster;
    struct oplog_follower *follower = job_create(cluster, sizeof *follower);
    follower->job.finish = finish;
    follower->collection = collection;
    follower->next = next;
    follower->recipients = recipients;
    follower->recipient_count = recipient_count;
    follower->workspace = workspace;
    follower->backlogs = memory_allocate(recipient_count, sizeof *follower->backlogs);
    follower->inserts_seen = count_inserts(collection);
    follower->changes_seen = count_changes(collection);
    follower->started_ns = follower->written_ns = cluster->sim.now_ns;
    follower->applying_since_ns = -1;
    for (int32_t i = 0; i < cluster->shard_count; i++) {
        follower->donor_count += collection->layout.table.shards[i].chunks > 0;
    }
    follow(follower);
    return follower;
}

void oplog_stop(struct oplog_follower *follower)
{
    job_end(&follower->job);
}

/* A follower that sleeps looks at its work again. */
static void wake(struct oplog_follower *follower)
{
    if (!follower->working) {
        follow(follower);
    }
}

void oplog_start_applying(struct oplog_follower *follower)
{
    follower->applying_since_ns = follower->written_ns = follower->job.cluster->sim.now_ns;
    follower->next_fetch_ns = min64(follower->next_fetch_ns, follower->written_ns + FETCH_PAUSE_NS);
    wake(follower);
}

double oplog_remaining_ns(const struct oplog_follower *follower)
{
    double copying_ns = (double)(follower->applying_since_ns - follower->started_ns);
    double applying_ns = (double)(follower->job.cluster->sim.now_ns - follower->applying_since_ns);
    double longest_ns = 0;
    for (int32_t r = 0; r < follower->recipient_count; r++) {
        const struct backlog *backlog = &follower->backlogs[r];
        if (backlog->applied > 0) {
            longest_ns = fmax(longest_ns, applying_ns * (backlog->fetched / backlog->applied - 1));
        } else if (backlog->fetched > 0) {
            longest_ns = fmax(longest_ns, copying_ns);
        }
    }
    return longest_ns;
}

/* Each pair of a recipient and a donor has a fetcher, so the last one wakes about a whole pause
 * later. */
void oplog_close(struct oplog_follower *follower)
{
    const struct cluster *cluster = follower->job.cluster;
    follower->closed = true;
    follower->next_fetch_ns =
        cluster->sim.now_ns +
        (cluster->release->resharding.hurries_last_writes ? 0 : FETCH_PAUSE_NS);
    wake(follower);
}

int64_t oplog_next_progress_ns(const struct oplog_follower *follower)
{
    return follower->finished ? -1 : follower->next_step_ns;
}

double oplog_stored_bytes(const struct oplog_follower *follower, int32_t recipient)
{
    return follower->backlogs[recipient].bytes;
}
