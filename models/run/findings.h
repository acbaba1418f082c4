/* What the files that explain a run share. findings.c speaks of the phases, cluster_findings.c of
 * what all collections add up to on the shards, and placement_findings.c of one collection. */
#pragma once

#include "models/run/run.h"

/* Of findings of one kind, so many name a collection or a shard. */
enum { NAMED_MAX = 3 };

/* Adds a sentence to the result's findings. */
PRINTF_LIKE(2) void say(struct run *run, const char *format, ...);

/* Such as "1 chunk" or "2,500 chunks". */
const char *counted(struct run *run, int64_t count, const char *noun);

/* Such as " and 2 other shards"; empty for a count of 1. */
const char *and_others(struct run *run, int64_t count, const char *noun);

/* Such as " of shop.orders"; empty for a scenario's lone `collection`. */
const char *of_collection(struct run *run, const struct collection_spec *spec);

/* Such as "a move from shard01 to shard02 stalled at 5 s: ...". */
const char *describe_move(struct run *run, const struct log_entry *entry, const char *verb);

/* The fullest and the emptiest shard, of those that are staying. */
struct extremes {
    int32_t full, empty;
    int64_t full_bytes, empty_bytes, total_bytes, shards;
};

/* Of one collection, or with NULL of all together. */
struct extremes find_extremes(const struct run *run, const struct collection *collection);
bool is_even(const struct extremes *extremes);

/* Whether the balancer has more to do for the collection. */
bool is_unfinished(struct run *run, const struct collection *collection);

/* What keeps the balancer from moving its chunks; NULL if nothing does. */
const char *hindrance(struct run *run, const struct collection *collection);

/* Says whether the data is even. For one collection rather than NULL, it also says why not. */
void explain_shares(struct run *run, const struct collection *collection);

/* Uneven data, drains, disks and jumbo chunks. */
void explain_cluster(struct run *run);
void explain_duplicates(struct run *run);

/* Failures and hot spots. */
void explain_episodes(struct run *run);

/* How collections began, and what might puzzle someone who counts their documents or chunks. */
void remark_on_placement(struct run *run);
