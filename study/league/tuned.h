/* The settings with which the published policies did best in scripts/tune-league. */
#pragma once

struct tuned_policy {
    const char *policy;
    const char *settings; /* KEY=VALUE,... */
};

extern const struct tuned_policy tuned_policies[]; /* ends with {0} */
