#include "models/workload/key_filter.h"

#include "models/workload/paths.h"

bool key_filter_collated(const struct keyed_log *keyed, const struct replay_operation *operation)
{
    return operation->collation == COLLATION_INHERITED ? keyed->collection->collated
                                                       : operation->collation == COLLATION_OTHER;
}

static bool can_use(const struct keyed_log *keyed, const struct replay_operation *operation,
                    const struct replay_condition *condition)
{
    unsigned skills = keyed->release->router_skills;
    skills |= key_filter_collated(keyed, operation) ? 0 : SKILL_STRINGS;
    return !(condition->needs & ~skills);
}

const struct value *key_filter_exact(const struct keyed_log *keyed,
                                     const struct replay_operation *operation, const char *field)
{
    const struct value *found = NULL;
    size_t equalities = 0;
    /* A condition outside any $or is in every clause. */
    for (size_t i = 0; operation->clause_count && i < operation->clauses->condition_count; i++) {
        const struct replay_condition *condition = &operation->clauses->conditions[i];
        const char *name = keyed->log->fields[condition->field];
        if (condition->exact && paths_overlap(field, name) &&
            !(condition->needs & ~(keyed->release->router_skills | SKILL_STRINGS))) {
            equalities++;
            found = path_within(field, name) ? value_inside(condition->exact, field + strlen(name))
                                             : NULL;
        }
    }
    return equalities == 1 && found && found->type != VALUE_ARRAY ? found : NULL;
}

bool key_filter_is_exact(const struct keyed_log *keyed, const struct replay_operation *operation)
{
    bool collated = key_filter_collated(keyed, operation);
    for (size_t part = 0; part < keyed->key->field_count; part++) {
        const struct value *value =
            key_filter_exact(keyed, operation, keyed->key->fields[part].name);
        if (!value || (collated && (value->type == VALUE_STRING || value->type == VALUE_OBJECT))) {
            return false;
        }
    }
    return true;
}

struct field_bounds key_filter_bounds(const struct keyed_log *keyed,
                                      const struct replay_operation *operation, size_t clause,
                                      size_t part)
{
    const struct key_field *field = &keyed->key->fields[part];
    const struct replay_clause *own = &operation->clauses[clause];
    for (size_t i = 0; i < own->condition_count; i++) {
        const struct replay_condition *found = &own->conditions[i];
        if (!strcmp(keyed->log->fields[found->field], field->name) &&
            can_use(keyed, operation, found)) {
            return field->hashed
                       ? (struct field_bounds){found->points, found->point_count, found->unknown}
                       : (struct field_bounds){found->intervals, found->interval_count,
                                               found->unknown};
        }
    }
    return (struct field_bounds){0};
}

bool key_filter_narrows(const struct keyed_log *keyed, const struct replay_operation *operation)
{
    for (size_t clause = 0; clause < operation->clause_count; clause++) {
        if (!key_filter_bounds(keyed, operation, clause, 0).intervals) {
            return false;
        }
    }
    return operation->clause_count > 0;
}

bool key_filter_fixes(const struct keyed_log *keyed, const struct replay_operation *operation,
                      size_t part)
{
    const struct value *only = NULL;
    for (size_t clause = 0; clause < operation->clause_count; clause++) {
        struct field_bounds bounds = key_filter_bounds(keyed, operation, clause, part);
        if (!bounds.intervals || bounds.count > 1) {
            return false;
        }
        if (bounds.count) {
            only = only ? only : &bounds.intervals->low;
            if (value_compare(only, &bounds.intervals->low) ||
                value_compare(only, &bounds.intervals->high)) {
                return false;
            }
        }
    }
    return true;
}

bool key_filter_yields_to_document(const struct keyed_log *keyed,
                                   const struct replay_operation *operation)
{
    return operation->command == COMMAND_UPDATE && operation->write &&
           operation->write->style == UPDATE_REPLACEMENT && !keyed->release->writes_without_key;
}

enum reach key_filter_reach(const struct keyed_log *keyed, const struct replay_operation *operation)
{
    if (key_filter_is_exact(keyed, operation) || key_filter_yields_to_document(keyed, operation)) {
        return REACH_SINGLE_SHARD;
    }
    if (!key_filter_narrows(keyed, operation)) {
        return REACH_SCATTER_GATHER;
    }
    for (size_t part = 0; part < keyed->key->field_count; part++) {
        if (!key_filter_fixes(keyed, operation, part)) {
            return REACH_MULTI_SHARD;
        }
    }
    return REACH_SINGLE_SHARD;
}
