#include "models/documents/generated.h"

#include "base/numbers.h"
#include "models/replay_log.h"

#include <math.h>

/* A load's mean request: the documents that it adds to one collection, and all that it counts. */
struct request_mix {
    double inserts, size;
};

/* In one pass of its log. */
static double logged_inserts(const struct load_spec *load, size_t collection)
{
    for (size_t i = 0; i < load->part_count; i++) {
        if (load->parts[i].collection == collection) {
            return (double)load->parts[i].log->inserted;
        }
    }
    return 0;
}

static struct request_mix mix_of(const struct load_spec *load, size_t collection)
{
    struct request_mix mix = {0};
    if (load->replay) {
        mix.inserts = logged_inserts(load, collection) / (double)load->replay->operation_count;
        mix.size = (double)load->replay->total / (double)load->replay->operation_count;
    }
    for (size_t i = 0; i < load->operation_count; i++) {
        const struct operation_spec *spec = &load->operations[i];
        bool inserts = spec->kind == OPERATION_INSERT;
        double size = spec->share * (inserts ? (double)spec->batch : 1);
        mix.size += size;
        mix.inserts += inserts && spec->collection == collection ? size : 0;
    }
    return mix;
}

/* The documents and other operations that the phase sends, at this rate if nothing paces it. */
static double total_of(const struct phase_spec *phase, double closed_loop_rate)
{
    const struct load_spec *load = &phase->load;
    double rate = load->rate > 0 ? load->rate : closed_loop_rate;
    if (load->rate == 0 && load->replay && load->replay->span_ns) {
        rate = (double)load->replay->total * SECOND_NS / (double)load->replay->span_ns;
    }
    return load->total ? (double)load->total : rate * (double)phase->duration_ns / SECOND_NS;
}

static double most_inserts(const struct phase_spec *phase, size_t collection)
{
    const struct load_spec *load = &phase->load;
    double total = total_of(phase, INFINITY);
    if (!load->total) { /* The margins cover a cycle's peak and the luck of Poisson arrivals. */
        total = (load->rate > 0 ? 3 * total : total) + (load->replay ? 1 : 64.0 * BATCH_MAX);
    }
    return load->replay
               ? ceil(total / (double)load->replay->total) * logged_inserts(load, collection)
               : total;
}

static double likely_inserts(const struct phase_spec *phase, size_t collection)
{
    struct request_mix mix = mix_of(&phase->load, collection);
    return total_of(phase, 1000 * (double)phase->load.clients * sqrt(mix.size)) * mix.inserts /
           mix.size;
}

static int64_t count_documents(const struct scenario *scenario,
                               const struct collection_spec *collection,
                               double (*inserts)(const struct phase_spec *, size_t))
{
    double count = (double)collection->preloaded_documents;
    for (size_t i = 0; i < scenario_phase_total(scenario); i++) {
        const struct phase_spec *phase = &scenario->phases[i];
        if (phase_is_load(phase) && mix_of(&phase->load, collection->number).inserts > 0) {
            count += inserts(phase, collection->number);
        }
        count += round(phase_growth(phase, collection->number));
    }
    return (int64_t)fmin(round(count), DOCUMENTS_MAX);
}

int64_t documents_bound(const struct scenario *scenario, const struct collection_spec *collection)
{
    return count_documents(scenario, collection, most_inserts);
}

int64_t documents_expected(const struct scenario *scenario,
                           const struct collection_spec *collection)
{
    return count_documents(scenario, collection, likely_inserts);
}
