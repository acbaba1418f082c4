#include "study/result_json.h"

#include "base/format.h"
#include "base/numbers.h"
#include "study/json/extended.h"
#include "study/json/file.h"
#include "study/series_json.h"

static const char *const decision_names[DECISION_KINDS] = {
    [DECISION_SPLIT] = "split",     [DECISION_MERGE] = "merge", [DECISION_MIGRATION] = "migration",
    [DECISION_REFUSAL] = "refusal", [DECISION_STALL] = "stall", [DECISION_JUMBO] = "jumbo",
    [DECISION_NOTICE] = "notice",
};

static void put(json_t *object, const char *key, json_t *value)
{
    json_object_set_new_nocheck(object, key, value);
}

static void put_count(json_t *object, const char *key, int64_t count)
{
    put(object, key, json_integer(count));
}

static void put_figure(json_t *object, const char *key, double figure)
{
    put(object, key, json_figure(figure));
}

static void put_shard(json_t *object, const char *key, int64_t shard)
{
    put(object, key, json_string(format_shard(shard).text));
}

static json_t *chunks_json(const struct key_pattern *key, const struct result_chunk *chunks,
                           size_t count)
{
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++) {
        json_t *json = json_object();
        put(json, "min", key_json(key, chunks[i].min));
        put_shard(json, "shard", chunks[i].shard);
        put(json, "jumbo", json_boolean(chunks[i].jumbo));
        put_count(json, "documents", chunks[i].documents);
        put_count(json, "bytes", chunks[i].bytes);
        put_figure(json, "position", chunks[i].position);
        json_array_append_new(list, json);
    }
    return list;
}

static json_t *latency_json(const struct result_latency *latency)
{
    json_t *json = json_object();
    put_figure(json, "mean", latency->mean_ns / MILLISECOND_NS);
    put_figure(json, "p50", latency->p50_ns / MILLISECOND_NS);
    put_figure(json, "p99", latency->p99_ns / MILLISECOND_NS);
    put_figure(json, "p999", latency->p999_ns / MILLISECOND_NS);
    return json;
}

static json_t *shards_json(const struct result_phase *phase)
{
    json_t *list = json_array();
    for (size_t i = 0; i < phase->shard_count; i++) {
        const struct result_shard *shard = &phase->shards[i];
        json_t *json = json_object();
        put_shard(json, "name", (int64_t)i);
        put_count(json, "documents", shard->documents);
        put_count(json, "chunks", shard->chunks);
        put_count(json, "jumbo", shard->jumbo);
        put_count(json, "orphans", shard->orphans);
        put_count(json, "operations", shard->operations);
        put_count(json, "inserts", shard->inserts);
        put_count(json, "data_bytes", shard->data_bytes);
        put_count(json, "allocated_bytes", shard->allocated_bytes);
        put_figure(json, "utilization", shard->utilization);
        put(json, "draining", json_boolean(shard->draining));
        json_array_append_new(list, json);
    }
    return list;
}

static void put_load(json_t *json, const struct result_phase *phase)
{
    put_figure(json, "throughput", phase->throughput);
    put(json, "latency_ms", latency_json(&phase->latency));
    put(json, "read_latency_ms", latency_json(&phase->read_latency));
    put(json, "write_latency_ms", latency_json(&phase->write_latency));
    put_figure(json, "load_imbalance", phase->load_imbalance);
    put_figure(json, "load_floor", phase->load_floor);
    put_count(json, "operations", phase->operations);
    put_count(json, "failed_operations", phase->failed_operations);
    put_count(json, "retries", phase->retries);
    put(json, "targeting",
        json_pack("{sIsIsI}", "single_shard", (json_int_t)phase->single_shard, "multi_shard",
                  (json_int_t)phase->multi_shard, "scatter_gather",
                  (json_int_t)phase->scatter_gather));
}

static json_t *phase_json(const struct phase_spec *spec, const struct result_phase *phase)
{
    json_t *json = json_pack("{ss}", "do", spec->name);
    put(json, "start", json_seconds((double)phase->start_ns));
    put(json, "seconds", json_seconds((double)phase->duration_ns));
    put(json, "elapsed", json_seconds((double)phase->elapsed_ns));
    if (spec->kind == PHASE_SETTLE) {
        put(json, "settled", json_boolean(phase->settled));
    }
    if (phase_is_load(spec)) {
        put_load(json, phase);
    } else {
        put(json, "load_imbalance", json_null());
    }
    put_figure(json, "size_imbalance", phase->size_imbalance);
    put_figure(json, "thrashing", phase->thrashing);
    put(json, "converge_seconds", json_seconds(phase->converge_ns));
    put_count(json, "migrations", phase->migrations);
    put_count(json, "moved_bytes", phase->moved_bytes);
    put_count(json, "refusals", phase->refusals);
    put_count(json, "splits", phase->splits);
    put_count(json, "merges", phase->merges);
    put_count(json, "refreshes", phase->refreshes);
    put_count(json, "chunk_size_bytes", phase->chunk_size_bytes);
    put(json, "utilization",
        json_pack("{sososo}", "routers", json_figure(phase->router_utilization), "config",
                  json_figure(phase->config_utilization), "clients",
                  json_figure(phase->client_utilization)));
    put(json, "shards", shards_json(phase));
    return json;
}

/* `phases` may be NULL, for phases without figures. */
static json_t *phases_json(const struct scenario *scenario, const struct result_phase *phases)
{
    static const struct result_phase blank;
    json_t *list = json_array();
    for (size_t i = 0; i < scenario->phase_count; i++) {
        json_array_append_new(list, phase_json(&scenario->phases[i], phases ? &phases[i] : &blank));
    }
    return list;
}

static json_t *decision_json(const struct key_pattern *key, const struct decision *decision)
{
    json_t *json = json_object();
    put(json, "at", json_seconds((double)decision->at_ns));
    put(json, "kind", json_string(decision_names[decision->kind]));
    put(json, "reason", json_text(decision->reason ? decision->reason : ""));
    if (decision->min.values && decision->max.values) {
        put(json, "min", key_json(key, decision->min));
        put(json, "max", key_json(key, decision->max));
        put(json, "positions",
            json_pack("[oo]", json_figure(decision->min_position),
                      json_figure(decision->max_position)));
        put_count(json, "documents", decision->documents);
        put_count(json, "bytes", decision->bytes);
    }
    if (decision->shard >= 0) {
        put_shard(json, "shard", decision->shard);
    }
    if (decision->recipient >= 0) {
        put_shard(json, "to", decision->recipient);
    }
    if (decision->duration_ns > 0) {
        put(json, "seconds", json_seconds((double)decision->duration_ns));
    }
    return json;
}

static json_t *decisions_json(const struct key_pattern *key, const struct result *result)
{
    json_t *list = json_array();
    for (size_t i = 0; i < result->decision_count; i++) {
        json_array_append_new(list, decision_json(key, &result->decisions[i]));
    }
    return list;
}

json_t *result_json_brief(const struct loaded_scenario *loaded, const struct result *result)
{
    json_t *findings = json_array();
    for (size_t i = 0; i < result->finding_count; i++) {
        json_array_append_new(findings, json_text(result->findings[i]));
    }
    json_array_extend(findings, loaded->notes);
    json_t *totals = json_object();
    for (size_t kind = 0; kind < DECISION_KINDS; kind++) {
        put_count(totals, decision_names[kind], result->decision_totals[kind]);
    }
    json_t *json = json_pack("{sisssOso}", "format", RESULT_FORMAT, "version", SHARDSIM_VERSION,
                             "scenario", loaded->resolved, "findings", findings);
    put_count(json, "key_sampling", result->key_sampling);
    put(json, "phases", phases_json(&loaded->scenario, result->phases));
    put(json, "decision_totals", totals);
    return json;
}

json_t *result_json(const struct loaded_scenario *loaded, const struct result *result)
{
    const struct scenario *scenario = &loaded->scenario;
    const struct key_pattern *key = &scenario->collections[0].shard_key;
    json_t *json = result_json_brief(loaded, result);
    put(json, "initial_chunks",
        chunks_json(key, result->collections[0].initial_chunks,
                    result->collections[0].initial_chunk_count));
    put(json, "chunks",
        chunks_json(key, result->collections[0].chunks, result->collections[0].chunk_count));
    if (result->series_count) {
        put(json, "series", series_json(scenario, result));
    }
    if (result->bin_keys) {
        put(json, "key_space", key_space_json(scenario, result));
    }
    put(json, "decisions", decisions_json(key, result));
    return json;
}

void result_json_trim(json_t *result)
{
    static const char *const bulky[] = {"initial_chunks", "chunks", "series", "key_space",
                                        "decisions"};
    for (size_t i = 0; i < COUNT_OF(bulky); i++) {
        json_object_del(result, bulky[i]);
    }
}

json_t *result_json_outline(const struct scenario *scenario)
{
    return json_pack("{so}", "phases", phases_json(scenario, NULL));
}
