/* The phases that give a collection another shard key or another home. Each leaves a new
 * description of the collection, under which later phases are loaded. */
#include "data/catalog/metadata.h"
#include "study/load/loader.h"

#include <string.h>

static bool same_key(const struct key_pattern *a, const struct key_pattern *b)
{
    return a->field_count == b->field_count &&
           index_starts_with_key(&(struct index_spec){.pattern = *a}, b);
}

/* The old key's index stays, and so does what a unique one forbids. */
static bool keep_index(struct loader *loader, const struct key_pattern *old_key)
{
    struct collection_traits *traits = &loader->reading->traits;
    for (size_t i = 0; i < traits->index_count; i++) {
        const struct key_pattern *index = &traits->indexes[i].pattern;
        if (same_key(index, old_key) && index->unique >= old_key->unique) {
            return true;
        }
    }
    struct index_spec *all = arena_allocate(loader->arena, traits->index_count + 1, sizeof *all);
    memcpy(all, traits->indexes, traits->index_count * sizeof *all);
    all[traits->index_count++].pattern = *old_key;
    traits->indexes = all;
    loader->collection->indexes =
        ordinary_indexes(traits, loader->arena, &loader->collection->index_count);
    return traits->index_count <= INDEXES_MAX ||
           error_input(loader->error,
                       "each key leaves an index, and MongoDB allows %d; change it less often",
                       INDEXES_MAX);
}

static bool new_key_load(struct loader *loader, json_t *json, const struct collection_spec *old)
{
    struct key_pattern *key = &loader->collection->shard_key;
    *key = (struct key_pattern){0};
    bool valid = pattern_load(loader, json_object_get(json, "shard_key"), false, key) &&
                 keep_index(loader, &old->shard_key) && key_check(loader, &loader->reading->traits);
    return valid || loader_within(loader, "shard_key");
}

static bool reshard_load(struct loader *loader, json_t *json, const struct collection_spec *old)
{
    if (!new_key_load(loader, json, old)) {
        return false;
    }
    bool same = same_key(&loader->collection->shard_key, &old->shard_key);
    if (same && !feature_check(loader, FEATURE_REDISTRIBUTE, "reshard to the same key")) {
        return loader_within(loader, "shard_key");
    }
    const struct release *release = loader->scenario->cluster.release;
    if (loader->collection->initial_chunk_count && loader->collection->shard_key.fields->hashed &&
        release->resharding.spreads_hashes) {
        return loader_fail(loader, "initial_chunks",
                           "MongoDB %s gives such a key one chunk on each shard; remove this",
                           release->name);
    }
    const json_t *zones = json_object_get(json, "zones");
    if (zones) {
        return zones_load(loader, zones);
    }
    return same || !old->zone_range_count ||
           loader_fail(loader, "zones",
                       "missing; the old key has zones, so MongoDB wants their ranges under the "
                       "new one, or [] to drop them");
}

/* A bound gains MinKey for each new field, but MaxKey at the top of the key space. */
static struct key_literal lengthen(struct loader *loader, struct key_literal bound,
                                   size_t old_count)
{
    size_t count = loader->collection->shard_key.field_count;
    struct value *values = arena_allocate(loader->arena, count, sizeof *values);
    bool top = true;
    for (size_t i = 0; i < count; i++) {
        values[i] = i < old_count ? bound.values[i]
                                  : (struct value){.type = top ? VALUE_MAX_KEY : VALUE_MIN_KEY};
        top &= values[i].type == VALUE_MAX_KEY;
    }
    return (struct key_literal){values};
}

static bool refine_load(struct loader *loader, json_t *json, const struct collection_spec *old)
{
    struct collection_spec *spec = loader->collection;
    size_t old_count = old->shard_key.field_count;
    if (!new_key_load(loader, json, old)) {
        return false;
    }
    if (spec->shard_key.field_count <= old_count ||
        !index_starts_with_key(&(struct index_spec){.pattern = spec->shard_key}, &old->shard_key)) {
        return loader_fail(loader, "shard_key",
                           "refining only appends fields; start with the present key, %s, and add "
                           "at least one, or use reshard_collection",
                           key_pattern_text(&old->shard_key, loader->arena));
    }
    struct zone_range *ranges =
        arena_allocate(loader->arena, old->zone_range_count, sizeof *ranges);
    for (size_t i = 0; i < old->zone_range_count; i++) {
        const struct zone_range *range = &old->zone_ranges[i];
        ranges[i] = (struct zone_range){lengthen(loader, range->min, old_count),
                                        lengthen(loader, range->max, old_count), range->zone};
    }
    spec->zone_ranges = ranges;
    return true;
}

static bool check_allowed(struct loader *loader, enum phase_kind kind)
{
    if (kind == PHASE_REFINE_SHARD_KEY) {
        return feature_check(loader, FEATURE_REFINE, "refine a shard key");
    }
    bool moves = kind == PHASE_MOVE_COLLECTION;
    if (moves ? !feature_check(loader, FEATURE_MOVE_COLLECTION,
                               "move a collection but by move_primary")
              : !feature_check(loader, FEATURE_RESHARD, "reshard a collection")) {
        return false;
    }
    if (moves && !loader->collection->unsharded) {
        return error_input(loader->error,
                           "it moves only a collection without a \"shard_key\"; move this one's "
                           "chunks, or use reshard_collection");
    }
    return !loader->collection->time_field ||
           feature_check(loader, FEATURE_RESHARD_TIME_SERIES, "reshard a time series");
}

bool rekeying_load(struct loader *loader, json_t *json, struct phase_reading *reading, size_t index)
{
    enum phase_kind kind = reading->phase.kind;
    if (!check_allowed(loader, kind)) {
        return loader_within(loader, "do");
    }
    const struct collection_spec *old = loader->collection;
    struct collection_spec *spec = arena_allocate(loader->arena, 1, sizeof *spec);
    *spec = *old;
    spec->chunks = NULL;
    spec->chunk_count = 0;
    spec->initial_chunk_count = reading->initial_chunks;
    struct keying *keying = arena_allocate(loader->arena, 1, sizeof *keying);
    *keying = (struct keying){spec, index, loader->reading->keying};
    loader->reading->keying = keying;
    reading->phase.keyed_as = loader->collection = spec;
    return kind == PHASE_RESHARD_COLLECTION ? reshard_load(loader, json, old)
           : kind == PHASE_REFINE_SHARD_KEY ? refine_load(loader, json, old)
                                            : true;
}
