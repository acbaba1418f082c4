/* Hardware profiles: shipped ones, files, and objects that change another profile. */
#pragma once

#include "base/memory.h"
#include "models/hardware.h"
#include "study/load/params.h"

/* One row for each member of struct hardware, ending with {0}. */
extern const struct param hardware_params[];

/* `profile` is a shipped name, a path from `folder` (NULL for the working one), or an object. Files
 * and objects change their `base`, which is "default" unless they name another. */
bool hardware_load(const json_t *profile, const char *folder, struct hardware *hardware,
                   struct error *error);

/* The same, where a file or an object that names no `base` changes what `hardware` holds. */
bool hardware_change(const json_t *profile, const char *folder, struct hardware *hardware,
                     struct error *error);

/* The keys of a profile besides its parameters. */
extern const struct param profile_params[];

/* Every parameter, as a profile file has it. Times and sizes are rounded to whole ns and bytes. */
json_t *hardware_json(const struct hardware *hardware);

/* Whether the two have other values for this one of `hardware_params`. */
bool hardware_differs(const struct param *param, const struct hardware *a,
                      const struct hardware *b);

/* All the profiles that are built in. */
const struct hardware *hardware_shipped(struct arena *arena, size_t *count);
