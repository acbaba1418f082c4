#include "real/driver/session.h"

#include "base/numbers.h"
#include "data/source.h"
#include "models/documents/generated.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static struct result_phase unknown_phase(void)
{
    const struct result_latency unknown = {NAN, NAN, NAN, NAN};
    return (struct result_phase){
        .throughput = NAN,
        .latency = unknown,
        .read_latency = unknown,
        .write_latency = unknown,
        .load_imbalance = NAN,
        .load_floor = NAN,
        .size_imbalance = NAN,
        .disk_fill = NAN,
        .thrashing = NAN,
        .converge_ns = NAN,
        .router_utilization = NAN,
        .config_utilization = NAN,
        .client_utilization = NAN,
    };
}

static int64_t largest_growth(const struct scenario *scenario)
{
    int64_t bytes = 0;
    for (size_t i = 0; i < scenario_phase_total(scenario); i++) {
        const struct phase_spec *phase = &scenario->phases[i];
        bytes = max64(bytes, phase->grow_bytes);
        for (size_t k = 0; k < phase->load.operation_count; k++) {
            bytes = max64(bytes, phase->load.operations[k].grow_bytes);
        }
    }
    return bytes;
}

static bool add_collection(struct session *session, const struct real_run *run,
                           const struct collection_spec *spec, struct error *error)
{
    struct arena *arena = &run->result->arena;
    const struct documents *documents = documents_of(run->scenario, spec, arena, error);
    if (!documents) {
        return false;
    }
    const char *namespace = spec->namespace ? spec->namespace : "sim.docs";
    int dot = (int)strcspn(namespace, ".");
    size_t number = session->target.collection_count++;
    struct target_collection *collection = &session->target.collections[number];
    *collection = (struct target_collection){
        .database = arena_format(arena, "%.*s", dot, namespace),
        .name = namespace + dot + 1,
        .namespace = namespace,
        .spec = spec,
        .documents = documents,
    };
    run->result->collections[number].spec = spec;
    shard_key_init(&session->shard_keys[number], run->scenario, spec, documents);
    population_init(&session->target.populations[number], run->scenario, spec, documents,
                    &session->shard_keys[number]);
    return !spec->source ||
           ((collection->source = source_cursor_open(run->source_paths[number], error)) &&
            source_cursor_sort(collection->source, documents, error));
}

bool session_init(struct session *session, const struct real_run *run, struct error *error)
{
    const struct scenario *scenario = run->scenario;
    struct result *result = run->result;
    struct arena *arena = &result->arena;
    struct target *target = &session->target;
    size_t count = scenario->collection_count;
    result->key_sampling = 1;
    result->collections = arena_allocate(arena, count, sizeof *result->collections);
    result->phases = arena_allocate(arena, scenario_phase_total(scenario), sizeof *result->phases);
    for (size_t i = 0; i < scenario_phase_total(scenario); i++) {
        result->phases[i] = unknown_phase();
    }
    session->shard_keys = arena_allocate(arena, count, sizeof *session->shard_keys);
    *target = (struct target){
        .write_concern = scenario->cluster.write_concern,
        .collections = arena_allocate(arena, count, sizeof *target->collections),
        .populations = arena_allocate(arena, count, sizeof *target->populations),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .ended = PTHREAD_COND_INITIALIZER,
    };
    int64_t padding_bytes = largest_growth(scenario);
    for (size_t i = 0; i < count; i++) {
        if (!add_collection(session, run, &scenario->collections[i], error)) {
            return false;
        }
        padding_bytes = max64(padding_bytes, target->collections[i].documents->mean_size_bytes);
    }
    target->padding =
        memset(arena_allocate(arena, (size_t)padding_bytes + 1, 1), 'x', (size_t)padding_bytes);
    return true;
}

void session_finish(struct session *session)
{
    struct target *target = &session->target;
    for (size_t i = 0; i < target->collection_count; i++) {
        if (target->collections[i].source) {
            source_cursor_close(target->collections[i].source);
        }
        population_finish(&target->populations[i]);
        shard_key_finish(&session->shard_keys[i]);
    }
}

void session_rekey(struct session *session, const struct scenario *scenario,
                   const struct collection_spec *spec)
{
    struct population *population = &session->target.populations[spec->number];
    struct shard_key *key = &session->shard_keys[spec->number];
    shard_key_finish(key);
    shard_key_init(key, scenario, spec, population->documents);
    population_rekey(population, spec, key);
}

void report_phase(const struct real_run *run, size_t phase, int64_t now_ns)
{
    if (run->progress) {
        run->progress->report(run->progress->context, phase, NAN, now_ns);
    }
}
