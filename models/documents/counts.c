#include "models/documents/generated.h"

#include "base/numbers.h"

#include <math.h>

/* The documents and the other operations in a load's mean request. */
struct request_mix {
    double inserts, others;
};

static struct request_mix mix_of(const struct phase_spec *phase)
{
    struct request_mix mix = {.inserts = phase->load.replay ? 1 : 0};
    for (size_t i = 0; i < phase->load.operation_count; i++) {
        const struct operation_spec *spec = &phase->load.operations[i];
        if (spec->kind == OPERATION_INSERT) {
            mix.inserts += spec->share * (double)spec->batch;
        } else {
            mix.others += spec->share;
        }
    }
    return mix;
}

static double most_inserts(const struct phase_spec *phase, struct request_mix mix)
{
    (void)mix;
    const struct load_spec *load = &phase->load;
    if (load->total) {
        return (double)load->total;
    }
    /* The margins cover a cycle's peak and the luck of Poisson arrivals. */
    double paced = 3 * load->rate * (double)phase->duration_ns / SECOND_NS + 64.0 * BATCH_MAX;
    return load->rate > 0 ? paced : DOCUMENTS_MAX;
}

static double likely_inserts(const struct phase_spec *phase, struct request_mix mix)
{
    const struct load_spec *load = &phase->load;
    double size = mix.inserts + mix.others;
    double rate = load->rate > 0 ? load->rate : 1000 * (double)load->clients * sqrt(size);
    double total =
        load->total ? (double)load->total : rate * (double)phase->duration_ns / SECOND_NS;
    return total * mix.inserts / size;
}

static int64_t count_documents(const struct scenario *scenario,
                               double (*inserts)(const struct phase_spec *, struct request_mix))
{
    double count = (double)scenario->collection.preloaded_documents;
    for (size_t i = 0; i < scenario->phase_count; i++) {
        const struct phase_spec *phase = &scenario->phases[i];
        if (phase_is_load(phase) && mix_of(phase).inserts > 0) {
            count += inserts(phase, mix_of(phase));
        }
    }
    return (int64_t)fmin(round(count), DOCUMENTS_MAX);
}

int64_t documents_bound(const struct scenario *scenario)
{
    return count_documents(scenario, most_inserts);
}

int64_t documents_expected(const struct scenario *scenario)
{
    return count_documents(scenario, likely_inserts);
}
