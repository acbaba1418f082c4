#include "study/snapshot/twin.h"

#include "base/numbers.h"
#include "study/json/extended.h"
#include "study/json/file.h"
#include "study/load/loader.h"
#include "study/load/params.h"
#include "study/load/quantity.h"
#include "study/pattern.h"
#include "study/usage.h"

#include <dirent.h>
#include <math.h>
#include <stdlib.h>

#define SAMPLES "samples"

enum { COPIES_COUNTED = 200, ROUTER_SILENCE_MS = 10 * 60 * 1000, FILE_NAME_MAX = 200 };

/* Only unsharded collections and new documents have exact keys in a twin, and few are enough. */
enum { TWIN_EXACT_KEYS = 1 << 20 };

static void put(json_t *object, const char *key, json_t *value)
{
    json_object_set_new(object, key, value); /* which does nothing with NULL */
}

static json_t *size_json(int64_t bytes)
{
    return bytes > 0 ? quantity_json(&quantity_bytes, bytes) : NULL;
}

static json_t *if_true(bool flag)
{
    return flag ? json_true() : NULL;
}

static json_t *unless_empty(json_t *json)
{
    if (json_object_size(json) || json_array_size(json)) {
        return json;
    }
    json_decref(json);
    return NULL;
}

/* What is not MongoDB's does not count. */
static int64_t disk_bytes(const struct seen_shard *shard)
{
    int64_t bytes = shard->stored_bytes + shard->index_bytes + shard->free_bytes;
    return shard->free_bytes ? (bytes / MIB + 1) * MIB : 0;
}

/* The files of a small shard say little, as most of it may await a checkpoint. */
static json_t *compression_json(const struct seen_shard *shard)
{
    double ratio = (double)shard->logical_bytes / (double)max64(1, shard->stored_bytes);
    return shard->stored_bytes < GIB ? NULL
                                     : json_real(round(10 * fmin(fmax(1, ratio), 1000)) / 10);
}

static json_t *shard_json(const struct seen_shard *shard, const json_t *zones_in_use)
{
    json_t *json = json_pack("{ss}", "name", shard->name), *zones = json_array();
    for (size_t i = 0; i < shard->zone_count; i++) {
        if (json_object_get(zones_in_use, shard->zones[i])) {
            json_array_append_new(zones, json_text(shard->zones[i]));
        }
    }
    put(json, "zones", unless_empty(zones));
    put(json, "draining", if_true(shard->draining));
    json_t *hardware = json_object();
    put(hardware, "shard_cores",
        shard->cores ? json_integer(min64(shard->cores, CORES_MAX)) : NULL);
    put(hardware, "cache", size_json(shard->cache_bytes));
    put(hardware, "disk", size_json(disk_bytes(shard)));
    put(hardware, "compression", compression_json(shard));
    put(json, "hardware", unless_empty(hardware));
    return json;
}

/* A shard that is added gets the cluster's hardware, so that is set to the first shard's. */
static json_t *share_hardware(json_t *shards)
{
    json_t *common = json_deep_copy(json_object_get(json_array_get(shards, 0), "hardware"));
    for (size_t i = 0; i < json_array_size(shards); i++) {
        json_t *shard = json_array_get(shards, i), *own = json_object_get(shard, "hardware"),
               *value;
        const char *key;
        json_object_foreach(common, key, value)
        {
            if (json_equal(json_object_get(own, key), value)) {
                json_object_del(own, key);
            }
        }
        if (!json_object_size(own)) {
            json_object_del(shard, "hardware");
        }
    }
    return common;
}

static int compare_reals(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* The median of the latest copies that were large enough to show a speed; 0 if there are none. A
 * donor learns that a copy is done only when it next asks, which the simulation adds by itself. */
static int64_t migration_speed(const struct snapshot *snapshot)
{
    size_t count = (size_t)min64(COPIES_COUNTED, (int64_t)snapshot->copy_count), kept = 0;
    int64_t least_bytes = snapshot_chunk_size(snapshot, NULL) / 4;
    double speeds[COPIES_COUNTED];
    for (size_t i = snapshot->copy_count - count; i < snapshot->copy_count; i++) {
        double ns = (double)snapshot->copies[i].milliseconds * MILLISECOND_NS;
        ns = fmax(ns / 2, ns - (double)snapshot->release->clone_poll_ns / 2);
        if (snapshot->copies[i].bytes >= least_bytes) {
            speeds[kept++] = (double)snapshot->copies[i].bytes / ns * SECOND_NS;
        }
    }
    qsort(speeds, kept, sizeof *speeds, compare_reals);
    return kept ? llround(fmin(fmax(1, speeds[kept / 2] / KIB), GIB)) * KIB : 0;
}

static int64_t routers_running(const struct snapshot *snapshot)
{
    int64_t latest_ms = 0, count = 0;
    for (size_t i = 0; i < snapshot->router_count; i++) {
        latest_ms = max64(latest_ms, snapshot->router_pings_ms[i]);
    }
    for (size_t i = 0; i < snapshot->router_count; i++) {
        count += latest_ms - snapshot->router_pings_ms[i] < ROUTER_SILENCE_MS;
    }
    return min64(ROUTERS_MAX, max64(1, count));
}

static int64_t members_of(const struct seen_shard *shard)
{
    int64_t members = 1;
    for (const char *next = shard->hosts; *next; next++) {
        members += *next == ',';
    }
    return min64(members, 50);
}

static json_t *cluster_json(const struct snapshot *snapshot, const json_t *zones_in_use)
{
    json_t *shards = json_array();
    for (size_t i = 0; i < snapshot->shard_count; i++) {
        json_array_append_new(shards, shard_json(&snapshot->shards[i], zones_in_use));
    }
    json_t *json = json_pack("{sssosIsI}", "mongodb", snapshot->release->name, "shards", shards,
                             "routers", (json_int_t)routers_running(snapshot), "replicas",
                             (json_int_t)members_of(snapshot->shards));
    put(json, "hardware", share_hardware(shards));
    put(json, "chunk_size", size_json(snapshot_chunk_size(snapshot, NULL)));
    if (snapshot->orphan_cleanup_delay_ns >= 0) {
        put(json, "orphan_cleanup_delay",
            quantity_json(&quantity_ns, snapshot->orphan_cleanup_delay_ns));
    }
    put(json, "migration_speed", size_json(migration_speed(snapshot)));
    put(json, "balancer_stopped", if_true(snapshot->balancer_stopped));
    put(json, "auto_split_stopped",
        if_true(snapshot->auto_split_stopped && snapshot->release->auto_split != AUTO_SPLIT_NEVER));
    return json;
}

static const char *sample_name(struct snapshot *snapshot, size_t number)
{
    const char *name = snapshot->collections[number]->namespace;
    size_t plain =
        strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.");
    return name[plain] || plain > FILE_NAME_MAX
               ? arena_format(&snapshot->arena, SAMPLES "/%zu.json", number)
               : arena_format(&snapshot->arena, SAMPLES "/%s.json", name);
}

/* Without a sample, an indexed field gets a different value in each document. */
static void add_index(json_t *json, const struct key_pattern *pattern, uint32_t descending)
{
    if (json_object_size(json_object_get(json, "fields")) + pattern->field_count >= FIELDS_MAX) {
        return;
    }
    params_preset(json, "indexes", json_array());
    json_array_append_new(json_object_get(json, "indexes"),
                          json_pack("{soso*}", "key", directed_pattern_json(pattern, descending),
                                    "unique", if_true(pattern->unique)));
    for (size_t i = 0; !json_object_get(json, "source") && i < pattern->field_count; i++) {
        const char *name = pattern->fields[i].name;
        if (strcmp(name, "_id") != 0 &&
            !json_object_get(json_object_get(json, "shard_key"), name)) {
            params_preset(json, "fields", json_object());
            params_preset(json_object_get(json, "fields"), name,
                          json_pack("{ss}", "generator", "unique"));
        }
    }
}

bool twin_assume_indexes(json_t *collection, const struct replay *log)
{
    struct arena arena = {0};
    size_t count = 0;
    const struct key_pattern *needed =
        json_object_get(collection, "indexes") ? NULL : usage_indexes(log, &arena, &count);
    for (size_t i = 0; i < count; i++) {
        add_index(collection, &needed[i], 0);
    }
    arena_finish(&arena);
    return count > 0;
}

static void put_sharding(json_t *json, const struct snapshot *snapshot,
                         const struct seen_collection *collection, json_t *zones_in_use)
{
    put(json, "shard_key", pattern_json(&collection->key));
    put(json, "unique", if_true(collection->key.unique));
    put(json, "census", json_string(TWIN_CENSUS));
    put(json, "census_values", snapshot->has_values ? NULL : json_false());
    put(json, "rising", if_true(collection->rising));
    put(json, "chunk_size", size_json(collection->chunk_size_bytes));
    put(json, "balance", collection->no_balance ? json_false() : NULL);
    json_t *zones = json_array(), *orphans = json_object();
    for (size_t i = 0; i < collection->zone_count; i++) {
        const struct seen_zone *zone = &collection->zones[i];
        put(zones_in_use, zone->name, json_true());
        json_array_append_new(
            zones, json_pack("{sssoso}", "name", zone->name, "min",
                             key_json(&collection->key, (struct key_literal){zone->min}), "max",
                             key_json(&collection->key, (struct key_literal){zone->max})));
    }
    for (size_t i = 0; i < snapshot->shard_count; i++) {
        int64_t count = min64(DOCUMENTS_MAX, collection->portions[i].orphans);
        put(orphans, snapshot->shards[i].name, count ? json_integer(count) : NULL);
    }
    put(json, "zones", unless_empty(zones));
    put(json, "orphans", unless_empty(orphans));
}

/* NULL if the unsharded collection is on its database's primary shard. */
static json_t *own_shard_json(const struct snapshot *snapshot,
                              const struct seen_collection *collection)
{
    int32_t shard = collection->tracked ? collection->chunks->shard : -1;
    return shard < 0 || shard == snapshot_primary(snapshot, collection->namespace)
               ? NULL
               : json_string(snapshot->shards[shard].name);
}

/* The servers count requests that write, and documents. What the one does not explain of the other
 * is taken for updates. */
static json_t *measured_json(const struct seen_collection *collection)
{
    double growth = collection->growth;
    return json_pack("{sososososo}", "query", json_figure(collection->reads), "insert",
                     json_figure(fmax(0, growth)), "update",
                     json_figure(fmax(0, collection->writes - fabs(growth))), "delete",
                     json_figure(fmax(0, -growth)), "growth", json_figure(growth));
}

static json_t *collection_json(struct snapshot *snapshot, size_t number, json_t *zones_in_use)
{
    const struct seen_collection *collection = snapshot->collections[number];
    json_t *json = json_object();
    if (collection->sharded) {
        put_sharding(json, snapshot, collection, zones_in_use);
    } else {
        put(json, "shard", own_shard_json(snapshot, collection));
    }
    put(json, "preloaded", json_integer(collection->documents));
    if (collection->documents) {
        double mean_bytes = (double)collection->bytes / (double)collection->documents;
        put(json, "document_size", size_json(max64(16, llround(mean_bytes))));
    }
    if (collection->sample_count && collection->documents) {
        put(json, "source", json_string(sample_name(snapshot, number)));
        put(json, "source_part", json_string("sample"));
    }
    put(json, "collated", if_true(collection->collated));
    for (size_t i = 0; i < collection->index_count; i++) {
        add_index(json, &collection->indexes[i].pattern, collection->indexes[i].descending);
    }
    put(json, "measured", collection->watched ? measured_json(collection) : NULL);
    return json;
}

static int largest_sharded_first(const void *left, const void *right, void *context)
{
    const struct snapshot *snapshot = context;
    const struct seen_collection *a = snapshot->collections[*(const size_t *)left];
    const struct seen_collection *b = snapshot->collections[*(const size_t *)right];
    return a->sharded != b->sharded ? b->sharded - a->sharded
           : a->bytes != b->bytes   ? (a->bytes < b->bytes) - (a->bytes > b->bytes)
                                    : strcmp(a->namespace, b->namespace);
}

static json_t *collections_json(struct snapshot *snapshot, json_t *databases, json_t *zones_in_use)
{
    size_t count = snapshot->collection_count;
    size_t *order = arena_allocate(&snapshot->arena, count, sizeof *order);
    for (size_t i = 0; i < count; i++) {
        order[i] = i;
    }
    qsort_r(order, count, sizeof *order, largest_sharded_first, snapshot);
    size_t room =
        (size_t)min64(COLLECTIONS_MAX, PORTIONS_MAX / (2 * (int64_t)snapshot->shard_count));
    if (count > room) {
        snapshot_note(snapshot,
                      "The twin has room for %zu collections, so it leaves out the %zu "
                      "smallest, unsharded ones first.",
                      room, count - room);
    }
    json_t *json = json_object();
    for (size_t i = 0; i < count && i < room; i++) {
        const char *namespace = snapshot->collections[order[i]]->namespace;
        put(json, namespace, collection_json(snapshot, order[i], zones_in_use));
        int32_t primary = snapshot_primary(snapshot, namespace);
        if (primary >= 0) {
            json_object_setn_new(databases, namespace, strcspn(namespace, "."),
                                 json_pack("{ss}", "primary", snapshot->shards[primary].name));
        }
    }
    return json;
}

json_t *twin_json(struct snapshot *snapshot)
{
    json_t *databases = json_object(), *zones_in_use = json_object();
    json_t *collections = collections_json(snapshot, databases, zones_in_use);
    json_t *twin = json_pack("{sssososo}", "description",
                             "The twin of a real cluster, which starts where that cluster stood.",
                             "cluster", cluster_json(snapshot, zones_in_use), "databases",
                             databases, "collections", collections);
    json_decref(zones_in_use);
    if (snapshot->window_start) {
        put(twin, "balancer",
            json_pack("{s{ssss}}", "active_hours", "start", snapshot->window_start, "stop",
                      snapshot->window_stop));
    }
    put(twin, "exact_keys", json_integer(TWIN_EXACT_KEYS));
    put(twin, "phases", json_pack("[{ss}]", "do", "settle"));
    return twin;
}

json_t *twin_part(const json_t *twin, json_t *wanted)
{
    json_t *part = json_copy((json_t *)twin), *collections = json_object(),
           *databases = json_object();
    for (void *entry = json_object_iter(wanted); entry;
         entry = json_object_iter_next(wanted, entry)) {
        const char *namespace = json_object_iter_key(entry);
        size_t length = strcspn(namespace, ".");
        json_t *own = json_object_get(json_object_get(twin, "collections"), namespace);
        json_t *database = json_object_getn(json_object_get(twin, "databases"), namespace, length);
        put(collections, namespace, json_deep_copy(own));
        json_object_setn(databases, namespace, length, own ? database : NULL);
    }
    put(part, "cluster", json_deep_copy(json_object_get(twin, "cluster")));
    put(part, "databases", databases);
    put(part, "collections", collections);
    put(part, "phases", json_array());
    return part;
}

void twin_write_scenario(const json_t *scenario, FILE *out)
{
    json_dumpf(scenario, out, JSON_INDENT(2) | JSON_PRINT_FLAGS);
    fputc('\n', out);
}

static bool write_census(FILE *out, void *context, struct error *error)
{
    (void)error;
    const struct snapshot *snapshot = context;
    for (size_t i = 0; i < snapshot->collection_count; i++) {
        census_collection_write(&snapshot->collections[i]->census, out);
    }
    return true;
}

static bool write_sample(FILE *out, void *context, struct error *error)
{
    const struct seen_collection *collection = context;
    for (size_t i = 0; i < collection->sample_count; i++) {
        char *text = bson_as_canonical_extended_json(collection->samples[i], NULL);
        if (!text) {
            return error_input(error,
                               "a document of %s is no valid BSON; leave the samples out "
                               "with --sample 0",
                               collection->namespace);
        }
        fprintf(out, "%s\n", text);
        bson_free(text);
    }
    return true;
}

/* Left behind, they would give away the values that --no-values is meant to hide. */
static void retire_samples(struct snapshot *snapshot, struct output *output)
{
    DIR *folder = opendir(arena_format(&snapshot->arena, "%s/" SAMPLES, output->folder));
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        output_retire(output, arena_format(&snapshot->arena, SAMPLES "/%s", entry->d_name));
    }
    if (folder) {
        closedir(folder);
    }
}

void twin_add_files(struct snapshot *snapshot, const json_t *twin, struct output *output)
{
    twin_write_scenario(twin, output_add(output, TWIN_SCENARIO));
    output_add_writer(output, TWIN_CENSUS, write_census, snapshot);
    retire_samples(snapshot, output);
    for (size_t i = 0; i < snapshot->collection_count; i++) {
        if (snapshot->collections[i]->sample_count) {
            output_add_writer(output, sample_name(snapshot, i), write_sample,
                              snapshot->collections[i]);
        }
    }
}
