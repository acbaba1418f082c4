#include "models/chunks/preload.h"

#include "models/chunks/bulk.h"

void chunks_preload(struct chunk_table *table, const struct shard_key *key,
                    const struct documents *documents, int64_t count)
{
    chunks_fill(table, &(struct selection){documents, key, .end = count});
}
