/* Explains where the data lies at the end of a run. */
#include "base/format.h"
#include "models/balancers/registry.h"
#include "models/indexes.h"
#include "models/run/findings.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define EVEN 0.1     /* of the mean: no shard of an even cluster is further from it */
#define NOTABLE 0.05 /* of the documents: from this share on, orphans are worth a word */

/* The fullest and the emptiest shard, of those that are staying. */
struct extremes {
    int32_t full, empty;
    int64_t jumbo_bytes, total_bytes, shards;
};

static struct extremes find_extremes(const struct run *run)
{
    const struct cluster *cluster = &run->cluster;
    const struct shardsim_shard *shards = subject(run)->layout.table.shards;
    struct extremes found = {.full = -1, .empty = -1};
    for (int32_t i = 0; i < cluster->shard_count; i++) {
        found.total_bytes += shards[i].bytes;
        if (!cluster->shards[i].draining) {
            found.full =
                found.full < 0 || shards[i].bytes > shards[found.full].bytes ? i : found.full;
            found.empty =
                found.empty < 0 || shards[i].bytes < shards[found.empty].bytes ? i : found.empty;
            found.shards++;
        }
    }
    for (const struct chunk *chunk = subject(run)->layout.table.first; chunk; chunk = chunk->next) {
        found.jumbo_bytes +=
            chunk->view.jumbo && chunk->view.shard == found.full ? chunk->view.bytes : 0;
    }
    return found;
}

static bool is_recent(const struct run *run, enum decision_kind kind)
{
    const struct log *log = &run->cluster.log;
    return log->totals[kind] &&
           run->cluster.sim.now_ns - log->latest[kind].at_ns < 2 * run->scenario->balancer.round_ns;
}

static bool is_unfinished(struct run *run)
{
    return run->executor.running || run->balancer.plan.count ||
           (subject(run)->layout.sharded && balancer_rehearse(&run->balancer).changes);
}

/* What keeps the balancer from moving anything; NULL if nothing does. */
static const char *hindrance(struct run *run)
{
    const struct cluster *cluster = &run->cluster;
    const struct log_entry *stall = migration_stall(&run->executor);
    const struct log_entry *refusal = &cluster->log.latest[DECISION_REFUSAL];
    if (!subject(run)->layout.sharded) {
        return "the collection is not sharded, so it lives on the primary shard";
    }
    if (!run->balancer.enabled) {
        return "the balancer is stopped";
    }
    if (stall) {
        return arena_format(
            &run->arena, "%s%s (cluster.orphan_cleanup_delay sets that wait)",
            describe_move(run, stall, "stalled"),
            cluster->release->migration_blocks_splits ? "; no chunk splits meanwhile" : "");
    }
    if (is_recent(run, DECISION_REFUSAL) && refusal->recipient >= 0 &&
        refusal->at_ns > run->executor.changed_ns && !is_recent(run, DECISION_JUMBO)) {
        return describe_move(run, refusal, "was refused");
    }
    if (!is_unfinished(run)) {
        return NULL;
    }
    if (!config_is_writable(cluster)) {
        return "the config servers have no majority, so nothing can move";
    }
    if (!balancer_is_active(&run->balancer)) {
        return "the run ended outside the balancer's active hours";
    }
    return NULL;
}

static const char *why_uneven(struct run *run, const struct extremes *extremes)
{
    const struct cluster *cluster = &run->cluster;
    const struct shardsim_shard *full = &subject(run)->layout.table.shards[extremes->full];
    const struct shardsim_shard *empty = &subject(run)->layout.table.shards[extremes->empty];
    const struct shardsim_policy *policy = run->scenario->balancer.policy;
    const char *reason = hindrance(run);
    struct formatted size = format_bytes((double)subject(run)->chunk_size_bytes);
    int64_t gap = full->bytes - empty->bytes;
    if (reason) {
        return reason;
    }
    if (2 * extremes->jumbo_bytes > gap) {
        return arena_format(
            &run->arena,
            "%s of the former's is in jumbo chunks, which are %s; a key with more distinct "
            "values would split",
            format_bytes((double)extremes->jumbo_bytes).text,
            cluster->log.totals[DECISION_JUMBO] ? cluster->log.latest[DECISION_JUMBO].reason
                                                : "never moved");
    }
    if (subject(run)->layout.table.count == 1 &&
        extremes->total_bytes < subject(run)->chunk_size_bytes) {
        return arena_format(&run->arena,
                            "the whole collection, %s, is smaller than one chunk of %s",
                            format_bytes((double)extremes->total_bytes).text, size.text);
    }
    if (strcmp(policy->name, "none") == 0) {
        return "the policy \"none\" moves nothing";
    }
    if (run->scenario->collections[0].zone_range_count && !is_unfinished(run)) {
        return "zones tie ranges of keys to shards, and the balancer evens out only within a zone";
    }
    bool weighs_load =
        run->scenario->balancer.window_ns && cluster->counting_since_ns >= 0 &&
        cluster->sim.now_ns - run->traffic.end_ns < run->scenario->balancer.window_ns;
    bool weighs_bytes = policy == policy_find(policy->name) && policy != policy_find("chunk_count");
    if (weighs_bytes && !weighs_load && gap < 3 * subject(run)->chunk_size_bytes &&
        !is_unfinished(run)) {
        return arena_format(
            &run->arena,
            "they differ by %s, and by default the balancer waits for a gap of three chunks of %s",
            format_bytes((double)gap).text, size.text);
    }
    if (strcmp(policy->name, "chunk_count") == 0 &&
        (full->chunks - empty->chunks <= 1 || !is_unfinished(run))) {
        if (subject(run)->layout.table.count == 1) {
            return "the collection is still one chunk: only writes set off a split, and only while "
                   "auto-splitting is on and the chunk has several keys";
        }
        return arena_format(&run->arena,
                            "the balancer counts chunks, not bytes: they have %" PRId64
                            " and %" PRId64 ", which is even enough, but they differ in size",
                            full->chunks, empty->chunks);
    }
    if (weighs_load) {
        return arena_format(&run->arena, "the policy \"%s\" evens out load before size",
                            policy->name);
    }
    const struct log_entry *refusal = &cluster->log.latest[DECISION_REFUSAL];
    if (is_unfinished(run) && subject(run)->counters.refusals > subject(run)->counters.migrations &&
        refusal->recipient >= 0) {
        return arena_format(&run->arena, "most moves failed; for one, %s",
                            describe_move(run, refusal, "was given up"));
    }
    if (is_unfinished(run)) {
        return arena_format(
            &run->arena,
            "the run ended before the balancer had caught up, after %s; %s would let it finish",
            counted(run, subject(run)->counters.migrations, "migration"),
            run->scenario->phases[run->scenario->phase_count - 1].kind == PHASE_SETTLE
                ? "a longer settle"
                : "a settle phase");
    }
    return arena_format(&run->arena, "the policy \"%s\" asks for no further move", policy->name);
}

static void explain_shares(struct run *run, const struct extremes *extremes)
{
    const struct shardsim_shard *shards = subject(run)->layout.table.shards;
    double even = 100.0 / (double)extremes->shards;
    double most = 100 * (double)shards[extremes->full].bytes / (double)extremes->total_bytes;
    double least = 100 * (double)shards[extremes->empty].bytes / (double)extremes->total_bytes;
    if (most <= (1 + EVEN) * even && least >= (1 - EVEN) * even) {
        say(run, "The data is spread evenly: each shard holds between %.1f%% and %.1f%% of it.",
            least, most);
        const struct log_entry *stall = migration_stall(&run->executor);
        if (stall) {
            say(run, "At the end, %s.",
                describe_move(run, stall, "is still waiting, having stalled"));
        }
        return;
    }
    say(run,
        "The data is uneven: %s holds %.1f%% of it and %s %.1f%%, where an even share is %.1f%%, "
        "because %s.",
        format_shard(extremes->full).text, most, format_shard(extremes->empty).text, least, even,
        why_uneven(run, extremes));
}

/* Such as " and 2 other shards"; empty for a shard that is alone. */
static const char *and_others(struct run *run, int64_t shards)
{
    return shards > 1
               ? arena_format(&run->arena, " and %s", counted(run, shards - 1, "other shard"))
               : "";
}

/* Returns whether a drain is unfinished. */
static bool explain_drains(struct run *run)
{
    const struct cluster *cluster = &run->cluster;
    int64_t first = -1, shards = 0, chunks = 0, jumbo = 0, bytes = 0;
    for (int32_t i = 0; i < cluster->shard_count; i++) {
        const struct shardsim_shard *shard = &subject(run)->layout.table.shards[i];
        if (cluster->shards[i].draining && shard->chunks) {
            first = shards++ ? first : i;
            chunks += shard->chunks;
            jumbo += subject(run)->layout.table.holdings[i].jumbo;
            bytes += shard->bytes;
        }
    }
    if (shards) {
        const char *reason =
            jumbo == chunks ? "they are jumbo, and a drain never moves those" : hindrance(run);
        say(run, "%s%s %s not drained, with %s in %s left, because %s.", format_shard(first).text,
            and_others(run, shards), shards > 1 ? "are" : "is", format_bytes((double)bytes).text,
            counted(run, chunks, "chunk"),
            reason               ? reason
            : is_unfinished(run) ? "the run ended first"
                                 : "the policy asks for no move");
    }
    return shards > 0;
}

static void explain_disks(struct run *run)
{
    const struct cluster *cluster = &run->cluster;
    const struct shard *first = NULL;
    int64_t full = 0;
    for (const struct shard *shard = cluster->shards;
         shard < cluster->shards + cluster->shard_count; shard++) {
        full += shard->full_ns > 0;
        first = shard->full_ns && (!first || shard->full_ns < first->full_ns) ? shard : first;
    }
    if (!first) {
        return;
    }
    const char *when = first->full_ns == 1
                           ? "was too small for the preloaded documents"
                           : arena_format(&run->arena, "filled by %s",
                                          format_duration((double)first->full_ns).text);
    say(run,
        "The disk of %s, of %s, %s, and it came to need %s.%s The run went on as if there were "
        "room.",
        format_shard(first - cluster->shards).text, format_bytes(first->hardware->disk_bytes).text,
        when, format_bytes((double)first->allocated_bytes).text,
        full > 1 ? arena_format(&run->arena, " %s ran out of space too.",
                                counted(run, full - 1, "other shard"))
                 : "");
}

/* The simulation stores every document, so it says so where MongoDB cannot have. */
static void explain_duplicates(struct run *run)
{
    struct index_list indexes = indexes_of(&run->scenario->collections[0]);
    for (const struct key_pattern *index = indexes.each; index < indexes.each + indexes.count;
         index++) {
        double keys = index->unique && !run->scenario->collections[0].source ? 1 : INFINITY;
        for (size_t i = 0; i < index->field_count; i++) {
            const struct field *field =
                documents_field(subject(run)->documents, index->fields[i].name);
            keys *= field ? (double)field->code_count : INFINITY;
        }
        /* Outside the shard key, an _id is unique only on each shard. */
        if (keys * run->cluster.shard_count < (double)subject(run)->layout.table.documents ||
            (keys < (double)subject(run)->layout.table.documents && index != indexes.each)) {
            say(run,
                "The unique index on %.60s has only %s possible keys for %s. MongoDB would refuse "
                "the duplicates; this run stored them.",
                index->fields[0].name, format_count(keys).text,
                counted(run, subject(run)->layout.table.documents, "document"));
            break;
        }
    }
    free(indexes.each);
}

void explain_placement(struct run *run)
{
    struct extremes extremes = find_extremes(run);
    if (!explain_drains(run) && extremes.shards > 1 && extremes.total_bytes) {
        explain_shares(run, &extremes);
    }
    explain_disks(run);
    explain_duplicates(run);
    const struct log_entry *jumbo = &run->cluster.log.latest[DECISION_JUMBO];
    int64_t count = run->cluster.log.totals[DECISION_JUMBO];
    if (count) {
        say(run, "%s %s flagged jumbo, the last at %s: %s.", counted(run, count, "chunk"),
            count == 1 ? "was" : "were", format_duration((double)jumbo->at_ns).text, jumbo->reason);
    }
}

static void remark_on_orphans(struct run *run)
{
    const struct cluster *cluster = &run->cluster;
    int64_t documents = 0, bytes = 0, shards = 0, most = 0, fullest = 0;
    for (int32_t i = 0; i < cluster->shard_count; i++) {
        int64_t orphans =
            subject(run)->portions[i].documents - subject(run)->layout.table.shards[i].documents;
        if (orphans > 0 && cluster_uses_shard(cluster, i)) {
            documents += orphans;
            bytes += subject(run)->portions[i].bytes - subject(run)->layout.table.shards[i].bytes;
            shards++;
            fullest = orphans > most ? i : fullest;
            most = max64(most, orphans);
        }
    }
    if ((double)documents > NOTABLE * (double)subject(run)->layout.table.documents) {
        say(run,
            "%s%s still store%s %s (%s): copies of what moved away, deleted after "
            "cluster.orphan_cleanup_delay. The shares leave them out, but a real cluster's "
            "collStats and estimated count include them.",
            format_shard(fullest).text, and_others(run, shards), shards > 1 ? "" : "s",
            counted(run, documents, "orphan"), format_bytes((double)bytes).text);
    }
}

static void remark_on_empty_chunks(struct run *run)
{
    const struct chunk_table *table = &subject(run)->layout.table;
    int64_t empty = 0;
    for (const struct chunk *chunk = table->first; chunk; chunk = chunk->next) {
        empty += chunk->view.documents == 0;
    }
    /* The two at the ends of the key space are often empty, and under most policies harmless. */
    bool counts_chunks = strcmp(run->scenario->balancer.policy->name, "chunk_count") == 0;
    if (table->documents && 4 * empty >= table->count && (empty > 2 || counts_chunks)) {
        say(run,
            "%s of the %s %s empty, so a shard's count of chunks says little about its data%s.",
            format_count((double)empty).text, counted(run, table->count, "chunk"),
            empty == 1 ? "is" : "are",
            counts_chunks ? ", yet that is what the balancer evens out" : "");
    }
}

static void remark_on_start(struct run *run)
{
    const struct scenario *scenario = run->scenario;
    const struct collection_spec *spec = &scenario->collections[0];
    enum start start = scenario_start(scenario, &scenario->collections[0]);
    bool matters = spec->preloaded_documents && scenario->cluster.shard_count > 1;
    if (matters && start == START_SHARDED_LOADED) {
        say(run,
            "The preloaded documents started on shard01, as when a full collection has just been "
            "sharded.%s",
            phase_is_load(scenario->phases) ? " For a cluster that is balanced already, begin with "
                                              "a settle phase or give collection.chunks."
                                            : "");
    } else if (matters && start == START_SHARDED_EMPTY && !spec->chunk_count) {
        say(run, "The preloaded documents started spread over the shards, as in a collection that "
                 "was sharded on a hashed key while empty. To shard a full one, begin with a "
                 "shard_collection phase.");
    }
    if (subject(run)->split_by_hand) {
        say(run,
            "MongoDB %s would not make these %s from numInitialChunks, as %s; they stand for "
            "chunks that were split by hand.",
            scenario->cluster.release->name,
            counted(run, spec->initial_chunk_count, "initial chunk"), subject(run)->split_by_hand);
    }
}

void remark_on_placement(struct run *run)
{
    remark_on_orphans(run);
    remark_on_empty_chunks(run);
    remark_on_start(run);
}
