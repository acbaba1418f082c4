/* A map from names, which it borrows, to things. NULL is an empty one. */
#pragma once

#include "data/values.h"

void names_put(void **names, const char *name, intptr_t thing, struct pool *pool);

/* `otherwise` if the name is not there. */
intptr_t names_get(void *const *names, const char *name, intptr_t otherwise);

void names_finish(void **names);
