/* The end of a search, for each command that makes one. */
#pragma once

#include "cli/options.h"

/* Puts `answer`, unless that is NULL, and then its own findings before any that the result has.
 * Writes --out, prints, and returns the exit status. */
int search_publish(const struct options *options, json_t *result, const char *title,
                   const char *answer);
