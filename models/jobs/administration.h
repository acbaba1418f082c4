/* The commands with which an operator sets up sharding, and places chunks by hand. */
#pragma once

#include "models/jobs/command.h"

void shard_collection_start(struct command *command);
void switch_balancer_start(struct command *command);
void add_shard_start(struct command *command);
void remove_shard_start(struct command *command);
void split_start(struct command *command);
void move_start(struct command *command);
