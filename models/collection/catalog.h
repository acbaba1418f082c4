/* All the collections of a cluster, their databases' primary shards, and what they add up to. */
#pragma once

#include "models/collection/collection.h"

/* What a shard has of one collection, or of all. An unsharded collection has no chunks. */
struct stock {
    int64_t documents, bytes, chunks, jumbo; /* that it owns */
    int64_t orphans;
};

struct catalog {
    struct cluster *cluster;
    struct collection *collections;
    struct population *populations; /* theirs, in a row for the workloads */
    size_t count;                   /* created so far */
    int32_t *primaries;             /* of each database; negative until it has one */
    size_t *holders; /* for each draining shard, the collection that last had chunks on it */

    /* As of the last catalog_take_stock. */
    struct stock *stocks;     /* for each shard */
    struct stock *counted;    /* for each collection, its part of those */
    struct stock_mark *marks; /* for each collection, to tell whether it has changed */
    int64_t journal_place;
    int64_t chunk_size_bytes; /* the largest of any collection */
};

void catalog_init(struct catalog *catalog, struct cluster *cluster);
void catalog_finish(struct catalog *catalog);

/* Creates the scenario's next collection, empty and unsharded, on its database's primary. */
struct collection *catalog_create(struct catalog *catalog, const struct documents *documents);

struct stock collection_stock(const struct collection *collection, int32_t shard);

/* Lets the stocks, growing chunk sizes and the shards' files catch up with the data. Only the
 * collections that have changed cost anything. */
void catalog_take_stock(struct catalog *catalog);

/* The sum over all collections. */
struct counters catalog_counters(const struct catalog *catalog);

/* What keeps a draining shard from being removed. */
struct leftovers {
    int64_t chunks, jumbo; /* of the collections that the balancer moves */
    /* The rest is left to the operator. Each count comes with the name of the first. */
    int64_t unsharded, unbalanced, databases;
    const char *first_unsharded, *first_unbalanced, *first_database;
    int64_t bytes; /* of all that */
};

struct leftovers catalog_leftovers(const struct catalog *catalog, int32_t shard);

/* Marks a draining shard as removed if nothing is left on it. Returns whether that is news. */
bool catalog_review_drain(struct catalog *catalog, int32_t shard);
