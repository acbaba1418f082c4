/* The shards' TTL monitors. Each is one thread for all collections. It makes a pass over the TTL
 * indexes, deleting what has expired, and then sleeps for a minute.
 *
 * From 7.0 it takes the indexes in turns of 50,000 documents or a second. */
#pragma once

#include "models/collection/catalog.h"
#include "models/traffic/traffic.h"

/* They last as long as the run. It does nothing if no collection has a TTL index. */
void ttl_start(struct catalog *catalog, struct traffic *traffic);
