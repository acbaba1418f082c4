#include "models/workload/cycle.h"

#include <math.h>

enum { STEPS_MAX = 64 };

static double radian_ns(const struct load_spec *load)
{
    return (double)load->cycle_period_ns / (2 * M_PI);
}

double cycle_even_ns(const struct load_spec *load, double time_ns)
{
    if (load->cycle_amplitude == 0) {
        return time_ns;
    }
    return time_ns + load->cycle_amplitude * radian_ns(load) * (1 - cos(time_ns / radian_ns(load)));
}

/* Newton's method, which bisects where the rate is too near zero for it. */
double cycle_time_ns(const struct load_spec *load, double even_ns, double earliest_ns)
{
    double radian = radian_ns(load), amplitude = load->cycle_amplitude;
    double low_ns = fmax(earliest_ns, even_ns - 2 * amplitude * radian), high_ns = even_ns;
    double time_ns = low_ns;
    for (int step = 0; step < STEPS_MAX; step++) {
        double lack_ns = even_ns - cycle_even_ns(load, time_ns);
        *(lack_ns > 0 ? &low_ns : &high_ns) = time_ns;
        double next_ns = time_ns + lack_ns / (1 + amplitude * sin(time_ns / radian));
        bool inside = next_ns >= low_ns && next_ns <= high_ns;
        if (inside && fabs(next_ns - time_ns) < 1e-5 * radian) {
            return next_ns;
        }
        time_ns = inside ? next_ns : (low_ns + high_ns) / 2;
    }
    return time_ns;
}
