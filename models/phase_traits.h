/* What decides which figures a phase has in the result. */
#pragma once

#include "models/scenario.h"

/* It is a load, or a together with one. */
static inline bool phase_has_load(const struct phase_spec *phase)
{
    for (size_t i = 0; i < phase->member_count; i++) {
        if (phase_is_load(&phase->members[i])) {
            return true;
        }
    }
    return phase_is_load(phase);
}

/* It copies or changes documents in bulk, or changes their key. */
static inline bool phase_has_command(const struct phase_spec *phase)
{
    return phase->kind >= PHASE_RESHARD_COLLECTION;
}

/* The collection of a command, or of a load that keeps to one; otherwise NULL. */
static inline const struct collection_spec *phase_collection(const struct scenario *scenario,
                                                             const struct phase_spec *phase)
{
    const struct load_spec *load = &phase->load;
    if (!phase_is_load(phase)) {
        bool has_one = phase->kind == PHASE_SHARD_COLLECTION || phase->kind == PHASE_SPLIT ||
                       phase->kind == PHASE_MOVE ||
                       (phase_has_command(phase) && phase->kind != PHASE_MOVE_PRIMARY);
        return has_one ? &scenario->collections[phase->collection] : NULL;
    }
    if (!load->operation_count) {
        return load->part_count == 1 ? &scenario->collections[load->parts->collection] : NULL;
    }
    for (size_t i = 1; i < load->operation_count; i++) {
        if (load->operations[i].collection != load->operations->collection) {
            return NULL;
        }
    }
    return &scenario->collections[load->operations->collection];
}

/* Whether any collection has a TTL index. */
static inline bool scenario_expires(const struct scenario *scenario)
{
    for (size_t i = 0; i < scenario->collection_count; i++) {
        if (scenario->collections[i].ttl_index_count) {
            return true;
        }
    }
    return false;
}
