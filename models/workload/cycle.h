/* A rate that rises and falls: it is the mean rate times 1 + amplitude * sin(2 pi t / period). */
#pragma once

#include "models/scenario.h"

/* How long the mean rate would take to send what the cycle has sent by this time. */
double cycle_even_ns(const struct load_spec *load, double time_ns);

/* The reverse of that. `earliest_ns` is a time that is not past the answer, and speeds the search
 * if it is near. */
double cycle_time_ns(const struct load_spec *load, double even_ns, double earliest_ns);
