/* A request for several shards is in the log of each. */
#pragma once

#include "data/logs/entry.h"

/* Drops all but one entry of each request, which gets their counts. It also drops the commands
 * without statements that are marked as matched, once they have helped to count the shards. */
void scattered_merge(struct query_entries *entries);
