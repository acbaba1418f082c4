/* The settle phase on a real cluster. It ends by the rule that models/run/settle.c simulates. */
#pragma once

#include "models/result.h"
#include "real/driver/local.h"

/* Sets the result's `settled`, and its duration to the time of the last commit. */
bool settle_cluster(struct local_cluster *cluster, const struct phase_spec *phase,
                    struct result_phase *result, struct error *error);
