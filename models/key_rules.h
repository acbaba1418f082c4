/* Which shard keys MongoDB accepts for a collection. */
#pragma once

#include "models/scenario.h"

/* Each shard sees only its own documents, so it can keep unique only what the shard key decides. */
bool key_allows_index(const struct key_pattern *key, const struct key_pattern *index);
