/* Documents that are there already: they enter their chunks in no simulated time. */
#pragma once

#include "models/chunks/chunk_table.h"

/* Adds the documents numbered from 0 up to `count`. */
void chunks_preload(struct chunk_table *table, const struct shard_key *key,
                    const struct documents *documents, int64_t count);
