/* A shard's profiler as the source of sampled operations. Of each collection's requests of one
 * kind, the samples stand for as many as the shard has counted, so only their shares are left to
 * chance. */
#pragma once

#include "real/driver/outside/signals.h"

/* The shard has had so many requests since it was last read. This adds their samples to the
 * mirrors, and sets the profiler's rate to give as many as the policy wants from now on. */
void profile_follow(struct signals *signals, int32_t shard, double requests, int64_t now_ns);
