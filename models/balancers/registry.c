#include "models/balancers/registry.h"

#include "models/balancers/builtin.h"

#include <string.h>

static void plan_nothing(void *state, struct shardsim_cluster *cluster)
{
    (void)state;
    (void)cluster;
}

static const struct shardsim_policy none_policy = {
    .abi_version = SHARDSIM_ABI_VERSION,
    .name = "none",
    .help = "Moves nothing, not even off a draining shard.",
    .plan = plan_nothing,
};

const struct shardsim_policy *const builtin_policies[] = {
    &none_policy,   &chunk_count_policy, &data_size_policy, &stripes_policy, &fodo_policy,
    &slicer_policy, &dicer_policy,       &cockroach_policy, &pd_hot_policy,  &adaptive_policy,
    NULL,
};

const struct shardsim_policy *policy_find(const char *name)
{
    for (const struct shardsim_policy *const *policy = builtin_policies; *policy; policy++) {
        if (strcmp((*policy)->name, name) == 0) {
            return *policy;
        }
    }
    return NULL;
}
