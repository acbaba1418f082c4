/* How busy the cluster was under each load. */
#pragma once

#include "report/table.h"

#include <jansson.h>

/* Such as "disk of", which a shard's name follows, or "config servers". */
const char *resource_words(const char *resource);

/* Empty if no phase has a bottleneck. */
struct table headroom_table_of(const json_t *run);
