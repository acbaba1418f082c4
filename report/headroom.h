/* How busy the cluster was under each load. */
#pragma once

#include "report/table.h"

#include <jansson.h>

/* Empty if no phase has a bottleneck. */
struct table headroom_table_of(const json_t *run);
