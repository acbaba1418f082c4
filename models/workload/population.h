/* One collection's documents as the loads know them: how many have been numbered, and which of
 * those are left. It lasts for a whole run, and all its loads share it. */
#pragma once

#include "models/workload/key_order.h"
#include "models/workload/survival.h"

struct population {
    const struct collection_spec *spec; /* these two change with the shard key */
    const struct shard_key *shard_key;
    const struct documents *documents;
    int64_t numbered; /* the deleted ones included */
    int64_t limit;    /* of those: the fields have no values for more */
    struct survivors survivors;
    struct survival survival;
    struct key_order order;
};

/* It starts with the preloaded documents. */
void population_init(struct population *population, const struct scenario *scenario,
                     const struct collection_spec *spec, const struct documents *documents,
                     const struct shard_key *shard_key);
void population_finish(struct population *population);

/* The collection has a new shard key. Loads that are running need workload_rekey too. */
void population_rekey(struct population *population, const struct collection_spec *spec,
                      const struct shard_key *shard_key);
