#include "models/collection/collection.h"

#include "models/documents/generated.h"
#include "models/indexes.h"

#include <stdlib.h>

enum { SCALE_KEYS = 40 * KEY_SPACE_BINS };

void layout_init(struct layout *layout, struct collection *collection,
                 const struct collection_spec *spec, int32_t primary)
{
    const struct scenario *scenario = collection->cluster->scenario;
    const struct documents *documents = collection->documents;
    struct codec *codec = memory_allocate(1, sizeof *codec);
    codec->spec = spec;
    codec->older = collection->codecs;
    collection->codecs = codec;
    shard_key_init(&codec->key, scenario, spec, documents);

    struct index_list indexes = indexes_of(spec);
    *layout = (struct layout){.indexes = (double)indexes.count, .spec = spec, .codec = codec};
    for (size_t i = 0; i < indexes.count; i++) {
        const struct key_field *first = indexes.each[i].fields;
        const struct field *lead = documents_field(documents, first->name);
        layout->scattered_indexes += first->hashed || (lead && !lead->monotonic);
    }
    free(indexes.each);
    chunks_init(&layout->table, scenario, spec, primary, codec->key.bits, documents);
}

void layout_finish(struct layout *layout)
{
    chunks_finish(&layout->table);
}

const struct key_order *codec_scale(struct codec *codec, const struct scenario *scenario)
{
    if (!codec->scale.count) {
        key_order_update(&codec->scale, &codec->key,
                         max64(1, documents_expected(scenario, codec->spec)), SCALE_KEYS);
    }
    return &codec->scale;
}

double codec_position(struct codec *codec, const struct scenario *scenario, shardsim_key key)
{
    const struct key_order *scale = key == KEY_MIN ? NULL : codec_scale(codec, scenario);
    if (!scale || key <= scale->keys[0]) {
        return 0;
    }
    return (double)(key_search(scale->keys, scale->count, key - 1) + 1) / (double)scale->count;
}
