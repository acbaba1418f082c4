/* What the shards hold, how much room they have left, and how fast that changes. */
#include "base/numbers.h"
#include "real/driver/interrupt.h"
#include "real/snapshot/reader.h"

#include <math.h>
#include <stdlib.h>

#define UNLISTED "(unlisted)"

/* Before 6.0 only a scan tells orphans from a shard's own documents. It is spent on so much. */
#define SCAN_BUDGET_BYTES GIB

enum { OWN_READS = 3 }; /* that a shard may count for one $collStats */

struct visit {
    struct reader *reader;
    struct seen_database *database;
    struct seen_collection *collection;
};

static bool add_listed(void *context, const bson_iter_t *reply, struct error *error)
{
    (void)error;
    const struct visit *visit = context;
    struct snapshot *snapshot = visit->reader->snapshot;
    bson_iter_t list, entry;
    bool lists = element_find(reply, "cursor.firstBatch", &list) && element_enter(&list, &entry);
    visit->database->listed = lists;
    while (lists && bson_iter_next(&entry)) {
        if (!strcmp(element_text(&entry, "type"), "collection")) {
            snapshot_add_collection(snapshot,
                                    arena_format(&snapshot->arena, "%s.%s", visit->database->name,
                                                 element_text(&entry, "name")));
        }
    }
    return true;
}

static bool list_collections(struct reader *reader, struct seen_database *database)
{
    bson_t *command = BCON_NEW("listCollections", BCON_INT32(1), "nameOnly", BCON_BOOL(true));
    return reader_command(reader, reader->router, database->name, command, add_listed,
                          &(struct visit){reader, database, NULL}) ||
           reader_does_without(reader,
                               "the names of unsharded collections, so each database's are "
                               "one, called " UNLISTED,
                               "read");
}

static bson_t *statistics_pipeline(void)
{
    return BCON_NEW("0", "{", "$collStats", "{", "storageStats", "{", "}", "latencyStats", "{", "}",
                    "}", "}", "1", "{", "$project", "{", "storageStats.wiredTiger", BCON_INT32(0),
                    "storageStats.indexDetails", BCON_INT32(0), "}", "}");
}

static bool take_owned(void *context, const bson_iter_t *reply, struct error *error)
{
    (void)error;
    const struct visit *visit = context;
    bson_iter_t list, entry;
    bool lists = element_find(reply, "executionStats.executionStages.shards", &list) &&
                 element_enter(&list, &entry);
    while (lists && bson_iter_next(&entry)) {
        int32_t shard = snapshot_shard(visit->reader->snapshot, element_text(&entry, "shardName"));
        int64_t owned = element_integer(&entry, "executionStages.nReturned", -1);
        if (shard >= 0 && owned >= 0) {
            struct seen_portion *portion = &visit->collection->portions[shard];
            portion->orphans =
                max64(0, element_integer(&entry, "executionStages.inputStage.chunkSkips", 0) +
                             element_integer(&entry, "executionStages.chunkSkips", 0));
            int64_t mean_bytes = portion->bytes / max64(1, portion->documents);
            portion->orphan_bytes = portion->orphans * mean_bytes;
            portion->bytes = llround((double)portion->bytes * (double)owned /
                                     (double)max64(1, portion->documents));
            portion->documents = owned;
            portion->knows_orphans = true;
        }
    }
    return true;
}

/* The shards run the query and count what their filter drops. No document is sent. */
static bool count_orphans(struct reader *reader, struct seen_collection *collection,
                          int64_t *budget_bytes)
{
    int64_t bytes = 0;
    for (size_t i = 0; i < reader->snapshot->shard_count; i++) {
        bytes += collection->portions[i].knows_orphans ? 0 : collection->portions[i].bytes;
    }
    if (!collection->sharded || !bytes || bytes > *budget_bytes || !reader->request->sample_size) {
        return true;
    }
    *budget_bytes -= bytes;
    bson_t *command =
        BCON_NEW("explain", "{", "find", BCON_UTF8(strchr(collection->namespace, '.') + 1), "}",
                 "verbosity", "executionStats");
    return reader_command(reader, reader->router, reader_database_of(reader, collection->namespace),
                          command, take_owned, &(struct visit){reader, NULL, collection}) ||
           reader_does_without(reader, "which documents are orphans", "read");
}

bool sizes_read(struct reader *reader)
{
    struct snapshot *snapshot = reader->snapshot;
    bool ok = true;
    for (size_t i = 0; ok && i < snapshot->database_count; i++) {
        reader->request->progress("databases", i, snapshot->database_count);
        ok = list_collections(reader, &snapshot->databases[i]);
    }
    int64_t budget_bytes = SCAN_BUDGET_BYTES;
    for (size_t i = 0; ok && i < snapshot->collection_count; i++) {
        struct seen_collection *collection = snapshot->collections[i];
        reader->request->progress("sizes", i, snapshot->collection_count);
        ok = (reader_aggregate(reader, collection->namespace, statistics_pipeline(),
                               snapshot_read_sizes, snapshot) ||
              reader_found_nothing(reader)) &&
             count_orphans(reader, collection, &budget_bytes);
    }
    return ok;
}

/* What the primary shard has of the database beyond the collections that are known. */
static void add_unlisted(const struct visit *visit, const bson_iter_t *statistics)
{
    struct snapshot *snapshot = visit->reader->snapshot;
    const char *namespace = arena_format(&snapshot->arena, "%s." UNLISTED, visit->database->name);
    struct seen_portion rest = {element_integer(statistics, "objects", 0),
                                element_integer(statistics, "dataSize", 0), .knows_orphans = true};
    int64_t collections = element_integer(statistics, "collections", 0);
    for (size_t i = 0; i < snapshot->collection_count; i++) {
        const struct seen_collection *known = snapshot->collections[i];
        const struct seen_portion *portion = &known->portions[visit->database->primary];
        if (!strncmp(known->namespace, namespace, strlen(visit->database->name) + 1)) {
            rest.documents -= portion->documents + portion->orphans;
            rest.bytes -= portion->bytes + portion->orphan_bytes;
            collections--;
        }
    }
    struct seen_collection *collection = collections > 0 && rest.documents > 0 && rest.bytes > 0
                                             ? snapshot_add_collection(snapshot, namespace)
                                             : NULL;
    if (collection) {
        collection->portions[visit->database->primary] = rest;
    }
}

/* The reply lists the shards by their addresses. */
static bool take_disks(void *context, const bson_iter_t *reply, struct error *error)
{
    (void)error;
    const struct visit *visit = context;
    struct snapshot *snapshot = visit->reader->snapshot;
    bson_iter_t list, entry;
    bool lists = element_find(reply, "raw", &list) && element_enter(&list, &entry);
    while (lists && bson_iter_next(&entry)) {
        for (struct seen_shard *shard = snapshot->shards;
             shard < snapshot->shards + snapshot->shard_count; shard++) {
            if (strncmp(shard->hosts, bson_iter_key(&entry), strcspn(shard->hosts, "/") + 1) != 0) {
                continue;
            }
            shard->index_bytes += element_integer(&entry, "indexSize", 0);
            shard->logical_bytes += element_integer(&entry, "dataSize", 0);
            shard->stored_bytes += element_integer(&entry, "storageSize", 0);
            shard->free_bytes =
                max64(shard->free_bytes, element_integer(&entry, "fsTotalSize", 0) -
                                             element_integer(&entry, "fsUsedSize", 0));
            if (!visit->database->listed && shard - snapshot->shards == visit->database->primary) {
                add_unlisted(visit, &entry);
            }
        }
    }
    return true;
}

bool disks_read(struct reader *reader)
{
    const struct snapshot *snapshot = reader->snapshot;
    bool ok = true;
    for (size_t i = 0; ok && i < snapshot->database_count; i++) {
        reader->request->progress("disks", i, snapshot->database_count);
        ok = reader_command(reader, reader->router, snapshot->databases[i].name,
                            BCON_NEW("dbStats", BCON_INT32(1)), take_disks,
                            &(struct visit){reader, &snapshot->databases[i], NULL}) ||
             reader_does_without(reader, "the disks", "clusterMonitor");
    }
    return ok;
}

/* A collection's counters, summed over the shards. */
struct reading {
    int64_t at_ns, shards, reads, writes, documents;
};

static bool add_counters(void *context, const bson_iter_t *statistics, struct error *error)
{
    (void)error;
    struct reading *reading = context;
    reading->shards++;
    reading->reads += element_integer(statistics, "latencyStats.reads.ops", 0);
    reading->writes += element_integer(statistics, "latencyStats.writes.ops", 0);
    reading->documents += element_integer(statistics, "storageStats.count", 0) -
                          element_integer(statistics, "storageStats.numOrphanDocs", 0);
    return true;
}

static bool read_counters(struct reader *reader, struct reading *readings)
{
    const struct snapshot *snapshot = reader->snapshot;
    bool ok = true;
    for (size_t i = 0; ok && i < snapshot->collection_count; i++) {
        reader->request->progress("rates", i, snapshot->collection_count);
        readings[i].at_ns = clock_ns();
        ok = !snapshot->collections[i]->sized ||
             reader_aggregate(reader, snapshot->collections[i]->namespace, statistics_pipeline(),
                              add_counters, &readings[i]) ||
             reader_found_nothing(reader);
    }
    return ok;
}

/* Without a write, a change of the count comes from a migration. */
static void set_rates(struct seen_collection *collection, const struct reading *first,
                      const struct reading *last)
{
    double seconds = (double)(last->at_ns - first->at_ns) / SECOND_NS;
    collection->watched =
        first->shards && first->shards == last->shards && last->writes >= first->writes;
    if (collection->watched) {
        collection->reads =
            (double)max64(0, last->reads - first->reads - OWN_READS * first->shards) / seconds;
        collection->writes = (double)(last->writes - first->writes) / seconds;
        collection->growth =
            collection->writes > 0 ? (double)(last->documents - first->documents) / seconds : 0;
    }
}

bool rates_read(struct reader *reader)
{
    const struct snapshot *snapshot = reader->snapshot;
    size_t count = snapshot->collection_count;
    if (!reader->request->watch_ns) {
        return true;
    }
    struct reading *first = memory_allocate(2 * count, sizeof *first), *last = first + count;
    int64_t start_ns = clock_ns(), end_ns = start_ns + reader->request->watch_ns;
    bool ok = read_counters(reader, first);
    for (int64_t now_ns = clock_ns(); ok && now_ns < end_ns; now_ns = clock_ns()) {
        reader->request->progress("rates, second", (size_t)((now_ns - start_ns) / SECOND_NS),
                                  (size_t)((end_ns - start_ns + SECOND_NS - 1) / SECOND_NS));
        patience_step(&reader->patience);
        ok = sleep_until(min64(end_ns, now_ns + SECOND_NS), reader->error);
    }
    ok = ok && read_counters(reader, last);
    for (size_t i = 0; ok && i < count; i++) {
        set_rates(snapshot->collections[i], &first[i], &last[i]);
    }
    free(first);
    return ok;
}
