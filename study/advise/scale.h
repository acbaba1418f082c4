/* The sizes at which keys are tried, and the smaller model that stands for them. */
#pragma once

#include "study/advise/subject.h"

/* Sets the subject's size, starts, scale and model chunks from its request, file and cluster. */
void scale_choose(struct subject *subject);
