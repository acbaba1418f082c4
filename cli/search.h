/* The end of a search, for each command that makes one. */
#pragma once

#include "cli/options.h"

/* Puts its own findings before any that the result has, writes --out, prints, and returns the exit
 * status. */
int search_publish(const struct options *options, json_t *result);
