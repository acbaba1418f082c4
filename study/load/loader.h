/* What the loaders of a scenario's parts share. Each part resolves its JSON in place, and adds its
 * own part of an error's path. */
#pragma once

#include "study/load/load.h"
#include "study/load/params.h"

enum { PHASES_MAX = 100000, FIELDS_MAX = 256 };

struct loader {
    const struct draft *draft;
    struct inputs *inputs;
    struct loaded_scenario *loaded;
    struct scenario *scenario;
    struct arena *arena;
    struct error *error;
    const char *folder;

    /* The scenario's lists, while they may still change. */
    struct collection_spec *collection; /* the one being loaded */
    struct shard_spec *shards;
    struct phase_spec *phases;
    const char **zone_names;
    int64_t shards_exported; /* that a file of chunks names */

    const struct param *balancer_params;
    const char *source_path;
    const struct source *source;
    json_t *filtered_fields; /* from each field in a filter or sort to its first phase */
};

/* The target of a phase's keys, and of those of an entry of a mix. */
struct phase_reading {
    struct phase_spec phase;
    struct operation_spec operation;
    const char *namespace;
    bool paced;
};

extern const struct section scenario_section, cluster_section, shard_section, hardware_section,
    collection_section, field_section, zone_section, chunk_section, balancer_section, phase_section,
    range_section, pick_section, cycle_section, sample_section, mixed_section, failure_section;

/* In the order in which they run. */
bool cluster_load(struct loader *loader, json_t *cluster);
bool collection_load(struct loader *loader, json_t *collection);
bool layout_import(struct loader *loader, json_t *collection);
bool shards_load(struct loader *loader, json_t *cluster, size_t phase_count);
bool layout_load(struct loader *loader, json_t *collection);
bool balancer_load(struct loader *loader, json_t *balancer);
bool phases_load(struct loader *loader, json_t *phases);
bool source_load(struct loader *loader, json_t *collection);
bool timeline_check(struct loader *loader);
void idle_settings_note(struct loader *loader);
void source_attach(struct loader *loader);

/* Their parts. */
bool shard_load(struct loader *loader, json_t *shard);
bool fields_load(struct loader *loader, json_t *fields);
bool zone_find(struct loader *loader, const char *name, int32_t *zone);
bool traffic_load(struct loader *loader, json_t *json, struct phase_reading *reading, size_t index);
bool failures_load(struct loader *loader, json_t *failures, struct phase_spec *phase);
bool key_load(struct loader *loader, json_t *json, struct key_literal *key);
int key_compare(const struct loader *loader, struct key_literal a, struct key_literal b);
bool key_is_all(const struct loader *loader, struct key_literal key, enum value_type type);

/* NULL, with an error, if the generated documents have no such field. */
const struct field_spec *field_find(struct loader *loader, const char *name);

/* The shard that `object[key]` names, among those that exist so far. */
bool shard_find(struct loader *loader, json_t *object, const char *key, int64_t *shard);

/* Makes the path in `object[key]` absolute, and returns it; NULL if there is no such file. */
const char *loader_file(struct loader *loader, json_t *object, const char *key);

/* A mistake at a key of the object that is being loaded. */
PRINTF_LIKE(3) bool loader_fail(struct loader *loader, const char *key, const char *format, ...);

/* For `return step() || loader_within(loader, "key");`, and the same within a list. */
bool loader_within(struct loader *loader, const char *key);
bool loader_within_list(struct loader *loader, const char *key, size_t index);

/* The keys that `balancer` takes under this policy, with its presets. */
struct param *policy_params(const struct shardsim_policy *policy, struct arena *arena);
