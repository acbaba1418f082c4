#include "study/advise/plan.h"

#include "base/format.h"
#include "base/numbers.h"
#include "models/key_rules.h"
#include "study/load/quantity.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    GROWTH_SECONDS_PER_CHUNK = 60,
    GROWTH_SECONDS_MAX = 12 * 3600,
    CLIENTS_PER_SHARD = 16,
    LOAD_OPERATIONS_MIN = 40000,
    LOAD_OPERATIONS_MAX = 400000,
    INDEXES_MAX = 64,
};

/* The scenario may be saved anywhere. */
static json_t *path_json(const char *path)
{
    char *absolute = realpath(path, NULL);
    json_t *json = json_string(absolute ? absolute : path);
    free(absolute);
    return json;
}

/* An index that forbids the key is kept, but not as a unique one. */
static json_t *indexes_json(const struct subject *subject)
{
    json_t *list = json_array();
    for (size_t i = 0; i < subject->index_count && i < INDEXES_MAX; i++) {
        const struct key_pattern *index = &subject->indexes[i];
        json_t *fields = pattern_json(index);
        json_array_append_new(list, fields);
    }
    return list;
}

static json_t *growth_json(const struct subject *subject)
{
    int64_t documents = subject_documents_in(subject, subject->size_bytes / subject->scale);
    int64_t in_chunk = subject_documents_in(subject, subject->model_chunk_bytes);
    int64_t rate =
        max64(1, max64(in_chunk / GROWTH_SECONDS_PER_CHUNK, documents / GROWTH_SECONDS_MAX));
    return json_pack("{sssIsIsbsI}", "do", "insert", "documents", (json_int_t)documents, "batch",
                     (json_int_t)min64(1000, 5 * rate), "ordered", false, "rate", (json_int_t)rate);
}

/* The warm-up is a request from each client. Without it, the load would mostly wait for the routers
 * of a large cluster to fetch their tables. */
static json_t *load_json(const struct subject *subject, bool warm_up)
{
    const struct advise_request *request = subject->request;
    json_int_t clients = CLIENTS_PER_SHARD * subject->shards;
    json_int_t total = max64(LOAD_OPERATIONS_MIN, 20 * clients);
    total = subject->log ? max64(total, min64(subject->log->total, LOAD_OPERATIONS_MAX)) : total;
    total = warm_up ? clients : total;
    if (!subject->log) {
        return json_pack("{sssIsI}", "do", "insert", "documents", total, "clients", clients);
    }
    return json_pack("{sssoss*sIsIsb}", "do", "replay", "log", path_json(request->log_path),
                     "namespace", request->namespace, "operations", total, "clients", clients,
                     "paced", false);
}

static bool shrink_chunks(const struct subject *subject, struct draft *draft, struct error *error)
{
    if (subject->scale == 1) {
        return true;
    }
    json_object_set_new(draft->json, "description",
                        json_sprintf("A model at 1/%" PRId64 " scale of %s in chunks of %s.",
                                     subject->scale, format_bytes((double)subject->size_bytes).text,
                                     format_bytes((double)subject->chunk_size_bytes).text));
    return draft_set(draft, "cluster.chunk_size",
                     quantity_json(&quantity_bytes, subject->model_chunk_bytes), error);
}

bool plan_draft(const struct subject *subject, const struct key_pattern *key, struct draft *draft,
                struct error *error)
{
    const struct advise_request *request = subject->request;
    /* Enough routers that the shards are what limits the load. */
    json_int_t routers = min64(subject->shards, ROUTERS_MAX);
    *draft = (struct draft){
        .json = json_pack("{s{sIsI}s{sososo}s[o{ss}oo]}", "cluster", "shards",
                          (json_int_t)subject->shards, "routers", routers, "collection", "source",
                          path_json(request->data_path), "shard_key", pattern_json(key), "indexes",
                          indexes_json(subject), "phases", growth_json(subject), "do", "settle",
                          load_json(subject, true), load_json(subject, false))};
    if (!draft->json) {
        return error_input(error, "a file's name is not UTF-8; rename it");
    }
    return request->adjust(request->context, draft, error) && shrink_chunks(subject, draft, error);
}
