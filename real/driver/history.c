#include "real/driver/history.h"

#include "base/numbers.h"
#include "real/driver/encode.h"

#include <math.h>
#include <string.h>

bool history_count(struct local_cluster *cluster, int64_t *changes, struct error *error)
{
    return mongo_number(cluster->router, "config",
                        BCON_NEW("count", "changelog", "query", "{", "ns", LOCAL_NAMESPACE, "what",
                                 "{", "$in", "[", "split", "multi-split", "merge",
                                 "moveChunk.commit", "]", "}", "}"),
                        "n", changes, error);
}

struct history_reader {
    const struct local_cluster *cluster;
    const int64_t *times_ms;
    struct result *result;
    size_t phase;
    int64_t *move_started_ms; /* for each donor */
};

/* The changelog's entries that matter, and where they keep the range. A split into n pieces is
 * logged as n numbered entries, of which the first counts. */
static const struct entry_type {
    const char *what, *min, *max, *reason;
    enum decision_kind kind;
} entry_types[] = {
    {"split", "details.before.min", "details.before.max", "split", DECISION_SPLIT},
    {"multi-split", "details.before.min", "details.before.max", "split", DECISION_SPLIT},
    {"merge", "details.merged.min", "details.merged.max", "merged", DECISION_MERGE},
    {"moveChunk.commit", "details.min", "details.max", "moved", DECISION_MIGRATION},
    {"moveChunk.error", "details.min", "details.max", "the move failed", DECISION_REFUSAL},
};

static void add_decision(struct history_reader *reader, const struct entry_type *type,
                         const bson_t *entry, int32_t donor)
{
    struct result *result = reader->result;
    struct result_phase *phase = &result->phases[reader->phase];
    int64_t time_ms = member_number(entry, "time");
    bool moved = type->kind == DECISION_MIGRATION && donor >= 0;
    int64_t bytes = member_number(entry, "details.counts.clonedBytes");
    phase->splits += type->kind == DECISION_SPLIT;
    phase->merges += type->kind == DECISION_MERGE;
    phase->refusals += type->kind == DECISION_REFUSAL;
    phase->migrations += moved;
    phase->moved_bytes += bytes;
    result->decision_totals[type->kind]++;
    if (result->decision_count == DECISIONS_MAX) {
        return;
    }
    result->decisions[result->decision_count++] = (struct decision){
        .at_ns = (time_ms - reader->times_ms[0]) * MILLISECOND_NS,
        .kind = type->kind,
        .reason = type->reason,
        .min = decode_key(entry, type->min, &result->arena),
        .max = decode_key(entry, type->max, &result->arena),
        .min_position = NAN,
        .max_position = NAN,
        .shard = donor,
        .recipient = local_shard_named(reader->cluster, member_text(entry, "details.to")),
        .documents = member_number(entry, "details.counts.cloned"),
        .bytes = bytes,
        .duration_ns = moved ? (time_ms - reader->move_started_ms[donor]) * MILLISECOND_NS : 0,
    };
}

static void read_entry(void *context, const bson_t *entry)
{
    struct history_reader *reader = context;
    const char *what = member_text(entry, "what");
    int64_t time_ms = member_number(entry, "time");
    int32_t donor = local_shard_named(reader->cluster, member_text(entry, "details.from"));
    if (donor >= 0 && strcmp(what, "moveChunk.start") == 0) {
        reader->move_started_ms[donor] = time_ms;
    }
    size_t phases = reader->cluster->scenario->phase_count;
    while (reader->phase < phases && time_ms > reader->times_ms[reader->phase + 1]) {
        reader->phase++;
    }
    if (time_ms <= reader->times_ms[0] || reader->phase == phases ||
        member_number(entry, "details.number") > 1) {
        return;
    }
    for (size_t i = 0; i < COUNT_OF(entry_types); i++) {
        if (strcmp(what, entry_types[i].what) == 0) {
            add_decision(reader, &entry_types[i], entry, donor);
        }
    }
}

bool history_read(struct local_cluster *cluster, const int64_t *times_ms, struct result *result,
                  struct error *error)
{
    result->decisions = arena_allocate(&result->arena, DECISIONS_MAX, sizeof *result->decisions);
    struct history_reader reader = {
        .cluster = cluster,
        .times_ms = times_ms,
        .result = result,
        .move_started_ms = arena_allocate(&result->arena, cluster->shards_added, sizeof(int64_t)),
    };
    return mongo_each_config(cluster->router, "changelog", BCON_NEW("ns", LOCAL_NAMESPACE), "time",
                             read_entry, &reader, error);
}
