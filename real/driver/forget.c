#include "real/driver/forget.h"

#include "models/documents/matcher.h"
#include "real/scenario_facts.h"

void forget_deleted(struct target *target, const struct phase_spec *phase)
{
    struct population *population = &target->populations[phase->collection];
    struct arena arena = {0};
    pthread_mutex_lock(&target->lock);
    const struct matcher *matcher = matcher_create(phase->statement, population->documents, &arena);
    for (int64_t document = 0; document < population->stored_end; document++) {
        if (population_holds(population, document) && matcher_matches(matcher, document)) {
            population_erase(population, document);
        }
    }
    pthread_mutex_unlock(&target->lock);
    arena_finish(&arena);
}

/* A clock never falls as the number rises. */
static int64_t dated_before(const struct field *clock, int64_t documents, int64_t date_ms)
{
    int64_t low = 0, high = documents;
    while (low < high) {
        int64_t middle = low + (high - low) / 2;
        uint64_t code;
        struct field_scratch scratch;
        clock->type->codes(clock, &middle, 1, &code);
        if (clock->type->value(clock, code, &scratch).integer < date_ms) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

void forget_expired(struct target *target, int64_t run_ns)
{
    pthread_mutex_lock(&target->lock);
    for (size_t i = 0; i < target->collection_count; i++) {
        struct population *population = &target->populations[i];
        for (size_t k = 0; k < population->spec->ttl_index_count; k++) {
            const struct ttl_index *ttl = &population->spec->ttl_indexes[k];
            int64_t date_ms = clock_field_named(population->spec, ttl->field)->start +
                              (run_ns - ttl->expire_after_ns) / MILLISECOND_NS;
            survivors_delete(&population->survivors, 0,
                             dated_before(documents_field(population->documents, ttl->field),
                                          population->stored_end, date_ms));
        }
    }
    pthread_mutex_unlock(&target->lock);
}
