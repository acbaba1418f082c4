#include "study/snapshot/hot_range.h"

#include "base/format.h"
#include "base/numbers.h"
#include "models/result.h"
#include "study/json/file.h"
#include "study/load/inputs.h"
#include "study/snapshot/twin.h"

#include <math.h>
#include <stdlib.h>

/* The busiest shard is hot from this multiple of an even load, if chance cannot explain that. */
#define HOT_SHARD 1.3
#define HOT_BIN 1.5
enum { DEVIATIONS = 4, CLIENTS = 16, CURE_RATE = 100 };

/* Copies of the twin's collections that the log reaches, with indexes for it; NULL on failure. */
static json_t *collections_in(const struct twin_place *place, const char *log, struct arena *arena,
                              struct error *error)
{
    json_t *all = json_object_get(place->twin, "collections");
    struct log_target *targets = arena_allocate(arena, json_object_size(all), sizeof *targets);
    size_t count = 0;
    for (void *entry = json_object_iter(all); entry; entry = json_object_iter_next(all, entry)) {
        targets[count++].namespace = json_object_iter_key(entry);
    }
    const struct query_log *read = inputs_log_parts(place->inputs, log, targets, count, error);
    json_t *reached = read ? json_object() : NULL;
    for (size_t i = 0; read && i < read->part_count; i++) {
        const char *namespace = targets[read->parts[i].collection].namespace;
        json_t *collection = json_deep_copy(json_object_get(all, namespace));
        twin_assume_indexes(collection, read->parts[i].log);
        json_object_set_new(reached, namespace, collection);
    }
    return reached;
}

/* One pass over the log while no chunk moves. */
static json_t *replay_once(const struct twin_place *place, json_t *collections, const char *log,
                           bool trim, struct error *error)
{
    json_t *scenario = cure_scenario(place->twin, collections);
    json_object_set_new(json_object_get(scenario, "cluster"), "balancer_stopped", json_true());
    json_object_set_new(scenario, "phases",
                        json_pack("[{sssosbsi}]", "do", "replay", "log", json_text(log), "paced",
                                  false, "clients", CLIENTS));
    json_t *result = twin_run(place, scenario, trim, error);
    json_decref(scenario);
    return result;
}

static double sum_of(const double *figures, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        sum += figures[i];
    }
    return sum;
}

static const char *bin_key(const json_t *bins, size_t bin, struct arena *arena)
{
    char *text = json_dumps(json_array_get(bins, bin), JSON_PRINT_FLAGS);
    const char *kept = arena_format(arena, "%s", text ? text : "the end");
    free(text);
    return kept;
}

/* The busiest run of busy bins, as a sentence; empty if the load lies evenly over the keys. */
static const char *describe_range(const json_t *space, struct arena *arena)
{
    double loads[KEY_SPACE_BINS] = {0};
    const json_t *frames = json_object_get(space, "frames");
    for (size_t i = 0; i < json_array_size(frames); i++) {
        const json_t *frame = json_array_get(frames, i);
        double seconds = json_figure_at(frame, "time") - json_figure_at(frame, "start");
        for (size_t bin = 0; bin < KEY_SPACE_BINS; bin++) {
            loads[bin] +=
                seconds * json_number_value(json_array_get(json_object_get(frame, "load"), bin));
        }
    }
    double total = sum_of(loads, KEY_SPACE_BINS), most = 0;
    size_t first = 0, end = 0;
    for (size_t from = 0, to = 1; to <= KEY_SPACE_BINS; to++) {
        from = loads[to - 1] > HOT_BIN * total / KEY_SPACE_BINS ? from : to;
        if (sum_of(loads + from, to - from) > most) {
            most = sum_of(loads + (first = from), (end = to) - from);
        }
    }
    const json_t *bins = json_object_get(space, "bins");
    return most > 0
               ? arena_format(
                     arena,
                     " Its busiest keys run from about %s to %s, and have %.0f%% of its documents.",
                     bin_key(bins, first, arena), bin_key(bins, end, arena),
                     100 * (double)(end - first) / KEY_SPACE_BINS)
               : "";
}

static bool prescribe(const struct cause *cause, const struct twin_place *place, const char *log,
                      struct arena *arena, struct cure *cure, struct error *error)
{
    if (!cause->largest->sharded) {
        cure->advice = "It is unsharded, so shard it, on a key from `shardsim advise --queries`.";
        return true;
    }
    json_t *wanted = json_pack("{sn}", cause->largest->namespace);
    json_t *result = replay_once(place, wanted, log, false, error);
    json_decref(wanted);
    if (!result) {
        return false;
    }
    cure->finding = arena_format(arena, "%s%s", cure->finding,
                                 describe_range(json_object_get(result, "key_space"), arena));
    json_decref(result);
    cure->advice =
        "MongoDB's balancer does not look at load. Split the range and spread it, as the "
        "policy `dicer` does; `shardsim run` of the scenario below with --out writes its moves "
        "as a script.";
    cure->trial = "Serving the log, that policy";
    cure->scenario = cure_scenario(place->twin, cause->members);
    /* The log is served slowly, to be quick to simulate, and `adaptive` leaves idle shards alone.
     */
    json_object_set_new(cure->scenario, "balancer", json_pack("{ss}", "policy", "dicer"));
    json_object_set_new(cure->scenario, "phases", json_array());
    for (const char *const *duration = (const char *const[]){"1h", "5min", NULL}; *duration;
         duration++) {
        json_array_append_new(json_object_get(cure->scenario, "phases"),
                              json_pack("{sssosssisi}", "do", "replay", "log", json_text(log),
                                        "duration", *duration, "rate", CURE_RATE, "clients",
                                        CLIENTS));
    }
    return true;
}

static bool diagnose(struct causes *causes, const struct twin_place *place, const char *log,
                     json_t *reached, struct cure *cure, struct error *error)
{
    struct snapshot *snapshot = causes->snapshot;
    struct arena *arena = &snapshot->arena;
    struct cause *cause = &causes->each[CAUSE_HOT_RANGE];
    json_t *result = replay_once(place, reached, log, true, error);
    if (!result) {
        return false;
    }
    const json_t *phase = json_array_get(json_object_get(result, "phases"), 0);
    double *loads = shard_figures(phase, M_SHARD_OPERATIONS, snapshot->shard_count, arena);
    double total = sum_of(loads, snapshot->shard_count), even = total / (double)causes->serving;
    cause->shard = fullest_shard(snapshot, loads);
    const char *namespace;
    json_t *own;
    json_object_foreach(json_object_get(phase, "collections"), namespace, own)
    {
        double *own_loads = shard_figures(own, M_SHARD_OPERATIONS, snapshot->shard_count, arena);
        cause_add(causes, CAUSE_HOT_RANGE, snapshot_collection(snapshot, namespace),
                  own_loads[cause->shard] -
                      sum_of(own_loads, snapshot->shard_count) / (double)causes->serving);
    }
    json_decref(result);
    /* It ranks as the same excess of data would. */
    cause->weight = excess_of(snapshot, loads) / fmax(1, total) * causes->total_bytes;
    cause->bytes = NAN;
    cause->named = loads[cause->shard] > fmax(HOT_SHARD * even, even + DEVIATIONS * sqrt(even));
    const char *busiest =
        arena_format(arena, "%s gets %.0f%% of the log's operations, where an even share is %.0f%%",
                     snapshot->shards[cause->shard].name,
                     100 * loads[cause->shard] / fmax(1, total), 100 / (double)causes->serving);
    if (!cause->named) {
        snapshot_note(snapshot, "The log shows no hot range: at most, %s.", busiest);
        return true;
    }
    cure->finding =
        arena_format(arena, "A hot range: %s, mostly in %s.", busiest, cause->largest->namespace);
    return prescribe(cause, place, log, arena, cure, error);
}

bool hot_range_find(struct causes *causes, const struct twin_place *place, const char *log,
                    struct cure *cure, struct error *error)
{
    json_t *reached = collections_in(place, log, &causes->snapshot->arena, error);
    bool done = reached && diagnose(causes, place, log, reached, cure, error);
    json_object_update_existing(json_object_get(cure->scenario, "collections"), reached);
    json_decref(reached);
    return done;
}
