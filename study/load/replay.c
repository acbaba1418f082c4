/* The phase that replays a log. */
#include "study/json/file.h"
#include "study/load/inputs.h"
#include "study/load/loader.h"
#include "study/load/log_sample.h"

/* clang-format off */
const struct section sample_section = {
    "sample",
    "Takes up to 10,000 of a replay's operations on one collection evenly from all over the log, "
    "and shuffles them.",
    (const struct param[]){
        {"insert_share", REAL_AT(struct log_sample, insert_share), .min = "0", .max = "1",
         .help = "Inserted documents among the operations; by default as in the log. If the log "
                 "has no inserts, single ones are made up."},
        {"ordered", FLAG_AT(struct log_sample, ordered), .preset = "true",
         .help = "With false, batches go unordered whatever the log says."},
        {"refusals", FLAG_AT(struct log_sample, refusals), .preset = "true",
         .help = "With false, writes that MongoDB would refuse under the key are served all the "
                 "same."},
        {0},
    },
};
/* clang-format on */

static bool sample_load(struct loader *loader, json_t *json, int64_t total, struct replay *replay)
{
    struct log_sample sample = {.insert_share = -1};
    if (!params_read(sample_section.params, json, &sample, loader->error)) {
        return false;
    }
    if (replay->inserted == replay->total && sample.insert_share >= 0 && sample.insert_share < 1) {
        return loader_fail(loader, "insert_share", "the log has nothing but inserts; remove this");
    }
    const struct collection_spec *collection = loader->collection;
    struct keyed_log keyed = {replay, &collection->shard_key, collection,
                              loader->scenario->cluster.release};
    *replay = log_sample_take(&keyed, sample, total ? total : replay->total, loader->arena);
    return true;
}

/* Reads the log for the collections from `*first` on: the one that the phase names, or else all. */
static const struct query_log *log_open(struct loader *loader, json_t *json, const char *namespace,
                                        size_t *first)
{
    size_t count = loader->scenario->collection_count;
    if (json_object_get(json, "collection") || json_object_get(json, "sample") || namespace) {
        if (!collection_find(loader, json, first)) {
            return NULL;
        }
        count = 1;
    }
    struct log_target *targets = arena_allocate(loader->arena, count, sizeof *targets);
    for (size_t i = 0; i < count; i++) {
        const struct collection_reading *target = &loader->readings[*first + i];
        targets[i] = (struct log_target){namespace ? namespace : target->spec->namespace,
                                         target->source_path};
    }
    const char *path = loader_file(loader, json, "log");
    const struct query_log *log =
        path ? inputs_log_parts(loader->inputs, path, targets, count, loader->error) : NULL;
    if (path && !log) {
        loader_within(loader, "log");
    }
    return log;
}

static const struct query_log *trace_open(struct loader *loader, json_t *json, size_t *collection)
{
    struct query_log *log = arena_allocate(loader->arena, 1, sizeof *log);
    log->whole = trace_load(loader, json, collection);
    log->parts = arena_allocate(loader->arena, 1, sizeof *log->parts);
    log->part_count = 1;
    return log->whole ? log : NULL;
}

/* A log is shared between scenarios, so a phase changes only its own copy. */
static struct replay *copy_of(struct loader *loader, const struct replay *log, bool paced)
{
    struct replay *copy = arena_allocate(loader->arena, 1, sizeof *copy);
    *copy = *log;
    copy->span_ns = paced ? log->span_ns : 0;
    return copy;
}

/* Several phases may replay one log. */
static void note_once(json_t *notes, json_t *note)
{
    bool known = false;
    for (size_t i = 0; !known && i < json_array_size(notes); i++) {
        known = json_equal(json_array_get(notes, i), note);
    }
    json_array_append_new(known ? NULL : notes, note); /* which frees it either way */
}

bool replay_load(struct loader *loader, json_t *json, struct phase_reading *reading)
{
    size_t first = 0;
    const struct query_log *log = json_object_get(json, "trace")
                                      ? trace_open(loader, json, &first)
                                      : log_open(loader, json, reading->namespace, &first);
    if (!log) {
        return false;
    }
    struct replay *whole = copy_of(loader, log->whole, reading->paced);
    struct replay_part *parts = arena_allocate(loader->arena, log->part_count, sizeof *parts);
    uint32_t *numbers =
        arena_allocate(loader->arena, loader->scenario->collection_count, sizeof *numbers);
    for (size_t i = 0; i < log->part_count; i++) {
        numbers[first + log->parts[i].collection] = (uint32_t)i + 1;
        parts[i] = (struct replay_part){
            log->part_order ? copy_of(loader, log->parts[i].log, reading->paced) : whole,
            first + log->parts[i].collection};
    }
    struct load_spec *load = &reading->phase.load;
    load->replay = whole;
    load->parts = parts;
    load->part_count = log->part_count;
    load->part_order = log->part_order;
    load->part_numbers = numbers;
    load->request_size = (double)whole->total / (double)whole->operation_count;
    if (!load->total && !reading->phase.duration_ns) {
        load->total = whole->total;
        json_object_set_new(json, "operations", json_integer(whole->total));
    }
    note_once(loader->loaded->notes, json_text(whole->note));
    json_t *sample = json_object_get(json, "sample");
    return !sample || sample_load(loader, sample, load->total, whole) ||
           loader_within(loader, "sample");
}
