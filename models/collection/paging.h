/* The pages that work on a collection needs, and what it costs to bring in those that a shard's
 * cache lacks: time on its disk, and work on its cores. Each function that takes a shard returns
 * how long that holds the work up. */
#pragma once

#include "models/collection/collection.h"
#include "models/workload/operation.h"

/* A shard's part in a query, update or delete. Needed unless shard_reads_freely(). */
int64_t paging_search(struct collection *collection, int32_t shard,
                      const struct operation *operation, const struct search *search);

/* Needed unless shard_fits_cache(). */
int64_t paging_insert(struct collection *collection, int32_t shard, double documents, double bytes);

/* Background work that goes through many documents once. */
struct sweep {
    enum { SWEEP_READS, SWEEP_UPDATES, SWEEP_DELETES } action;
    double pages; /* that it turns to for each document; 0 if it takes them in stored order */
};

/* A donor copies a range of so many documents in stored order, and deletes it in key order. */
struct sweep sweep_to_copy(const struct collection *collection, int32_t shard, int64_t documents);
struct sweep sweep_to_delete(const struct collection *collection);

int64_t paging_sweep(struct collection *collection, int32_t shard, struct sweep sweep,
                     int64_t documents);

/* What that would take for each document on an idle shard, by which a job sizes its turns. */
double paging_sweep_each_ns(const struct collection *collection, int32_t shard, struct sweep sweep);

/* Makes the caches ready for the loads of a new phase. */
void paging_restart(struct cluster *cluster, struct collection *collections, size_t count);
