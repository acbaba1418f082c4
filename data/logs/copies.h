/* One operation of a client leaves many entries: a statement's and its command's, one on each shard
 * that it reaches, the router's, and those of the work that it sets off.
 *
 * Entries are matched by request id or transaction number, or else by session and filter within
 * 100 ms. */
#pragma once

#include "data/logs/entry.h"

/* Marks all but one of each operation's entries as dropped, and gives that one what they knew. The
 * entries must be sorted. */
void copies_drop(struct query_entries *entries);
