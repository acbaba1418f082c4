/* One collection's documents by their numbers. It lasts for a whole run, and all its loads share
 * it.
 *
 * Loads work ahead of the shards, so there are two views. Picks are made among the living: a
 * document lives from when an insert numbers it until a delete claims it. The shards hold it from
 * when that insert is served until it is erased. */
#pragma once

#include "base/numbers.h"
#include "models/documents/growth.h"
#include "models/workload/key_order.h"
#include "models/workload/survival.h"
#include "models/workload/survivors.h"

struct population {
    const struct collection_spec *spec; /* these two change with the shard key */
    const struct shard_key *shard_key;
    const struct documents *documents;
    int64_t numbered; /* the deleted ones included */
    int64_t limit;    /* of those: the fields have no values for more */
    struct survivors survivors;
    struct survival survival;
    struct key_order order;

    /* Deletes of more documents than could be visited, and how many survivors they took. */
    struct rules purges;
    int64_t purged;

    struct number_map claimed; /* by deletes that have not been served */
    bool tracks_inserts;       /* otherwise nothing will ask which documents the shards hold */
    int64_t preloaded;
    int64_t stored_end; /* no insert from this number on has been served */
    uint64_t *stored;   /* a bit for each number after the preloaded ones */
    size_t stored_words;
    struct arena arena; /* for the matchers of rules */
};

/* It starts with the preloaded documents. */
void population_init(struct population *population, const struct scenario *scenario,
                     const struct collection_spec *spec, const struct documents *documents,
                     const struct shard_key *shard_key);
void population_finish(struct population *population);

/* The collection has a new shard key. Loads that are running need workload_rekey too. */
void population_rekey(struct population *population, const struct collection_spec *spec,
                      const struct shard_key *shard_key);

static inline int64_t population_living(const struct population *population)
{
    return max64(0, population->numbered - population->survivors.deleted - population->purged);
}

static inline bool population_purged(const struct population *population, int64_t document)
{
    return RARELY(population->purges.count) && rules_sum(&population->purges, document);
}

/* A delete has picked a living document, or will not be sent after all. */
void population_claim(struct population *population, int64_t document);
void population_unclaim(struct population *population, int64_t document);

/* The shards have stored so many new documents at once, while no load runs. From here on all the
 * documents count as preloaded. */
void population_add(struct population *population, int64_t count);

void population_note_stored(struct population *population, int64_t document);

/* A shard has served the document's insert. */
static inline void population_store(struct population *population, int64_t document)
{
    if (population->tracks_inserts) {
        population_note_stored(population, document);
    }
}

/* Whether the document's insert has failed or is still on its way. */
bool population_awaits(const struct population *population, int64_t document);

/* Whether a shard has the document, whose number may be negative. */
bool population_holds(const struct population *population, int64_t document);

/* A shard has deleted a document that it held. */
void population_erase(struct population *population, int64_t document);

/* How many survivors have numbers in the stretch, the purged ones included. */
int64_t population_survivors_in(const struct population *population, struct stretch stretch);

/* The shards have deleted so many preloaded documents: the living ones in the stretch that the
 * matcher matches, or all of them if it is NULL. */
void population_purge(struct population *population, const struct matcher *matcher,
                      struct stretch stretch, int64_t documents);

/* Each document that the shards hold is at one position. The others give -1. */
int64_t population_positions(const struct population *population);
int64_t population_document_at(const void *population, int64_t position);
