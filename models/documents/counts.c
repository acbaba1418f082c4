#include "models/documents/generated.h"

#include "base/numbers.h"
#include "models/load_operations.h"
#include "models/replay_log.h"

#include <math.h>

/* In one pass of its log. */
static double logged_inserts(const struct load_spec *load, size_t collection)
{
    const struct replay_part *part = load_part_on(load, collection);
    return part ? (double)part->log->inserted : 0;
}

/* The documents that the load's mean request adds to the collection. */
static double mean_inserts(const struct load_spec *load, size_t collection)
{
    double inserts =
        load->replay ? logged_inserts(load, collection) / (double)load->replay->operation_count : 0;
    struct operation_span own = load_operations_on(load, collection);
    for (size_t i = own.first; i < own.end; i++) {
        inserts +=
            load->operations[i].kind == OPERATION_INSERT ? operation_size(&load->operations[i]) : 0;
    }
    return inserts;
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
    double size = phase->load.request_size;
    return total_of(phase, 1000 * (double)phase->load.clients * sqrt(size)) *
           mean_inserts(&phase->load, collection) / size;
}

static int64_t count_documents(const struct scenario *scenario,
                               const struct collection_spec *collection,
                               double (*inserts)(const struct phase_spec *, size_t))
{
    double count = (double)collection->preloaded_documents;
    for (size_t i = 0; i < scenario_phase_total(scenario); i++) {
        const struct phase_spec *phase = &scenario->phases[i];
        if (phase_is_load(phase) && mean_inserts(&phase->load, collection->number) > 0) {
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
