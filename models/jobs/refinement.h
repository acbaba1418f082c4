/* refineCollectionShardKey, after the build of the index that it needs. No document moves: every
 * bound gains MinKey for the new fields, and every jumbo flag is cleared. */
#pragma once

#include "models/jobs/command.h"

void refinement_start(struct command *command);
