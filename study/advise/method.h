/* Sentences on what was judged and what was assumed. */
#pragma once

#include "study/advise/candidate.h"

void method_describe(const struct subject *subject, const struct candidate *candidates,
                     size_t count, json_t *notes, struct arena *arena);
