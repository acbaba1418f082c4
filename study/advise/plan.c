#include "study/advise/plan.h"

#include "base/format.h"
#include "base/numbers.h"
#include "study/json/file.h"
#include "study/load/quantity.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum {
    GROWTH_SECONDS_PER_CHUNK = 60,
    GROWTH_SECONDS_MIN = 400,
    GROWTH_SECONDS_MAX = 12 * 3600,
    LEAST_GROWTH_DIVISOR = 16,
    CLIENTS_PER_SHARD = 16,
    REQUESTS_PER_CLIENT = 20,
    LOAD_OPERATIONS_MIN = 40000,
    LOAD_OPERATIONS_MAX = 400000,
    COPY_DOCUMENTS_MAX = 300000,
};

#define AMPLE_CACHE_BYTES (1024 * TIB)
#define COPY_BYTES_MAX (400 * MIB)

/* The scenario may be saved anywhere. */
static json_t *path_json(const char *path)
{
    char *absolute = realpath(path, NULL);
    json_t *json = json_string(absolute ? absolute : path);
    free(absolute);
    return json;
}

/* What would make MongoDB refuse the key is left out, to show what the key would be worth. */
static json_t *collection_json(const struct subject *subject, const struct key_pattern *key,
                               int64_t preloaded)
{
    const struct collection_traits *traits = &subject->collection;
    json_t *indexes = json_array();
    for (size_t i = 0; i < subject->index_count; i++) {
        json_array_append_new(indexes, pattern_json(&subject->indexes[i]));
    }
    bool time_series = traits->time_field && subject->release &&
                       !key_refusal_of(key, traits, subject->release).fault;
    return json_pack("{sosososo*so*sI}", "source", path_json(subject->data_path), "shard_key",
                     pattern_json(key), "indexes", indexes, "collated",
                     traits->collated ? json_true() : NULL, "timeseries",
                     time_series ? json_pack("{ssss*}", "timeField", traits->time_field,
                                             "metaField", traits->meta_field)
                                 : NULL,
                     "preloaded", (json_int_t)preloaded);
}

int64_t plan_final_bytes(const struct subject *subject, int64_t loaded_bytes)
{
    return max64(subject->size_bytes, loaded_bytes + subject->size_bytes / LEAST_GROWTH_DIVISOR);
}

static json_t *growth_json(const struct subject *subject, int64_t loaded_bytes)
{
    int64_t bytes = plan_final_bytes(subject, loaded_bytes) - loaded_bytes;
    int64_t documents = subject_documents_in(subject, bytes / subject->scale);
    int64_t in_chunk = subject_documents_in(subject, subject->model_chunk_bytes);
    int64_t seconds = documents * GROWTH_SECONDS_PER_CHUNK / in_chunk;
    int64_t rate =
        max64(1, documents / min64(max64(seconds, GROWTH_SECONDS_MIN), GROWTH_SECONDS_MAX));
    return json_pack("{sssIsIsbsI}", "do", "insert", "documents", (json_int_t)documents, "batch",
                     (json_int_t)min64(1000, 5 * rate), "ordered", false, "rate", (json_int_t)rate);
}

/* A collection that needs shards takes inserts, though logs of slow or sampled operations may show
 * none. And a bulk load in the log must not hide the queries. */
double plan_insert_share(const struct replay *log)
{
    if (log->inserted == log->total) {
        return 1;
    }
    return log->inserted ? fmin((double)log->inserted / (double)log->total, 0.75) : 0.2;
}

static double mean_batch(const struct replay *log)
{
    int64_t batches = (int64_t)log->operation_count - (log->total - log->inserted);
    return batches ? (double)log->inserted / (double)batches : 1;
}

/* The warm-up is a request from each client. Without it, the load would mostly wait for the routers
 * of a large cluster to fetch their tables. Batches go unordered, as ordered ones would favour a
 * key that sends every insert to one shard. Writes that would fail are served, or a key would gain
 * by breaking them. */
static json_t *load_json(const struct subject *subject, bool warm_up)
{
    const struct replay *log = subject->log;
    json_int_t clients = CLIENTS_PER_SHARD * subject->shards;
    json_int_t total =
        warm_up ? clients : max64(LOAD_OPERATIONS_MIN, REQUESTS_PER_CLIENT * clients);
    if (!log) {
        return json_pack("{sssIsI}", "do", "insert", "documents", total, "clients", clients);
    }
    double share = plan_insert_share(log);
    double batched = share * mean_batch(log) * REQUESTS_PER_CLIENT * (double)clients;
    total = warm_up ? total : max64(total, (int64_t)fmin(batched, LOAD_OPERATIONS_MAX));
    return json_pack("{sssosssIsIsbs{sosbsb}}", "do", "replay", "log",
                     path_json(subject->request->log_path), "namespace", log->namespace,
                     "operations", total, "clients", clients, "paced", false, "sample",
                     "insert_share", json_figure(share), "ordered", false, "refusals", false);
}

/* Takes over the collection and the phases. */
static bool make_draft(const struct subject *subject, json_t *collection, json_t *phases,
                       struct draft *draft, struct error *error)
{
    const struct advise_request *request = subject->request;
    /* Enough routers that the shards are what limits the load. */
    json_int_t routers = min64(subject->shards, ROUTERS_MAX);
    *draft = (struct draft){.json = json_pack("{s{sIsI}soso}", "cluster", "shards",
                                              (json_int_t)subject->shards, "routers", routers,
                                              "collection", collection, "phases", phases)};
    if (!draft->json) {
        return error_input(error, "a file's name is not UTF-8; rename it");
    }
    return request->adjust(request->context, draft, error);
}

static bool resize(int64_t chunk_bytes, double cache_bytes, struct draft *draft,
                   struct error *error)
{
    return draft_set(draft, "cluster.chunk_size", quantity_json(&quantity_bytes, chunk_bytes),
                     error) &&
           draft_set(draft, "cluster.hardware.cache",
                     quantity_json(&quantity_bytes, max64(KIB, (int64_t)cache_bytes)), error);
}

/* A log says too little of what stays cached to rank keys by it, so the cache holds everything
 * unless the user gives its size. */
static double trial_cache_bytes(const struct subject *subject, const struct draft *draft)
{
    const json_t *hardware = json_object_get(json_object_get(draft->json, "cluster"), "hardware");
    return json_object_get(hardware, "cache")
               ? (double)subject->cache_bytes / (double)subject->scale
               : (double)AMPLE_CACHE_BYTES;
}

bool plan_trial(const struct subject *subject, const struct key_pattern *key, int64_t loaded_bytes,
                struct draft *draft, struct error *error)
{
    int64_t preloaded =
        loaded_bytes ? subject_documents_in(subject, loaded_bytes / subject->scale) : 0;
    json_t *settle = json_pack("{ssss}", "do", "settle", "limit", "365d");
    json_t *phases = json_pack("[{ss}ooo{ssss}oo]", "do", "shard_collection", json_copy(settle),
                               growth_json(subject, loaded_bytes), settle, "do", "wait", "duration",
                               "20min", load_json(subject, true), load_json(subject, false));
    if (!make_draft(subject, collection_json(subject, key, preloaded), phases, draft, error)) {
        return false;
    }
    if (!subject->release) {
        return true;
    }
    /* A run would take the model's size, or one that was only assumed, for evidence. */
    if (!subject->grown.evident &&
        !draft_set(draft, "collection.source_part", json_string("start"), error)) {
        return false;
    }
    if (subject->scale > 1) {
        json_object_set_new(draft->json, "description",
                            json_sprintf("A model at 1/%" PRId64 " scale of %s in chunks of %s.",
                                         subject->scale,
                                         format_bytes((double)subject->size_bytes).text,
                                         format_bytes((double)subject->chunk_size_bytes).text));
    }
    return resize(subject->model_chunk_bytes, trial_cache_bytes(subject, draft), draft, error);
}

bool plan_copy(const struct subject *subject, const struct key_pattern *key, int64_t loaded_bytes,
               struct draft *draft, struct error *error)
{
    int64_t documents = min64(COPY_DOCUMENTS_MAX, subject_documents_in(subject, COPY_BYTES_MAX));
    json_t *lowest = json_object();
    for (size_t i = 0; i < key->field_count; i++) {
        json_object_set_new(lowest, key->fields[i].name, json_pack("{si}", "$minKey", 1));
    }
    json_t *phases = json_pack("[{ss}{ss}{sssoss}]", "do", "stop_balancer", "do",
                               "shard_collection", "do", "move", "find", lowest, "to", "shard02");
    double bytes = (double)(documents * subject->file.mean_size_bytes);
    /* It starts as a trial, whose phases the user's settings may name. */
    bool ok = plan_trial(subject, key, loaded_bytes, draft, error);
    json_object_set_new(draft->json, "phases", phases);
    json_object_del(draft->json, "expect");
    return ok && draft_set(draft, "collection.preloaded", json_integer(documents), error) &&
           draft_set(draft, "cluster.hardware.variability", json_integer(0), error) &&
           resize(4 * COPY_BYTES_MAX, (double)subject->cache_bytes * bytes / (double)loaded_bytes,
                  draft, error);
}
