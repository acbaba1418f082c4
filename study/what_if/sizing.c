/* The fewest shards for a rate and a p99, as a search over the number of shards. */
#include "base/format.h"
#include "base/numbers.h"
#include "study/json/file.h"
#include "study/what_if/parts.h"

#include <inttypes.h>

#define SHARDS "shards"
#define LAST_PHASE "phases.-1"
#define OPERATIONS 400000.0 /* enough to know a p99 to a few percent */
#define RATE_KEPT 0.95

enum { MOST_SHARDS_MIN = 128, MOST_SHARDS_FACTOR = 4 };

/* A cluster that is given only by its count of shards starts at each size. Any other gets there by
 * adding or draining, as a real one would. */
static bool starts_at_any_size(const struct what_if *what_if)
{
    const struct scenario *start = &what_if->start.scenario;
    bool open = start->cluster.shard_total == start->cluster.shard_count &&
                json_is_number(
                    json_object_get(json_object_get(what_if->start.resolved, "cluster"), "shards"));
    for (size_t i = 0; i < start->collection_count; i++) {
        open &= start->collections[i].chunk_count == 0;
    }
    return open;
}

static bool shape(const void *context, struct draft *draft, const json_t *parameters,
                  struct error *error)
{
    const struct what_if *what_if = context;
    json_t *shards = json_object_get(parameters, SHARDS);
    struct script script = script_start(what_if);
    int64_t more = json_integer_value(shards) - script.serving;
    script_start_balancer(&script);
    if (starts_at_any_size(what_if)) {
        json_object_set_new(json_object_get(draft->json, "cluster"), "shards", json_copy(shards));
    } else {
        script_add_shards(&script, more);
        script_drain_some(&script, -more);
    }
    script_settle(&script);
    bool valid = script_add_changes(&script, error);
    if (json_object_get(json_array_get(script.phases, json_array_size(script.phases) - 1),
                        "duration")) {
        script_settle(&script); /* after a grow */
    }
    /* A shard that cannot be drained would go on serving, and count for nothing. */
    json_object_set_new(json_array_get(json_object_get(draft->json, "expect"), 0), "min",
                        json_integer(more < 0));
    /* The question is about the cluster at rest, when its orphans are gone. */
    int64_t delay_ns = what_if->start.scenario.cluster.orphan_cleanup_delay_ns;
    script_add(&script,
               json_pack("{ssso}", "do", "wait", "duration",
                         json_sprintf("%" PRId64 "s", (delay_ns + 7 * DAY_NS) / SECOND_NS)));
    script_add(&script, traffic_phase(what_if, OPERATIONS, 2, 3600));
    json_object_set_new(draft->json, "phases", script_end(&script));
    return valid;
}

static void expect(json_t *expectations, const char *figure, const char *bound, double value)
{
    json_array_append_new(expectations,
                          json_pack("{soso}", "path", json_sprintf(LAST_PHASE ".%s", figure), bound,
                                    json_figure(value)));
}

bool sizing_prepare(const struct what_if *what_if, struct draft *draft, struct error *error)
{
    json_t *expectations = json_pack("[{ss}]", "path", "phases.-3.settled");
    expect(expectations, "latency_ms.p99", "max", what_if->questions->p99_ms);
    expect(expectations, "throughput", "min", RATE_KEPT * json_figure_at(what_if->load, "rate"));
    const struct cluster_spec *cluster = &what_if->start.scenario.cluster;
    if (cluster->shards->hardware->disk_bytes > 0) {
        expect(expectations, "disk_fill", "max", 1);
    }
    size_t index;
    json_t *own;
    json_array_foreach(json_object_get(draft->json, "expect"), index, own)
    {
        const char *path = json_string_value(json_object_get(own, "path"));
        if (strncmp(path, LAST_PHASE, strlen(LAST_PHASE)) == 0) {
            json_array_append(expectations, own);
        } else {
            json_array_append_new(
                what_if->notes,
                json_sprintf("The scenario's bound on %s is left out, as only those "
                             "on " LAST_PHASE ", the load, are kept.",
                             path));
        }
    }
    json_object_set_new(draft->json, "expect", expectations);
    if (!json_object_get(draft->json, "cluster")) {
        json_object_set_new(draft->json, "cluster", json_object());
    }
    json_t *present = json_pack("{sI}", SHARDS, (json_int_t)cluster->shard_count);
    bool valid = shape(what_if, draft, present, error);
    json_decref(present);
    return valid;
}

json_t *what_if_size(const struct what_if *what_if, struct search_request request,
                     struct error *error)
{
    int64_t most = MOST_SHARDS_FACTOR * what_if->start.scenario.cluster.shard_total;
    char range[32];
    snprintf(range, sizeof range, SHARDS "=1..%" PRId64,
             min64(max64(most, MOST_SHARDS_MIN), SHARDS_MAX / 2));
    request.ranges = &(char *){range};
    request.range_count = 1;
    request.goal = SHARDS;
    request.inputs = what_if->inputs;
    request.shape = shape;
    request.context = what_if;
    json_t *result = search_run(&request, error);
    if (result) {
        json_object_set(result, "findings", what_if->notes);
    }
    return result;
}

const char *what_if_size_answer(const struct what_if *what_if, const json_t *search,
                                struct arena *arena)
{
    const char *goal =
        arena_format(arena, "%s operations a second with a p99 within %s",
                     format_count(json_figure_at(what_if->load, "rate")).text,
                     format_duration(what_if->questions->p99_ms * MILLISECOND_NS).text);
    double shards = json_figure_at(json_object_get(search, "best"), "value");
    return shards > 0
               ? arena_format(arena,
                              "It takes %.0f shard%s to serve %s. The cluster has %" PRId64 " now.",
                              shards, shards > 1 ? "s" : "", goal,
                              (int64_t)what_if->start.scenario.cluster.shard_count)
               : arena_format(arena, "No number of shards that was tried serves %s.", goal);
}
