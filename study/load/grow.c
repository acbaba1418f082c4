/* The phase in which collections grow without clients. */
#include "study/json/file.h"
#include "study/load/loader.h"

static bool check_company(struct loader *loader, const struct phase_spec *phase)
{
    const json_t *members =
        phase->parent ? json_object_get(loader->phase_jsons[phase->parent - loader->phases], "of")
                      : NULL;
    size_t grows = 0, others = 0;
    for (size_t i = 0; i < json_array_size(members); i++) {
        const json_t *member = json_array_get(members, i);
        grows += phase_does(member, PHASE_GROW);
        others += !phase_does(member, PHASE_GROW) && !phase_does(member, PHASE_WAIT) &&
                  !phase_does(member, PHASE_ADD_SHARD) && !phase_does(member, PHASE_REMOVE_SHARD);
    }
    return (grows <= 1 && others == 0) ||
           loader_fail(loader, "do",
                       "a grow shares a together only with add_shard, remove_shard and wait; move "
                       "the other phases out");
}

bool grow_load(struct loader *loader, json_t *json, struct phase_reading *reading)
{
    struct phase_spec *phase = &reading->phase;
    size_t first = 0, end = loader->scenario->collection_count;
    double *rates = arena_allocate(loader->arena, end, sizeof *rates), total = 0;
    phase->growth_rates = rates;
    if (json_object_get(json, "collection") || reading->growth_rate > 0) {
        if (!collection_find(loader, json, &first)) {
            return false;
        }
        end = first + 1;
    }
    for (size_t i = first; i < end; i++) {
        const struct collection_reading *collection = &loader->readings[i];
        double measured = json_figure_at(json_object_get(collection->json, "measured"), "growth");
        total += rates[i] = reading->growth_rate > 0 ? reading->growth_rate
                            : measured > 0           ? measured
                                                     : 0;
        if (rates[i] > 0 && collection->spec->ttl_index_count) {
            return loader_fail(loader, "do",
                               "growth is what is left after expiry; remove \"expireAfterSeconds\" "
                               "from %s, or use an insert phase",
                               collection->place);
        }
    }
    return check_company(loader, phase) &&
           (total > 0 || loader_fail(loader, "rate",
                                     "no growth has been measured; give the documents a second"));
}
