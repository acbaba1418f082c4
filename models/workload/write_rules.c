#include "models/workload/write_rules.h"

#include "models/workload/paths.h"

static bool any_path(struct path_list list, bool (*related)(const char *, const char *),
                     const char *field)
{
    for (size_t i = 0; i < list.count; i++) {
        if (related(field, list.paths[i])) {
            return true;
        }
    }
    return false;
}

static bool drops_field(const struct replay_write *write, const char *field)
{
    return any_path(write->removed, path_within, field) ||
           (write->drops_others && !path_within(field, "_id") &&
            !any_path(write->held, paths_overlap, field) &&
            !any_path(write->changed, paths_overlap, field));
}

static bool changes_field(const struct replay_write *write, const char *field)
{
    return !any_path(write->kept, path_within, field) &&
           (any_path(write->changed, paths_overlap, field) || drops_field(write, field));
}

static bool any_key_field(const struct keyed_log *keyed, const struct replay_write *write,
                          bool (*affects)(const struct replay_write *, const char *))
{
    for (size_t part = 0; part < keyed->key->field_count; part++) {
        if (affects(write, keyed->key->fields[part].name)) {
            return true;
        }
    }
    return false;
}

/* Every shard can be sent such a write, as only one should have the document. */
static bool names_one_id(const struct keyed_log *keyed, const struct replay_operation *operation)
{
    const struct value *id = key_filter_exact(keyed, operation, "_id");
    return id && ((id->type != VALUE_STRING && id->type != VALUE_OBJECT) ||
                  key_filter_collated(keyed, operation) == keyed->collection->collated);
}

/* The router places a replacement by its new key, which it cannot do under a collation. */
static bool collation_hides_key(const struct keyed_log *keyed,
                                const struct replay_operation *operation)
{
    bool textual = false;
    for (size_t part = 0; part < keyed->key->field_count; part++) {
        const struct key_field *field = &keyed->key->fields[part];
        textual |= field->hashed ? !keyed->release->hashes_despite_collation
                                 : any_path(operation->write->strings, paths_overlap, field->name);
    }
    return textual && key_filter_collated(keyed, operation);
}

static bool is_metadata(const struct keyed_log *keyed, const char *path)
{
    return keyed->collection->meta_field && path_within(path, keyed->collection->meta_field);
}

/* A time series takes writes only to whole buckets: by their metadata, and of their metadata. */
static bool time_series_allows(const struct keyed_log *keyed,
                               const struct replay_operation *operation)
{
    const struct replay_write *write = operation->write;
    if (operation->command == COMMAND_DELETE && keyed->release->deletes_any_measurements) {
        return true;
    }
    bool allowed = write->multi && !write->upsert && write->style != UPDATE_PIPELINE;
    for (size_t i = 0; i < write->changed.count; i++) {
        allowed = allowed && is_metadata(keyed, write->changed.paths[i]);
    }
    for (size_t i = 0; i < operation->clause_count; i++) {
        const struct replay_clause *clause = &operation->clauses[i];
        for (size_t j = 0; j < clause->condition_count; j++) {
            allowed =
                allowed && is_metadata(keyed, keyed->log->fields[clause->conditions[j].field]);
        }
    }
    return allowed;
}

static enum write_refusal router_refusal(const struct keyed_log *keyed,
                                         const struct replay_operation *operation, bool one_shard)
{
    const struct replay_write *write = operation->write;
    const struct release *release = keyed->release;
    if (keyed->collection->time_field && !time_series_allows(keyed, operation)) {
        return REFUSED_ON_TIME_SERIES;
    }
    if (key_filter_is_exact(keyed, operation) || (release->writes_without_key && !write->multi)) {
        return WRITE_ACCEPTED;
    }
    bool lenient = one_shard && release->writes_to_any_one_shard;
    if (operation->command == COMMAND_FIND_AND_MODIFY) {
        return lenient ? WRITE_ACCEPTED : REFUSED_FIND_AND_MODIFY_WITHOUT_KEY;
    }
    if (write->upsert) {
        return REFUSED_UPSERT_WITHOUT_KEY;
    }
    if (write->style == UPDATE_REPLACEMENT) {
        return !one_shard && collation_hides_key(keyed, operation) ? REFUSED_COLLATED_REPLACEMENT
                                                                   : WRITE_ACCEPTED;
    }
    if (write->multi || names_one_id(keyed, operation)) {
        return WRITE_ACCEPTED;
    }
    if (operation->command == COMMAND_DELETE) {
        return lenient ? WRITE_ACCEPTED : REFUSED_DELETE_WITHOUT_KEY;
    }
    return one_shard ? WRITE_ACCEPTED : REFUSED_UPDATE_WITHOUT_KEY;
}

static enum write_refusal key_change_refusal(const struct keyed_log *keyed,
                                             const struct replay_operation *operation)
{
    const struct release *release = keyed->release;
    if (!release->accepts_missing_key_fields &&
        any_key_field(keyed, operation->write, drops_field)) {
        return REFUSED_KEY_REMOVED;
    }
    if (!release->changes_keys) {
        return REFUSED_KEY_IMMUTABLE;
    }
    if (operation->write->multi) {
        return REFUSED_KEY_CHANGE_BY_MANY;
    }
    return release->writes_without_key || key_filter_is_exact(keyed, operation)
               ? WRITE_ACCEPTED
               : REFUSED_KEY_CHANGE_WITHOUT_KEY;
}

struct write_verdict write_judge(const struct keyed_log *keyed,
                                 const struct replay_operation *operation)
{
    const struct replay_write *write = operation->write;
    if (!write) {
        return (struct write_verdict){0};
    }
    bool one_chunk = key_filter_names_one_key(keyed, operation);
    struct write_verdict verdict = {
        .refusal = router_refusal(keyed, operation, one_chunk),
        .refusal_on_one_shard = router_refusal(
            keyed, operation, one_chunk || !key_filter_yields_to_document(keyed, operation)),
        .changes_key = any_key_field(keyed, write, changes_field),
    };
    enum write_refusal by_shard =
        verdict.changes_key ? key_change_refusal(keyed, operation) : WRITE_ACCEPTED;
    verdict.refusal = verdict.refusal ? verdict.refusal : by_shard;
    verdict.refusal_on_one_shard =
        verdict.refusal_on_one_shard ? verdict.refusal_on_one_shard : by_shard;
    bool broadcast = operation->command != COMMAND_FIND_AND_MODIFY && !write->upsert &&
                     names_one_id(keyed, operation);
    verdict.two_phase =
        keyed->release->writes_without_key && !write->multi && !one_chunk && !broadcast;
    return verdict;
}

const char *write_refusal_text(enum write_refusal refusal)
{
    static const char *const texts[WRITE_REFUSALS] = {
        [WRITE_ACCEPTED] = "nothing",
        [REFUSED_UPSERT_WITHOUT_KEY] = "an upsert whose filter lacks the whole shard key",
        [REFUSED_UPDATE_WITHOUT_KEY] =
            "an update of one document whose filter has neither _id nor the whole shard key",
        [REFUSED_DELETE_WITHOUT_KEY] =
            "a delete of one document whose filter has neither _id nor the whole shard key",
        [REFUSED_FIND_AND_MODIFY_WITHOUT_KEY] =
            "a findAndModify whose filter lacks the whole shard key",
        [REFUSED_KEY_REMOVED] = "a write that leaves a document without a field of the shard key",
        [REFUSED_COLLATED_REPLACEMENT] =
            "a replacement under a collation whose filter does not lead to one shard",
        [REFUSED_KEY_CHANGE_BY_MANY] = "an updateMany that changes a field of the shard key",
        [REFUSED_KEY_CHANGE_WITHOUT_KEY] =
            "a change to a field of the shard key whose filter lacks the whole key",
        [REFUSED_KEY_IMMUTABLE] = "any change to a field of the shard key",
        [REFUSED_ON_TIME_SERIES] = "such a write to a time series under any key",
    };
    return texts[refusal];
}
