/* A finished search as JSON. */
#pragma once

#include "study/search/trials.h"

/* `best` may be NULL. */
json_t *search_json(const struct search *search, const struct trial *best, bool out_of_tries);
