/* Walks the phases as a run would, to refuse now what could not happen or would never end. */
#include "base/format.h"
#include "base/numbers.h"
#include "models/replay_log.h"
#include "study/load/loader.h"

#include <math.h>

enum { SHARD_PHASES_MAX = 1000000 };

struct timeline {
    struct loader *loader;
    bool sharded;
    bool has_documents;
    double documents, time_ns; /* the least that there will be */
    int64_t shards, shards_serving;
    bool *draining;
    uint64_t ranged_zones;
    int64_t zone_shards[ZONES_MAX + 1];
};

static void count_shard(struct timeline *timeline, int64_t shard, int change)
{
    timeline->shards_serving += change;
    for (int zone = 1; zone <= ZONES_MAX; zone++) {
        timeline->zone_shards[zone] +=
            timeline->loader->shards[shard].zones >> zone & 1 ? change : 0;
    }
}

/* NULL if every zone with a range has a shard. */
static const char *unserved_zone(const struct timeline *timeline)
{
    for (int zone = 1; zone <= ZONES_MAX; zone++) {
        if (timeline->ranged_zones >> zone & 1 && timeline->zone_shards[zone] == 0) {
            return timeline->loader->zone_names[zone - 1];
        }
    }
    return NULL;
}

static bool start_sharding(struct timeline *timeline)
{
    timeline->sharded = true;
    const char *zone = unserved_zone(timeline);
    return !zone || error_input(timeline->loader->error,
                                "no shard is in zone \"%.100s\" when the collection is sharded; "
                                "list one in cluster.shards, like [{\"zones\": [\"%.100s\"]}, {}]",
                                zone, zone);
}

static bool remove_shard(struct timeline *timeline, int64_t shard)
{
    if (timeline->draining[shard]) {
        return loader_fail(timeline->loader, "shard", "it was removed already; name another");
    }
    timeline->draining[shard] = true;
    count_shard(timeline, shard, -1);
    if (timeline->shards_serving == 0) {
        return loader_fail(timeline->loader, "shard", "it is the last shard; add another first");
    }
    const char *zone = timeline->sharded ? unserved_zone(timeline) : NULL;
    return !zone ||
           loader_fail(timeline->loader, "shard",
                       "it is the last shard of zone \"%.100s\"; add another to the zone first",
                       zone);
}

static bool check_command(struct timeline *timeline, const struct phase_spec *phase)
{
    struct loader *loader = timeline->loader;
    switch (phase->kind) {
    case PHASE_SHARD_COLLECTION:
        return timeline->sharded
                   ? loader_fail(
                         loader, "do",
                         "the collection is sharded already; keep one shard_collection phase")
                   : start_sharding(timeline);
    case PHASE_ADD_SHARD:
        count_shard(timeline, timeline->shards++, 1);
        return true;
    case PHASE_REMOVE_SHARD:
        return remove_shard(timeline, phase->shard);
    case PHASE_SPLIT:
    case PHASE_MOVE:
        if (!timeline->sharded) {
            return loader_fail(
                loader, "do", "there are no chunks yet; put this after the shard_collection phase");
        }
        return phase->kind == PHASE_SPLIT || !timeline->draining[phase->shard] ||
               loader_fail(loader, "to", "that shard was removed; name another");
    case PHASE_WAIT:
        timeline->time_ns += (double)phase->duration_ns;
        return true;
    default:
        return true;
    }
}

/* The share of a load's count that is inserted documents. */
static double inserted_share(const struct load_spec *load)
{
    if (load->replay) {
        return (double)load->replay->inserted / (double)load->replay->total;
    }
    double inserted = 0;
    double all = 0;
    for (const struct operation_spec *operation = load->operations;
         operation < load->operations + load->operation_count; operation++) {
        double count = operation->share * (double)operation->batch;
        inserted += operation->kind == OPERATION_INSERT ? count : 0;
        all += count;
    }
    return inserted / all;
}

/* Roughly what a load sends in a second. Without a rate, its clients wait only for simple requests.
 */
static double pace_of(const struct timeline *timeline, const struct load_spec *load)
{
    if (load->rate > 0) {
        return load->rate;
    }
    if (load->replay && load->replay->span_ns) {
        return (double)load->replay->total * SECOND_NS / (double)load->replay->span_ns;
    }
    const struct hardware *hardware = &timeline->loader->scenario->cluster.hardware;
    double request_ns =
        4 * hardware->network_ns + hardware->router_request_ns + hardware->read_request_ns;
    return fmin((double)load->clients, (double)timeline->shards_serving * hardware->shard_cores) *
           SECOND_NS / request_ns;
}

static bool check_load(struct timeline *timeline, const struct phase_spec *phase)
{
    const struct load_spec *load = &phase->load;
    double inserted = inserted_share(load);
    if (!timeline->has_documents && inserted == 0) {
        return loader_fail(
            timeline->loader, "do",
            "there is no document yet; put an insert phase first, or set collection.preloaded");
    }
    double total = load->total ? (double)load->total
                               : pace_of(timeline, load) * (double)phase->duration_ns / SECOND_NS;
    if (total > (double)DOCUMENTS_MAX) {
        return loader_fail(timeline->loader, "duration",
                           "that is about %.1e operations, and a phase may have %.0e; shorten it, "
                           "or give a low \"rate\"",
                           total, (double)DOCUMENTS_MAX);
    }
    timeline->has_documents = true;
    timeline->documents += total * inserted;
    timeline->time_ns +=
        load->total && load->rate > 0 ? total / load->rate * SECOND_NS : (double)phase->duration_ns;
    return true;
}

static bool check_size(const struct timeline *timeline)
{
    const struct scenario *scenario = timeline->loader->scenario;
    struct error *error = timeline->loader->error;
    if (timeline->time_ns > (double)TIME_MAX_NS) {
        return error_input(
            error, "the run would last over 100 years; shorten its phases, or raise their rates");
    }
    if (timeline->documents > (double)DOCUMENTS_MAX) {
        return error_input(error, "the collection would pass %s documents; insert fewer",
                           format_count((double)DOCUMENTS_MAX).text);
    }
    double bytes = timeline->documents * (double)scenario->collections[0].document_size_bytes;
    if (bytes / (double)scenario->cluster.chunk_size_max_bytes > CHUNKS_MAX) {
        return error_input(
            error,
            "%s of documents would fill over %s chunks; raise cluster.chunk_size, or insert fewer",
            format_bytes(bytes).text, format_count(CHUNKS_MAX).text);
    }
    return true;
}

static bool check_start(struct timeline *timeline)
{
    struct loader *loader = timeline->loader;
    const struct scenario *scenario = loader->scenario;
    for (size_t i = 0; i < scenario->collections[0].zone_range_count; i++) {
        timeline->ranged_zones |= UINT64_C(1) << scenario->collections[0].zone_ranges[i].zone;
    }
    while (timeline->shards < scenario->cluster.shard_count) {
        count_shard(timeline, timeline->shards++, 1);
    }
    if ((int64_t)scenario->phase_count * scenario->cluster.shard_total > SHARD_PHASES_MAX) {
        return loader_fail(
            loader, "phases",
            "the result describes every shard in every phase; keep phases times shards within %s",
            format_count(SHARD_PHASES_MAX).text);
    }
    if (!check_size(timeline)) {
        return loader_within(loader, "collection.preloaded");
    }
    for (size_t i = 0; i < scenario->phase_count; i++) {
        if (scenario->phases[i].kind == PHASE_SHARD_COLLECTION) {
            return !scenario->collections[0].chunk_count ||
                   loader_fail(loader, "collection.chunks",
                               "a collection with chunks is sharded already; remove them, or the "
                               "shard_collection phase");
        }
    }
    return start_sharding(timeline) || loader_within(loader, "collection.zones");
}

bool timeline_check(struct loader *loader)
{
    const struct scenario *scenario = loader->scenario;
    struct timeline timeline = {
        .loader = loader,
        .has_documents = scenario->collections[0].preloaded_documents > 0,
        .documents = (double)scenario->collections[0].preloaded_documents,
        .draining =
            arena_allocate(loader->arena, (size_t)scenario->cluster.shard_total, sizeof(bool)),
    };
    if (!check_start(&timeline)) {
        return false;
    }
    for (size_t i = 0; i < scenario->phase_count; i++) {
        const struct phase_spec *phase = &scenario->phases[i];
        if (!(phase_is_load(phase) ? check_load(&timeline, phase)
                                   : check_command(&timeline, phase)) ||
            !check_size(&timeline)) {
            return loader_within_list(loader, "phases", i);
        }
    }
    return true;
}
