/* Where the files are that a scenario or a profile names. */
#pragma once

#include "base/memory.h"

/* The folder that holds `file`; NULL, which stands for the working folder, if that is NULL. */
const char *folder_of(const char *file, struct arena *arena);

/* The scenario that a path names: itself, or the scenario.json of a folder. */
const char *scenario_in(const char *path, struct arena *arena);

/* The absolute path of the file `name` in `folder`. NULL, with an error, if there is none.
 * A dump's folder stands for its only collection, and "-" or a pipe's path stays as it is. */
const char *file_locate(const char *name, const char *folder, struct arena *arena,
                        struct error *error);
