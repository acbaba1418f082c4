/* Members in camel case have the names and meanings that analyzeShardKey gives them. */
#include "base/numbers.h"
#include "study/advise/statements.h"
#include "study/advise/wording.h"
#include "study/json/extended.h"
#include "study/json/file.h"

#include <math.h>
#include <string.h>

static json_t *common_values_json(const struct candidate *candidate, const struct subject *subject)
{
    json_t *list = json_array();
    for (size_t i = 0; i < COMMON_VALUES && candidate->traits.common[i].frequency; i++) {
        const struct common_value *common = &candidate->traits.common[i];
        json_t *key = json_object();
        for (size_t part = 0; part < candidate->key.field_count; part++) {
            const struct field *field =
                documents_field(subject->recorded, candidate->key.fields[part].name);
            uint64_t code;
            struct field_scratch scratch;
            field->type->codes(field, &common->document, 1, &code);
            struct value value = field->type->value(field, code, &scratch);
            json_object_set_new(key, field->name, value_json(&value));
        }
        json_array_append_new(
            list, json_pack("{sosI}", "value", key, "frequency", (json_int_t)common->frequency));
    }
    return list;
}

static bool has_unique_index(const struct key_pattern *key, const struct subject *subject)
{
    bool unique = key->field_count == 1 && !strcmp(key->fields[0].name, "_id");
    for (size_t i = 0; i < subject->collection.index_count; i++) {
        struct key_pattern index = subject->collection.indexes[i].pattern;
        unique |= index.unique && patterns_share_fields(*key, index);
    }
    return unique;
}

static json_t *characteristics_json(const struct candidate *candidate,
                                    const struct subject *subject)
{
    double correlation = candidate->traits.correlation;
    const char *type = fabs(correlation) >= 0.7 ? "monotonic" : "not monotonic";
    json_t *monotonicity = isnan(correlation)
                               ? json_pack("{ss}", "type", "unknown")
                               : json_pack("{soss}", "recordIdCorrelationCoefficient",
                                           json_figure(correlation), "type", type);
    return json_pack("{sIsIsbsIsoso}", "numDocsTotal", (json_int_t)subject->file.document_count,
                     "avgDocSizeBytes", (json_int_t)subject->file.mean_size_bytes, "isUnique",
                     has_unique_index(&candidate->key, subject), "numDistinctValues",
                     (json_int_t)candidate->traits.distinct, "mostCommonValues",
                     common_values_json(candidate, subject), "monotonicity", monotonicity);
}

static json_t *distribution_json(const int64_t *counts, const char *noun, struct arena *arena)
{
    static const char *const names[REACHES] = {"SingleShard", "MultiShard", "ScatterGather"};
    json_int_t total = counts[0] + counts[1] + counts[2];
    json_t *json = json_pack("{s{sI}}", "sampleSize", "total", total);
    for (size_t i = 0; total && i < REACHES; i++) {
        json_object_set_new(json, arena_format(arena, "percentageOf%s%s", names[i], noun),
                            json_figure(100 * (double)counts[i] / (double)total));
    }
    return json;
}

static json_t *findings_json(const struct candidate *candidate)
{
    static const char *const words[FINDINGS] = {
        [FINDING_REFUSED] = "refused",
        [FINDING_BREAKS_WRITES] = "breaks_writes",
        [FINDING_UNIQUE_INDEX] = "unique_index",
        [FINDING_CHANGES] = "changes",
        [FINDING_LOW_CARDINALITY] = "low_cardinality",
        [FINDING_JUMBO] = "jumbo",
        [FINDING_MONOTONIC] = "monotonic",
        [FINDING_HOT_SHARD] = "hot_shard",
        [FINDING_SCATTER] = "scatter",
    };
    json_t *list = json_array();
    for (size_t i = 0; i < FINDINGS; i++) {
        if (candidate->findings[i]) {
            json_array_append_new(list, json_string(words[i]));
        }
    }
    return list;
}

struct json_member {
    const char *name;
    json_t *value;
};

static json_t *with_members(json_t *object, const struct json_member *members, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        json_object_set_new(object, members[i].name, members[i].value);
    }
    return object;
}

static json_t *bytes_json(double bytes)
{
    return json_integer((json_int_t)fmax(bytes, 0));
}

static json_t *with_outcome(json_t *object, const struct outcome *outcome)
{
    const struct json_member members[] = {
        {"loaded_bytes", json_integer(outcome->loaded_bytes)},
        {"throughput", json_figure(outcome->throughput)},
        {"p99_ms", json_figure(outcome->p99_ms)},
        {"hottest_insert_share", json_figure(outcome->insert_share)},
        {"hottest_query_share", json_figure(outcome->query_share)},
        {"shards_asked", json_figure(outcome->shards_asked)},
        {"size_imbalance", json_figure(outcome->size_imbalance)},
        {"moved_bytes", bytes_json(outcome->moved_bytes)},
        {"balance_seconds", json_figure(outcome->balance_seconds)},
    };
    return with_members(object, members, COUNT_OF(members));
}

static json_t *tally_json(struct write_tally tally, const char *reason)
{
    return tally.count ? json_pack("{sIsoss*}", "count", (json_int_t)tally.count, "example",
                                   json_text(tally.example), "reason", reason)
                       : json_null();
}

json_t *candidate_json(const struct candidate *candidate, const struct subject *subject,
                       struct arena *arena)
{
    json_t *shares = json_array(), *starts = json_array();
    for (size_t i = 0; i < GROWTH_STEPS; i++) {
        json_array_append_new(shares, json_figure(candidate->starts[0].insert_shares[i]));
    }
    for (size_t i = 0; i < subject->start_count; i++) {
        json_array_append_new(starts, with_outcome(json_object(), &candidate->starts[i]));
    }
    const struct write_effects *writes = &candidate->writes;
    const struct json_member verdict[] = {
        {"shard_key", pattern_json(&candidate->key)},
        {"rank", json_integer((json_int_t)candidate->rank)},
        {"findings", findings_json(candidate)},
        {"explanation", json_text(wording_of_key(candidate, subject, arena))},
        {"command", candidate->refusal.fault
                        ? json_null()
                        : json_text(statements_for(&candidate->key, subject, arena))},
        {"cost", json_figure(candidate->cost)},
        {"failing_writes",
         tally_json(writes->failing, writes->reason ? write_refusal_text(writes->reason) : NULL)},
        {"key_changes", tally_json(writes->changing, NULL)},
    };
    /* The first three replace the slowest start's own by the worst of all starts. */
    const struct json_member evidence[] = {
        {"hottest_insert_share", json_figure(candidate->insert_share)},
        {"moved_bytes", bytes_json(candidate->moved_bytes)},
        {"balance_seconds",
         json_figure(candidate->starts[subject->start_count - 1].balance_seconds)},
        {"hottest_insert_shares", shares},
        {"starts", starts},
        {"jumbo_chunks", json_integer((json_int_t)candidate->traits.jumbo_chunks)},
        {"first_jumbo_bytes", json_figure(candidate->traits.first_jumbo_bytes)},
        {"keyCharacteristics", characteristics_json(candidate, subject)},
        {"readDistribution", distribution_json(candidate->reach.reads, "Reads", arena)},
        {"writeDistribution", distribution_json(candidate->reach.writes, "Writes", arena)},
        {"scenario", json_incref(candidate_outcome(candidate)->scenario)},
    };
    json_t *json = with_members(json_object(), verdict, COUNT_OF(verdict));
    return with_members(with_outcome(json, candidate_outcome(candidate)), evidence,
                        COUNT_OF(evidence));
}
