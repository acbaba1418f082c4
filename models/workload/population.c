#include "models/workload/population.h"

#include "models/documents/generated.h"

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
    };
}

void population_finish(struct population *population)
{
    survivors_finish(&population->survivors);
    survival_finish(&population->survival);
    key_order_finish(&population->order);
}

void population_rekey(struct population *population, const struct collection_spec *spec,
                      const struct shard_key *shard_key)
{
    population->spec = spec;
    population->shard_key = shard_key;
    key_order_finish(&population->order);
    population->order = (struct key_order){0};
}
