#include "models/documents/growth.h"

#include "base/numbers.h"
#include "models/load_operations.h"

#include <stdlib.h>
#include <string.h>

static bool is_grown(const struct scenario *scenario, size_t collection)
{
    bool grown = false;
    for (size_t p = 0; p < scenario_phase_total(scenario); p++) {
        const struct phase_spec *phase = &scenario->phases[p];
        grown |= phase->grow_bytes && phase->collection == collection;
        struct operation_span own = load_operations_on(&phase->load, collection);
        for (size_t i = own.first; i < own.end; i++) {
            const struct operation_spec *spec = &phase->load.operations[i];
            grown |= spec->grow_bytes != 0;
        }
    }
    return grown;
}

static void grown_sizes(const struct documents *self, const int64_t *documents, size_t count,
                        int32_t *sizes)
{
    const struct growth *growth = self->growth;
    documents_sizes(growth->original, documents, count, sizes);
    for (size_t i = 0; i < count; i++) {
        int64_t page = number_map_get(&growth->page_of, documents[i] / GROWTH_PAGE);
        int64_t added = rules_sum(&growth->rules, documents[i]) +
                        (page ? growth->pages[page - 1][documents[i] % GROWTH_PAGE] : 0);
        sizes[i] = added ? (int32_t)min64(sizes[i] + added, DOCUMENT_BYTES_MAX) : sizes[i];
    }
}

const struct documents *growth_allow(const struct documents *documents,
                                     const struct scenario *scenario,
                                     const struct collection_spec *collection, struct arena *arena)
{
    if (!is_grown(scenario, collection->number)) {
        return documents;
    }
    struct growth *growth = arena_allocate(arena, 1, sizeof *growth);
    *growth = (struct growth){.grown = *documents, .original = documents};
    growth->grown.sizes = grown_sizes;
    growth->grown.growth = growth;
    return &growth->grown;
}

void growth_finish(struct growth *growth)
{
    free(growth->rules.each);
    number_map_finish(&growth->page_of);
    free(growth->pages);
}

void growth_add(struct growth *growth, int64_t document, int32_t bytes)
{
    int64_t page = number_map_get(&growth->page_of, document / GROWTH_PAGE);
    if (!page) {
        page = (int64_t)growth->page_of.count + 1;
        growth->pages =
            memory_reserve(growth->pages, &growth->page_capacity, page, sizeof *growth->pages);
        memset(growth->pages[page - 1], 0, sizeof *growth->pages);
        number_map_set(&growth->page_of, document / GROWTH_PAGE, page);
    }
    growth->pages[page - 1][document % GROWTH_PAGE] += bytes;
}
