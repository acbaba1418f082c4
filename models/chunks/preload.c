#include "models/chunks/preload.h"

void chunks_preload(struct chunk_table *table, const struct shard_key *key,
                    const struct documents *documents, int64_t count)
{
    enum { BLOCK = 256 };
    for (int64_t first = 0; first < count; first += BLOCK) {
        int64_t numbers[BLOCK];
        shardsim_key keys[BLOCK];
        int32_t sizes[BLOCK];
        int64_t size = min64(BLOCK, count - first);
        for (int64_t i = 0; i < size; i++) {
            numbers[i] = first + i;
        }
        shard_key_of_documents(key, numbers, size, keys);
        documents_sizes(documents, numbers, size, sizes);
        for (int64_t i = 0; i < size; i++) {
            chunks_add_document(table, chunks_find(table, keys[i]), keys[i], sizes[i]);
        }
    }
}
