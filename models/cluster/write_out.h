/* WiredTiger takes a write into a page in memory, and another thread later turns that page into
 * blocks for the disk. It evicts some pages whenever writes fill a share of the cache, and
 * writes all the rest at a checkpoint each minute. That work comes in bursts, which compete with
 * clients. */
#pragma once

struct cluster;

/* Starts that thread on each shard whose hardware gives it work. It lasts as long as the run. */
void write_out_start(struct cluster *cluster);
