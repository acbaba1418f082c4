/* Order within a plain array of keys. */
#pragma once

#include <shardsim/balancer.h>

/* A key, and the documents that have it: those of rank `first` up to before `end`. */
struct key_run {
    shardsim_key key;
    int64_t first, end;
};

/* For qsort. */
int keys_compare(const void *a, const void *b);

/* The key of this rank, by quickselect, which overwrites the array. */
struct key_run key_select(shardsim_key *keys, size_t count, int64_t rank);
