/* Questions about a scenario that the driver and its checks both ask. */
#pragma once

#include "base/error.h"
#include "models/scenario.h"

/* Who moves a real cluster's chunks. */
enum balancing {
    BALANCING_NONE,
    BALANCING_OWN,     /* MongoDB, as the scenario has its policy and leaves that alone */
    BALANCING_OUTSIDE, /* shardsim, by the scenario's policy */
};

/* Puts a collection's place into the error. */
static inline bool error_in_collection(struct error *error, const struct collection_spec *spec)
{
    if (spec->namespace) {
        error_prepend_key(error, spec->namespace);
    }
    return error_prepend_key(error, spec->namespace ? "collections" : "collection");
}

/* The same for a phase or a member. */
static inline bool error_in_phase(struct error *error, const struct scenario *scenario,
                                  size_t phase)
{
    const struct phase_spec *spec = &scenario->phases[phase];
    if (spec->parent) {
        error_prepend_index(error, (size_t)(spec - spec->parent->members));
        error_prepend_key(error, "of");
        spec = spec->parent;
    }
    error_prepend_index(error, (size_t)(spec - scenario->phases));
    return error_prepend_key(error, "phases");
}

/* NULL unless the collection has a generated clock of that name. */
static inline const struct field_spec *clock_field_named(const struct collection_spec *spec,
                                                         const char *name)
{
    for (size_t i = 0; !spec->source && i < spec->field_count; i++) {
        if (spec->fields[i].generator == GENERATOR_CLOCK && !strcmp(spec->fields[i].name, name)) {
            return &spec->fields[i];
        }
    }
    return NULL;
}

/* Whether a phase or any of its members has failures. */
static inline bool phase_has_failures(const struct phase_spec *phase)
{
    bool found = phase->failure_count;
    for (size_t i = 0; i < phase->member_count; i++) {
        found |= phase->members[i].failure_count > 0;
    }
    return found;
}
