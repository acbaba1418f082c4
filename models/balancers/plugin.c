/* Loads a policy from a shared object, and checks its declaration before anything relies on it. */
#include "base/numbers.h"
#include "models/balancers/registry.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { STATE_MAX_BYTES = 1 << 30 };

static bool is_reserved(const char *key)
{
    static const char *const reserved[] = {"policy",        "round",         "pause",
                                           "active_hours",  "window",        "query_weight",
                                           "insert_weight", "update_weight", "delete_weight"};
    for (size_t i = 0; i < COUNT_OF(reserved); i++) {
        if (strcmp(key, reserved[i]) == 0) {
            return true;
        }
    }
    return false;
}

static bool check_param(const struct shardsim_policy *policy, const struct shardsim_param *param,
                        struct error *error)
{
    if ((unsigned)param->type > SHARDSIM_FLAG) {
        return error_input(error, "parameter \"%s\" has an unknown type", param->key);
    }
    if (is_reserved(param->key)) {
        return error_input(error, "the cluster has a parameter \"%s\" already; rename the plugin's",
                           param->key);
    }
    if (!param->preset || !param->help) {
        return error_input(error, "parameter \"%s\" needs a .preset and a .help", param->key);
    }
    size_t size = param->type == SHARDSIM_FLAG ? sizeof(bool) : sizeof(int64_t);
    if (param->offset > policy->state_size || size > policy->state_size - param->offset ||
        param->offset % size != 0) {
        return error_input(error,
                           "parameter \"%s\" does not fit the state; check .state_size, and that "
                           "its member is an int64_t, a double or a bool",
                           param->key);
    }
    for (const struct shardsim_param *earlier = policy->params; earlier < param; earlier++) {
        if (strcmp(earlier->key, param->key) == 0) {
            return error_input(error, "parameter \"%s\" is declared twice", param->key);
        }
    }
    return true;
}

static bool check_policy(const struct shardsim_policy *policy, struct error *error)
{
    if (!policy) {
        return error_input(error, "it exports no policy; define `SHARDSIM_API const struct "
                                  "shardsim_policy shardsim_policy`");
    }
    if (policy->abi_version != SHARDSIM_ABI_VERSION) {
        return error_input(error,
                           "it has ABI version %u and this shardsim has %d; set .abi_version to "
                           "SHARDSIM_ABI_VERSION and rebuild it with this shardsim's balancer.h",
                           policy->abi_version, SHARDSIM_ABI_VERSION);
    }
    if (!policy->name || !policy->help || !policy->plan) {
        return error_input(error, "its policy needs a .name, a .help and a .plan");
    }
    if (policy->state_size > STATE_MAX_BYTES) {
        return error_input(error, "its .state_size is over 1 GiB");
    }
    for (const struct shardsim_param *param = policy->params; param && param->key; param++) {
        if (!check_param(policy, param, error)) {
            return false;
        }
    }
    return true;
}

static const struct shardsim_policy *load(const char *path, struct error *error)
{
    /* dlopen would look for a name without a slash among the system's libraries. */
    char absolute[PATH_MAX];
    if (!realpath(path, absolute)) {
        error_input(error, "cannot open the plugin: %s", strerror(errno));
        return NULL;
    }
    void *library = dlopen(absolute, RTLD_NOW | RTLD_LOCAL);
    if (!library) {
        error_input(error, "cannot load the plugin (%s); build one with `cc -shared -fPIC`",
                    dlerror());
        return NULL;
    }
    const struct shardsim_policy *policy = dlsym(library, "shardsim_policy");
    if (!check_policy(policy, error)) {
        dlclose(library);
        return NULL;
    }
    return policy;
}

const struct shardsim_policy *policy_load_plugin(const char *path, struct error *error)
{
    const struct shardsim_policy *policy = load(path, error);
    if (!policy) {
        error_in_file(error, path);
    }
    return policy;
}
