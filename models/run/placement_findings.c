/* Explains where each collection lies at the end of a run. */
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

struct extremes find_extremes(const struct run *run, const struct collection *collection)
{
    struct extremes found = {.full_bytes = -1, .empty_bytes = INT64_MAX};
    for (int32_t i = 0; i < run->cluster.shard_count; i++) {
        int64_t bytes =
            collection ? collection->layout.table.shards[i].bytes : run->catalog.stocks[i].bytes;
        found.total_bytes += bytes;
        if (!run->cluster.shards[i].draining) {
            found.full = bytes > found.full_bytes ? i : found.full;
            found.empty = bytes < found.empty_bytes ? i : found.empty;
            found.full_bytes = max64(found.full_bytes, bytes);
            found.empty_bytes = min64(found.empty_bytes, bytes);
            found.shards++;
        }
    }
    return found;
}

bool is_even(const struct extremes *extremes)
{
    double mean = (double)extremes->total_bytes / (double)extremes->shards;
    return (double)extremes->full_bytes <= (1 + EVEN) * mean &&
           (double)extremes->empty_bytes >= (1 - EVEN) * mean;
}

static int64_t jumbo_bytes_on(const struct collection *collection, int32_t shard)
{
    int64_t bytes = 0;
    for (const struct chunk *chunk = collection->layout.table.first; chunk; chunk = chunk->next) {
        bytes += chunk->view.jumbo && chunk->view.shard == shard ? chunk->view.bytes : 0;
    }
    return bytes;
}

static bool concerns(const struct log_entry *entry, const struct collection *collection)
{
    return entry->codec && entry->codec->spec->number == collection->number;
}

static bool is_recent(const struct run *run, enum decision_kind kind)
{
    const struct log *log = &run->cluster.log;
    return log->totals[kind] &&
           run->cluster.sim.now_ns - log->latest[kind].at_ns < 2 * run->scenario->balancer.round_ns;
}

bool is_unfinished(struct run *run, const struct collection *collection)
{
    struct planner *planner = &run->balancer.rounds.planners[collection->number];
    /* The plan's moves are all a lone collection's. Among several, its policy would ask again. */
    return collection->migrations || (run->catalog.count == 1 && run->balancer.rounds.plan.count) ||
           (planner_may_move(planner) && planner_rehearse(planner).changes);
}

const char *hindrance(struct run *run, const struct collection *collection)
{
    const struct cluster *cluster = &run->cluster;
    const struct log_entry *stall = migration_stall(&run->executor);
    const struct log_entry *refusal = &cluster->log.latest[DECISION_REFUSAL];
    if (!collection->layout.sharded) {
        return collection->layout.table
                       .shards[run->catalog.primaries[collection->layout.spec->database]]
                       .chunks
                   ? "the collection is not sharded, so it lives on the primary shard"
                   : "the collection is not sharded, so it lives on one shard";
    }
    if (collection->layout.spec->no_balance) {
        return "its \"balance\" is false";
    }
    if (!run->balancer.rounds.enabled) {
        return "the balancer is stopped";
    }
    if (stall && (concerns(stall, collection) || is_unfinished(run, collection))) {
        return arena_format(
            &run->arena, "%s%s (cluster.orphan_cleanup_delay sets that wait)",
            describe_move(run, stall, "stalled"),
            cluster->release->migration_blocks_splits ? "; no chunk splits meanwhile" : "");
    }
    if (is_recent(run, DECISION_REFUSAL) && concerns(refusal, collection) &&
        refusal->recipient >= 0 && refusal->at_ns > run->executor.changed_ns &&
        !is_recent(run, DECISION_JUMBO)) {
        return describe_move(run, refusal, "was refused");
    }
    if (!is_unfinished(run, collection)) {
        return NULL;
    }
    if (!config_is_writable(cluster)) {
        return "the config servers have no majority, so nothing can move";
    }
    if (!rounds_are_active(&run->balancer.rounds)) {
        return "the run ended outside the balancer's active hours";
    }
    return NULL;
}

static const char *why_uneven(struct run *run, const struct collection *collection,
                              const struct extremes *extremes)
{
    const struct cluster *cluster = &run->cluster;
    const struct shardsim_shard *full = &collection->layout.table.shards[extremes->full];
    const struct shardsim_shard *empty = &collection->layout.table.shards[extremes->empty];
    const struct shardsim_policy *policy = run->scenario->balancer.policy;
    const char *reason = hindrance(run, collection);
    struct formatted size = format_bytes((double)collection->chunk_size_bytes);
    int64_t gap = full->bytes - empty->bytes;
    if (reason) {
        return reason;
    }
    int64_t jumbo_bytes = jumbo_bytes_on(collection, extremes->full);
    if (2 * jumbo_bytes > gap) {
        return arena_format(
            &run->arena,
            "%s of the former's is in jumbo chunks, which are %s; a key with more distinct "
            "values would split",
            format_bytes((double)jumbo_bytes).text,
            concerns(&cluster->log.latest[DECISION_JUMBO], collection)
                ? cluster->log.latest[DECISION_JUMBO].reason
                : "never moved");
    }
    if (collection->layout.table.count == 1 &&
        extremes->total_bytes < collection->chunk_size_bytes) {
        return arena_format(&run->arena,
                            "the whole collection, %s, is smaller than one chunk of %s",
                            format_bytes((double)extremes->total_bytes).text, size.text);
    }
    if (strcmp(policy->name, "none") == 0) {
        return "the policy \"none\" moves nothing";
    }
    if (collection->layout.spec->zone_range_count && !is_unfinished(run, collection)) {
        return "zones tie ranges of keys to shards, and the balancer evens out only within a zone";
    }
    bool weighs_load =
        run->scenario->balancer.window_ns && cluster->counting_since_ns >= 0 &&
        cluster->sim.now_ns - run->traffic.end_ns < run->scenario->balancer.window_ns;
    bool weighs_bytes = policy == policy_find(policy->name) && policy != policy_find("chunk_count");
    if (weighs_bytes && !weighs_load && gap < 3 * collection->chunk_size_bytes &&
        !is_unfinished(run, collection)) {
        return arena_format(
            &run->arena,
            "they differ by %s, and by default the balancer waits for a gap of three chunks of %s",
            format_bytes((double)gap).text, size.text);
    }
    if (strcmp(policy->name, "chunk_count") == 0 &&
        (full->chunks - empty->chunks <= 1 || !is_unfinished(run, collection))) {
        if (collection->layout.table.count == 1) {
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
    if (is_unfinished(run, collection) &&
        collection->counters.refusals > collection->counters.migrations &&
        concerns(refusal, collection) && refusal->recipient >= 0) {
        return arena_format(&run->arena, "most moves failed; for one, %s",
                            describe_move(run, refusal, "was given up"));
    }
    if (is_unfinished(run, collection)) {
        return arena_format(
            &run->arena,
            "the run ended before the balancer had caught up, after %s; %s would let it finish",
            counted(run, collection->counters.migrations, "migration"),
            run->scenario->phases[run->scenario->phase_count - 1].kind == PHASE_SETTLE
                ? "a longer settle"
                : "a settle phase");
    }
    return arena_format(&run->arena, "the policy \"%s\" asks for no further move", policy->name);
}

void explain_shares(struct run *run, const struct collection *collection)
{
    struct extremes extremes = find_extremes(run, collection);
    double most = 100 * (double)extremes.full_bytes / (double)extremes.total_bytes;
    double least = 100 * (double)extremes.empty_bytes / (double)extremes.total_bytes;
    const char *whose =
        collection ? of_collection(run, collection->layout.spec) : " of all collections together";
    if (is_even(&extremes)) {
        say(run, "The data%s is spread evenly: each shard holds between %.1f%% and %.1f%% of it.",
            whose, least, most);
        const struct log_entry *stall = migration_stall(&run->executor);
        if (stall) {
            say(run, "At the end, %s.",
                describe_move(run, stall, "is still waiting, having stalled"));
        }
        return;
    }
    say(run,
        "The data%s is uneven: %s holds %.1f%% of it and %s %.1f%%, where an even share is "
        "%.1f%%%s%s.",
        whose, shard_name(&run->scenario->cluster, extremes.full), most,
        shard_name(&run->scenario->cluster, extremes.empty), least, 100.0 / (double)extremes.shards,
        collection ? ", because " : "", collection ? why_uneven(run, collection, &extremes) : "");
}

/* The simulation stores every document, so it says so where MongoDB cannot have. */
static bool explain_duplicates_in(struct run *run, const struct collection *collection)
{
    bool found = false;
    struct index_list indexes = indexes_of(collection->layout.spec);
    for (const struct key_pattern *index = indexes.each; index < indexes.each + indexes.count;
         index++) {
        double keys = index->unique && !collection->layout.spec->source ? 1 : INFINITY;
        for (size_t i = 0; i < index->field_count; i++) {
            const struct field *field =
                documents_field(collection->documents, index->fields[i].name);
            keys *= field ? (double)field->code_count : INFINITY;
        }
        /* Outside the shard key, an _id is unique only on each shard. */
        if (keys * run->cluster.shard_count < (double)collection->layout.table.documents ||
            (keys < (double)collection->layout.table.documents && index != indexes.each)) {
            say(run,
                "The unique index on %.60s%s has only %s possible keys for %s. MongoDB would "
                "refuse "
                "the duplicates; this run stored them.",
                index->fields[0].name, of_collection(run, collection->layout.spec),
                format_count(keys).text,
                counted(run, collection->layout.table.documents, "document"));
            found = true;
            break;
        }
    }
    free(indexes.each);
    return found;
}

void explain_duplicates(struct run *run)
{
    for (size_t i = 0, named = 0; i < run->catalog.count && named < NAMED_MAX; i++) {
        named += explain_duplicates_in(run, &run->catalog.collections[i]);
    }
}

static void remark_on_orphans(struct run *run)
{
    const struct cluster *cluster = &run->cluster;
    int64_t owned = 0, documents = 0, bytes = 0, shards = 0, most = 0, fullest = 0;
    for (int32_t i = 0; i < cluster->shard_count; i++) {
        int64_t orphans = run->catalog.stocks[i].orphans;
        owned += run->catalog.stocks[i].documents;
        if (orphans > 0 && cluster_uses_shard(cluster, i)) {
            documents += orphans;
            for (size_t k = 0; k < run->catalog.count; k++) {
                bytes += run->catalog.collections[k].portions[i].bytes;
            }
            bytes -= run->catalog.stocks[i].bytes;
            shards++;
            fullest = orphans > most ? i : fullest;
            most = max64(most, orphans);
        }
    }
    if ((double)documents > NOTABLE * (double)owned) {
        say(run,
            "%s%s still store%s %s (%s): copies of what moved away, deleted after "
            "cluster.orphan_cleanup_delay. The shares leave them out, but a real cluster's "
            "collStats and estimated count include them.",
            shard_name(&run->scenario->cluster, fullest), and_others(run, shards, "shard"),
            shards > 1 ? "" : "s", counted(run, documents, "orphan"),
            format_bytes((double)bytes).text);
    }
}

/* What has deleted documents in bulk; NULL if nothing has. */
static const char *purge_of(const struct run *run, const struct collection *collection)
{
    for (size_t i = 0; i < scenario_phase_total(run->scenario); i++) {
        const struct phase_spec *phase = &run->scenario->phases[i];
        if (phase->kind == PHASE_DELETE_MANY && phase->collection == collection->number &&
            run->result->phases[i].command.documents > collection->counters.expired_documents) {
            return "delete_many";
        }
    }
    return collection->counters.expired_documents ? "The TTL index" : NULL;
}

/* Speaks of the collection with the most. */
static void remark_on_empty_chunks(struct run *run)
{
    bool counts_chunks = strcmp(run->scenario->balancer.policy->name, "chunk_count") == 0;
    const struct collection *worst = NULL;
    int64_t most = 0, collections = 0;
    for (size_t i = 0; i < run->catalog.count; i++) {
        const struct collection *collection = &run->catalog.collections[i];
        const struct chunk_table *table = &collection->layout.table;
        int64_t empty = 0;
        for (const struct chunk *chunk = table->first; chunk; chunk = chunk->next) {
            empty += chunk->view.documents == 0;
        }
        /* The two at the ends of the key space are often empty, and under most policies harmless.
         */
        if (collection->layout.sharded && 4 * empty >= table->count &&
            (empty > 2 || counts_chunks) && (table->documents || purge_of(run, collection))) {
            worst = empty > most ? collection : worst;
            most = max64(most, empty);
            collections++;
        }
    }
    if (!worst) {
        return;
    }
    const char *purge = purge_of(run, worst);
    say(run,
        "%s of the %s%s %s empty, so a shard's count of chunks says little about its data%s.%s%s",
        format_count((double)most).text, counted(run, worst->layout.table.count, "chunk"),
        of_collection(run, worst->layout.spec), most == 1 ? "is" : "are",
        counts_chunks ? ", yet that is what the balancer evens out" : "",
        purge ? arena_format(&run->arena,
                             " %s leaves them behind, as deletes never change a chunk's bounds. "
                             "Merge them, or choose a key whose order is not that of the deletes, "
                             "such as a hashed one.",
                             purge)
              : "",
        collections > 1 ? arena_format(&run->arena, " Many are empty in %s too.",
                                       counted(run, collections - 1, "other collection"))
                        : "");
}

static void remark_on_start(struct run *run)
{
    const struct scenario *scenario = run->scenario;
    const struct collection *loaded = NULL, *spread = NULL, *split = NULL;
    int64_t loaded_count = 0, spread_count = 0, split_count = 0;
    for (size_t i = scenario->collection_count; i-- > 0;) {
        const struct collection_spec *spec = &scenario->collections[i];
        const struct collection *collection = &run->catalog.collections[i];
        bool matters = spec->preloaded_documents && scenario->cluster.shard_count > 1;
        enum start start = matters ? scenario_start(scenario, spec) : START_UNSHARDED;
        if (start == START_SHARDED_LOADED) {
            loaded = collection;
            loaded_count++;
        } else if (start == START_SHARDED_EMPTY && !spec->chunk_count) {
            spread = collection;
            spread_count++;
        }
        split = collection->split_by_hand ? collection : split;
        split_count += collection->split_by_hand != NULL;
    }
    if (loaded) {
        bool named = loaded->layout.spec->namespace;
        say(run,
            "The preloaded documents%s%s started on %s, as when a full collection has just been "
            "sharded.%s",
            of_collection(run, loaded->layout.spec), and_others(run, loaded_count, "collection"),
            named ? "their primary shard" : shard_name(&scenario->cluster, 0),
            phase_has_load(scenario->phases)
                ? arena_format(&run->arena,
                               " For a cluster that is balanced already, begin with a settle phase "
                               "or give %s.",
                               named ? "each collection its chunks" : "collection.chunks")
                : "");
    }
    if (spread) {
        say(run,
            "The preloaded documents%s%s started spread over the shards, as in a collection that "
            "was sharded on a hashed key while empty. To shard a full one, begin with a "
            "shard_collection phase.",
            of_collection(run, spread->layout.spec), and_others(run, spread_count, "collection"));
    }
    if (split) {
        say(run,
            "MongoDB %s would not make these %s%s%s from numInitialChunks, as %s; they stand for "
            "chunks that were split by hand.",
            scenario->cluster.release->name,
            counted(run, scenario->collections[split->number].initial_chunk_count, "initial chunk"),
            of_collection(run, split->layout.spec), and_others(run, split_count, "collection"),
            split->split_by_hand);
    }
}

void remark_on_placement(struct run *run)
{
    remark_on_orphans(run);
    remark_on_empty_chunks(run);
    remark_on_start(run);
}
