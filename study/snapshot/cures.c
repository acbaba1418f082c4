#include "study/snapshot/cures.h"

#include "base/format.h"
#include "base/numbers.h"
#include "models/key_rules.h"
#include "study/json/extended.h"
#include "study/snapshot/twin.h"

#include <math.h>

enum { MOVES_MAX = 2000 };

const char *const cause_names[CAUSE_KINDS] = {
    [CAUSE_UNSHARDED] = "unsharded",
    [CAUSE_SMALL] = "small_collections",
    [CAUSE_JUMBO] = "jumbo",
    [CAUSE_EMPTY] = "empty_chunks",
    [CAUSE_ZONES] = "zones",
    [CAUSE_NO_BALANCE] = "no_balance",
    [CAUSE_WINDOW] = "window",
    [CAUSE_DRAINING] = "draining",
    [CAUSE_HOT_RANGE] = "hot_range",
    [CAUSE_ORPHANS] = "orphans",
    [CAUSE_RISING] = "rising_key",
    [CAUSE_UNDER_WAY] = "under_way",
    [CAUSE_STOPPED] = "balancer_stopped",
};

struct case_at_hand {
    const struct causes *causes;
    const struct cause *cause;
    const struct snapshot *snapshot;
    const json_t *twin;
    struct arena *arena;
    const char *members; /* such as "shop.orders and 2 other collections" */
    const char *shard;   /* that has the most of them */
    const char *size;
    struct cure cure;
};

#define TEXT(...) arena_format(self->arena, __VA_ARGS__)

json_t *cure_scenario(const json_t *twin, json_t *collections)
{
    json_t *scenario = twin_part(twin, collections);
    json_object_del(json_object_get(scenario, "cluster"), "balancer_stopped");
    return scenario;
}

static void try_on_all(struct case_at_hand *self, const char *trial)
{
    self->cure.trial = trial;
    self->cure.scenario = cure_scenario(self->twin, self->cause->members);
}

/* Returns the collection's part of the scenario. */
static json_t *try_on_largest(struct case_at_hand *self, const char *trial)
{
    const char *namespace = self->cause->largest->namespace;
    json_t *wanted = json_pack("{sn}", namespace);
    self->cure.trial = trial;
    self->cure.scenario = cure_scenario(self->twin, wanted);
    json_decref(wanted);
    return json_object_get(json_object_get(self->cure.scenario, "collections"), namespace);
}

static void add_phase(struct case_at_hand *self, json_t *phase)
{
    json_array_append_new(json_object_get(self->cure.scenario, "phases"), phase);
}

static bool release_can(const struct case_at_hand *self, enum feature feature)
{
    return self->snapshot->release->features & feature;
}

static const char *held_text(const struct case_at_hand *self)
{
    return TEXT("%s", format_bytes(self->cause->held[self->cause->shard]).text);
}

static void cure_unsharded(struct case_at_hand *self)
{
    const struct seen_collection *largest = self->cause->largest;
    self->cure.finding = TEXT("Unsharded data: %s holds %s that the balancer never moves, and the "
                              "largest part is %s with %s.",
                              self->shard, held_text(self), largest->namespace,
                              format_bytes((double)largest->bytes).text);
    self->cure.advice =
        TEXT("Shard what is large, on a key from `shardsim advise`, or move it with %s.",
             release_can(self, FEATURE_MOVE_COLLECTION) ? "moveCollection" : "movePrimary");
    json_t *collection =
        try_on_largest(self, TEXT("Sharding %s on a hashed _id", largest->namespace));
    json_object_set_new(collection, "shard_key", json_pack("{ss}", "_id", "hashed"));
    if (json_object_get(collection,
                        "shard")) { /* Alone in its database, it starts on the primary. */
        json_object_set_new(self->cure.scenario, "databases",
                            json_pack("{s%{sO}}", largest->namespace,
                                      strcspn(largest->namespace, "."), "primary",
                                      json_object_get(collection, "shard")));
        json_object_del(collection, "shard");
    }
    add_phase(self, json_pack("{ss}", "do", "shard_collection"));
}

/* Moves the collection's chunks from the cluster's fuller shards for as long as that helps. */
static void move_chunks(struct case_at_hand *self, const struct seen_collection *collection,
                        double *held)
{
    const struct census_collection *census = &collection->census;
    const json_t *phases = json_object_get(self->cure.scenario, "phases");
    for (size_t i = 0; i < census->chunk_count && json_array_size(phases) < MOVES_MAX; i++) {
        int32_t from = collection->chunks[i].shard, to = emptiest_shard(self->snapshot, held);
        double bytes = chunk_bytes(census, i);
        if (bytes > 0 && bytes <= move_limit_bytes(self->snapshot, collection) &&
            held[from] - held[to] >= 2 * bytes && !collection->zone_count) {
            held[from] -= bytes;
            held[to] += bytes;
            add_phase(self,
                      json_pack("{sssssoss}", "do", "move", "collection", collection->namespace,
                                "find",
                                key_json(&collection->key, census->rows[census->chunks[i].row].min),
                                "to", self->snapshot->shards[to].name));
        }
    }
}

static void cure_small(struct case_at_hand *self)
{
    const struct snapshot *snapshot = self->snapshot;
    self->cure.finding =
        TEXT("Small collections: %s holds %s of %s, each too small for the balancer "
             "to spread. It looks at one collection at a time.",
             self->shard, held_text(self), self->members);
    self->cure.advice =
        TEXT("Move their chunks by hand with moveChunk%s.",
             release_can(self, FEATURE_OWN_CHUNK_SIZE)
                 ? ", or give them a smaller chunk size with configureCollectionBalancing"
                 : "");
    try_on_all(self, "Moving them by hand");
    double *held = arena_allocate(self->arena, snapshot->shard_count, sizeof *held);
    memcpy(held, self->causes->held, snapshot->shard_count * sizeof *held);
    for (size_t i = 0; i < snapshot->collection_count; i++) {
        if (json_object_get(json_object_get(self->cure.scenario, "collections"),
                            snapshot->collections[i]->namespace)) {
            move_chunks(self, snapshot->collections[i], held);
        }
    }
    if (!json_array_size(json_object_get(self->cure.scenario, "phases"))) {
        self->cure.trial = NULL;
    }
}

static void cure_jumbo(struct case_at_hand *self)
{
    const struct seen_collection *largest = self->cause->largest;
    self->cure.finding =
        TEXT("Jumbo chunks: about %s of %s lies in %s chunk%s that the balancer can neither "
             "move nor cut.",
             self->size, self->members, format_count((double)self->cause->count).text,
             self->cause->count == 1 ? "" : "s");
    const json_t *key = json_object_get(
        json_object_get(json_object_get(self->twin, "collections"), largest->namespace),
        "shard_key");
    if (json_object_get(key, "_id") || !release_can(self, FEATURE_REFINE)) {
        self->cure.advice =
            json_object_get(key, "_id")
                ? "The key has _id, so they can be cut after all: split them, or clear their flags "
                  "with clearJumboFlag."
                : "Load the documents again under a key with more values, or upgrade to 4.4, which "
                  "can add a field to a shard key.";
        return;
    }
    self->cure.advice = "Add a field to the shard key with refineCollectionShardKey.";
    json_t *refined = json_deep_copy(key);
    json_object_set_new(refined, "_id", json_integer(1));
    try_on_largest(self, TEXT("Adding _id to the key of %s", largest->namespace));
    add_phase(self, json_pack("{ssso}", "do", "refine_shard_key", "shard_key", refined));
}

static void cure_empty(struct case_at_hand *self)
{
    const char *count = TEXT("%s", format_count((double)self->cause->count).text);
    if (self->cause->weight <= 0) {
        self->cure.finding =
            TEXT("Empty chunks: about %s of %s hold next to nothing. They lengthen "
                 "the routing table, and moving one gains nothing.",
                 count, self->members);
        self->cure.advice =
            release_can(self, FEATURE_OWN_CHUNK_SIZE)
                ? "Merge them, with defragmentCollection in configureCollectionBalancing."
                : "Merge them with mergeChunks.";
        return;
    }
    self->cure.finding =
        TEXT("Empty or oversized chunks: those of %s are even in number but not in size, "
             "which leaves %s too much on the fuller shards. This release's balancer "
             "only counts them.",
             self->members, self->size);
    self->cure.advice =
        "Split the large ones and merge the empty ones, or upgrade to 6.0.3 or later, whose "
        "balancer weighs bytes.";
    try_on_all(self, "The balancer of 6.0");
    json_t *cluster = json_object_get(self->cure.scenario, "cluster");
    json_object_set_new(cluster, "mongodb", json_string("6.0"));
    json_object_del(cluster, "auto_split_stopped");
}

static void cure_zones(struct case_at_hand *self)
{
    const struct snapshot *snapshot = self->snapshot;
    const struct seen_collection *largest = self->cause->largest;
    double *bytes = arena_allocate(self->arena, snapshot->shard_count, sizeof *bytes);
    for (size_t i = 0; i < snapshot->shard_count; i++) {
        bytes[i] = (double)largest->portions[i].bytes;
    }
    int32_t fullest = fullest_shard(snapshot, bytes);
    const char *zone = confining_zone(snapshot, largest, fullest);
    self->cure.finding = TEXT("Zones: they keep %s of %s from spreading. The most is on %s, in the "
                              "zone \"%s\".",
                              self->size, self->members, snapshot->shards[fullest].name, zone);
    self->cure.advice = "Give the zone another shard with addShardToZone, or narrow its ranges.";
    for (size_t i = 0; i < snapshot->shard_count; i++) {
        bytes[i] = shard_has_zone(&snapshot->shards[i], zone) ? INFINITY : self->causes->held[i];
    }
    int32_t joiner = emptiest_shard(snapshot, bytes);
    try_on_all(self, TEXT("Adding %s to the zone", snapshot->shards[joiner].name));
    json_t *shard = json_array_get(
        json_object_get(json_object_get(self->cure.scenario, "cluster"), "shards"), (size_t)joiner);
    json_t *zones = json_pack("[s]", zone);
    json_array_extend(zones, json_object_get(shard, "zones"));
    json_object_set_new(shard, "zones", zones);
}

static void cure_no_balance(struct case_at_hand *self)
{
    self->cure.finding =
        TEXT("Balancing is disabled for %s, which leaves %s too much on the fuller "
             "shards.",
             self->members, self->size);
    self->cure.advice = "Turn it on with sh.enableBalancing().";
    try_on_all(self, "Turning it on");
    const char *namespace;
    json_t *collection;
    json_object_foreach(json_object_get(self->cure.scenario, "collections"), namespace, collection)
    {
        json_object_del(collection, "balance");
    }
}

static void cure_window(struct case_at_hand *self)
{
    self->cure.finding =
        TEXT("The balancing window: the balancer works only from %s to %s, and %s "
             "of %s waits for it.",
             self->snapshot->window_start, self->snapshot->window_stop, self->size, self->members);
    self->cure.advice = "Widen or remove activeWindow in config.settings.";
    try_on_all(self, "Without the window, the work");
    json_object_del(self->cure.scenario, "balancer");
}

static void cure_draining(struct case_at_hand *self)
{
    self->cure.finding =
        TEXT("A drain is unfinished: shards that are being removed still hold %s of %s.",
             self->size, self->members);
    self->cure.advice = "Let the balancer run, and move unsharded data and primaries yourself.";
    try_on_all(self, "The balancer's part");
}

static void cure_orphans(struct case_at_hand *self)
{
    self->cure.finding =
        TEXT("Orphans: %s documents (%s) of %s lie on shards that do not own them, "
             "most of all on %s. They take disk and inflate counts.",
             format_count((double)self->cause->count).text, self->size, self->members, self->shard);
    self->cure.advice =
        2 * self->cause->weight < self->cause->bytes
            ? "Recent moves left them, and a shard deletes them once orphanCleanupDelaySecs has "
              "passed. "
              "Wait, or lower that."
        : release_can(self, FEATURE_REFINE)
            ? "No recent move explains them, so look at config.rangeDeletions on that shard, and "
              "for "
              "old cursors that hold the deletion up."
            : "No recent move explains them, so run cleanupOrphaned on that shard's primary.";
}

static void cure_rising(struct case_at_hand *self)
{
    const struct seen_collection *largest = self->cause->largest;
    const struct seen_chunk *top = &largest->chunks[largest->chunk_count - 1];
    self->cure.finding = TEXT(
        "A rising key: %s of %s (%s) rises with time, so every insert goes to the top chunk, now "
        "on %s%s.%s",
        key_pattern_text(&largest->key, self->arena), largest->namespace,
        format_bytes((double)largest->bytes).text, self->snapshot->shards[top->shard].name,
        largest->growth > 0 ? TEXT(", at %s a second", format_count(ceil(largest->growth)).text)
                            : "",
        json_object_size(self->cause->members) > 1
            ? TEXT(" So do the keys of %zu more.", json_object_size(self->cause->members) - 1)
            : "");
    if (!release_can(self, FEATURE_RESHARD)) {
        self->cure.advice =
            "If one shard cannot take the inserts, load the documents again under a "
            "key from `shardsim advise`.";
        return;
    }
    self->cure.advice =
        "If one shard cannot take the inserts, reshard on a key from `shardsim advise`.";
    const char *field = largest->key.fields->name;
    try_on_largest(self, TEXT("Resharding on the hash of \"%s\"", field));
    add_phase(self, json_pack("{sss{ss}s[]}", "do", "reshard_collection", "shard_key", field,
                              "hashed", "zones"));
}

static void cure_under_way(struct case_at_hand *self)
{
    self->cure.finding = TEXT("Balancing is under way: the fuller shards hold %s too much of %s.",
                              self->size, self->members);
    self->cure.advice = "Wait for it.";
    try_on_all(self, "The rest");
}

static void cure_stopped(struct case_at_hand *self)
{
    self->cure.advice = "Start it with sh.startBalancer().";
    if (!self->cause->largest) {
        self->cure.finding =
            "The balancer is stopped. It has no work now, but new data will not spread.";
        return;
    }
    self->cure.finding =
        TEXT("The balancer is stopped, which leaves %s too much of %s on the fuller "
             "shards.",
             self->size, self->members);
    try_on_all(self, "Starting it");
}

struct cure cure_of(const struct causes *causes, const struct cause *cause, const json_t *twin)
{
    static void (*const cures[CAUSE_KINDS])(struct case_at_hand *) = {
        [CAUSE_UNSHARDED] = cure_unsharded, [CAUSE_SMALL] = cure_small,
        [CAUSE_JUMBO] = cure_jumbo,         [CAUSE_EMPTY] = cure_empty,
        [CAUSE_ZONES] = cure_zones,         [CAUSE_NO_BALANCE] = cure_no_balance,
        [CAUSE_WINDOW] = cure_window,       [CAUSE_DRAINING] = cure_draining,
        [CAUSE_ORPHANS] = cure_orphans,     [CAUSE_RISING] = cure_rising,
        [CAUSE_UNDER_WAY] = cure_under_way, [CAUSE_STOPPED] = cure_stopped,
    };
    struct snapshot *snapshot = causes->snapshot;
    struct case_at_hand own = {causes,           cause,
                               snapshot,         twin,
                               &snapshot->arena, .shard = snapshot->shards[cause->shard].name},
                        *self = &own;
    size_t others = json_object_size(cause->members) - 1;
    self->size = TEXT("%s", format_bytes(cause->bytes).text);
    self->members = !cause->largest ? ""
                    : others ? TEXT("%s and %s other collection%s", cause->largest->namespace,
                                    format_count((double)others).text, others > 1 ? "s" : "")
                             : cause->largest->namespace;
    cures[cause->kind](self);
    if (self->cure.trial) {
        add_phase(self, json_pack("{ssss}", "do", "settle", "limit", "365d"));
    } else {
        json_decref(self->cure.scenario);
        self->cure.scenario = NULL;
    }
    return self->cure;
}
