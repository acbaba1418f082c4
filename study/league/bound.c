#include "study/league/bound.h"

#include "base/numbers.h"

#include <math.h>
#include <string.h>

enum { SERVERS_MAX = 1024 }; /* cores, or slots of a disk's queue */

static bool pool_hardware(const struct cluster_spec *cluster, struct draft *bound,
                          struct error *error)
{
    struct hardware sum = {0};
    double most_cores = 1;
    bool limits_iops = true;
    for (int64_t i = 0; i < cluster->shard_total; i++) {
        const struct hardware *hardware = cluster->shards[i].hardware;
        sum.shard_cores += hardware_shard_capacity(hardware);
        most_cores = fmax(most_cores, hardware_shard_capacity(hardware));
        sum.cache_bytes += hardware->cache_bytes;
        sum.file_cache_bytes += hardware->file_cache_bytes;
        sum.disk_queue += hardware->disk_queue;
        sum.disk_iops += hardware->disk_iops;
        sum.disk_bytes_per_second += hardware->disk_bytes_per_second;
        limits_iops &= hardware->disk_iops > 0;
    }
    /* Unequal shards count as few large ones, whose queues are shorter, so it stays a bound. */
    bound->shard_queues = (int64_t)(fmin(sum.shard_cores, SERVERS_MAX) / most_cores);
    json_t *pooled = json_pack("{s:I, s:f, s:o, s:o, s:s, s:I, s:I, s:o}", "shard_cores",
                               (json_int_t)fmin(ceil(sum.shard_cores), SERVERS_MAX), "shard_cpu",
                               sum.shard_cores < 1 ? sum.shard_cores : 0, "cache",
                               json_sprintf("%.0fB", sum.cache_bytes), "file_cache",
                               json_sprintf("%.0fB", sum.file_cache_bytes), "disk", "0B",
                               "disk_queue", (json_int_t)fmin(sum.disk_queue, SERVERS_MAX),
                               "disk_iops", (json_int_t)(limits_iops ? sum.disk_iops : 0),
                               "disk_bandwidth", json_sprintf("%.0fB", sum.disk_bytes_per_second));
    bool ok = true;
    const char *key;
    json_t *value;
    json_object_foreach(pooled, key, value)
    {
        char path[64];
        snprintf(path, sizeof path, "cluster.hardware.%s", key);
        ok = ok && draft_set(bound, path, json_incref(value), error);
    }
    json_decref(pooled);
    return ok;
}

static void drop_placement(json_t *collection)
{
    json_object_del(collection, "chunks");
    json_object_del(collection, "zones");
}

/* A command that names a shard becomes a moment's wait, and a shard's failure does not happen. */
static void drop_shards(json_t *phases, const struct phase_spec *specs)
{
    size_t index;
    json_t *phase;
    json_array_foreach(phases, index, phase)
    {
        if (specs[index].kind == PHASE_ADD_SHARD || json_object_get(phase, "shard") ||
            json_object_get(phase, "to")) {
            json_array_set_new(phases, index,
                               json_pack("{s:s, s:s}", "do", "wait", "duration", "1ms"));
            continue;
        }
        drop_placement(phase);
        json_t *failures = json_object_get(phase, "failures");
        for (size_t i = json_array_size(failures); i-- > 0;) {
            if (json_object_get(json_array_get(failures, i), "shard")) {
                json_array_remove(failures, i);
            }
        }
        if (!json_array_size(failures)) {
            json_object_del(phase, "failures");
        }
        if (specs[index].member_count) {
            drop_shards(json_object_get(phase, "of"), specs[index].members);
        }
    }
}

bool bound_draft(const struct draft *draft, const struct scenario *scenario, struct draft *bound,
                 struct error *error)
{
    *bound = draft_copy(draft);
    json_object_del(bound->json, "databases");
    json_object_del(bound->json, "balancer");
    drop_placement(json_object_get(bound->json, "collection"));
    const char *namespace;
    json_t *collection;
    json_object_foreach(json_object_get(bound->json, "collections"), namespace, collection)
    {
        drop_placement(collection);
    }
    drop_shards(json_object_get(bound->json, "phases"), scenario->phases);
    return draft_set(bound, "cluster.shards", json_integer(1), error) &&
           draft_set(bound, "balancer.policy", json_string("none"), error) &&
           pool_hardware(&scenario->cluster, bound, error);
}
