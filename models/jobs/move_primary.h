/* movePrimary. The new primary copies the database's unsharded collections with one thread, and
 * writes to them fail until it has committed. Those that moveCollection has placed stay. */
#pragma once

#include "models/jobs/command.h"

void move_primary_start(struct command *command);
