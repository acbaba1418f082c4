/* The phase that replays a log. */
#include "study/json/file.h"
#include "study/load/inputs.h"
#include "study/load/loader.h"
#include "study/load/log_sample.h"

/* clang-format off */
const struct section sample_section = {
    "sample",
    "Takes up to 10,000 of a replay's operations evenly from all over the log, and shuffles them.",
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

bool replay_load(struct loader *loader, json_t *json, struct phase_reading *reading)
{
    struct replay_part *part = arena_allocate(loader->arena, 1, sizeof *part);
    if (!collection_find(loader, json, &part->collection)) {
        return false;
    }
    const char *path = loader_file(loader, json, "log");
    const char *namespace = reading->namespace ? reading->namespace : loader->collection->namespace;
    const struct replay *log = path ? inputs_log(loader->inputs, path, namespace,
                                                 loader->reading->source_path, loader->error)
                                    : NULL;
    if (!log) {
        return path && loader_within(loader, "log");
    }
    struct replay *replay = arena_allocate(loader->arena, 1, sizeof *replay);
    *replay = *log;
    replay->span_ns = reading->paced ? log->span_ns : 0;
    struct load_spec *load = &reading->phase.load;
    load->replay = part->log = replay;
    load->parts = part;
    load->part_count = 1;
    if (!load->total && !reading->phase.duration_ns) {
        load->total = log->total;
        json_object_set_new(json, "operations", json_integer(log->total));
    }
    if (log->note) {
        json_array_append_new(loader->loaded->notes, json_text(log->note));
    }
    json_t *sample = json_object_get(json, "sample");
    return !sample || sample_load(loader, sample, load->total, replay) ||
           loader_within(loader, "sample");
}
