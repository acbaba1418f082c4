/* The statements that apply a shard key, for mongosh.
 *
 * They are sh.enableSharding before 6.0; createIndex, unless a known index starts with the key
 * and is neither sparse, partial, collated, multikey nor hidden; and sh.shardCollection. */
#pragma once

#include "study/advise/subject.h"

/* One on each line, in order, made in the arena. MongoDB must accept the key. */
const char *statements_for(const struct key_pattern *key, const struct subject *subject,
                           struct arena *arena);
