#include "models/collection/collection.h"

#include "models/documents/generated.h"
#include "models/indexes.h"

#include <stdlib.h>

enum { SCALE_KEYS = 40 * KEY_SPACE_BINS };

static bool is_scattered(const struct documents *documents, const struct key_field *first)
{
    const struct field *lead = documents_field(documents, first->name);
    return first->hashed || (lead && !lead->monotonic);
}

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
    chunks_init(&layout->table, scenario, spec, primary, codec->key.bits, documents);
    layout->key_rises = !is_scattered(documents, spec->shard_key.fields);
    layout->scattered =
        arena_allocate(&layout->table.arena, indexes.count, sizeof(struct key_field *));
    for (size_t i = 0; i < indexes.count; i++) {
        if (is_scattered(documents, indexes.each[i].fields)) {
            layout->scattered[(size_t)layout->scattered_indexes++] = indexes.each[i].fields;
        }
    }
    free(indexes.each);
}

void layout_finish(struct layout *layout)
{
    chunks_finish(&layout->table);
}

struct chunk *layout_cut_at(struct layout *layout, shardsim_key key)
{
    struct chunk *chunk = key == KEY_MAX ? NULL : chunks_find(&layout->table, key);
    return !chunk || chunk->view.min == key ? chunk : chunks_split(&layout->table, chunk, key);
}

void layout_cut_hashes(struct layout *layout, int64_t count)
{
    int64_t half_step = INT64_MAX / max64(count, 1);
    struct value values[KEY_FIELDS_MAX] = {{.type = VALUE_INTEGER}};
    for (int64_t half_steps = 2 - count; half_steps < count; half_steps += 2) {
        values[0].integer = half_steps * half_step;
        layout_cut_at(layout, shard_key_encode(&layout->codec->key, (struct key_literal){values}));
    }
}

void layout_mark_zones(struct layout *layout)
{
    const struct shard_key *key = &layout->codec->key;
    for (size_t i = 0; i < layout->spec->zone_range_count; i++) {
        const struct zone_range *range = &layout->spec->zone_ranges[i];
        struct chunk *chunk = layout_cut_at(layout, shard_key_encode(key, range->min));
        shardsim_key max = shard_key_encode(key, range->max);
        layout_cut_at(layout, max);
        for (; chunk && chunk->view.min < max; chunk = chunk->next) {
            chunks_set_zone(&layout->table, chunk, range->zone);
        }
    }
}

struct selection layout_select_stored(const struct layout *layout,
                                      const struct collection *collection)
{
    return (struct selection){
        .documents = collection->documents,
        .key = &layout->codec->key,
        .end = population_positions(collection->population),
        .document_at = population_document_at,
        .context = collection->population,
        .count = collection->layout.table.documents,
    };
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
