#include "models/traffic/items.h"

void items_make(const struct collection *collection, int64_t first, int32_t count,
                struct item *items)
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
        shard_key_of_documents(&collection->layout.codec->key, documents, size, keys);
        documents_sizes(collection->documents, documents, size, sizes);
        for (int32_t i = 0; i < size; i++) {
            items[done + i] =
                (struct item){.key = keys[i], .size_bytes = sizes[i], .document = documents[i]};
        }
    }
}

void items_find_chunks(const struct chunk_table *table, struct item *items, int32_t count)
{
    int32_t done = 0;
    for (; done + KEY_SEARCH_GROUP <= count; done += KEY_SEARCH_GROUP) {
        shardsim_key keys[KEY_SEARCH_GROUP];
        void *chunks[KEY_SEARCH_GROUP];
        for (int32_t i = 0; i < KEY_SEARCH_GROUP; i++) {
            keys[i] = items[done + i].key;
        }
        key_map_floors(&table->chunks, keys, chunks);
        for (int32_t i = 0; i < KEY_SEARCH_GROUP; i++) {
            items[done + i].chunk = chunks[i];
            __builtin_prefetch(&items[done + i].chunk->owned_since);
            __builtin_prefetch(&items[done + i].chunk->view.shard);
        }
    }
    for (; done < count; done++) {
        items[done].chunk = chunks_find(table, items[done].key);
    }
}
