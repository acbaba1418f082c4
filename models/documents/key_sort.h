/* Sorts keys along with the documents that have them. */
#pragma once

#include <shardsim/balancer.h>

/* No key has more than `bits`. Equal keys keep their order. */
void keys_sort(shardsim_key *keys, int64_t *documents, size_t count, int bits);
