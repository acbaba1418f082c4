#include "models/traffic/items.h"

void items_of(const struct collection *collection, const int64_t *documents, int32_t count,
              struct item *items)
{
    shardsim_key keys[ITEMS_BLOCK];
    int32_t sizes[ITEMS_BLOCK];
    shard_key_of_documents(&collection->layout.codec->key, documents, count, keys);
    documents_sizes(collection->documents, documents, count, sizes);
    for (int32_t i = 0; i < count; i++) {
        items[i] = (struct item){.key = keys[i], .size_bytes = sizes[i], .document = documents[i]};
    }
}

void items_make(const struct collection *collection, int64_t first, int32_t count,
                struct item *items)
{
    for (int32_t done = 0; done < count; done += ITEMS_BLOCK) {
        int64_t documents[ITEMS_BLOCK];
        int32_t size = (int32_t)min64(ITEMS_BLOCK, count - done);
        for (int32_t i = 0; i < size; i++) {
            documents[i] = first + done + i;
        }
        items_of(collection, documents, size, items + done);
    }
}

void items_find_chunks(struct chunk_table *table, struct item *items, int32_t count)
{
    for (int32_t done = 0; done < count; done += ITEMS_BLOCK) {
        shardsim_key keys[ITEMS_BLOCK];
        void *chunks[ITEMS_BLOCK];
        int32_t size = (int32_t)min64(ITEMS_BLOCK, count - done);
        for (int32_t i = 0; i < size; i++) {
            keys[i] = items[done + i].key;
        }
        key_map_floors(&table->chunks, keys, size, chunks);
        for (int32_t i = 0; i < size; i++) {
            items[done + i].chunk = chunks[i];
            __builtin_prefetch(&items[done + i].chunk->owned_since);
            __builtin_prefetch(&items[done + i].chunk->view.shard);
        }
    }
}
