/* The auto-merger of 7.0 and later: it joins neighbouring chunks that have been on one shard for
 * five minutes, whatever their size. No data moves. */
#pragma once

#include "models/placement/executor.h"

#define AUTO_MERGE_PERIOD_NS HOUR_NS

/* Returns whether it left nothing for a later pass. */
bool auto_merge(struct executor *executor, struct collection *collection);
