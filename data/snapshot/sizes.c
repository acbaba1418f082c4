/* Reads what each shard holds of a collection, from any of the commands that say so. */
#include "base/numbers.h"
#include "data/snapshot/snapshot.h"

static int64_t count_at(const bson_iter_t *document, const char *path, int64_t most)
{
    return min64(most, max64(0, element_integer(document, path, 0)));
}

static struct seen_portion from_distribution(const bson_iter_t *entry)
{
    return (struct seen_portion){
        .documents = count_at(entry, "numOwnedDocuments", DOCUMENTS_MAX),
        .bytes = count_at(entry, "ownedSizeBytes", 1024 * TIB),
        .orphans = count_at(entry, "numOrphanedDocs", DOCUMENTS_MAX),
        .orphan_bytes = count_at(entry, "orphanedSizeBytes", 1024 * TIB),
        .knows_orphans = true,
    };
}

/* Its count and size include the orphans. A time series counts buckets, in a place of their own. */
static struct seen_portion from_statistics(const bson_iter_t *statistics)
{
    int64_t count = max64(count_at(statistics, "count", DOCUMENTS_MAX),
                          count_at(statistics, "timeseries.bucketCount", DOCUMENTS_MAX));
    int64_t bytes = count_at(statistics, "size", 1024 * TIB);
    bytes *= max64(1, count_at(statistics, "scaleFactor", 1024 * TIB / max64(1, bytes)));
    int64_t orphans = count_at(statistics, "numOrphanDocs", count);
    int64_t orphan_bytes = count ? (int64_t)((__int128_t)bytes * orphans / count) : 0;
    return (struct seen_portion){
        .documents = count - orphans,
        .bytes = bytes - orphan_bytes,
        .orphans = orphans,
        .orphan_bytes = orphan_bytes,
        .knows_orphans = element_integer(statistics, "numOrphanDocs", -1) >= 0,
    };
}

/* A figure that is text, say, would otherwise count as nothing. 6.0 gives null where it has
 * no figure. */
static bool check_numbers(const bson_iter_t *entry, struct error *error)
{
    static const char *const figures[] = {"numOwnedDocuments", "ownedSizeBytes", "numOrphanedDocs",
                                          "orphanedSizeBytes", "count",          "size",
                                          "numOrphanDocs",     "scaleFactor"};
    bson_iter_t figure;
    for (size_t i = 0; i < COUNT_OF(figures); i++) {
        if (element_find(entry, figures[i], &figure) && !BSON_ITER_HOLDS_NULL(&figure) &&
            !(BSON_ITER_HOLDS_NUMBER(&figure) && bson_iter_as_double(&figure) >= 0 &&
              bson_iter_as_double(&figure) < 0x1p62)) {
            return error_input(error, "its %s is no count; give the server's output as it is",
                               figures[i]);
        }
    }
    return element_find(entry, "size", &figure) ||
           (element_find(entry, "ownedSizeBytes", &figure) &&
            element_find(entry, "numOwnedDocuments", &figure)) ||
           error_input(error,
                       "a shard needs a count and a size, or numOwnedDocuments and ownedSizeBytes");
}

static bool set_portion(struct snapshot *snapshot, struct seen_collection *collection,
                        const char *shard_name, const bson_iter_t *entry, struct error *error)
{
    if (!check_numbers(entry, error)) {
        return false;
    }
    bson_iter_t owned;
    bool distributed = element_find(entry, "ownedSizeBytes", &owned);
    if (distributed && element_integer(entry, "numOwnedDocuments", -1) < 0) {
        snapshot_note(
            snapshot,
            "The sizes have no count for %s, which is taken to be empty; $collStats has one.",
            collection->namespace);
    }
    struct seen_portion seen = distributed ? from_distribution(entry) : from_statistics(entry);
    int32_t shard = snapshot_shard(snapshot, shard_name);
    if (shard < 0) {
        return error_input(error,
                           "the shard \"%.100s\" is not in config.shards; take the sizes from the "
                           "same cluster, at the same time",
                           shard_name);
    }
    struct seen_portion *portion = &collection->portions[shard];
    if (seen.knows_orphans || !portion->knows_orphans) {
        seen.chunks = portion->chunks;
        seen.donated_ms = portion->donated_ms;
        *portion = seen;
    }
    snapshot->marks |= seen.knows_orphans ? MARK_COUNTS_ORPHANS : 0;
    collection->sized = true;
    return true;
}

bool snapshot_read_sizes(void *context, const bson_iter_t *document, struct error *error)
{
    struct snapshot *snapshot = context;
    const char *namespace = element_text(document, "ns");
    bson_iter_t list, entry, statistics;
    bool lists = element_find(document, "shards", &list) && element_enter(&list, &entry);
    bool of_one_shard = element_find(document, "storageStats", &statistics);
    const char *shard = element_text(document, of_one_shard ? "shard" : "primary");
    if (!*namespace || !(lists || *shard)) {
        return error_input(error, "expected the output of $shardedDataDistribution, $collStats or "
                                  "collStats from a mongos, with each collection's ns and shards");
    }
    struct seen_collection *collection = snapshot_add_collection(snapshot, namespace);
    if (!collection || !lists) {
        return !collection || set_portion(snapshot, collection, shard,
                                          of_one_shard ? &statistics : document, error);
    }
    bool ok = collection->sized = true;
    while (ok && bson_iter_next(&entry)) {
        shard = BSON_ITER_HOLDS_ARRAY(&list) ? element_text(&entry, "shardName")
                                             : bson_iter_key(&entry);
        ok = set_portion(snapshot, collection, shard, &entry, error);
    }
    return ok;
}
