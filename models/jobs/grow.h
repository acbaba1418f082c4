/* The `grow` phase: months of inserts without their requests. Documents arrive in steps, and the
 * balancer works between them. It costs the shards no time, and ends early if a disk fills. */
#pragma once

#include "models/jobs/command.h"

void grow_start(struct command *command);
