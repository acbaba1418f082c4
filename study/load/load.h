/* Checks a draft and turns it into the plain scenario that the model reads. */
#pragma once

#include "base/memory.h"
#include "models/scenario.h"
#include "study/draft.h"

/* The data files that scenarios name, each read once. Threads may share one, and it must outlive
 * the scenarios that were loaded with it. */
struct inputs *inputs_create(void);
void inputs_destroy(struct inputs *inputs);

struct loaded_scenario {
    struct scenario scenario;
    json_t *resolved; /* with every default filled in; it loads again to the same scenario */
    json_t *notes;    /* sentences on how its files were read, for the findings */
    json_t *files;    /* the paths of the files that the resolved scenario names */
    struct arena arena;
    struct inputs *own_inputs;
};

/* The draft describes one run: see study/sweep/sweep.h for `sweep` and `repeat`. `inputs` may be
 * NULL. `loaded` starts zeroed, and the caller finishes it whatever the outcome. */
bool scenario_load(const struct draft *draft, struct inputs *inputs, struct loaded_scenario *loaded,
                   struct error *error);
void loaded_scenario_finish(struct loaded_scenario *loaded);
