#include "models/cluster/profiler.h"

#include "base/numbers.h"

#include <math.h>

static void review(struct profiler *profiler, int64_t now_ns, double samples_per_second)
{
    int64_t elapsed_ns = max64(now_ns - (profiler->review_ns - SECOND_NS), MILLISECOND_NS);
    double wanted = samples_per_second * (double)elapsed_ns / SECOND_NS;
    profiler->stride = max64(1, llround((double)profiler->seen / wanted));
    profiler->review_ns = now_ns + SECOND_NS;
    profiler->seen = profiler->kept = profiler->rest = 0;
}

int64_t profiler_keep(struct profiler *profiler, int64_t now_ns, double samples_per_second)
{
    int64_t weight = profiler->skip > 0 ? 0 : max64(1, profiler->stride);
    profiler->seen += profiler->drawn - profiler->skip;
    profiler->kept += weight > 0;
    /* A batch is one entry in a real profile, so a sudden bulk load must not flood this one. */
    if (now_ns >= profiler->review_ns || (double)profiler->kept > 2 * samples_per_second + 2) {
        review(profiler, now_ns, samples_per_second);
    }
    int64_t place = (int64_t)random_below(random_next(&profiler->random), profiler->stride);
    profiler->skip = profiler->drawn = profiler->rest + place + 1;
    profiler->rest = profiler->stride - place - 1;
    return weight;
}
