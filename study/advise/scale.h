/* The sizes at which keys are tried, and the smaller model that stands for them.
 *
 * An empty start grows by a chunk's worth a minute, or within 12 hours, so that the balancer
 * keeps up. A rising field's repeated values do not shrink with the model, so where one would
 * fill several chunks only there, its inserts count as going to one shard.
 *
 * The time to balance is the model's, for as many migrations as the real collection needs, plus
 * the copying of the bytes that its small chunks leave out. One more run times that copying on a
 * migration of real size, with the profile's cache and disk. */
#pragma once

#include "study/advise/subject.h"

/* Sets the subject's size, starts, scale and model chunks from its request, file and cluster. */
void scale_choose(struct subject *subject);
