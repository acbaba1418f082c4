#include "real/driver/history.h"

#include "base/numbers.h"
#include "real/driver/encode.h"

#include <math.h>
#include <string.h>

bool history_count(mongoc_client_t *router, const char *namespace, int64_t *changes,
                   struct error *error)
{
    bson_t *query = BCON_NEW("what", "{", "$in", "[", "split", "multi-split", "merge",
                             "moveChunk.commit", "]", "}");
    if (namespace) {
        BSON_APPEND_UTF8(query, "ns", namespace);
    }
    bson_t *command = BCON_NEW("count", "changelog", "query", BCON_DOCUMENT(query));
    bson_destroy(query);
    return mongo_number(router, "config", command, "n", changes, error);
}

struct history_reader {
    const struct local_cluster *cluster;
    const struct target *target;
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

static bool has_fields_of(const bson_t *key, const struct key_pattern *pattern)
{
    bson_iter_t member;
    bool same = bson_count_keys(key) == pattern->field_count && bson_iter_init(&member, key);
    for (size_t i = 0; same && bson_iter_next(&member); i++) {
        same = strcmp(bson_iter_key(&member), pattern->fields[i].name) == 0;
    }
    return same;
}

/* The collection as it was when it had a bound with these fields; NULL if it never had one. */
static const struct collection_spec *keyed_like(const struct scenario *scenario, size_t collection,
                                                const bson_t *bound)
{
    const struct collection_spec *spec = &scenario->collections[collection];
    for (size_t i = 0; !has_fields_of(bound, &spec->shard_key); i++) {
        if (i == scenario_phase_total(scenario)) {
            return NULL;
        }
        const struct collection_spec *later = scenario->phases[i].keyed_as;
        spec = later && later->number == collection ? later : spec;
    }
    return spec;
}

static void add_decision(struct history_reader *reader, const struct entry_type *type,
                         const bson_t *entry, size_t collection, int32_t donor)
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
    phase->collections[collection].migrations += moved;
    phase->collections[collection].moved_bytes += bytes;
    result->decision_totals[type->kind]++;
    if (result->decision_count == DECISIONS_MAX) {
        return;
    }
    bson_t min;
    member_document(entry, type->min, &min);
    const struct collection_spec *spec = keyed_like(reader->cluster->scenario, collection, &min);
    result->decisions[result->decision_count++] = (struct decision){
        .at_ns = (time_ms - reader->times_ms[0]) * MILLISECOND_NS,
        .kind = type->kind,
        .reason = type->reason,
        .collection = spec ? spec : &reader->cluster->scenario->collections[collection],
        .min = spec ? decode_key(entry, type->min, &result->arena) : (struct key_literal){0},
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
    size_t collection = 0;
    const char *namespace = member_text(entry, "ns");
    while (strcmp(namespace, reader->target->collections[collection].namespace) != 0) {
        if (++collection == reader->target->collection_count) {
            return;
        }
    }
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
            add_decision(reader, &entry_types[i], entry, collection, donor);
        }
    }
}

bool history_read(struct local_cluster *cluster, const struct target *target,
                  const int64_t *times_ms, struct result *result, struct error *error)
{
    result->decisions = arena_allocate(&result->arena, DECISIONS_MAX, sizeof *result->decisions);
    struct history_reader reader = {
        .cluster = cluster,
        .target = target,
        .times_ms = times_ms,
        .result = result,
        .move_started_ms = arena_allocate(&result->arena, cluster->shards_added, sizeof(int64_t)),
    };
    return mongo_each_config(cluster->router, "changelog", bson_new(), "time", read_entry, &reader,
                             error);
}
