/* Simulates the keys, on as many threads as the request allows. */
#pragma once

#include "study/advise/candidate.h"

/* Runs each key from each start, and concludes it. */
bool trials_run(const struct subject *subject, struct candidate *candidates, size_t count,
                struct error *error);

/* Runs each key's ranking scenario with the request's seeds, and gives a sweep's summary of the
 * load, whose figures do not depend on the model's scale. NULL, with an error, on failure. */
json_t *trials_repeat(const struct subject *subject, const struct candidate *candidates,
                      size_t count, struct error *error);
