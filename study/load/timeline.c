/* Walks the phases as a run would, to refuse now what could not happen or would never end. */
#include "base/format.h"
#include "base/numbers.h"
#include "models/replay_log.h"
#include "study/load/loader.h"

#include <math.h>

enum { SHARD_PHASES_MAX = 1000000, PORTION_PHASES_MAX = 60000000 };

/* One collection at a point of the walk. */
struct course {
    bool sharded, has_documents;
    uint64_t zones; /* in which it has ranges, once it is sharded */
    const struct phase_spec *last_copying;
};

struct timeline {
    struct loader *loader;
    struct course *courses;
    double documents, chunks; /* of all collections */
    double start_ns, end_ns;  /* the least for the present top-level phase */
    int64_t shards, shards_serving;
    bool *draining;
    const struct phase_spec *last_resharding;
    int64_t zone_shards[ZONES_MAX + 1], zone_collections[ZONES_MAX + 1];
};

static void count_zones(int64_t *counts, uint64_t zones, int change)
{
    for (int zone = 1; zone <= ZONES_MAX; zone++) {
        counts[zone] += zones >> zone & 1 ? change : 0;
    }
}

static void count_shard(struct timeline *timeline, int64_t shard, int change)
{
    timeline->shards_serving += change;
    count_zones(timeline->zone_shards, timeline->loader->shards[shard].zones, change);
}

/* NULL if every zone with a range has a shard. */
static const char *unserved_zone(const struct timeline *timeline)
{
    for (int zone = 1; zone <= ZONES_MAX; zone++) {
        if (timeline->zone_collections[zone] && timeline->zone_shards[zone] == 0) {
            return timeline->loader->zone_names[zone - 1];
        }
    }
    return NULL;
}

static bool apply_key(struct timeline *timeline, const struct collection_spec *collection)
{
    struct course *course = &timeline->courses[collection->number];
    count_zones(timeline->zone_collections, course->zones, -1);
    course->sharded = true;
    course->zones = collection_zones(collection);
    count_zones(timeline->zone_collections, course->zones, 1);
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
    const char *zone = unserved_zone(timeline);
    return !zone ||
           loader_fail(timeline->loader, "shard",
                       "it is the last shard of zone \"%.100s\"; add another to the zone first",
                       zone);
}

static bool check_recipient(const struct timeline *timeline, const struct phase_spec *phase)
{
    return !timeline->draining[phase->shard] ||
           loader_fail(timeline->loader, "to", "that shard was removed; name another");
}

static bool overlap(const struct phase_spec *earlier, const struct phase_spec *phase)
{
    return earlier && earlier->parent && earlier->parent == phase->parent;
}

/* Nobody knows beforehand when a resharding ends, and so which key a later member would meet. */
static bool check_layout_free(struct timeline *timeline, const struct phase_spec *phase)
{
    struct loader *loader = timeline->loader;
    struct course *course = &timeline->courses[phase->collection];
    if (overlap(course->last_copying, phase)) {
        return loader_fail(loader, "do",
                           "the %s of this collection may still be running; put this after the "
                           "together",
                           course->last_copying->name);
    }
    if (phase_reshards(phase) && overlap(timeline->last_resharding, phase) &&
        phase->at_ns <=
            timeline->last_resharding->at_ns + loader->scenario->cluster.resharding_minimum_ns) {
        return loader_fail(loader, "do",
                           "MongoDB reshards or moves one collection at a time, and the %s in this "
                           "together will still be running; put this in a later phase",
                           timeline->last_resharding->name);
    }
    if (phase_reshards(phase)) {
        timeline->last_resharding = phase;
    }
    if (phase_reshards(phase) || phase->kind == PHASE_REFINE_SHARD_KEY) {
        course->last_copying = phase;
    }
    return course->sharded || phase->kind == PHASE_MOVE_COLLECTION ||
           loader_fail(loader, "do",
                       "there are no chunks yet; put this after the shard_collection phase");
}

static void add_documents(struct timeline *timeline, size_t number, double count)
{
    const struct scenario *scenario = timeline->loader->scenario;
    const struct collection_spec *collection = &scenario->collections[number];
    int64_t chunk_bytes = collection->chunk_size_bytes ? collection->chunk_size_bytes
                                                       : scenario->cluster.chunk_size_max_bytes;
    timeline->courses[number].has_documents |= count > 0;
    timeline->documents += count;
    if (!collection->unsharded) {
        timeline->chunks += count * (double)collection->document_size_bytes / (double)chunk_bytes;
    }
}

static bool check_command(struct timeline *timeline, const struct phase_spec *phase)
{
    struct loader *loader = timeline->loader;
    switch (phase->kind) {
    case PHASE_SHARD_COLLECTION:
        return timeline->courses[phase->collection].sharded
                   ? loader_fail(
                         loader, "do",
                         "the collection is sharded already; keep one shard_collection phase")
                   : apply_key(timeline, &loader->scenario->collections[phase->collection]);
    case PHASE_GROW:
        for (size_t i = 0; i < loader->scenario->collection_count; i++) {
            add_documents(timeline, i, phase_growth(phase, i));
        }
        return true;
    case PHASE_ADD_SHARD:
        count_shard(timeline, timeline->shards++, 1);
        return true;
    case PHASE_REMOVE_SHARD:
        return remove_shard(timeline, phase->shard);
    case PHASE_SPLIT:
        return check_layout_free(timeline, phase);
    case PHASE_MOVE:
    case PHASE_MOVE_COLLECTION:
        return check_layout_free(timeline, phase) && check_recipient(timeline, phase);
    case PHASE_RESHARD_COLLECTION:
    case PHASE_REFINE_SHARD_KEY:
        return check_layout_free(timeline, phase) && apply_key(timeline, phase->keyed_as);
    case PHASE_MOVE_PRIMARY:
        return check_recipient(timeline, phase);
    default:
        return true;
    }
}

/* Counts the documents that a load of `total` operations inserts. */
static void add_inserts(struct timeline *timeline, const struct load_spec *load, double total)
{
    for (const struct replay_part *part = load->parts; part < load->parts + load->part_count;
         part++) {
        add_documents(timeline, part->collection,
                      total * (double)part->log->inserted / (double)load->replay->total);
    }
    const struct operation_spec *end = load->operations + load->operation_count;
    double all = 0;
    for (const struct operation_spec *next = load->operations; next < end; next++) {
        all += next->share * (double)next->batch;
    }
    for (const struct operation_spec *next = load->operations; next < end; next++) {
        if (next->kind == OPERATION_INSERT) {
            add_documents(timeline, next->collection,
                          total * next->share * (double)next->batch / all);
        }
    }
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

static bool check_stocked(const struct timeline *timeline, size_t number)
{
    struct loader *loader = timeline->loader;
    const char *namespace = loader->scenario->collections[number].namespace;
    return timeline->courses[number].has_documents ||
           loader_fail(loader, "do",
                       "there is no document%s%s yet; put an insert phase first, or set "
                       "%s.preloaded",
                       namespace ? " in " : "", namespace ? namespace : "",
                       loader->readings[number].place);
}

static bool check_load(struct timeline *timeline, const struct phase_spec *phase)
{
    const struct load_spec *load = &phase->load;
    double total = load->total ? (double)load->total
                               : pace_of(timeline, load) * (double)phase->duration_ns / SECOND_NS;
    if (total > (double)DOCUMENTS_MAX) {
        return loader_fail(timeline->loader, "duration",
                           "that is about %.1e operations, and a phase may have %.0e; shorten it, "
                           "or give a low \"rate\"",
                           total, (double)DOCUMENTS_MAX);
    }
    add_inserts(timeline, load, total);
    bool valid = true;
    for (size_t i = 0; valid && i < load->operation_count; i++) {
        valid = check_stocked(timeline, load->operations[i].collection);
    }
    for (size_t i = 0; valid && i < load->part_count; i++) {
        valid = check_stocked(timeline, load->parts[i].collection);
    }
    return valid;
}

static double least_duration_ns(const struct scenario *scenario, const struct phase_spec *phase)
{
    const struct load_spec *load = &phase->load;
    return phase_reshards(phase)           ? (double)scenario->cluster.resharding_minimum_ns
           : phase->kind == PHASE_SETTLE   ? 0
           : load->total && load->rate > 0 ? (double)load->total / load->rate * SECOND_NS
                                           : (double)phase->duration_ns;
}

static bool check_size(const struct timeline *timeline)
{
    struct error *error = timeline->loader->error;
    if (timeline->end_ns > (double)TIME_MAX_NS) {
        return error_input(
            error, "the run would last over 100 years; shorten its phases, or raise their rates");
    }
    if (timeline->documents > (double)DOCUMENTS_MAX) {
        return error_input(error, "the cluster would pass %s documents; insert fewer",
                           format_count((double)DOCUMENTS_MAX).text);
    }
    return timeline->chunks <= CHUNKS_MAX ||
           error_input(error,
                       "the documents would fill over %s chunks; raise cluster.chunk_size, or "
                       "insert fewer",
                       format_count(CHUNKS_MAX).text);
}

static bool check_result_size(struct loader *loader)
{
    const struct scenario *scenario = loader->scenario;
    int64_t shards = scenario->cluster.shard_total;
    int64_t portions = (int64_t)scenario->collection_count * shards;
    if ((int64_t)scenario_phase_total(scenario) * shards > SHARD_PHASES_MAX) {
        return loader_fail(
            loader, "phases",
            "the result describes every shard in every phase; keep phases times shards within %s",
            format_count(SHARD_PHASES_MAX).text);
    }
    if (portions > PORTIONS_MAX) {
        return loader_fail(loader, "collections", "keep collections times shards within %s",
                           format_count(PORTIONS_MAX).text);
    }
    return (int64_t)scenario->phase_count * portions <= PORTION_PHASES_MAX ||
           loader_fail(loader, "phases",
                       "the result describes every collection on every shard in every phase; keep "
                       "their product within %s, as by one together or by \"preloaded\"",
                       format_count(PORTION_PHASES_MAX).text);
}

static bool check_start(struct timeline *timeline, size_t number)
{
    struct loader *loader = timeline->loader;
    const struct collection_spec *collection = &loader->scenario->collections[number];
    collection_select(loader, number);
    add_documents(timeline, number, (double)collection->preloaded_documents);
    if (!check_size(timeline)) {
        return loader_within_collection(loader, "preloaded");
    }
    if (collection->sharded_later && collection->chunk_count) {
        error_input(loader->error, "a collection with chunks is sharded already; remove them, or "
                                   "the shard_collection phase");
        return loader_within_collection(loader, "chunks");
    }
    return collection->unsharded || collection->sharded_later || apply_key(timeline, collection) ||
           loader_within_collection(loader, "zones");
}

static bool check_phase(struct timeline *timeline, const struct phase_spec *phase)
{
    if (!phase->parent) {
        timeline->start_ns = timeline->end_ns;
    }
    timeline->end_ns =
        fmax(timeline->end_ns, timeline->start_ns + (double)phase->at_ns +
                                   least_duration_ns(timeline->loader->scenario, phase));
    return (phase_is_load(phase) ? check_load(timeline, phase) : check_command(timeline, phase)) &&
           check_size(timeline);
}

bool timeline_check(struct loader *loader)
{
    const struct scenario *scenario = loader->scenario;
    struct timeline timeline = {
        .loader = loader,
        .courses = arena_allocate(loader->arena, scenario->collection_count, sizeof(struct course)),
        .draining =
            arena_allocate(loader->arena, (size_t)scenario->cluster.shard_total, sizeof(bool)),
    };
    while (timeline.shards < scenario->cluster.shard_count) {
        timeline.draining[timeline.shards] = loader->shards[timeline.shards].draining;
        count_shard(&timeline, timeline.shards, !timeline.draining[timeline.shards]);
        timeline.shards++;
    }
    bool valid = (timeline.shards_serving ||
                  loader_fail(loader, "cluster.shards", "all are draining; add one that is not")) &&
                 check_result_size(loader);
    for (size_t i = 0; valid && i < scenario->collection_count; i++) {
        valid = check_start(&timeline, i);
    }
    for (size_t i = 0; valid && i < scenario_phase_total(scenario); i++) {
        size_t number = loader->phase_order[i];
        valid = check_phase(&timeline, &scenario->phases[number]) ||
                loader_within_phase(loader, number);
    }
    return valid;
}
