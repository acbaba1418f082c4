/* What a log says about fields and keys, without simulating it. */
#pragma once

#include "base/memory.h"
#include "models/workload/key_filter.h"

struct reach_counts {
    int64_t reads[REACHES], writes[REACHES]; /* inserts are not among them */
};

struct reach_counts usage_reach(const struct keyed_log *keyed);

/* The share of reads and writes together; 0 if there are none. */
double reach_share(const struct reach_counts *counts, enum reach reach);

/* Shares of the operations with a filter. */
struct field_usage {
    double equality; /* that fix the field */
    double bounded;  /* that fix it or give a range */
    double sorted;   /* that sort by it */
};

/* If `beside` is not NULL, only operations that bound that field count. */
struct field_usage usage_of_field(const struct replay *log, const char *field, const char *beside);

/* Indexes for the commonest shapes of filter. */
const struct key_pattern *usage_indexes(const struct replay *log, struct arena *arena,
                                        size_t *count);
