/* The documents of an insert, from their numbers to their place in a chunk. */
#pragma once

#include "models/traffic/traffic.h"

void items_make(const struct collection *collection, int64_t first, int32_t count,
                struct item *items);

/* The same for at most ITEMS_BLOCK documents that need not be in a row. */
enum { ITEMS_BLOCK = 256 };
void items_of(const struct collection *collection, const int64_t *documents, int32_t count,
              struct item *items);

/* Sets each item's chunk. */
void items_find_chunks(struct chunk_table *table, struct item *items, int32_t count);
