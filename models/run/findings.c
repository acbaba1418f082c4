/* Explains a run in a few sentences, from its log and its final state. */
#include "models/run/findings.h"

#include "base/format.h"
#include "models/replay_log.h"
#include "models/workload/cycle.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#define UNEVEN 1.2 /* the busiest shard over the mean, from which it needs a word */
#define BACKLOG_NS 1e9
enum { FINDINGS_MAX = 20, FINDING_BYTES = 1500 };

void say(struct run *run, const char *format, ...)
{
    struct result *result = run->result;
    if (result->finding_count < FINDINGS_MAX) {
        char *text = arena_allocate(&result->arena, FINDING_BYTES, 1);
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(text, FINDING_BYTES, format, arguments);
        va_end(arguments);
        result->findings[result->finding_count++] = text;
    } else {
        result->findings[FINDINGS_MAX - 1] =
            "Further findings are left out; the phases' own figures show the rest.";
    }
}

const char *counted(struct run *run, int64_t count, const char *noun)
{
    return arena_format(&run->arena, "%s %s%s", format_count((double)count).text, noun,
                        count == 1 ? "" : "s");
}

const char *and_others(struct run *run, int64_t count, const char *noun)
{
    return count > 1
               ? arena_format(&run->arena, " and %s",
                              counted(run, count - 1, arena_format(&run->arena, "other %s", noun)))
               : "";
}

const char *of_collection(struct run *run, const struct collection_spec *spec)
{
    return spec && spec->namespace ? arena_format(&run->arena, " of %s", spec->namespace) : "";
}

/* Such as "2 (insert)", or "2.1 (insert)" for a member of a together. */
static const char *label(struct run *run, size_t index)
{
    const struct phase_spec *phases = run->scenario->phases, *phase = &phases[index];
    return phase->parent ? arena_format(&run->arena, "%td.%td (%s)", phase->parent - phases,
                                        phase - phase->parent->members, phase->name)
                         : arena_format(&run->arena, "%zu (%s)", index, phase->name);
}

/* The figures that have the shards: for a member, those of its together. */
static const struct result_phase *whole_of(const struct run *run, size_t index)
{
    const struct phase_spec *phases = run->scenario->phases, *parent = phases[index].parent;
    return &run->result->phases[parent ? (size_t)(parent - phases) : index];
}

const char *describe_move(struct run *run, const struct log_entry *entry, const char *verb)
{
    return arena_format(&run->arena, "a move%s from %s to %s %s at %s: %s",
                        of_collection(run, entry->codec ? entry->codec->spec : NULL),
                        shard_name(&run->scenario->cluster, entry->shard),
                        shard_name(&run->scenario->cluster, entry->recipient), verb,
                        format_duration((double)entry->at_ns).text, entry->reason);
}

/* NULL if no part of the cluster was saturated. */
static const char *bottleneck(struct run *run, const struct result_phase *phase)
{
    static const char *const words[] = {
        [RESOURCE_SHARD_CORES] = "the cores",      [RESOURCE_DISK] = "the disk",
        [RESOURCE_ROUTERS] = "the routers' cores", [RESOURCE_CLIENTS] = "the clients' cores",
        [RESOURCE_CONFIG] = "the config servers",  [RESOURCE_HOST] = "the cores of the one host",
    };
    const struct bottleneck *busiest = &phase->bottleneck;
    if (!busiest->saturated || busiest->shard < 0) {
        return busiest->saturated ? words[busiest->resource] : NULL;
    }
    double misses = phase->shards[busiest->shard].cache_miss_ratio;
    return arena_format(
        &run->arena, "%s of %s%s", words[busiest->resource],
        shard_name(&run->scenario->cluster, busiest->shard),
        misses > 0.05
            ? arena_format(&run->arena, " (%.0f%% of its requests missed the cache)", 100 * misses)
            : "");
}

/* The documents and chunks at the phase's end, of its collection if it keeps to one. */
static struct result_shard total_of(const struct run *run, size_t index)
{
    const struct result_phase *whole = whole_of(run, index);
    const struct collection_spec *own =
        phase_collection(run->scenario, &run->scenario->phases[index]);
    const struct result_shard *shards =
        own ? whole->collections[own->number].shards : whole->shards;
    struct result_shard total = {0};
    for (size_t i = 0; i < whole->shard_count; i++) {
        total.documents += shards[i].documents;
        total.chunks += shards[i].chunks;
    }
    return total;
}

/* Whether a move_primary ran beside the phase, and so failed writes. */
static bool meets_move_primary(const struct run *run, size_t index)
{
    const struct phase_spec *phases = run->scenario->phases, *parent = phases[index].parent;
    for (size_t i = 0; parent && i < parent->member_count; i++) {
        const struct phase_spec *member = &parent->members[i];
        if (member->kind == PHASE_MOVE_PRIMARY &&
            run->result->phases[member - phases].command.write_pause_ns) {
            return true;
        }
    }
    return false;
}

/* Operations a second that the load asked for, after its warm-up; 0 if it set no pace. */
static double asked_rate(const struct load_spec *load, const struct result_phase *phase)
{
    if (load->rate == 0) {
        const struct replay *log = load->replay;
        bool whole_log = log && log->span_ns && phase->operations >= log->total;
        return whole_log ? (double)log->total * SECOND_NS / (double)log->span_ns : 0;
    }
    double from_ns = (double)load->warmup_ns, to_ns = (double)phase->elapsed_ns;
    return load->rate * (cycle_even_ns(load, to_ns) - cycle_even_ns(load, from_ns)) /
           (to_ns - from_ns);
}

static void warn_of_failed_operations(struct run *run, size_t index)
{
    const struct refusals *refusals = &run->endings[index].refusals;
    const char *name = label(run, index);
    const char *release = run->scenario->cluster.release->name;
    int64_t timed_out = run->result->phases[index].failed_operations;
    for (int i = WRITE_ACCEPTED + 1; i < WRITE_REFUSALS; i++) {
        timed_out -= refusals->logged[i];
        if (refusals->logged[i]) {
            say(run, "In phase %s, %s failed, as MongoDB %s refuses %s.", name,
                counted(run, refusals->logged[i], "write"), release, write_refusal_text(i));
        }
    }
    if (refusals->generated) {
        say(run,
            "In phase %s, %s of one document had neither _id nor the whole shard key. "
            "MongoDB "
            "%s refuses those; they were sent to every shard, as writes of many documents are.",
            name, counted(run, refusals->generated, "write"), release);
    }
    if (timed_out > 0) {
        say(run, "In phase %s, %s failed, as %s.", name, counted(run, timed_out, "operation"),
            meets_move_primary(run, index)
                ? "move_primary refuses writes to the collections that it copies"
                : "a server that they needed stayed away too long");
    }
}

static void warn_of_load(struct run *run, size_t index)
{
    const struct phase_spec *spec = &run->scenario->phases[index];
    const struct result_phase *phase = &run->result->phases[index];
    const char *limit = bottleneck(run, whole_of(run, index));
    double rate = asked_rate(&spec->load, phase);
    double turn_ns =
        1e9 * (double)spec->load.clients / rate; /* between two of a client's requests */
    warn_of_failed_operations(run, index);
    /* Chance arrivals, or a short load's last batch, also lower the throughput, but delay nobody.
     */
    if (phase->throughput < 0.95 * rate && phase->latency.mean_ns > turn_ns &&
        (double)phase->elapsed_ns / 100 < phase->latency.p999_ns) {
        say(run,
            "In phase %s, the clients reached %s of the %s a second asked for, held back by "
            "%s. Latency counts from when a request was due, so it includes the backlog.",
            label(run, index), format_count(phase->throughput).text, format_count(rate).text,
            limit                 ? limit
            : spec->failure_count ? "its failures, or by waiting for replies"
                                  : "waiting for replies; more clients may help");
    } else if (rate > 0 && phase->latency.p99_ns > fmax(BACKLOG_NS, 10 * turn_ns)) {
        say(run,
            "In phase %s, the clients fell behind their schedule for a time%s, and 1%% of "
            "the "
            "requests took over %s from when they were due.",
            label(run, index),
            spec->failure_count              ? " during its failures"
            : spec->load.cycle_amplitude > 0 ? " at the cycle's peak"
                                             : "",
            format_duration(phase->latency.p99_ns).text);
    }
    if (spec->kind != PHASE_INSERT && !total_of(run, index).documents) {
        say(run, "In phase %s, the collection ran out of documents, so operations found none.",
            label(run, index));
    }
    if (isnan(phase->throughput) && spec->load.warmup_ns) {
        say(run,
            "In phase %s, the load ended within its warm-up, so it has no throughput or "
            "latency.",
            label(run, index));
    }
    for (size_t i = 0; i < spec->failure_count; i++) {
        if (spec->failures[i].at_ns >= phase->elapsed_ns) {
            say(run, "Phase %s was over after %s, so it missed the failure that was due at %s.",
                label(run, index), format_duration((double)phase->elapsed_ns).text,
                format_duration((double)spec->failures[i].at_ns).text);
            break;
        }
    }
}

static void warn_of_settle(struct run *run, size_t index)
{
    static const char *const reasons[] = {
        [WORK_MOVES] = "the balancer had more to move",
        [WORK_ORPHANS] = "the policy was waiting for orphans to be deleted",
        [WORK_UNKNOWN] =
            "the policy might still move chunks once the last load has left its window",
        [WORK_STOPPED] = "the balancer was stopped",
        [WORK_STUCK] = "what is on a draining shard or outside its zone would never move",
    };
    const struct ending *ending = &run->endings[index];
    const struct result_phase *phase = &run->result->phases[index];
    say(run, "Phase %s %s %s with work left, having made %s: %s.", label(run, index),
        ending->at_limit ? "gave up at its limit of" : "ended after",
        format_duration((double)phase->elapsed_ns).text,
        counted(run, whole_of(run, index)->migrations, "migration"),
        ending->setback.kind == DECISION_STALL     ? describe_move(run, &ending->setback, "stalled")
        : ending->setback.kind == DECISION_REFUSAL ? describe_move(run, &ending->setback, "failed")
                                                   : reasons[ending->left]);
}

/* What a command cost that copied a collection, or that it found nothing to do. */
static void explain_command(struct run *run, size_t index)
{
    const struct scenario *scenario = run->scenario;
    const struct phase_spec *spec = &scenario->phases[index];
    const struct result_phase *phase = &run->result->phases[index];
    const struct result_command *command = &phase->command;
    const char *whose = of_collection(run, phase_collection(scenario, spec));
    bool reshards = spec->kind == PHASE_RESHARD_COLLECTION || spec->kind == PHASE_MOVE_COLLECTION;
    if (!reshards && spec->kind != PHASE_MOVE_PRIMARY) {
        if (spec->statement && !command->documents) {
            say(run, "In phase %s, the filter matched no document%s.", label(run, index), whose);
        }
        return;
    }
    if (!command->bytes && !command->write_pause_ns) {
        say(run, "Phase %s had nothing to copy.", label(run, index));
        return;
    }
    int64_t minimum_ns = scenario->cluster.resharding_minimum_ns;
    bool waited = reshards && minimum_ns <= phase->duration_ns &&
                  phase->duration_ns < minimum_ns + minimum_ns / 5;
    say(run,
        "Phase %s copied %s%s in %s%s. A shard needed up to %s of extra disk, and writes %s for "
        "%s.",
        label(run, index), format_bytes((double)command->bytes).text, whose,
        format_duration((double)phase->duration_ns).text,
        waited ? arena_format(&run->arena, "; cluster.resharding_minimum allows no less than %s",
                              format_duration((double)minimum_ns).text)
               : "",
        format_bytes((double)command->disk_needed_bytes).text,
        reshards ? "were held" : "to the unsharded collections were refused",
        format_duration((double)command->write_pause_ns).text);
}

static void warn_of_phase(struct run *run, size_t index)
{
    const struct phase_spec *spec = &run->scenario->phases[index];
    const struct ending *ending = &run->endings[index];
    if (phase_is_load(spec)) {
        warn_of_load(run, index);
    } else if (ending->left != WORK_NONE) {
        warn_of_settle(run, index);
    } else if (ending->setback.kind == DECISION_REFUSAL) {
        say(run, "Phase %s failed: %s.", label(run, index), ending->setback.reason);
    } else {
        explain_command(run, index);
    }
    for (size_t i = 0; i < spec->member_count; i++) {
        warn_of_phase(run, (size_t)(spec->members + i - run->scenario->phases));
    }
}

/* Among several collections, the one that drew the most of a shard's operations. */
static const char *main_draw(struct run *run, const struct result_phase *phase, size_t shard)
{
    size_t most = 0;
    for (size_t i = 0; i < run->catalog.count; i++) {
        const struct result_phase_collection *parts = phase->collections;
        most = parts[i].shards[shard].operations > parts[most].shards[shard].operations ? i : most;
    }
    const struct result_shard *part = &phase->collections[most].shards[shard];
    return run->catalog.count == 1 ? ""
                                   : arena_format(&run->arena, " Of those, %.0f%% were on %s%s.",
                                                  100 * (double)part->operations /
                                                      (double)phase->shards[shard].operations,
                                                  run->scenario->collections[most].namespace,
                                                  part->chunks ? "" : ", which is unsharded");
}

/* Says so if one shard served more of the phase's operations than chance would give it. */
static void remark_on_busiest(struct run *run, size_t index)
{
    const struct result_phase *phase = &run->result->phases[index];
    double total = 0, shards = 0;
    size_t busiest = 0;
    for (size_t i = 0; i < phase->shard_count; i++) {
        const struct result_shard *shard = &phase->shards[i];
        total += (double)shard->operations;
        shards += !shard->draining;
        busiest = shard->operations > phase->shards[busiest].operations ? i : busiest;
    }
    double most = (double)phase->shards[busiest].operations, mean = total / shards;
    if (most > UNEVEN * mean && most - mean > 5 * sqrt(mean)) {
        say(run,
            "In phase %s, %s served %.1f%% of the operations, where an even share is %.1f%%.%s",
            label(run, index), shard_name(&run->scenario->cluster, (int64_t)busiest),
            100 * most / total, 100 / shards, main_draw(run, phase, busiest));
    }
}

/* The first field of the shard key that a load's collection had then, if it only rises or falls. */
static const struct field *monotonic_lead(const struct run *run, size_t index)
{
    const struct scenario *scenario = run->scenario;
    const struct collection_spec *spec = phase_collection(scenario, &scenario->phases[index]);
    int64_t since_ns = -1;
    for (size_t i = 0; spec && i < scenario_phase_total(scenario); i++) {
        const struct phase_spec *other = &scenario->phases[i];
        const struct result_phase *figures = &run->result->phases[i];
        if (other->kind == PHASE_RESHARD_COLLECTION && other->collection == spec->number &&
            whole_of(run, i) < whole_of(run, index) && !figures->command.refused &&
            figures->start_ns >= since_ns) {
            spec = other->keyed_as;
            since_ns = figures->start_ns;
        }
    }
    if (!spec || spec->shard_key.fields->hashed || !total_of(run, index).chunks) {
        return NULL;
    }
    const struct field *lead = documents_field(run->catalog.collections[spec->number].documents,
                                               spec->shard_key.fields->name);
    return lead && lead->monotonic ? lead : NULL;
}

static bool is_closed_loop(const struct run *run, size_t index)
{
    const struct phase_spec *spec = &run->scenario->phases[index];
    bool closed = phase_is_load(spec) && asked_rate(&spec->load, &run->result->phases[index]) == 0;
    for (size_t i = 0; i < spec->member_count; i++) {
        closed |= is_closed_loop(run, (size_t)(spec->members + i - run->scenario->phases));
    }
    return closed;
}

static void remark_on_load(struct run *run, size_t index)
{
    const struct phase_spec *spec = &run->scenario->phases[index];
    const struct result_phase *phase = &run->result->phases[index];
    const struct field *lead = spec->kind == PHASE_INSERT ? monotonic_lead(run, index) : NULL;
    const char *name = arena_format(&run->arena, "phase %s", label(run, index));
    const char *limit = bottleneck(run, phase);
    if (limit && is_closed_loop(run, index)) {
        say(run, "In %s, %s set the pace.", name, limit);
    }
    struct result_shard total = total_of(run, index);
    /* One of several collections that is whole on a shard loads only that one, which is no news. */
    bool whole = run->catalog.count == 1
                     ? !total.chunks
                     : total.chunks <= 1 && phase_collection(run->scenario, spec);
    if (!total.documents || whole) {
        return;
    }
    if (lead && phase->load_imbalance > UNEVEN) {
        say(run,
            "In %s, the busiest shard took %.1f times its share: the field \"%.60s\" only rises or "
            "falls, so new "
            "documents crowd at one end of the key space.",
            name, phase->load_imbalance, lead->name);
    } else if (phase->load_floor > UNEVEN &&
               phase->operations > 100 * (int64_t)phase->shard_count) {
        say(run,
            "In %s, one key alone drew %.1f times a shard's fair share of the load, and no "
            "balancer can split a key.",
            name, phase->load_floor);
    } else {
        remark_on_busiest(run, index);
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

void run_explain(struct run *run)
{
    struct result *result = run->result;
    const struct scenario *scenario = run->scenario;
    result->findings = arena_allocate(&result->arena, FINDINGS_MAX, sizeof *result->findings);
    explain_cluster(run);
    for (size_t i = 0; i < scenario->phase_count; i++) {
        warn_of_phase(run, i);
    }
    explain_episodes(run);
    remark_on_placement(run);
    /* Collections are often filled in turn, and the same remark on each would bury the rest. */
    for (size_t i = 0, insert_remarks = 0; i < scenario->phase_count; i++) {
        bool fills = scenario->collection_count > 1 && scenario->phases[i].kind == PHASE_INSERT;
        size_t before = result->finding_count;
        if (phase_has_load(&scenario->phases[i]) && (!fills || insert_remarks < NAMED_MAX)) {
            remark_on_load(run, i);
        }
        insert_remarks += fills ? result->finding_count - before : 0;
    }
}
