/* A scenario as JSON, before it is checked: what a file says, and what was changed since. */
#pragma once

#include "base/error.h"

#include <jansson.h>
#include <stdint.h>

/* One made in memory needs only `json`: `(struct draft){.json = json}`. */
struct draft {
    json_t *json;     /* owned */
    const char *file; /* a loan, or NULL; errors name it, and relative paths start at its folder */
    bool allow_plugins;     /* any plugin that it names may be loaded */
    json_t *named_plugin;   /* owned; the one that the command line named, which may be loaded */
    bool policy_overridden; /* so the parameters of other policies are dropped, not refused */
    bool choice_overridden; /* the same for a field's generator and a pick's distribution */
    int64_t shard_queues;   /* for cluster_spec; only a league's bound has it */
};

bool draft_read(struct draft *draft, const char *file, struct error *error);
struct draft draft_copy(const struct draft *draft);
void draft_finish(struct draft *draft);

/* Changes one value, and takes it over; null removes the key. A path may lead through a short form,
 * as `cluster.hardware.shard_cores` does through a profile's name. */
bool draft_set(struct draft *draft, const char *path, json_t *value, struct error *error);

/* Takes the path out of the scenario's sweep. */
bool draft_pin(struct draft *draft, const char *path, struct error *error);

/* draft_set() for a value from the command line: a file's path may start at the working folder,
 * a plugin so named is allowed, and the path is pinned. */
bool draft_impose(struct draft *draft, const char *path, json_t *value, struct error *error);

/* The same for `PATH=VALUE`. */
bool draft_apply(struct draft *draft, const char *setting, struct error *error);
