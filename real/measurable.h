/* Which scenarios a real cluster can run. */
#pragma once

#include "real/scenario_facts.h"
#include "study/load/load.h"

/* The error leads to the key that only a simulation can honour. */
bool measurable(const struct loaded_scenario *loaded, struct error *error);

enum balancing balancing_of(const struct loaded_scenario *loaded);
