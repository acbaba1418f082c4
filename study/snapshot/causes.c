#include "study/snapshot/causes.h"

#include "base/numbers.h"

#include <math.h>
#include <stdlib.h>

/* Shares of what a shard would hold in an even cluster. A cause of less is not named. */
#define WORTH_NAMING 0.1
#define PILE_WORTH_NAMING 0.15 /* of unsharded or small collections, which every cluster has */

#define NEARLY_EMPTY 0.05 /* of a full chunk */
#define UNLIKE_CHUNKS 0.6 /* a shard's mean chunk over that of the fullest shard */

enum { GAP_CHUNKS = 3, EMPTY_CHUNKS_MIN = 8, MANY_CHUNKS = 100, MANY_COLLECTIONS = 12 };

static int32_t extreme_shard(const struct snapshot *snapshot, const double *amounts, int sign)
{
    int32_t best = 0;
    for (int32_t i = 0; i < (int32_t)snapshot->shard_count; i++) {
        if (!snapshot->shards[i].draining &&
            (snapshot->shards[best].draining || sign * amounts[i] > sign * amounts[best])) {
            best = i;
        }
    }
    return best;
}

int32_t fullest_shard(const struct snapshot *snapshot, const double *amounts)
{
    return extreme_shard(snapshot, amounts, 1);
}

int32_t emptiest_shard(const struct snapshot *snapshot, const double *amounts)
{
    return extreme_shard(snapshot, amounts, -1);
}

static double mean_of(const struct snapshot *snapshot, const double *amounts)
{
    double total = 0, serving = 0;
    for (size_t i = 0; i < snapshot->shard_count; i++) {
        total += snapshot->shards[i].draining ? 0 : amounts[i];
        serving += !snapshot->shards[i].draining;
    }
    return total / fmax(1, serving);
}

double excess_of(const struct snapshot *snapshot, const double *amounts)
{
    double mean = mean_of(snapshot, amounts), excess = 0;
    for (size_t i = 0; i < snapshot->shard_count; i++) {
        excess += snapshot->shards[i].draining ? 0 : fmax(0, amounts[i] - mean);
    }
    return excess;
}

static size_t end_row(const struct census_collection *census, size_t chunk)
{
    return chunk + 1 < census->chunk_count ? census->chunks[chunk + 1].row : census->row_count;
}

double chunk_bytes(const struct census_collection *census, size_t chunk)
{
    double bytes = 0;
    for (size_t row = census->chunks[chunk].row; row < end_row(census, chunk); row++) {
        bytes += (double)census->rows[row].bytes;
    }
    return bytes;
}

double move_limit_bytes(const struct snapshot *snapshot, const struct seen_collection *collection)
{
    return (double)snapshot_chunk_size(snapshot, collection) *
           snapshot->release->move_limit_percent / 100;
}

bool shard_has_zone(const struct seen_shard *shard, const char *zone)
{
    bool has = false;
    for (size_t i = 0; i < shard->zone_count; i++) {
        has |= !strcmp(shard->zones[i], zone);
    }
    return has;
}

const char *confining_zone(const struct snapshot *snapshot,
                           const struct seen_collection *collection, int32_t shard)
{
    for (size_t i = 0; i < collection->zone_count; i++) {
        const char *zone = collection->zones[i].name;
        for (size_t other = 0;
             other < snapshot->shard_count && shard_has_zone(&snapshot->shards[shard], zone);
             other++) {
            if (!snapshot->shards[other].draining &&
                !shard_has_zone(&snapshot->shards[other], zone)) {
                return zone;
            }
        }
    }
    return NULL;
}

void cause_add(struct causes *causes, enum cause_kind kind,
               const struct seen_collection *collection, double bytes)
{
    struct cause *cause = &causes->each[kind];
    json_object_set_new(cause->members, collection->namespace, json_true());
    cause->bytes += bytes;
    if (!cause->largest || bytes > cause->largest_bytes) {
        cause->largest = collection;
        cause->largest_bytes = bytes;
    }
    for (size_t i = 0; i < causes->snapshot->shard_count; i++) {
        const struct seen_portion *portion = &collection->portions[i];
        cause->held[i] += (double)(kind == CAUSE_ORPHANS ? portion->orphan_bytes : portion->bytes);
    }
}

/* One sharded collection over the shards. */
struct spread {
    const struct seen_collection *collection;
    double *bytes, *chunks;
    int32_t fullest, emptiest;
    double chunk_size_bytes;
};

static bool counts_chunks(const struct snapshot *snapshot)
{
    return snapshot->release->auto_split != AUTO_SPLIT_NEVER;
}

/* By the release's own rule, apart from zones. */
static bool balancer_has_work(const struct snapshot *snapshot, const struct spread *spread)
{
    if (!counts_chunks(snapshot)) {
        return spread->bytes[spread->fullest] - spread->bytes[spread->emptiest] >=
               GAP_CHUNKS * spread->chunk_size_bytes;
    }
    double ideal = round(mean_of(snapshot, spread->chunks));
    return spread->chunks[fullest_shard(snapshot, spread->chunks)] > ideal &&
           spread->chunks[emptiest_shard(snapshot, spread->chunks)] < ideal;
}

/* Those that are flagged, and those that will be once the balancer tries one of their keys. */
static double jumbo_bytes(struct causes *causes, const struct seen_collection *collection)
{
    const struct census_collection *census = &collection->census;
    double bytes = 0, limit = move_limit_bytes(causes->snapshot, collection);
    for (size_t chunk = 0; chunk < census->chunk_count; chunk++) {
        double own = census->chunks[chunk].jumbo ? fmax(1, chunk_bytes(census, chunk)) : 0;
        for (size_t i = census->chunks[chunk].row;
             !census->chunks[chunk].jumbo && i < end_row(census, chunk); i++) {
            const struct census_row *row = &census->rows[i];
            own += row->one_key && (double)row->bytes > limit ? (double)row->bytes : 0;
        }
        causes->each[CAUSE_JUMBO].count += own > 0;
        bytes += own;
    }
    return bytes;
}

/* A few chunks that were cut by hand are judged against each other, and many against the limit. */
static int64_t empty_chunks(const struct spread *spread)
{
    const struct census_collection *census = &spread->collection->census;
    double full = census->chunk_count >= MANY_CHUNKS ? spread->chunk_size_bytes : 0;
    for (size_t i = 0; i < census->chunk_count; i++) {
        full = fmin(spread->chunk_size_bytes, fmax(full, chunk_bytes(census, i)));
    }
    int64_t count = 0;
    for (size_t i = 0; i < census->chunk_count; i++) {
        count += chunk_bytes(census, i) < NEARLY_EMPTY * full;
    }
    return count;
}

static bool has_unlike_chunks(const struct snapshot *snapshot, const struct spread *spread,
                              double excess)
{
    double full = spread->bytes[spread->fullest] / fmax(1, spread->chunks[spread->fullest]);
    double light = spread->bytes[spread->emptiest] / fmax(1, spread->chunks[spread->emptiest]);
    bool compares =
        spread->chunks[spread->emptiest] > 0 && excess >= 2 * fmin(full, spread->chunk_size_bytes);
    return counts_chunks(snapshot) && light < UNLIKE_CHUNKS * full &&
           (compares || full > GAP_CHUNKS * spread->chunk_size_bytes);
}

/* CAUSE_KINDS if it is as even as the balancer cares to make it. */
static enum cause_kind cause_of_excess(const struct snapshot *snapshot, const struct spread *spread,
                                       double excess)
{
    if (confining_zone(snapshot, spread->collection, spread->fullest) &&
        (counts_chunks(snapshot) || balancer_has_work(snapshot, spread) ||
         2 * spread->bytes[spread->emptiest] < spread->bytes[spread->fullest])) {
        return CAUSE_ZONES;
    }
    if (balancer_has_work(snapshot, spread)) {
        return spread->collection->no_balance ? CAUSE_NO_BALANCE
               : snapshot->balancer_stopped   ? CAUSE_STOPPED
               : snapshot->window_start       ? CAUSE_WINDOW
                                              : CAUSE_UNDER_WAY;
    }
    if (has_unlike_chunks(snapshot, spread, excess)) {
        return CAUSE_EMPTY;
    }
    /* The gaps that the balancer allows are normal, until many collections add theirs up. */
    double least = snapshot->collection_count >= MANY_COLLECTIONS ? 0.5 : NEARLY_EMPTY;
    return spread->bytes[spread->emptiest] < least * spread->bytes[spread->fullest] ? CAUSE_SMALL
                                                                                    : CAUSE_KINDS;
}

static void judge_placement(struct causes *causes, const struct spread *spread)
{
    const struct seen_collection *collection = spread->collection;
    double excess = excess_of(causes->snapshot, spread->bytes),
           jumbo = jumbo_bytes(causes, collection);
    if (jumbo > 0) {
        cause_add(causes, CAUSE_JUMBO, collection, jumbo);
        causes->each[CAUSE_JUMBO].weight += fmin(jumbo, excess);
        excess -= fmin(jumbo, excess);
    }
    enum cause_kind kind =
        excess > 0 ? cause_of_excess(causes->snapshot, spread, excess) : CAUSE_KINDS;
    if (kind != CAUSE_KINDS) {
        cause_add(causes, kind, collection, excess);
    }
    int64_t empty = empty_chunks(spread);
    bool littered = empty >= EMPTY_CHUNKS_MIN && 4 * empty >= (int64_t)collection->chunk_count &&
                    !collection->key.fields->hashed;
    if (littered && kind != CAUSE_EMPTY) {
        cause_add(causes, CAUSE_EMPTY, collection, 0);
    }
    causes->each[CAUSE_EMPTY].count += littered || kind == CAUSE_EMPTY ? empty : 0;
    causes->each[CAUSE_EMPTY].named |= littered;
}

/* Those of a move whose delay is still running go by themselves. The others weigh. */
static void judge_orphans(struct causes *causes, const struct seen_collection *collection)
{
    const struct snapshot *snapshot = causes->snapshot;
    int64_t delay_ns = max64(snapshot->orphan_cleanup_delay_ns, HOUR_NS);
    struct cause *cause = &causes->each[CAUSE_ORPHANS];
    double bytes = 0;
    for (size_t i = 0; i < snapshot->shard_count; i++) {
        const struct seen_portion *portion = &collection->portions[i];
        bool fresh = portion->donated_ms &&
                     snapshot->taken_ms - portion->donated_ms < delay_ns / MILLISECOND_NS;
        cause->weight += fresh ? 0 : (double)portion->orphan_bytes;
        cause->count += portion->orphans;
        bytes += (double)portion->orphan_bytes;
    }
    if (bytes > 0) {
        cause_add(causes, CAUSE_ORPHANS, collection, bytes);
    }
}

/* A key that is seen to rise weighs what it would leave on one shard if no chunk ever moved. */
static void judge_key(struct causes *causes, const struct seen_collection *collection)
{
    double bytes = (double)collection->bytes;
    bool grows = collection->growth > 0;
    if (collection->rising && causes->serving > 1) {
        cause_add(causes, CAUSE_RISING, collection, bytes);
        causes->each[CAUSE_RISING].weight += grows ? bytes * (1 - 1 / (double)causes->serving) : 0;
    }
}

static void judge(struct causes *causes, struct spread *spread)
{
    const struct snapshot *snapshot = causes->snapshot;
    const struct seen_collection *collection = spread->collection;
    double draining = 0;
    bool stays = false;
    for (size_t i = 0; i < snapshot->shard_count; i++) {
        spread->bytes[i] = (double)collection->portions[i].bytes;
        spread->chunks[i] = (double)collection->portions[i].chunks;
        draining += snapshot->shards[i].draining ? spread->bytes[i] : 0;
        stays |= snapshot->shards[i].draining && spread->bytes[i] + spread->chunks[i] > 0;
    }
    if (stays) {
        cause_add(causes, CAUSE_DRAINING, collection, draining);
    }
    if (!collection->sharded) {
        cause_add(causes, CAUSE_UNSHARDED, collection, (double)collection->bytes);
        return;
    }
    spread->fullest = fullest_shard(snapshot, spread->bytes);
    spread->emptiest = emptiest_shard(snapshot, spread->bytes);
    spread->chunk_size_bytes = (double)snapshot_chunk_size(snapshot, collection);
    judge_placement(causes, spread);
    judge_orphans(causes, collection);
    judge_key(causes, collection);
}

/* Piles on different shards cancel out, so a pile's size is the excess of its sum. Its largest
 * collection is the largest on the shard that has the most. */
static void size_pile(struct causes *causes, struct cause *cause)
{
    const struct snapshot *snapshot = causes->snapshot;
    cause->bytes = excess_of(snapshot, cause->held);
    for (size_t i = 0; i < snapshot->collection_count; i++) {
        const struct seen_collection *collection = snapshot->collections[i];
        if (json_object_get(cause->members, collection->namespace) &&
            collection->portions[cause->shard].bytes >
                cause->largest->portions[cause->shard].bytes) {
            cause->largest = collection;
        }
    }
}

static void weigh(struct causes *causes, struct cause *cause)
{
    double even = causes->total_bytes / (double)causes->serving;
    bool pile = cause->kind == CAUSE_UNSHARDED || cause->kind == CAUSE_SMALL;
    cause->shard = fullest_shard(causes->snapshot, cause->held);
    if (pile) {
        size_pile(causes, cause);
    }
    bool large = cause->bytes > (pile ? PILE_WORTH_NAMING : WORTH_NAMING) * even;
    switch (cause->kind) {
    case CAUSE_JUMBO:
        cause->named = cause->largest;
        break;
    case CAUSE_RISING:
    case CAUSE_ORPHANS:
    case CAUSE_UNDER_WAY:
        cause->named = large;
        break;
    default:
        cause->weight = large ? cause->bytes : 0;
        cause->named |= large || (cause->kind == CAUSE_DRAINING && cause->largest) ||
                        (cause->kind == CAUSE_STOPPED && causes->snapshot->balancer_stopped);
    }
}

void causes_find(struct causes *causes, struct snapshot *snapshot)
{
    size_t shards = snapshot->shard_count;
    struct arena *arena = &snapshot->arena;
    *causes = (struct causes){snapshot, .held = arena_allocate(arena, shards, sizeof(double))};
    for (enum cause_kind kind = 0; kind < CAUSE_KINDS; kind++) {
        causes->each[kind] = (struct cause){
            kind, .held = arena_allocate(arena, shards, sizeof(double)), .members = json_object()};
    }
    for (size_t shard = 0; shard < shards; shard++) {
        for (size_t i = 0; i < snapshot->collection_count; i++) {
            causes->held[shard] += (double)snapshot->collections[i]->portions[shard].bytes;
        }
        causes->total_bytes += causes->held[shard];
        causes->serving += !snapshot->shards[shard].draining;
    }
    struct spread spread = {.bytes = arena_allocate(arena, shards, sizeof(double)),
                            .chunks = arena_allocate(arena, shards, sizeof(double))};
    for (size_t i = 0; i < snapshot->collection_count; i++) {
        spread.collection = snapshot->collections[i];
        judge(causes, &spread);
    }
    for (enum cause_kind kind = 0; kind < CAUSE_KINDS; kind++) {
        weigh(causes, &causes->each[kind]);
    }
}

void causes_finish(struct causes *causes)
{
    for (enum cause_kind kind = 0; kind < CAUSE_KINDS; kind++) {
        json_decref(causes->each[kind].members);
    }
}
