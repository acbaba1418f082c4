/* Tells the user what was assumed in growing a file. */
#pragma once

#include "data/growth/coverage.h"

/* NULL if the documents are the file's own, in its order. It is made in the arena. */
const char *growth_note(const struct evidence *evidence, struct coverage coverage,
                        struct arena *arena);
