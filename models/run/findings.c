/* Explains a run in a few sentences, from its log and its final state. */
#include "base/format.h"
#include "models/run/run.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define UNEVEN 1.2 /* the fullest or busiest shard over the mean, from which it needs a reason */
#define SATURATED 0.9
enum { FINDINGS_MAX = 16, FINDING_BYTES = 700 };

PRINTF_LIKE(2) static void say(struct run *run, const char *format, ...)
{
    struct result *result = run->result;
    if (result->finding_count < FINDINGS_MAX) {
        char *text = arena_allocate(&result->arena, FINDING_BYTES, 1);
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(text, FINDING_BYTES, format, arguments);
        va_end(arguments);
        result->findings[result->finding_count++] = text;
    }
}

static const char *plural(int64_t count)
{
    return count == 1 ? "" : "s";
}

/* The fullest and the emptiest shard, of those that are staying. */
struct extremes {
    int32_t full, empty;
    int64_t jumbo_bytes, total_bytes, shards;
};

static struct extremes find_extremes(const struct cluster *cluster)
{
    const struct shardsim_shard *shards = cluster->table.shards;
    struct extremes found = {.full = -1, .empty = -1};
    for (int32_t i = 0; i < cluster->shard_count; i++) {
        found.total_bytes += shards[i].bytes;
        if (!shards[i].draining) {
            found.full =
                found.full < 0 || shards[i].bytes > shards[found.full].bytes ? i : found.full;
            found.empty =
                found.empty < 0 || shards[i].bytes < shards[found.empty].bytes ? i : found.empty;
            found.shards++;
        }
    }
    for (const struct chunk *chunk = cluster->table.first; chunk; chunk = chunk->next) {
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

static const char *describe_move(struct run *run, const struct log_entry *entry, const char *verb)
{
    return arena_format(&run->arena, "a move from %s to %s %s at %s: %s",
                        format_shard(entry->shard).text, format_shard(entry->recipient).text, verb,
                        format_duration((double)entry->at_ns).text, entry->reason);
}

/* What keeps the balancer from moving anything; NULL if nothing does. */
static const char *hindrance(struct run *run)
{
    const struct cluster *cluster = &run->cluster;
    const struct log_entry *stall = migration_stall(&run->executor);
    const struct log_entry *refusal = &cluster->log.latest[DECISION_REFUSAL];
    if (!cluster->sharded) {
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
    if (!config_is_writable(cluster)) {
        return "the config servers have no majority, so nothing can move";
    }
    if (!balancer_is_active(&run->balancer)) {
        return "the run ended outside the balancer's active hours";
    }
    return NULL;
}

static bool is_unfinished(const struct run *run)
{
    return run->executor.running || run->balancer.queued || balancer_would_plan(&run->balancer);
}

static const char *why_uneven(struct run *run, const struct extremes *extremes)
{
    const struct cluster *cluster = &run->cluster;
    const struct shardsim_shard *full = &cluster->table.shards[extremes->full];
    const struct shardsim_shard *empty = &cluster->table.shards[extremes->empty];
    const struct shardsim_policy *policy = run->scenario->balancer.policy;
    const char *reason = hindrance(run);
    struct formatted size = format_bytes((double)cluster->chunk_size_bytes);
    int64_t gap = full->bytes - empty->bytes;
    if (reason) {
        return reason;
    }
    if (2 * extremes->jumbo_bytes > gap) {
        return arena_format(&run->arena,
                            "%s of it is in jumbo chunks, which are %s; a key with more distinct "
                            "values would split",
                            format_bytes((double)extremes->jumbo_bytes).text,
                            cluster->log.totals[DECISION_JUMBO]
                                ? cluster->log.latest[DECISION_JUMBO].reason
                                : "never moved");
    }
    if (cluster->table.count == 1 && extremes->total_bytes < cluster->chunk_size_bytes) {
        return arena_format(&run->arena,
                            "the whole collection, %s, is smaller than one chunk of %s",
                            format_bytes((double)extremes->total_bytes).text, size.text);
    }
    if (strcmp(policy->name, "none") == 0) {
        return "the policy \"none\" moves nothing";
    }
    if (run->scenario->collection.zone_range_count) {
        return "zones tie ranges of keys to shards, and the balancer evens out only within a zone";
    }
    if (strcmp(policy->name, "data_size") == 0 && gap < 3 * cluster->chunk_size_bytes) {
        return arena_format(
            &run->arena,
            "it leads %s by %s, and by default the balancer waits for a gap of three chunks of %s",
            format_shard(extremes->empty).text, format_bytes((double)gap).text, size.text);
    }
    if (strcmp(policy->name, "chunk_count") == 0 &&
        (full->chunks - empty->chunks <= 1 || !is_unfinished(run))) {
        if (cluster->table.count == 1) {
            return "the collection is still one chunk: only writes set off a split, and only while "
                   "auto-splitting is on and the chunk has several keys";
        }
        return arena_format(&run->arena,
                            "the balancer counts chunks, not bytes: it has %" PRId64
                            " and %s has %" PRId64
                            ", which is even enough, but they differ in size",
                            full->chunks, format_shard(extremes->empty).text, empty->chunks);
    }
    if (run->scenario->balancer.window_ns && cluster->counting_since_ns >= 0) {
        return arena_format(&run->arena, "the policy \"%s\" evens out load before size",
                            policy->name);
    }
    const struct log_entry *refusal = &cluster->log.latest[DECISION_REFUSAL];
    if (is_unfinished(run) &&
        cluster->meters.counters.refusals > cluster->meters.counters.migrations &&
        refusal->recipient >= 0) {
        return arena_format(&run->arena, "most moves failed; for one, %s",
                            describe_move(run, refusal, "was given up"));
    }
    if (is_unfinished(run)) {
        return arena_format(&run->arena,
                            "the run ended before the balancer had caught up, after %" PRId64
                            " migration%s; a settle phase would let it finish",
                            cluster->meters.counters.migrations,
                            plural(cluster->meters.counters.migrations));
    }
    return arena_format(&run->arena, "the policy \"%s\" asks for no further move", policy->name);
}

/* Returns whether it gave a reason, which then covers a stalled move too. */
static bool explain_placement(struct run *run)
{
    const struct cluster *cluster = &run->cluster;
    struct extremes extremes = find_extremes(cluster);
    if (extremes.shards < 2 || !extremes.total_bytes) {
        return false;
    }
    double share =
        (double)cluster->table.shards[extremes.full].bytes / (double)extremes.total_bytes;
    double least =
        (double)cluster->table.shards[extremes.empty].bytes / (double)extremes.total_bytes;
    if (share * (double)extremes.shards < UNEVEN && least * (double)extremes.shards > 0.5) {
        say(run, "The data is spread evenly: each shard holds between %.1f%% and %.1f%% of it.",
            100 * least, 100 * share);
        return false;
    }
    say(run, "%s holds %.1f%% of the data, where an even share is %.1f%%, because %s.",
        format_shard(extremes.full).text, 100 * share, 100.0 / (double)extremes.shards,
        why_uneven(run, &extremes));
    return true;
}

static void explain_shards(struct run *run)
{
    const struct cluster *cluster = &run->cluster;
    for (int32_t i = 0; i < cluster->shard_count; i++) {
        const struct shardsim_shard *shard = &cluster->table.shards[i];
        int64_t jumbo = cluster->table.holdings[i].jumbo;
        if (shard->draining && shard->chunks) {
            const char *reason = jumbo == shard->chunks
                                     ? "they are jumbo, and a drain never moves those"
                                     : hindrance(run);
            say(run, "%s is not drained: it still owns %" PRId64 " chunk%s, because %s.",
                format_shard(i).text, shard->chunks, plural(shard->chunks),
                reason               ? reason
                : is_unfinished(run) ? "the run ended first"
                                     : "the policy asks for no move");
        }
        if (cluster->shards[i].full_ns) {
            say(run, "The disk of %s, of %s, filled by %s. The run went on as if it had room.",
                format_shard(i).text, format_bytes(cluster->shards[i].hardware->disk_bytes).text,
                format_duration((double)cluster->shards[i].full_ns).text);
        }
    }
}

static const char *bottleneck(struct run *run, const struct result_phase *phase)
{
    size_t busiest = 0;
    for (size_t i = 0; i < phase->shard_count; i++) {
        busiest = phase->shards[i].utilization > phase->shards[busiest].utilization ? i : busiest;
    }
    if (phase->shards[busiest].utilization > SATURATED) {
        return arena_format(&run->arena, "the cores of %s", format_shard((int64_t)busiest).text);
    }
    return phase->router_utilization > SATURATED   ? "the routers' cores"
           : phase->client_utilization > SATURATED ? "the clients' cores"
                                                   : NULL;
}

static void explain_load(struct run *run, size_t index)
{
    const struct phase_spec *spec = &run->scenario->phases[index];
    const struct result_phase *phase = &run->result->phases[index];
    const struct key_part *lead = &run->shard_key.parts[0];
    const char *name = arena_format(&run->arena, "phase %zu (%s)", index, spec->name);
    const char *limit = bottleneck(run, phase);
    if (phase->failed_operations) {
        say(run, "In %s, %s operations failed, as a server that they needed stayed away too long.",
            name, format_count((double)phase->failed_operations).text);
    }
    if (phase->throughput < 0.95 * spec->load.rate && spec->load.cycle_amplitude == 0 &&
        phase->latency.p50_ns > 1e9 * (double)spec->load.clients / spec->load.rate) {
        say(run,
            "In %s, the clients reached %s of the %s a second asked for, held back by %s. Latency "
            "counts from when a request was due, so it includes the backlog.",
            name, format_count(phase->throughput).text, format_count(spec->load.rate).text,
            limit ? limit : "waiting for replies; more clients would help");
    } else if (limit && spec->load.rate == 0) {
        say(run, "In %s, %s set the pace.", name, limit);
    }
    if (isnan(phase->throughput) && spec->load.warmup_ns) {
        say(run, "In %s, the load ended within its warm-up, so it has no throughput or latency.",
            name);
    }
    if (spec->kind == PHASE_INSERT && phase->load_imbalance > UNEVEN && lead->field->monotonic &&
        !lead->hashed) {
        say(run,
            "In %s, the busiest shard took %.1f times its share: %.60s only rises or falls, so new "
            "documents crowd at one end of the key space.",
            name, phase->load_imbalance, lead->field->name);
    } else if (phase->load_floor > UNEVEN &&
               phase->operations > 100 * (int64_t)phase->shard_count) {
        say(run,
            "In %s, one key alone drew %.1f times a shard's fair share of the load, and no "
            "balancer can split a key.",
            name, phase->load_floor);
    }
    if (2 * phase->scatter_gather > phase->operations && run->cluster.shard_count > 1) {
        say(run,
            "In %s, %.0f%% of the operations went to every shard with data, as their filters do "
            "not narrow the shard key's first field.",
            name,
            100 * (double)phase->scatter_gather /
                (double)(phase->operations + phase->failed_operations));
    }
}

static void explain_settle(struct run *run, size_t index)
{
    static const char *const reasons[] = {
        [WORK_MOVES] = "the balancer had more to move",
        [WORK_ORPHANS] = "the policy was waiting for orphans to be deleted",
        [WORK_UNKNOWN] =
            "the policy might still move chunks once the last load has left its window",
        [WORK_STUCK] = "chunks that should move could not: the balancer was stopped, they were "
                       "jumbo, or the policy leaves them",
    };
    const struct settling *settling = &run->settlings[index];
    const struct result_phase *phase = &run->result->phases[index];
    if (settling->left == WORK_NONE) {
        return;
    }
    say(run,
        "Phase %zu (settle) %s %s with work left, after %" PRId64 " migration%s and %" PRId64
        " split%s: %s.",
        index, settling->at_limit ? "gave up at its limit of" : "ended after",
        format_duration((double)phase->elapsed_ns).text, phase->migrations,
        plural(phase->migrations), phase->splits, plural(phase->splits),
        settling->stall.kind == DECISION_STALL ? describe_move(run, &settling->stall, "stalled")
                                               : reasons[settling->left]);
}

void run_explain(struct run *run)
{
    const struct cluster *cluster = &run->cluster;
    struct result *result = run->result;
    result->findings = arena_allocate(&result->arena, FINDINGS_MAX, sizeof *result->findings);
    const struct log_entry *stall = migration_stall(&run->executor);
    if (!explain_placement(run) && stall) {
        say(run, "At the end, %s.", describe_move(run, stall, "is still waiting, having stalled"));
    }
    for (size_t i = 0; i < run->scenario->phase_count; i++) {
        explain_settle(run, i);
    }
    explain_shards(run);
    int64_t jumbo = cluster->log.totals[DECISION_JUMBO];
    if (jumbo) {
        say(run, "%" PRId64 " chunk%s flagged jumbo, the last at %s: %s.", jumbo,
            jumbo == 1 ? " was" : "s were",
            format_duration((double)cluster->log.latest[DECISION_JUMBO].at_ns).text,
            cluster->log.latest[DECISION_JUMBO].reason);
    }
    for (size_t i = 0; i < run->scenario->phase_count; i++) {
        if (phase_is_load(&run->scenario->phases[i])) {
            explain_load(run, i);
        }
    }
}
