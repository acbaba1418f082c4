#include "real/driver/cpu_group.h"

#include "models/hardware.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LINE_BYTES = 4096 };

static bool not_allowed(struct error *error, const char *action, const char *path, int number)
{
    return error_system(
        error,
        "a CPU limit for shards needs control groups, and shardsim cannot %s %s: %s; "
        "run it as root and with a writable /sys/fs/cgroup, or through "
        "systemd-run --user --scope --property=CPUWeight=100",
        action, path, strerror(number));
}

static bool lists_cpu(char *list)
{
    for (const char *word; (word = strsep(&list, ", \n"));) {
        if (strcmp(word, "cpu") == 0) {
            return true;
        }
    }
    return false;
}

static bool offers_cpu(const char *folder, struct arena *arena)
{
    char line[LINE_BYTES];
    FILE *file = fopen(arena_format(arena, "%s/cgroup.subtree_control", folder), "re");
    bool offers = file && fgets(line, sizeof line, file) && lists_cpu(line);
    if (file) {
        fclose(file);
    }
    return offers;
}

/* Lines are ID:CONTROLLERS:PATH. Version 2 names no controllers, and has the CPU's only if no
 * hierarchy of version 1 does. NULL if there is neither. */
static const char *own_group(const char *process, bool *unified, struct arena *arena)
{
    FILE *file = fopen(arena_format(arena, "%s/cgroup", process), "re");
    const char *group = NULL;
    *unified = true;
    for (char line[LINE_BYTES]; file && *unified && fgets(line, sizeof line, file);) {
        char *rest = line;
        strsep(&rest, ":");
        char *controllers = strsep(&rest, ":");
        if (rest && (!*controllers || lists_cpu(controllers))) {
            group = arena_format(arena, "%s", strsep(&rest, "\n"));
            *unified = !*controllers;
        }
    }
    if (file) {
        fclose(file);
    }
    return group;
}

/* A container may have mounted only its own part of the hierarchy, the mount's `root`. */
static char *folder_of(const char *process, const char *group, bool unified, struct arena *arena)
{
    FILE *file = fopen(arena_format(arena, "%s/mountinfo", process), "re");
    char *folder = NULL;
    for (char line[LINE_BYTES]; file && !folder && fgets(line, sizeof line, file);) {
        char root[1024], point[1024], type[32], options[1024];
        const char *tail = strstr(line, " - ");
        if (!tail || sscanf(line, "%*s %*s %*s %1023s %1023s", root, point) != 2 ||
            sscanf(tail, " - %31s %*s %1023s", type, options) != 2) {
            continue;
        }
        size_t length = strcmp(root, "/") ? strlen(root) : 0;
        if ((unified ? !strcmp(type, "cgroup2") : !strcmp(type, "cgroup") && lists_cpu(options)) &&
            !strncmp(group, root, length)) {
            folder = arena_format(arena, "%s%s", point, strcmp(group, "/") ? group + length : "");
        }
    }
    if (file) {
        fclose(file);
    }
    return folder;
}

bool cpu_groups_find(struct cpu_groups *groups, const char *process, struct arena *arena,
                     struct error *error)
{
    const char *group = own_group(process, &groups->unified, arena);
    char *folder = group ? folder_of(process, group, groups->unified, arena) : NULL;
    if (!folder) {
        return not_allowed(error, "find the CPU controller in", process, ENOENT);
    }
    groups->folder = folder;
    if (!groups->unified || offers_cpu(folder, arena)) {
        return true;
    }
    /* In version 2, a group with processes passes no controller on, so ours go beside it. */
    groups->folder = arena_format(arena, "%.*s", (int)(strrchr(folder, '/') - folder), folder);
    return offers_cpu(groups->folder, arena) ||
           not_allowed(error, "use the CPU controller in", folder, ENOTSUP);
}

static bool put(const char *group, const char *name, long number, long period, struct error *error)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", group, name);
    int file = open(path, O_WRONLY | O_CLOEXEC);
    bool ok = file >= 0 && (period ? dprintf(file, "%ld %ld\n", number, period)
                                   : dprintf(file, "%ld\n", number)) > 0;
    int failure = errno;
    if (file >= 0) {
        close(file);
    }
    return ok || not_allowed(error, "write", path, failure);
}

static const char *quota_file(const struct cpu_groups *groups)
{
    return groups->unified ? "cpu.max" : "cpu.cfs_quota_us";
}

bool cpu_group_make(const struct cpu_groups *groups, const char *path, struct error *error)
{
    if (mkdir(path, 0755)) {
        return not_allowed(error, "make", path, errno);
    }
    char quota[PATH_MAX];
    snprintf(quota, sizeof quota, "%s/%s", path, quota_file(groups));
    return !access(quota, W_OK) || not_allowed(error, "write", quota, errno);
}

bool cpu_group_join(const char *path, pid_t pid, struct error *error)
{
    return put(path, "cgroup.procs", pid, 0, error);
}

bool cpu_group_limit(const struct cpu_groups *groups, const char *path, double share,
                     struct error *error)
{
    long period = CPU_PERIOD_NS / 1000, quota = lround(share * (double)period);
    return (groups->unified || put(path, "cpu.cfs_period_us", period, 0, error)) &&
           put(path, quota_file(groups), quota, groups->unified ? period : 0, error);
}
