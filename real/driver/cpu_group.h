/* Linux control groups, of version 1 or 2, that hold a process to a share of one core. Only groups
 * that are made here are written to. Whoever makes one removes its folder once it is empty. */
#pragma once

#include "base/error.h"
#include "base/memory.h"

#include <sys/types.h>

#define CPU_SHARE_MIN 0.01 /* the kernel takes no smaller quota */

/* Where this process may make groups that have the CPU controller. */
struct cpu_groups {
    const char *folder;
    bool unified; /* version 2 */
};

/* `process` is its folder in /proc. */
bool cpu_groups_find(struct cpu_groups *groups, const char *process, struct arena *arena,
                     struct error *error);

/* Makes the group at this path, which is in the groups' folder, without a limit. */
bool cpu_group_make(const struct cpu_groups *groups, const char *path, struct error *error);
bool cpu_group_join(const char *path, pid_t pid, struct error *error);

/* The share is from CPU_SHARE_MIN to 1. */
bool cpu_group_limit(const struct cpu_groups *groups, const char *path, double share,
                     struct error *error);
