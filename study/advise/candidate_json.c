/* Members in camel case have the names and meanings that analyzeShardKey gives them. */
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
    for (size_t i = 0; i < subject->index_count; i++) {
        unique |= subject->indexes[i].unique && patterns_share_fields(*key, subject->indexes[i]);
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
        [FINDING_UNIQUE_INDEX] = "unique_index",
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

json_t *candidate_json(const struct candidate *candidate, const struct subject *subject,
                       struct arena *arena)
{
    json_t *shares = json_array();
    for (size_t i = 0; i < GROWTH_STEPS; i++) {
        json_array_append_new(shares, json_figure(candidate->insert_shares[i]));
    }
    const struct {
        const char *name;
        json_t *value;
    } members[] = {
        {"shard_key", pattern_json(&candidate->key)},
        {"findings", findings_json(candidate)},
        {"explanation", json_string(wording_of_key(candidate, subject, arena))},
        {"command", json_string(wording_of_command(&candidate->key, subject, arena))},
        {"cost", json_figure(candidate->cost)},
        {"keyCharacteristics", characteristics_json(candidate, subject)},
        {"readDistribution", distribution_json(candidate->reach.reads, "Reads", arena)},
        {"writeDistribution", distribution_json(candidate->reach.writes, "Writes", arena)},
        {"hottest_insert_share", json_figure(candidate->insert_share)},
        {"hottest_insert_shares", shares},
        {"hottest_query_share", json_figure(candidate->query_share)},
        {"shards_asked", json_figure(candidate->shards_asked)},
        {"jumbo_chunks", json_integer((json_int_t)candidate->traits.jumbo_chunks)},
        {"first_jumbo_bytes", json_figure(candidate->traits.first_jumbo_bytes)},
        {"moved_bytes", json_integer((json_int_t)fmax(candidate->moved_bytes, 0))},
        {"size_imbalance", json_figure(candidate->size_imbalance)},
        {"throughput", json_figure(candidate->throughput)},
        {"p99_ms", json_figure(candidate->p99_ms)},
        {"scenario", json_incref(candidate->scenario)},
    };
    json_t *json = json_object();
    for (size_t i = 0; i < sizeof members / sizeof *members; i++) {
        json_object_set_new(json, members[i].name, members[i].value);
    }
    return json;
}
