/* Explains what all the collections add up to on the shards. */
#include "base/format.h"
#include "models/run/findings.h"

#define WORTH_NAMING 0.1 /* of the gap between two shards: a cause of less is not named */

/* Why a collection lies as it does. */
enum lot {
    LOT_UNSHARDED,
    LOT_NOT_BALANCED, /* "balance": false */
    LOT_SMALL,        /* whole on one shard, and too small for the balancer to spread */
    LOT_TOLERATED,    /* spread as far as the balancer cares to */
    LOT_OTHER,
    LOTS,
};

/* Some bytes of several collections. */
struct group {
    int64_t count, bytes, largest_bytes;
    const struct collection *largest;
};

static void group_add(struct group *group, const struct collection *collection, int64_t bytes)
{
    if (!group->count++ || bytes > group->largest_bytes) {
        group->largest = collection;
        group->largest_bytes = bytes;
    }
    group->bytes += bytes;
}

/* Such as "shop.orders and 2 other unsharded collections". */
static const char *group_name(struct run *run, const struct group *group, const char *noun)
{
    const char *name = group->largest->layout.spec->namespace;
    return group->count > 1
               ? arena_format(&run->arena, "%s%s", name, and_others(run, group->count, noun))
               : arena_format(&run->arena, "the %s %s", noun, name);
}

static enum lot lot_of(struct run *run, const struct collection *collection)
{
    const struct layout *layout = &collection->layout;
    if (!layout->sharded || layout->spec->no_balance) {
        return layout->sharded ? LOT_NOT_BALANCED : LOT_UNSHARDED;
    }
    struct extremes own = find_extremes(run, collection);
    if (own.full_bytes - own.empty_bytes >= 3 * collection->chunk_size_bytes ||
        layout->spec->zone_range_count || is_unfinished(run, collection)) {
        return LOT_OTHER;
    }
    return own.full_bytes == own.total_bytes ? LOT_SMALL : LOT_TOLERATED;
}

/* Empty at the least size that MongoDB allows. */
static const char *smaller_chunks(struct run *run, const struct collection *collection)
{
    return collection->chunk_size_bytes > MIB
               ? arena_format(&run->arena, " A chunk_size below %s would help.",
                              format_bytes((double)collection->chunk_size_bytes).text)
               : "";
}

static void explain_lot(struct run *run, enum lot lot, const struct group *group,
                        const struct extremes *extremes)
{
    const char *full = shard_name(&run->scenario->cluster, extremes->full);
    struct formatted bytes = format_bytes((double)group->bytes);
    const struct collection *largest = group->largest;
    double percent = 100 * (double)group->bytes / (double)extremes->full_bytes;
    size_t database = largest->layout.spec->database;
    if (lot == LOT_UNSHARDED) {
        say(run,
            "%s holds %s, %.0f%% of its data, in %s%s. The balancer never moves unsharded data: "
            "shard "
            "what is large, or use move_primary or, from MongoDB 8.0, move_collection.",
            full, bytes.text, percent, group_name(run, group, "unsharded collection"),
            run->catalog.primaries[database] == extremes->full
                ? arena_format(&run->arena, ", as it is the primary shard of %s",
                               run->scenario->databases[database].name)
                : "");
    } else if (lot == LOT_SMALL) {
        say(run,
            "%s holds %s, %.0f%% of its data, in %s, which never spread. The balancer looks at "
            "each "
            "collection alone, and leaves one where it began until it outgrows a few chunks. "
            "Sharding on a hashed key while it is empty would spread it.%s",
            full, bytes.text, percent, group_name(run, group, "small sharded collection"),
            smaller_chunks(run, largest));
    } else {
        say(run, "In %s, %s holds %s more than %s%s%s", group_name(run, group, "collection"), full,
            bytes.text, shard_name(&run->scenario->cluster, extremes->empty),
            lot == LOT_NOT_BALANCED ? ", as \"balance\" is false."
                                    : ". The balancer allows each collection a gap of a few "
                                      "chunks, and does not even out their sum.",
            lot == LOT_NOT_BALANCED ? "" : smaller_chunks(run, largest));
    }
}

/* Names what puts the fullest shard ahead of the emptiest, the largest cause first. */
static void explain_gap(struct run *run, const enum lot *lots)
{
    struct extremes extremes = find_extremes(run, NULL);
    struct group groups[LOTS] = {0};
    for (size_t i = 0; !is_even(&extremes) && i < run->catalog.count; i++) {
        const struct collection *collection = &run->catalog.collections[i];
        const struct shardsim_shard *shards = collection->layout.table.shards;
        int64_t lead = shards[extremes.full].bytes - shards[extremes.empty].bytes;
        if (lead > 0) {
            group_add(&groups[lots[i]], collection, lead);
        }
    }
    for (;;) {
        enum lot most = 0;
        for (enum lot lot = 0; lot < LOT_OTHER; lot++) {
            most = groups[lot].bytes > groups[most].bytes ? lot : most;
        }
        if ((double)groups[most].bytes <=
            WORTH_NAMING * (double)(extremes.full_bytes - extremes.empty_bytes)) {
            return;
        }
        explain_lot(run, most, &groups[most], &extremes);
        groups[most].bytes = 0;
    }
}

/* Those with the widest gaps, of the collections that are uneven for reasons of their own. */
static void explain_uneven_collections(struct run *run, const enum lot *lots)
{
    int64_t *gaps = arena_allocate(&run->arena, run->catalog.count, sizeof *gaps), count = 0;
    for (size_t i = 0; i < run->catalog.count; i++) {
        struct extremes own = find_extremes(run, &run->catalog.collections[i]);
        gaps[i] = lots[i] == LOT_OTHER && !is_even(&own) ? own.full_bytes - own.empty_bytes : 0;
        count += gaps[i] > 0;
    }
    for (int64_t named = 0; named < min64(count, NAMED_MAX); named++) {
        size_t widest = 0;
        for (size_t i = 0; i < run->catalog.count; i++) {
            widest = gaps[i] > gaps[widest] ? i : widest;
        }
        explain_shares(run, &run->catalog.collections[widest]);
        gaps[widest] = 0;
    }
    if (count > NAMED_MAX) {
        say(run, "The data is uneven in %s too, by fewer bytes.",
            counted(run, count - NAMED_MAX, "other collection"));
    }
}

static void explain_spread(struct run *run)
{
    const struct catalog *catalog = &run->catalog;
    explain_shares(run, catalog->count > 1 ? NULL : catalog->collections);
    if (catalog->count > 1) {
        enum lot *lots = arena_allocate(&run->arena, catalog->count, sizeof *lots);
        for (size_t i = 0; i < catalog->count; i++) {
            lots[i] = lot_of(run, &catalog->collections[i]);
        }
        explain_gap(run, lots);
        explain_uneven_collections(run, lots);
    }
}

/* What is still on the draining shards. */
struct remains {
    struct group unsharded, not_balanced, movable;
    int64_t chunks, jumbo; /* of the movable ones */
    int64_t shards;        /* that have such chunks */
    int32_t first_shard;
};

static void add_remains(const struct run *run, int32_t shard, struct remains *remains)
{
    int64_t chunks_before = remains->chunks;
    for (size_t i = 0; i < run->catalog.count; i++) {
        const struct collection *collection = &run->catalog.collections[i];
        const struct layout *layout = &collection->layout;
        const struct shardsim_shard *owned = &layout->table.shards[shard];
        bool stays = layout->spec->namespace && (!layout->sharded || layout->spec->no_balance);
        if (owned->chunks) {
            group_add(!stays            ? &remains->movable
                      : layout->sharded ? &remains->not_balanced
                                        : &remains->unsharded,
                      collection, owned->bytes);
            remains->chunks += stays ? 0 : owned->chunks;
            remains->jumbo += stays ? 0 : layout->table.holdings[shard].jumbo;
        }
    }
    if (remains->chunks > chunks_before && !remains->shards++) {
        remains->first_shard = shard;
    }
}

static void explain_undrained_chunks(struct run *run, const struct remains *remains)
{
    const struct collection *largest = remains->movable.largest;
    const char *reason = remains->jumbo == remains->chunks
                             ? "they are jumbo, and a drain never moves those; refine_shard_key "
                               "lets them split, and reshard_collection copies them away"
                             : hindrance(run, largest);
    say(run, "%s%s %s not drained, with %s in %s%s%s left, because %s.",
        shard_name(&run->scenario->cluster, remains->first_shard),
        and_others(run, remains->shards, "shard"), remains->shards > 1 ? "are" : "is",
        format_bytes((double)remains->movable.bytes).text, counted(run, remains->chunks, "chunk"),
        of_collection(run, largest->layout.spec),
        remains->movable.count > remains->shards ? " and others" : "",
        reason                        ? reason
        : is_unfinished(run, largest) ? "the run ended first"
                                      : "the policy asks for no move");
}

/* What a drain leaves to the operator. Returns whether there is any. */
static bool explain_leftovers(struct run *run, int32_t shard, bool named)
{
    struct remains remains = {0};
    add_remains(run, shard, &remains);
    struct leftovers left = catalog_leftovers(&run->catalog, shard);
    const char *text = "";
    if (left.databases) {
        text = arena_format(&run->arena,
                            " It is the primary shard of %s%s: use move_primary, which takes a "
                            "database's unsharded collections along.",
                            left.first_database, and_others(run, left.databases, "database"));
    }
    if (remains.unsharded.count) {
        text = arena_format(&run->arena, "%s It holds %s in %s%s.", text,
                            format_bytes((double)remains.unsharded.bytes).text,
                            group_name(run, &remains.unsharded, "unsharded collection"),
                            left.databases ? "" : ": use move_collection");
    }
    if (remains.not_balanced.count) {
        text = arena_format(&run->arena,
                            "%s It holds %s of %s, for which \"balance\" is false: turn that on, "
                            "or move the chunks by hand.",
                            text, format_bytes((double)remains.not_balanced.bytes).text,
                            group_name(run, &remains.not_balanced, "collection"));
    }
    if (*text && named) {
        say(run, "%s cannot be removed until you move what a drain leaves behind.%s",
            shard_name(&run->scenario->cluster, shard), text);
    }
    return *text;
}

/* Returns whether a drain is unfinished. */
static bool explain_drains(struct run *run)
{
    struct remains remains = {0};
    int64_t stuck = 0;
    for (int32_t i = 0; i < run->cluster.shard_count; i++) {
        if (run->cluster.shards[i].draining) {
            add_remains(run, i, &remains);
            stuck += explain_leftovers(run, i, stuck < NAMED_MAX);
        }
    }
    if (stuck > NAMED_MAX) {
        say(run, "Such leftovers hold up %s too.", counted(run, stuck - NAMED_MAX, "other shard"));
    }
    if (remains.shards) {
        explain_undrained_chunks(run, &remains);
    }
    return stuck || remains.shards;
}

static void explain_disks(struct run *run)
{
    const struct cluster *cluster = &run->cluster;
    const struct shard *first = NULL;
    int64_t full = 0;
    for (const struct shard *shard = cluster->shards;
         shard < cluster->shards + cluster->shard_count; shard++) {
        full += shard->full_ns > 0;
        first = shard->full_ns && (!first || shard->full_ns < first->full_ns) ? shard : first;
    }
    if (!first) {
        return;
    }
    const char *when = first->full_ns == 1
                           ? "was too small for the preloaded documents"
                           : arena_format(&run->arena, "filled by %s",
                                          format_duration((double)first->full_ns).text);
    say(run,
        "The disk of %s, of %s, %s, and it came to need %s.%s The run went on as if there were "
        "room.",
        shard_name(&run->scenario->cluster, first - cluster->shards),
        format_bytes(first->hardware->disk_bytes).text, when,
        format_bytes((double)first->allocated_bytes).text,
        full > 1 ? arena_format(&run->arena, " %s ran out of space too.",
                                counted(run, full - 1, "other shard"))
                 : "");
}

static void explain_late_expiry(struct run *run)
{
    struct group late = {0};
    for (size_t i = 0; i < run->catalog.count; i++) {
        const struct collection *collection = &run->catalog.collections[i];
        if (collection->counters.ttl_overruns) {
            group_add(&late, collection, collection->counters.ttl_overruns);
        }
    }
    if (late.count) {
        say(run,
            "The TTL deletes%s%s fell behind, so expired documents piled up. A shard "
            "deletes on one thread; more shards help if the key spreads the oldest documents over "
            "them.",
            of_collection(run, late.largest->layout.spec),
            and_others(run, late.count, "collection"));
    }
}

void explain_cluster(struct run *run)
{
    struct extremes extremes = find_extremes(run, NULL);
    if (!explain_drains(run) && extremes.shards > 1 && extremes.total_bytes) {
        explain_spread(run);
    }
    explain_disks(run);
    explain_late_expiry(run);
    explain_duplicates(run);
    const struct log_entry *jumbo = &run->cluster.log.latest[DECISION_JUMBO];
    int64_t count = run->cluster.log.totals[DECISION_JUMBO];
    if (count) {
        say(run, "%s %s flagged jumbo, the last%s at %s: %s.", counted(run, count, "chunk"),
            count == 1 ? "was" : "were", of_collection(run, jumbo->codec->spec),
            format_duration((double)jumbo->at_ns).text, jumbo->reason);
    }
}
