#include "models/workload/population.h"

#include "models/documents/generated.h"
#include "models/documents/history.h"
#include "models/load_operations.h"

#include <stdlib.h>
#include <string.h>

static bool only_adds_and_reads(const struct scenario *scenario, const struct collection_spec *spec)
{
    bool changes = spec->ttl_index_count;
    for (size_t p = 0; p < scenario_phase_total(scenario); p++) {
        const struct phase_spec *phase = &scenario->phases[p];
        changes |= phase->statement || phase->load.replay ||
                   (phase->keyed_as && phase->kind != PHASE_SPLIT && phase->kind != PHASE_MOVE);
        struct operation_span own = load_operations_on(&phase->load, spec->number);
        for (size_t i = own.first; i < own.end; i++) {
            const struct operation_spec *operation = &phase->load.operations[i];
            changes |= operation->kind == OPERATION_DELETE || operation->grow_bytes;
        }
    }
    return !changes;
}

void population_init(struct population *population, const struct scenario *scenario,
                     const struct collection_spec *spec, const struct documents *documents,
                     const struct shard_key *shard_key)
{
    *population = (struct population){
        .spec = spec,
        .shard_key = shard_key,
        .documents = documents,
        .numbered = spec->preloaded_documents,
        .limit = documents_bound(scenario, spec),
        .tracks_inserts = !only_adds_and_reads(scenario, spec),
        .preloaded = spec->preloaded_documents,
        .stored_end = spec->preloaded_documents,
    };
}

void population_finish(struct population *population)
{
    survivors_finish(&population->survivors);
    survival_finish(&population->survival);
    key_order_finish(&population->order);
    number_map_finish(&population->claimed);
    free(population->purges.each);
    free(population->stored);
    arena_finish(&population->arena);
    if (population->documents && population->documents->history) {
        history_finish(population->documents->history);
    }
    if (population->documents && population->documents->growth) {
        growth_finish(population->documents->growth);
    }
}

void population_rekey(struct population *population, const struct collection_spec *spec,
                      const struct shard_key *shard_key)
{
    population->spec = spec;
    population->shard_key = shard_key;
    key_order_finish(&population->order);
    population->order = (struct key_order){0};
}

void population_claim(struct population *population, int64_t document)
{
    survivors_delete_one(&population->survivors, document);
    number_map_set(&population->claimed, document, true);
    if (document >= population->preloaded && document < population->stored_end) {
        /* Its shard will soon ask for this bit. */
        __builtin_prefetch(&population->stored[(document - population->preloaded) / 64]);
    }
}

void population_unclaim(struct population *population, int64_t document)
{
    if (number_map_get(&population->claimed, document)) { /* or else it was erased meanwhile */
        number_map_set(&population->claimed, document, false);
        survivors_toggle(&population->survivors, document);
    }
}

void population_add(struct population *population, int64_t count)
{
    for (int64_t document = population->preloaded;
         population->tracks_inserts && document < population->numbered; document++) {
        if (population_awaits(population, document)) { /* Its insert failed. */
            survivors_delete_one(&population->survivors, document);
        }
    }
    free(population->stored);
    population->stored = NULL;
    population->stored_words = 0;
    population->preloaded = population->stored_end = population->numbered += count;
}

void population_note_stored(struct population *population, int64_t document)
{
    size_t bit = (size_t)(document - population->preloaded), old = population->stored_words;
    if (bit / 64 >= old) {
        population->stored = memory_reserve(population->stored, &population->stored_words,
                                            bit / 64 + 1, sizeof(uint64_t));
        memset(population->stored + old, 0, (population->stored_words - old) * sizeof(uint64_t));
    }
    population->stored[bit / 64] |= UINT64_C(1) << bit % 64;
    population->stored_end = max64(population->stored_end, document + 1);
}

bool population_awaits(const struct population *population, int64_t document)
{
    int64_t bit = document - population->preloaded;
    return bit >= 0 &&
           (document >= population->stored_end || !(population->stored[bit / 64] >> bit % 64 & 1));
}

bool population_holds(const struct population *population, int64_t document)
{
    return document >= 0 && !population_awaits(population, document) &&
           (number_map_get(&population->claimed, document) ||
            (survivors_has(&population->survivors, document) &&
             !population_purged(population, document)));
}

void population_erase(struct population *population, int64_t document)
{
    if (number_map_get(&population->claimed, document)) {
        number_map_set(&population->claimed, document, false);
    } else {
        survivors_delete_one(&population->survivors, document);
    }
}

int64_t population_survivors_in(const struct population *population, struct stretch stretch)
{
    return survivors_below(&population->survivors, stretch.end) -
           survivors_below(&population->survivors, stretch.first);
}

void population_purge(struct population *population, const struct matcher *matcher,
                      struct stretch stretch, int64_t documents)
{
    population->purged += documents;
    if (matcher) {
        rules_add(&population->purges, (struct rule){matcher, stretch, 1});
    } else {
        population->purged -= population_survivors_in(population, stretch);
        survivors_delete(&population->survivors, stretch.first, stretch.end);
    }
}

/* The survivors come first, and then the slots of the claims. */
int64_t population_positions(const struct population *population)
{
    return survivors_below(&population->survivors, population->stored_end) +
           (int64_t)(population->claimed.count ? population->claimed.size : 0);
}

int64_t population_document_at(const void *population, int64_t position)
{
    const struct population *self = population;
    int64_t document = survivors_at(&self->survivors, position);
    if (document >= self->stored_end) {
        const struct number_slot *slot =
            &self->claimed.slots[position - survivors_below(&self->survivors, self->stored_end)];
        document = slot->value ? slot->number : -1;
    }
    return population_holds(self, document) ? document : -1;
}
