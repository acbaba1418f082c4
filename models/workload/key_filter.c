#include "models/workload/key_filter.h"

#include "models/workload/paths.h"

bool key_filter_collated(const struct keyed_log *keyed, const struct replay_operation *operation)
{
    return operation->collation == COLLATION_INHERITED ? keyed->collection->collated
                                                       : operation->collation == COLLATION_OTHER;
}

/* As much of the condition as the router can use; NULL if none. */
static const struct replay_condition *usable(const struct keyed_log *keyed,
                                             const struct replay_operation *operation,
                                             const struct replay_condition *condition)
{
    if (condition->needs & SKILL_STRINGS && key_filter_collated(keyed, operation)) {
        condition = condition->under_collation;
    }
    return condition && !(condition->needs & ~(keyed->release->router_skills | SKILL_STRINGS))
               ? condition
               : NULL;
}

/* The router drops such a clause before it plans, and asks every shard if none is left. */
static bool is_void(const struct keyed_log *keyed, const struct replay_clause *clause)
{
    unsigned needs = 0;
    for (size_t i = 0; i < clause->condition_count; i++) {
        needs |= clause->conditions[i].needs;
    }
    return needs & ~keyed->release->router_skills & SKILL_EMPTY_LIST;
}

static bool is_series_time(const struct keyed_log *keyed, const char *field)
{
    return keyed->collection->time_field && !strcmp(keyed->collection->time_field, field);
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
    return equalities == 1 && found && found->type != VALUE_ARRAY &&
                   !is_void(keyed, operation->clauses)
               ? found
               : NULL;
}

bool key_filter_is_exact(const struct keyed_log *keyed, const struct replay_operation *operation)
{
    bool collated = key_filter_collated(keyed, operation);
    for (size_t part = 0; part < keyed->key->field_count; part++) {
        const struct key_field *field = &keyed->key->fields[part];
        const struct value *value = key_filter_exact(keyed, operation, field->name);
        /* The router looks for strings after hashing. It doubts every hash, but for findAndModify.
         */
        bool textual = field->hashed
                           ? operation->command != COMMAND_FIND_AND_MODIFY &&
                                 !keyed->release->hashes_despite_collation
                           : value && (value->type == VALUE_STRING || value->type == VALUE_OBJECT);
        if (!value || is_series_time(keyed, field->name) || (collated && textual)) {
            return false;
        }
    }
    return true;
}

static struct field_bounds bounds_of(const struct keyed_log *keyed, const struct key_field *field,
                                     const struct replay_condition *condition)
{
    struct field_bounds bounds = {field->hashed ? condition->points : condition->intervals,
                                  field->hashed ? condition->point_count
                                                : condition->interval_count,
                                  condition->unknown, false};
    if (is_series_time(keyed, field->name) && !bounds.unknown) {
        if (!bounds.count) {
            return condition->needs & SKILL_EMPTY_LIST ? (struct field_bounds){0} : bounds;
        }
        bounds.bucketed = true;
        bool dated = bounds.intervals->low.type == VALUE_DATE ||
                     bounds.intervals[bounds.count - 1].high.type == VALUE_DATE;
        return dated && !condition->broad ? bounds : (struct field_bounds){0};
    }
    return bounds;
}

struct field_bounds key_filter_bounds(const struct keyed_log *keyed,
                                      const struct replay_operation *operation, size_t clause,
                                      size_t part)
{
    const struct key_field *field = &keyed->key->fields[part];
    const struct replay_clause *own = &operation->clauses[clause];
    if (is_void(keyed, own)) {
        return (struct field_bounds){.intervals = own->conditions->intervals};
    }
    for (size_t i = 0; i < own->condition_count; i++) {
        if (!strcmp(keyed->log->fields[own->conditions[i].field], field->name)) {
            const struct replay_condition *found = usable(keyed, operation, &own->conditions[i]);
            return found ? bounds_of(keyed, field, found) : (struct field_bounds){0};
        }
    }
    return (struct field_bounds){0};
}

bool key_filter_narrows(const struct keyed_log *keyed, const struct replay_operation *operation)
{
    bool any_left = false;
    for (size_t clause = 0; clause < operation->clause_count; clause++) {
        if (!key_filter_bounds(keyed, operation, clause, 0).intervals) {
            return false;
        }
        any_left = any_left || !is_void(keyed, &operation->clauses[clause]);
    }
    return any_left;
}

bool key_filter_fixes(const struct keyed_log *keyed, const struct replay_operation *operation,
                      size_t part)
{
    const struct value *only = NULL;
    for (size_t clause = 0; clause < operation->clause_count; clause++) {
        struct field_bounds bounds = key_filter_bounds(keyed, operation, clause, part);
        if (!bounds.intervals || bounds.count > 1 || bounds.bucketed) {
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

bool key_filter_names_one_key(const struct keyed_log *keyed,
                              const struct replay_operation *operation)
{
    if (key_filter_is_exact(keyed, operation)) {
        return true;
    }
    bool fixed = key_filter_narrows(keyed, operation);
    for (size_t part = 0; fixed && part < keyed->key->field_count; part++) {
        fixed = key_filter_fixes(keyed, operation, part);
    }
    return fixed;
}

enum reach key_filter_reach(const struct keyed_log *keyed, const struct replay_operation *operation)
{
    if (key_filter_yields_to_document(keyed, operation) ||
        key_filter_names_one_key(keyed, operation)) {
        return REACH_SINGLE_SHARD;
    }
    return key_filter_narrows(keyed, operation) ? REACH_MULTI_SHARD : REACH_SCATTER_GATHER;
}
