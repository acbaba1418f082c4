/* What the files that explain a run share. findings.c speaks of the phases, and
 * placement_findings.c of where the data lies. */
#pragma once

#include "models/run/run.h"

/* The collection that the findings speak of. */
static inline struct collection *subject(const struct run *run)
{
    return &run->catalog.collections[0];
}

/* Adds a sentence to the result's findings. */
PRINTF_LIKE(2) void say(struct run *run, const char *format, ...);

/* Such as "1 chunk" or "2,500 chunks". */
const char *counted(struct run *run, int64_t count, const char *noun);

/* Such as "a move from shard01 to shard02 stalled at 5 s: ...". */
const char *describe_move(struct run *run, const struct log_entry *entry, const char *verb);

/* Uneven data, drains, disks and jumbo chunks. */
void explain_placement(struct run *run);

/* How the collection began, and what might puzzle someone who counts its documents or chunks. */
void remark_on_placement(struct run *run);
