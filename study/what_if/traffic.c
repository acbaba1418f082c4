/* The load that a what-if puts on the cluster. */
#include "base/format.h"
#include "base/numbers.h"
#include "models/replay_log.h"
#include "study/json/file.h"
#include "study/what_if/parts.h"

#include <math.h>

enum { CLIENTS_MIN = 64, CLIENTS_MOST = 100000 };

/* Clients enough that requests wait for the cluster and not for them, unless it is far too slow. */
#define SLOW_REQUEST_SECONDS 0.05

static const struct {
    const char *kind;
    double assumed_share;
} kinds[] = {{"query", 0.7}, {"update", 0.2}, {"insert", 0.1}, {"delete", 0}};

static json_t *key_fields_json(const struct collection_spec *collection)
{
    json_t *fields = json_array();
    for (size_t i = 0; i < collection->shard_key.field_count; i++) {
        json_array_append_new(fields, json_string(collection->shard_key.fields[i].name));
    }
    return fields;
}

/* Adds each collection's operations, and returns the sum of their weights. */
static double add_operations(const struct what_if *what_if, bool measured, json_t *operations)
{
    const struct scenario *start = &what_if->start.scenario;
    const json_t *scenario = what_if->start.resolved;
    double total = 0;
    for (size_t i = 0; i < start->collection_count; i++) {
        const struct collection_spec *collection = &start->collections[i];
        const json_t *json =
            collection->namespace
                ? json_object_get(json_object_get(scenario, "collections"), collection->namespace)
                : json_object_get(scenario, "collection");
        for (size_t k = 0; k < COUNT_OF(kinds) && collection->preloaded_documents; k++) {
            double weight = measured
                                ? json_figure_at(json_object_get(json, "measured"), kinds[k].kind)
                                : kinds[k].assumed_share * (double)collection->preloaded_documents;
            if (weight > 0) {
                total += weight;
                json_array_append_new(operations, json_pack("{ssss*soso*}", "do", kinds[k].kind,
                                                            "collection", collection->namespace,
                                                            "share", json_figure(weight), "match",
                                                            strcmp(kinds[k].kind, "insert")
                                                                ? key_fields_json(collection)
                                                                : NULL));
            }
        }
    }
    return total;
}

static void note(struct what_if *what_if, const char *sentence)
{
    json_array_append_new(what_if->notes, json_string(sentence));
}

/* Returns the load's own rate, or 0. */
static double describe_mix(struct what_if *what_if)
{
    json_t *operations = json_array();
    double rate = add_operations(what_if, true, operations);
    if (rate > 0) {
        note(what_if, "The load has the measured mix of reads and writes. Each is assumed to find "
                      "one document by its shard key, any as likely as another; --replay LOG uses "
                      "your own operations.");
    } else {
        add_operations(what_if, false, operations);
        note(what_if, "No load was measured, so one is assumed: 70% reads, 20% updates and 10% "
                      "inserts, each of one document by its shard key, any as likely as another. "
                      "--replay LOG uses your own operations.");
    }
    what_if->load = json_pack("{ssssso}", "do", "mix", "arrivals", "poisson", "of", operations);
    return rate;
}

bool traffic_choose(struct what_if *what_if, const json_t *own, struct error *error)
{
    const struct questions *questions = what_if->questions;
    const struct scenario *start = &what_if->start.scenario;
    double rate;
    if (own) {
        const struct load_spec *load = &start->phases[start->phase_count - 1].load;
        what_if->load = json_deep_copy(own);
        json_object_del(what_if->load, "operations");
        json_object_del(what_if->load, "documents");
        rate = load->rate == 0 && load->replay && load->replay->span_ns
                   ? (double)load->replay->total * SECOND_NS / (double)load->replay->span_ns
                   : load->rate;
    } else {
        rate = describe_mix(what_if);
    }
    rate = questions->rate > 0 ? questions->rate : rate;
    double clients = rate * fmax(SLOW_REQUEST_SECONDS, 4 * questions->p99_ms / 1000);
    json_object_set_new(what_if->load, "rate", json_figure(rate));
    json_object_set_new(what_if->load, "clients",
                        json_integer(llround(fmin(fmax(clients, CLIENTS_MIN), CLIENTS_MOST))));
    return rate > 0 ||
           error_input(error, "nothing says how many operations come a second; give --rate");
}

json_t *traffic_phase(const struct what_if *what_if, double operations, double least_seconds,
                      double most_seconds)
{
    json_t *phase = json_deep_copy(what_if->load);
    double seconds =
        fmin(fmax(operations / json_figure_at(phase, "rate"), least_seconds), most_seconds);
    json_object_set_new(phase, "duration", json_sprintf("%.0fs", ceil(seconds)));
    json_object_set_new(phase, "warmup", json_sprintf("%.0fms", 200 * fmin(seconds, 10)));
    return phase;
}
