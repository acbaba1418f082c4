#include "models/key_rules.h"

bool is_meta_path(const struct collection_traits *collection, const char *path)
{
    size_t length = collection->meta_field ? strlen(collection->meta_field) : 0;
    return length && !strncmp(path, collection->meta_field, length) &&
           (!path[length] || path[length] == '.');
}

static enum key_fault time_series_fault(const struct key_pattern *key,
                                        const struct collection_traits *collection,
                                        const struct release *release)
{
    if (!release->shards_time_series) {
        return KEY_ON_EARLY_TIME_SERIES;
    }
    for (size_t i = 0; i < key->field_count; i++) {
        const struct key_field *field = &key->fields[i];
        bool is_time = !strcmp(field->name, collection->time_field);
        if (is_time && (field->hashed || i + 1 < key->field_count)) {
            return KEY_MISPLACES_TIME;
        }
        if (!is_time && !is_meta_path(collection, field->name)) {
            return KEY_OUTSIDE_META_FIELD;
        }
    }
    return KEY_ACCEPTED;
}

static bool starts_with_names(const struct key_pattern *index, const struct key_pattern *key)
{
    bool starts = index->field_count >= key->field_count;
    for (size_t i = 0; starts && i < key->field_count; i++) {
        starts = !strcmp(index->fields[i].name, key->fields[i].name);
    }
    return starts;
}

/* Each shard sees only its own documents, so it can keep unique only what the shard key decides.
 * The server leaves _id to the application. */
static enum key_fault index_fault(const struct key_pattern *key, const struct index_spec *index,
                                  const struct release *release)
{
    if (!release->compound_hashed_keys && key->fields[0].hashed && index->incomplete &&
        index_starts_with_key(index, key)) {
        return KEY_BESIDE_INCOMPLETE_INDEX;
    }
    if (!index->pattern.unique || !strcmp(index->pattern.fields[0].name, "_id")) {
        return KEY_ACCEPTED;
    }
    if (index->collated && release->unique_needs_simple_collation) {
        return KEY_BESIDE_COLLATED_UNIQUE_INDEX;
    }
    return starts_with_names(&index->pattern, key) ? KEY_ACCEPTED : KEY_OUTSIDE_UNIQUE_INDEX;
}

struct key_refusal key_refusal_of(const struct key_pattern *key,
                                  const struct collection_traits *collection,
                                  const struct release *release)
{
    struct key_refusal refusal = {0};
    for (size_t i = 0; i < collection->index_count; i++) {
        enum key_fault fault = index_fault(key, &collection->indexes[i], release);
        if (fault > refusal.fault) {
            refusal = (struct key_refusal){fault, &collection->indexes[i]};
        }
    }
    enum key_fault fault = collection->view         ? KEY_ON_VIEW
                           : collection->capped     ? KEY_ON_CAPPED
                           : collection->time_field ? time_series_fault(key, collection, release)
                                                    : KEY_ACCEPTED;
    return fault ? (struct key_refusal){fault, NULL} : refusal;
}

static const char *field_list(const struct key_pattern *pattern, struct arena *arena)
{
    const char *list = pattern->fields[0].name;
    for (size_t i = 1; i < pattern->field_count; i++) {
        list = arena_format(arena, "%s, %s", list, pattern->fields[i].name);
    }
    return list;
}

const char *key_pattern_text(const struct key_pattern *pattern, struct arena *arena)
{
    const char *text = "";
    for (size_t i = 0; i < pattern->field_count; i++) {
        text = arena_format(arena, "%s%s\"%s\": %s", text, i ? ", " : "", pattern->fields[i].name,
                            pattern->fields[i].hashed ? "\"hashed\"" : "1");
    }
    return arena_format(arena, "{%s}", text);
}

const char *key_refusal_reason(struct key_refusal refusal,
                               const struct collection_traits *collection,
                               const struct release *release, struct arena *arena)
{
    switch (refusal.fault) {
    case KEY_ACCEPTED:
        break;
    case KEY_ON_VIEW:
        return "this is a view; shard the collection behind it";
    case KEY_ON_CAPPED:
        return "the collection is capped; copy it into an ordinary one, with a TTL index";
    case KEY_ON_EARLY_TIME_SERIES:
        return arena_format(arena, "release %s shards no time series; use 6.0 or later",
                            release->name);
    case KEY_OUTSIDE_META_FIELD:
        return collection->meta_field
                   ? arena_format(arena,
                                  "the key of a time series may hold only its meta field (%s) or "
                                  "parts of that, and then its time field (%s)",
                                  collection->meta_field, collection->time_field)
                   : arena_format(arena,
                                  "a time series without a meta field can be keyed only on its "
                                  "time field (%s)",
                                  collection->time_field);
    case KEY_MISPLACES_TIME:
        return arena_format(arena, "the time field of a time series (%s) must come last, unhashed",
                            collection->time_field);
    case KEY_BESIDE_INCOMPLETE_INDEX:
        return "its hashed index is sparse or partial; build that again for all documents";
    case KEY_OUTSIDE_UNIQUE_INDEX:
        return arena_format(arena,
                            "the unique index on (%s) does not start with it; change one of them",
                            field_list(&refusal.index->pattern, arena));
    case KEY_BESIDE_COLLATED_UNIQUE_INDEX:
        return arena_format(arena,
                            "the unique index on (%s) has a collation; store a normalised copy of "
                            "the field, and make that unique instead",
                            field_list(&refusal.index->pattern, arena));
    }
    return NULL;
}

bool index_starts_with_key(const struct index_spec *index, const struct key_pattern *key)
{
    bool starts = starts_with_names(&index->pattern, key);
    for (size_t i = 0; starts && i < key->field_count; i++) {
        starts = index->pattern.fields[i].hashed == key->fields[i].hashed &&
                 !((index->descending | index->special) >> i & 1);
    }
    return starts;
}

bool key_has_index(const struct key_pattern *key, const struct collection_traits *collection)
{
    const struct index_spec id = {{&(struct key_field){.name = "_id"}, 1, true}, .name = "_id_"};
    bool found =
        !collection->collated && !collection->time_field && index_starts_with_key(&id, key);
    for (size_t i = 0; !found && i < collection->index_count; i++) {
        const struct index_spec *index = &collection->indexes[i];
        /* Text and geospatial indexes leave documents out, or list them several times. */
        found = index_starts_with_key(index, key) && !index->special && !index->incomplete &&
                !index->collated && !index->hidden && !index->multikey;
    }
    return found;
}

struct key_pattern *ordinary_indexes(const struct collection_traits *collection,
                                     struct arena *arena, size_t *count)
{
    struct key_pattern *patterns = arena_allocate(arena, collection->index_count, sizeof *patterns);
    *count = 0;
    for (size_t i = 0; i < collection->index_count; i++) {
        if (!collection->indexes[i].special) {
            patterns[(*count)++] = collection->indexes[i].pattern;
        }
    }
    return patterns;
}
