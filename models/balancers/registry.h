/* The policies that are built in, and the loader of those that are not. */
#pragma once

#include "base/error.h"

#include <shardsim/balancer.h>

/* Ends with NULL. */
extern const struct shardsim_policy *const builtin_policies[];

/* NULL if no built-in policy has this name. */
const struct shardsim_policy *policy_find(const char *name);

/* Loads a plugin, and so runs its code: callers first make sure that the user allowed it. It stays
 * loaded until the process ends. */
const struct shardsim_policy *policy_load_plugin(const char *path, struct error *error);
