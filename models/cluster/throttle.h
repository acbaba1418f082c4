/* Shards that their CPU limit has stopped are the first to run when the next period begins. So it
 * is they that warm the idle host again, and that work uses up some of their limit. */
#pragma once

struct cluster;

/* Does nothing unless a shard has both a limit and a scheduler. */
void throttle_start(struct cluster *cluster);
