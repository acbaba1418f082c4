/* The documents of an insert, from their numbers to their place in a chunk. */
#pragma once

#include "models/traffic/traffic.h"

void items_make(const struct traffic *traffic, int64_t first, int32_t count, struct item *items);

/* Sets each item's chunk. */
void items_find_chunks(const struct chunk_table *table, struct item *items, int32_t count);

void items_mark_stored(struct traffic *traffic, int64_t document);

/* False for a document whose insert failed or is still on its way. */
static inline bool item_is_stored(const struct traffic *traffic, int64_t document)
{
    return document >= 0 && (document < traffic->population->spec->preloaded_documents ||
                             ((size_t)document / 64 < traffic->stored_words &&
                              traffic->stored[document / 64] >> document % 64 & 1));
}

ALWAYS_INLINE void item_store(struct traffic *traffic, const struct item *item)
{
    cluster_store(traffic->cluster, item->chunk, item->key, item->size_bytes);
    if (traffic->stored) {
        items_mark_stored(traffic, item->document);
    }
}
