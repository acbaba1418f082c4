/* One collection on a cluster: its layout, and what each shard stores of it. A shard's portion is
 * always its chunks and its orphans. It must not move once it is set up. */
#pragma once

#include "models/cluster/cluster.h"
#include "models/collection/layout.h"
#include "models/workload/population.h"

struct collection {
    struct portion *portions; /* one for each shard */
    struct counters counters;
    struct key_meter keys;
    int64_t split_notice_bytes; /* no write counter below this can start a split check */
    struct layout layout;

    struct cluster *cluster;
    struct catalog *catalog;
    size_t number;
    const struct documents *documents;
    struct population *population;
    struct codec *codecs; /* the newest first */
    int64_t chunk_size_bytes;
    int64_t migrations;            /* under way */
    bool frozen;                   /* a command that copies it forbids migrations and splits */
    int64_t fails_writes_until_ns; /* a write that a shard refuses before then is not tried again */
    const char *split_by_hand; /* why the server would not have made the initial chunks, or NULL */
    int64_t upheavals; /* counts what a balancer cares for besides traffic and the table's stamp */
    int64_t edits;     /* counts changes to its table or its sizes, other than by a load */
    struct habit *habits; /* the ways in which this phase picks its documents; see popularity.c */
    struct arena habit_arena;
};

/* The caller has set the cluster, the number, the documents and the population's place. */
void collection_init(struct collection *collection, int32_t primary);
void collection_finish(struct collection *collection);

/* For a change to its table or its sizes, other than by a load. */
static inline void collection_edit(struct collection *collection)
{
    collection->edits++;
    journal_note(&collection->cluster->journal, collection->number);
}

/* For any other change that may give its balancer work. */
static inline void collection_upheave(struct collection *collection)
{
    collection->upheavals++;
    journal_note(&collection->cluster->journal, collection->number);
}

/* Stores the preloaded documents, in no time. */
void collection_preload(struct collection *collection);

/* Takes over the layout, with the documents in it, and finishes the old one. Nothing may hold the
 * old chunks: see command_install_layout. */
void collection_replace_layout(struct collection *collection, const struct layout *layout);

/* Adds to what a shard stores, or takes from it. The caller changes its chunks or its orphans to
 * match. */
void collection_adjust(struct collection *collection, int32_t shard, int64_t documents,
                       int64_t bytes);

/* Deletes a document that the shards hold. Returns the bytes that this frees. */
int64_t collection_erase(struct collection *collection, struct chunk *chunk, shardsim_key key,
                         int64_t document);

bool collection_grow(struct collection *collection, struct chunk *chunk, shardsim_key key,
                     int64_t document, int32_t grow_bytes);

/* Updates a document. It can grow only if the shards hold it. False, with no change, if that would
 * make it larger than the server allows. */
static inline bool collection_update(struct collection *collection, struct chunk *chunk,
                                     shardsim_key key, int64_t document, int32_t grow_bytes)
{
    if (RARELY(grow_bytes)) {
        return collection_grow(collection, chunk, key, document, grow_bytes);
    }
    chunk->changes++;
    return true;
}

/* Lets a growing chunk size catch up with the data. */
void collection_update_chunk_size(struct collection *collection);

/* Fetches the changes that the router lacks; its requests for this collection wait meanwhile.
 * False if it cannot. */
bool collection_refresh(struct collection *collection, struct router *router);

/* Adds so many chunks, from `first` on, to the log's newest entry, as what it made. */
void collection_log_chunks(const struct collection *collection, const struct chunk *first,
                           size_t count);

/* Logs a notice with the whole chunk table, after a change of the layout. */
void collection_log_layout(const struct collection *collection, const char *news);

/* The log's entry about a chunk, or with NULL about the whole collection. */
struct log_entry collection_entry(const struct collection *collection, enum decision_kind kind,
                                  const struct shardsim_chunk *chunk);
