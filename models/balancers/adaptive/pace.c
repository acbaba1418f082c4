#include "models/balancers/adaptive/pace.h"

#include <math.h>

/* Besides its copying, a move takes about this long. It also queues at its donor for so many
 * requests, and for each turn of its bookkeeping. */
#define MOVE_OVERHEAD_NS 2e8
#define MOVE_REQUESTS 3
#define BOOKKEEPING_NS 3e7

/* The part of a copy that the donor does, in turns that queue with its clients. */
#define READING_SHARE 0.3

static double overhead_of(const struct gauges *gauges, double request_ns)
{
    double turns = BOOKKEEPING_NS / fmax(MOVE_TURN_NS, gauges->work_ns);
    return MOVE_OVERHEAD_NS + (MOVE_REQUESTS + turns) * request_ns;
}

static double ns_per_byte_at(struct pace pace, double request_ns)
{
    return pace.ns_per_byte * fmin(1, request_ns / pace.request_ns);
}

struct pace pace_expect(struct pace last, struct pace other, const struct gauges *gauges,
                        int32_t donor, double idle_ns_per_byte)
{
    double request_ns = gauges->shards[donor].request_ns;
    double stretch = request_ns / fmax(MOVE_TURN_NS, gauges->work_ns);
    struct pace pace = {overhead_of(gauges, request_ns),
                        idle_ns_per_byte * fmax(1, READING_SHARE * stretch), request_ns,
                        last.copied_ns};
    if (last.copied_ns > 0) {
        pace.ns_per_byte =
            fmax(fmin(last.ns_per_byte, idle_ns_per_byte), ns_per_byte_at(last, request_ns));
    } else if (other.copied_ns > 0) {
        pace.ns_per_byte = fmax(pace.ns_per_byte, ns_per_byte_at(other, request_ns));
    }
    return pace;
}

/* The overhead is known only roughly, so a small move says little of the time for a byte. */
void pace_learn(struct pace *pace, const struct gauges *gauges, int32_t donor, int32_t moves,
                double bytes, double took_ns)
{
    pace->request_ns = fmax(pace->request_ns, gauges->shards[donor].request_ns);
    double overhead_ns = moves * overhead_of(gauges, pace->request_ns);
    if (took_ns > overhead_ns / 2 && bytes * pace->ns_per_byte > overhead_ns / 100) {
        double least = (took_ns - 2 * overhead_ns) / bytes,
               most = (took_ns - overhead_ns / 2) / bytes;
        pace->ns_per_byte = fmax(least, fmin(pace->ns_per_byte, most));
        pace->copied_ns = bytes * pace->ns_per_byte;
    }
}
