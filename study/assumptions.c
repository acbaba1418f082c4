#include "study/assumptions.h"

#include "base/format.h"
#include "base/numbers.h"
#include "study/hardware.h"
#include "study/json/file.h"

#include <math.h>

/* From these on, the cache and the disk have a say in the figures. */
#define MISS_RATIO_MIN 0.01
#define DISK_USE_MIN 0.1

enum part { PART_COSTS, PART_CORES, PART_CACHE, PART_DISK, PARTS };

/* A part is assumed if all its keys are. */
static const char *const part_keys[PARTS][4] = {
    [PART_COSTS] = {"read_request", "write_request"},
    [PART_CORES] = {"shard_cores", "shared_cores", "shard_cpu"},
    [PART_CACHE] = {"cache", "file_cache"},
    [PART_DISK] = {"disk_read", "disk_queue", "disk_iops", "disk_bandwidth"},
};

static bool is_shipped(enum part part, const struct hardware *own, const struct hardware *shipped,
                       size_t shipped_count)
{
    for (size_t i = 0; i < shipped_count; i++) {
        bool same = true;
        for (size_t k = 0; k < COUNT_OF(*part_keys) && part_keys[part][k]; k++) {
            const struct param *param = params_find(hardware_params, part_keys[part][k]);
            same &= !param || !hardware_differs(param, own, &shipped[i]);
        }
        if (same) {
            return true;
        }
    }
    return false;
}

static const char *describe(struct arena *arena, enum part part, const struct hardware *hardware)
{
    switch (part) {
    case PART_COSTS:
        return "the costs of another machine";
    case PART_CORES:
        return hardware->shared_cores > 0
                   ? arena_format(arena, "one host of %.0f cores", hardware->shared_cores)
                   : arena_format(arena, "%.0f cores for a shard", hardware->shard_cores);
    case PART_CACHE:
        return arena_format(arena, "%s of cache", format_bytes(hardware->cache_bytes).text);
    default:
        return arena_format(
            arena, "a disk that allows %s reads and %s a second",
            format_count(1e9 * hardware->disk_queue / fmax(1, hardware->disk_read_ns)).text,
            format_bytes(hardware->disk_bytes_per_second).text);
    }
}

/* For each part, the hardware of the shard on which it mattered most; NULL if it never did. */
static void find_what_mattered(const struct scenario *scenario, const struct result *result,
                               const struct hardware *mattered[PARTS])
{
    double most[PARTS] = {[PART_CACHE] = MISS_RATIO_MIN, [PART_DISK] = DISK_USE_MIN};
    for (size_t p = 0; p < scenario->phase_count; p++) {
        const struct result_phase *phase = &result->phases[p];
        for (size_t i = 0; phase->assessed && i < phase->shard_count; i++) {
            const struct result_shard *shard = &phase->shards[i];
            double work = shard->operations ? shard->utilization : 0;
            double uses[PARTS] = {work, work, shard->cache_miss_ratio,
                                  fmax(shard->disk_utilization, shard->cache_miss_ratio)};
            for (enum part part = 0; part < PARTS; part++) {
                mattered[part] =
                    uses[part] > most[part] ? scenario->cluster.shards[i].hardware : mattered[part];
                most[part] = fmax(most[part], uses[part]);
            }
        }
    }
}

json_t *assumptions_json(const struct scenario *scenario, const struct result *result,
                         json_t *findings)
{
    const struct hardware *mattered[PARTS] = {0};
    find_what_mattered(scenario, result, mattered);
    struct arena arena = {0};
    size_t shipped_count;
    const struct hardware *shipped = hardware_shipped(&arena, &shipped_count);
    json_t *keys = json_array();
    const char *list = NULL;
    for (enum part part = 0; part < PARTS; part++) {
        if (mattered[part] && is_shipped(part, mattered[part], shipped, shipped_count)) {
            const char *text = describe(&arena, part, mattered[part]);
            list = list ? arena_format(&arena, "%s; %s", list, text) : text;
            for (size_t k = 0; k < (part == PART_COSTS ? 2 : part == PART_DISK ? 4 : 1); k++) {
                json_array_append_new(keys, json_string(part_keys[part][k]));
            }
        }
    }
    if (list) {
        json_array_append_new(
            findings, json_text(arena_format(&arena,
                                             "Speeds and times rest on assumed hardware (%s). Give "
                                             "yours in cluster.hardware.",
                                             list)));
    }
    arena_finish(&arena);
    return keys;
}
