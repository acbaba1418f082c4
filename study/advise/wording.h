/* The advice in plain words. All text is made in the arena. */
#pragma once

#include "study/advise/candidate.h"

/* What speaks for the key and what against it. */
const char *wording_of_key(const struct candidate *candidate, const struct subject *subject,
                           struct arena *arena);

/* Why the first of the ranked candidates wins. */
const char *wording_of_verdict(const struct candidate *ranked, size_t count,
                               const struct subject *subject, struct arena *arena);
