/* reshardCollection, step by step: plan, clone, build indexes, apply the writes that came
 * meanwhile, block writes, commit. moveCollection is the same with one recipient and no new key.
 *
 * The old layout serves until the commit. Only then is the new one filled, with the documents that
 * the collection has at that moment, so nothing is written twice and none can be lost. */
#pragma once

#include "models/jobs/command.h"

void resharding_start(struct command *command);
