/* What a log says about fields and keys, without simulating it. */
#pragma once

#include "base/memory.h"
#include "models/replay_log.h"

/* As analyzeShardKey counts: by what the filter says, wherever the chunks are. */
enum reach { REACH_SINGLE_SHARD, REACH_MULTI_SHARD, REACH_SCATTER_GATHER, REACHES };

struct reach_counts {
    int64_t reads[REACHES], writes[REACHES]; /* inserts are not among them */
};

struct reach_counts usage_reach(const struct replay *log, const struct key_pattern *key);

/* The share of reads and writes together; 0 if there are none. */
double reach_share(const struct reach_counts *counts, enum reach reach);

/* Shares of the operations with a filter. */
struct field_usage {
    double equality; /* that fix the field */
    double bounded;  /* that fix it or give a range */
};

/* For each of the log's fields. If `beside` is not NULL, only operations that bound it count. */
struct field_usage *usage_of_fields(const struct replay *log, const char *beside,
                                    struct arena *arena);

/* Indexes for the commonest shapes of filter. */
const struct key_pattern *usage_indexes(const struct replay *log, struct arena *arena,
                                        size_t *count);
