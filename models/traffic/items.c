#include "models/traffic/items.h"

#include <string.h>

void items_make(const struct traffic *traffic, int64_t first, int32_t count, struct item *items)
{
    enum { BLOCK = 256 };
    for (int32_t done = 0; done < count; done += BLOCK) {
        int64_t documents[BLOCK];
        shardsim_key keys[BLOCK];
        int32_t sizes[BLOCK];
        int32_t size = (int32_t)min64(BLOCK, count - done);
        for (int32_t i = 0; i < size; i++) {
            documents[i] = first + done + i;
        }
        shard_key_of_documents(traffic->workload->shard_key, documents, size, keys);
        documents_sizes(traffic->workload->documents, documents, size, sizes);
        for (int32_t i = 0; i < size; i++) {
            items[done + i] =
                (struct item){.key = keys[i], .size_bytes = sizes[i], .document = documents[i]};
        }
    }
}

void items_mark_stored(struct traffic *traffic, int64_t document)
{
    size_t word = (size_t)document / 64;
    size_t old = traffic->stored_words;
    if (word >= old) {
        traffic->stored = memory_reserve(traffic->stored, &traffic->stored_words, word + 1,
                                         sizeof *traffic->stored);
        memset(traffic->stored + old, 0, (traffic->stored_words - old) * sizeof *traffic->stored);
    }
    traffic->stored[word] |= UINT64_C(1) << document % 64;
}

void items_preload(struct traffic *traffic, int64_t documents)
{
    enum { BLOCK = 256 };
    for (int64_t first = 0; first < documents; first += BLOCK) {
        struct item items[BLOCK];
        int32_t count = (int32_t)min64(BLOCK, documents - first);
        items_make(traffic, first, count, items);
        for (int32_t i = 0; i < count; i++) {
            items[i].chunk = chunks_find(&traffic->cluster->table, items[i].key);
            item_store(traffic, &items[i]);
        }
    }
}
