/* reshardCollection, step by step: plan, clone, build indexes, apply the writes that came
 * meanwhile, block writes, commit. moveCollection is the same with one recipient and no new key.
 *
 * The old layout serves until the commit. Only then is the new one filled, with the documents that
 * the collection has at that moment, so nothing is written twice and none can be lost.
 *
 * A recipient estimates the time left as the time spent applying, times the entries waiting over
 * those applied, and is asked at least every 30 s. 8.3 uses a moving average instead, which is
 * not modelled. Inserts go to the recipients by their keys; updates and deletes, as the
 * documents do. No cost is particular to resharding: it is built from those of scanning, sorting
 * and writing. */
#pragma once

#include "models/jobs/command.h"

void resharding_start(struct command *command);
