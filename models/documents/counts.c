#include "models/documents/generated.h"

#include "base/numbers.h"
#include "models/replay_log.h"

#include <math.h>

/* The documents and the other operations in a load's mean request. */
struct request_mix {
    double inserts, others;
};

static struct request_mix mix_of(const struct load_spec *load)
{
    struct request_mix mix = {0};
    if (load->replay) {
        mix.inserts = (double)load->replay->inserted / (double)load->replay->operation_count;
        mix.others =
            (double)load->replay->total / (double)load->replay->operation_count - mix.inserts;
    }
    for (size_t i = 0; i < load->operation_count; i++) {
        const struct operation_spec *spec = &load->operations[i];
        if (spec->kind == OPERATION_INSERT) {
            mix.inserts += spec->share * (double)spec->batch;
        } else {
            mix.others += spec->share;
        }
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

static double most_inserts(const struct phase_spec *phase)
{
    const struct load_spec *load = &phase->load;
    double total = total_of(phase, INFINITY);
    if (!load->total) { /* The margins cover a cycle's peak and the luck of Poisson arrivals. */
        total = (load->rate > 0 ? 3 * total : total) + (load->replay ? 1 : 64.0 * BATCH_MAX);
    }
    return load->replay ? ceil(total / (double)load->replay->total) * (double)load->replay->inserted
                        : total;
}

static double likely_inserts(const struct phase_spec *phase)
{
    struct request_mix mix = mix_of(&phase->load);
    double size = mix.inserts + mix.others;
    return total_of(phase, 1000 * (double)phase->load.clients * sqrt(size)) * mix.inserts / size;
}

static int64_t count_documents(const struct scenario *scenario,
                               double (*inserts)(const struct phase_spec *))
{
    double count = (double)scenario->collection.preloaded_documents;
    for (size_t i = 0; i < scenario->phase_count; i++) {
        const struct phase_spec *phase = &scenario->phases[i];
        if (phase_is_load(phase) && mix_of(&phase->load).inserts > 0) {
            count += inserts(phase);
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
