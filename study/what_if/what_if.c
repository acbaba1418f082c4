#include "study/load/files.h"
#include "study/load/loader.h"
#include "study/snapshot/twin.h"
#include "study/what_if/parts.h"

/* A load is measured for a few of the monitor's intervals, and a policy gets half an hour of it. */
#define MEASURED_OPERATIONS 1e6
#define BALANCED_OPERATIONS 3e7
enum { MEASURED_SECONDS_MIN = 20, BALANCED_SECONDS_MIN = 300, SECONDS_MAX = 1800 };

static bool has_census(const json_t *scenario)
{
    bool has = json_object_get(json_object_get(scenario, "collection"), "census");
    const char *namespace;
    const json_t *collection;
    json_object_foreach(json_object_get(scenario, "collections"), namespace, collection)
    {
        has |= json_object_get(collection, "census") != NULL;
    }
    return has;
}

static bool is_load(const json_t *phase)
{
    bool is = false;
    for (enum phase_kind kind = 0; kind <= PHASE_REPLAY; kind++) {
        is |= phase_does(phase, kind);
    }
    return is;
}

static json_t *replay_json(const char *log, struct error *error)
{
    struct arena arena = {0};
    const char *path = file_locate(log, NULL, &arena, error);
    json_t *phase = path ? json_pack("{ssss}", "do", "replay", "log", path) : NULL;
    if (path && !phase) {
        error_input(error, "the file's name is not UTF-8; rename it");
    }
    arena_finish(&arena);
    if (!phase) {
        error_prepend_key(error, "--replay");
    }
    return phase;
}

/* Loads the scenario, and with it the log, to learn what the questions are about. */
static bool read_start(struct what_if *what_if, const struct draft *draft, struct error *error)
{
    const struct questions *questions = what_if->questions;
    struct draft probe = draft_copy(draft);
    json_t *phases = json_object_get(probe.json, "phases"), *own = NULL;
    json_object_del(probe.json, "sweep");
    json_object_del(probe.json, "repeat");
    what_if->opening = what_if->is_twin ? json_array() : json_deep_copy(phases);
    size_t last = json_array_size(phases) - 1;
    if (questions->log) {
        own = replay_json(questions->log, error);
        json_array_append_new(phases, json_deep_copy(own));
    } else if (questions->p99_ms > 0 && is_load(json_array_get(phases, last))) {
        own = json_deep_copy(json_array_get(phases, last));
        json_array_remove(what_if->opening, last);
    }
    bool valid = (own || !questions->log) &&
                 scenario_load(&probe, what_if->inputs, &what_if->start, error) &&
                 ((!own && questions->p99_ms == 0) || traffic_choose(what_if, own, error));
    json_decref(own);
    draft_finish(&probe);
    return valid;
}

static void assume_indexes(const struct what_if *what_if, struct draft *draft)
{
    const struct scenario *start = &what_if->start.scenario;
    const struct load_spec *load = &start->phases[start->phase_count - 1].load;
    bool assumed = false;
    for (size_t i = 0; i < load->part_count; i++) {
        const char *namespace = start->collections[load->parts[i].collection].namespace;
        json_t *collection =
            namespace ? json_object_get(json_object_get(draft->json, "collections"), namespace)
                      : json_object_get(draft->json, "collection");
        assumed |= twin_assume_indexes(collection, load->parts[i].log);
    }
    if (assumed) {
        json_array_append_new(what_if->notes,
                              json_string("Where the twin knows no indexes, those that the log's "
                                          "filters need are assumed."));
    }
}

/* The log's load before and after, with the balancer held still, and between them at work. */
static bool write_replay(struct script *script, struct error *error)
{
    const struct what_if *what_if = script->what_if;
    json_t *measure =
        traffic_phase(what_if, MEASURED_OPERATIONS, MEASURED_SECONDS_MIN, SECONDS_MAX);
    json_t *stop = json_pack("{ss}", "do", "stop_balancer");
    script_add(script, json_copy(stop));
    script_add(script, json_copy(measure));
    script_add(script, json_pack("{ss}", "do", "start_balancer"));
    bool valid = script_add_changes(script, error);
    script_add(script,
               traffic_phase(what_if, BALANCED_OPERATIONS, BALANCED_SECONDS_MIN, SECONDS_MAX));
    script_add(script, stop);
    script_add(script, json_pack("{ssss}", "do", "wait", "duration", "1d"));
    script_add(script, measure);
    return valid;
}

static bool write_phases(const struct what_if *what_if, struct draft *draft, struct error *error)
{
    struct script script = script_start(what_if);
    bool valid = true;
    if (what_if->questions->log) {
        valid = write_replay(&script, error);
    } else {
        script_start_balancer(&script);
        valid = script_add_changes(&script, error);
        if (what_if->questions->change_count == 0) {
            script_settle(&script);
        }
    }
    json_object_set_new(draft->json, "phases", script_end(&script));
    return valid;
}

bool what_if_init(struct what_if *what_if, const struct questions *questions, struct draft *draft,
                  struct error *error)
{
    *what_if = (struct what_if){.questions = questions,
                                .inputs = inputs_create(),
                                .notes = json_array(),
                                .is_twin = has_census(draft->json)};
    if (!read_start(what_if, draft, error)) {
        return false;
    }
    if (what_if->is_twin && questions->log) {
        assume_indexes(what_if, draft);
    }
    if (what_if->start.scenario.cluster.balancer_stopped) {
        json_array_append_new(what_if->notes,
                              json_string("The cluster's balancer is stopped, and is taken to be "
                                          "started first."));
    }
    return (questions->p99_ms > 0 ? sizing_prepare : write_phases)(what_if, draft, error);
}

void what_if_finish(struct what_if *what_if)
{
    loaded_scenario_finish(&what_if->start);
    inputs_destroy(what_if->inputs);
    json_decref(what_if->opening);
    json_decref(what_if->load);
    json_decref(what_if->notes);
}
