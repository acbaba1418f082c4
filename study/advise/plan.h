/* The scenario that tries one key: the collection grows while the balancer keeps up, settles, and
 * then takes as much load as it can. */
#pragma once

#include "study/advise/subject.h"

enum plan_phase { PLAN_GROW, PLAN_SETTLE, PLAN_WARM_UP, PLAN_LOAD };

/* The caller finishes the draft whatever the outcome. */
bool plan_draft(const struct subject *subject, const struct key_pattern *key, struct draft *draft,
                struct error *error);
