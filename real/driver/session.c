#include "real/driver/session.h"

#include "data/source.h"
#include "models/documents/generated.h"

#include <math.h>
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
        .thrashing = NAN,
        .converge_ns = NAN,
        .router_utilization = NAN,
        .config_utilization = NAN,
        .client_utilization = NAN,
    };
}

bool session_init(struct session *session, const struct real_run *run, struct error *error)
{
    const struct scenario *scenario = run->scenario;
    struct result *result = run->result;
    result->key_sampling = 1;
    result->collections = arena_allocate(&result->arena, 1, sizeof *result->collections);
    result->collections[0].spec = &scenario->collections[0];
    result->phases = arena_allocate(&result->arena, scenario->phase_count, sizeof *result->phases);
    for (size_t i = 0; i < scenario->phase_count; i++) {
        result->phases[i] = unknown_phase();
    }
    const struct documents *documents =
        documents_of(scenario, &scenario->collections[0], &result->arena, error);
    if (!documents) {
        return false;
    }
    size_t size = (size_t)documents->mean_size_bytes;
    session->target = (struct target){
        .write_concern = scenario->cluster.write_concern,
        .documents = documents,
        .padding = memset(arena_allocate(&result->arena, size, 1), 'x', size),
    };
    shard_key_init(&session->shard_key, scenario, &scenario->collections[0], documents);
    population_init(&session->population, scenario, &scenario->collections[0], documents,
                    &session->shard_key);
    return !run->source_path ||
           ((session->target.source = source_cursor_open(run->source_path, error)) &&
            source_cursor_sort(session->target.source, documents, error));
}

void session_finish(struct session *session)
{
    if (session->target.source) {
        source_cursor_close(session->target.source);
    }
    if (session->target.documents) {
        population_finish(&session->population);
        shard_key_finish(&session->shard_key);
    }
}

bool error_in_phase(struct error *error, size_t phase)
{
    error_prepend_index(error, phase);
    return error_prepend_key(error, "phases");
}

void report_phase(const struct real_run *run, size_t phase, int64_t now_ns)
{
    if (run->progress) {
        run->progress->report(run->progress->context, phase, NAN, now_ns);
    }
}
