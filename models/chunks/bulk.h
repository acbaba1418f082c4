/* Changes to many documents at once, in no simulated time.
 *
 * While the table keeps exact keys they go document by document. Otherwise they go by a survey of
 * the selection, in time that follows the chunks. Counts of documents stay exact either way.
 * Each returns how many documents it changed. The selection's key is the table's. */
#pragma once

#include "models/chunks/chunk_table.h"
#include "models/documents/selection.h"

/* The table has no documents yet. It turns to summaries if these are over its budget. */
int64_t chunks_fill(struct chunk_table *table, const struct selection *selection);

/* Adds to what the table has, and tells `gained` what each chunk gets, perhaps in several parts. */
typedef void chunk_gain(void *context, struct chunk *chunk, int64_t documents, int64_t bytes);
void chunks_add(struct chunk_table *table, const struct selection *selection, chunk_gain *gained,
                void *context);

/* The table has these documents, at their present sizes. So record a growth after making it. */
int64_t chunks_remove(struct chunk_table *table, const struct selection *selection);
int64_t chunks_grow(struct chunk_table *table, const struct selection *selection,
                    int64_t bytes_each);

/* Gives a chunk totals that are known better than a fill could estimate them. */
void chunks_correct(struct chunk_table *table, struct chunk *chunk, int64_t documents,
                    int64_t bytes);
