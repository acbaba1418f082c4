#include "report/digest.h"

#include "base/numbers.h"
#include "report/collections.h"
#include "report/findings.h"
#include "report/headroom.h"
#include "report/run_tables.h"
#include "study/json/file.h"

#include <math.h>
#include <stdlib.h>

enum {
    SHARD_POINTS_MAX = 60000, /* over all shards of a run */
    COLLECTIONS_SHOWN_MAX = 100,
};

/* The last value of each `stride` points. */
static json_t *thin(const json_t *column, size_t stride)
{
    json_t *thinned = json_array();
    size_t count = json_array_size(column);
    for (size_t i = 0; i < count; i += stride) {
        json_array_append(thinned, json_array_get(column, min64(i + stride, count) - 1));
    }
    return thinned;
}

/* A shard's operations a second, averaged over each `stride` points, and their peak at any one. */
static void add_load(json_t *digest, const json_t *series, const json_t *shard, size_t stride)
{
    const json_t *starts = read_value(series, "start"), *ends = read_value(series, "time");
    const json_t *reads = read_value(shard, "reads"), *writes = read_value(shard, "writes");
    json_t *thinned = json_array();
    size_t count = json_array_size(ends), peak_index = 0;
    double peak = 0;
    for (size_t first = 0; first < count; first += stride) {
        double operations = 0, seconds = 0;
        for (size_t i = first; i < first + stride && i < count; i++) {
            double span = read_number_at(ends, i) - read_number_at(starts, i);
            double load = fmax(0, read_number_at(reads, i) + read_number_at(writes, i));
            peak_index = load > peak ? i : peak_index;
            peak = fmax(peak, load);
            operations += span * load;
            seconds += span;
        }
        json_array_append_new(thinned, json_figure(operations / seconds));
    }
    json_object_set_new(digest, "load", thinned);
    json_object_set_new(digest, "peak", json_figure(peak));
    json_object_set(digest, "peak_at", json_array_get(ends, peak_index));
}

/* `held` names the column that says how much each shard holds. */
static json_t *digest_shard_series(const json_t *series, const char *held)
{
    const json_t *shards = read_value(series, "shards"), *times = read_value(series, "time");
    size_t index, stride = 1 + json_array_size(shards) * json_array_size(times) / SHARD_POINTS_MAX;
    json_t *digests = json_array(), *shard;
    json_array_foreach(shards, index, shard)
    {
        json_t *digest = json_pack("{ssso}", "name", read_text(shard, "name"), "held",
                                   thin(read_value(shard, held), stride));
        add_load(digest, series, shard, stride);
        json_array_append_new(digests, digest);
    }
    return json_pack("{sosssiso}", "time", thin(times, stride), "held", held, "stride", (int)stride,
                     "shards", digests);
}

/* The shards at the end, with their operations over the whole run. */
static json_t *digest_shards(const json_t *phases)
{
    json_t *digests = json_array(), *shard, *phase;
    size_t index, place;
    json_array_foreach(read_value(read_last(phases), "shards"), place, shard)
    {
        double operations = 0, utilization = NAN, disk = NAN;
        json_array_foreach(phases, index, phase)
        {
            const json_t *then = json_array_get(read_value(phase, "shards"), place);
            operations += fmax(0, metric_get(then, M_SHARD_OPERATIONS));
            utilization = fmax(utilization, metric_get(then, M_SHARD_USE));
            disk = fmax(disk, metric_get(then, M_DISK_USE));
        }
        json_t *digest = json_copy(shard);
        json_object_set_new(digest, "operations", json_real(operations));
        json_object_set_new(digest, "utilization", json_figure(utilization));
        json_object_set_new(digest, "disk_utilization", json_figure(disk));
        json_array_append_new(digests, digest);
    }
    return digests;
}

static json_t *digest_key_space(const json_t *space)
{
    if (!space) {
        return NULL;
    }
    struct arena arena = {0};
    json_t *digest = json_copy((json_t *)space), *bins = json_array(), *key;
    size_t index;
    json_array_foreach(read_value(space, "bins"), index, key)
    {
        json_array_append_new(bins, json_string(value_label(&arena, key)));
    }
    json_object_set_new(digest, "bins", bins);
    arena_finish(&arena);
    return digest;
}

json_t *digest_phases(const json_t *run)
{
    static const char *const kept[] = {"number",  "do",         "start",
                                       "elapsed", "collection", "database"};
    json_t *phases = read_numbered_phases(read_value(run, "phases")), *digests = json_array();
    for (size_t index = 0; index < json_array_size(phases); index++) {
        const json_t *phase = json_array_get(phases, index);
        json_t *digest = json_pack("{sO*}", "refused", read_value(phase, "command.refused"));
        for (size_t i = 0; i < COUNT_OF(kept); i++) {
            json_object_set(digest, kept[i], json_object_get(phase, kept[i]));
        }
        json_array_append_new(digests, digest);
    }
    json_decref(phases);
    return digests;
}

json_t *digest_run(const json_t *run)
{
    json_t *series = read_value(run, "series"), *digest = json_object();
    json_object_set_new(digest, "findings", findings_of(run));
    json_object_set(digest, "server", read_value(run, "server"));
    json_object_set_new(digest, "phases", digest_phases(run));
    json_object_set_new(digest, "phases_table", phases_table_of(run, IN_PAGE).rows);
    json_object_set_new(digest, "commands_table", commands_table_of(run).rows);
    json_object_set_new(digest, "collections_table",
                        collections_table_of(run, COLLECTIONS_SHOWN_MAX).rows);
    json_object_set_new(digest, "headroom_table", headroom_table_of(run).rows);
    json_object_set_new(digest, "stacks", holdings_stacks(run));
    json_object_set_new(digest, "shards", digest_shards(read_value(run, "phases")));
    if (series) {
        bool several = json_object_size(read_value(run, "shard_keys")) > 1;
        json_object_set_new(digest, "series", json_copy(series));
        json_object_del(read_value(digest, "series"), "shards");
        json_object_set_new(digest, "shard_series",
                            digest_shard_series(series, several ? "data_bytes" : "documents"));
    }
    json_object_set_new(digest, "key_space", digest_key_space(read_value(run, "key_space")));
    digest_add_log(digest, run);
    /* As text, since JavaScript would round large integers and reorder keys that are numbers. */
    char *scenario =
        json_dumps(read_value(run, "scenario"), JSON_INDENT(2) | JSON_REAL_PRECISION(15));
    json_object_set_new(digest, "scenario", json_string(scenario));
    free(scenario);
    return digest;
}
