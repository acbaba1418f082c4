/* What the loaders of a scenario's parts share. Each part resolves its JSON in place, and adds its
 * own part of an error's path. */
#pragma once

#include "data/catalog/chunks.h"
#include "data/source.h"
#include "models/key_rules.h"
#include "study/load/load.h"
#include "study/load/params.h"

enum { PHASES_MAX = 100000, FIELDS_MAX = 256 };

/* A collection under one of the shard keys that it has in its life. */
struct keying {
    struct collection_spec *spec;
    size_t phase;            /* that gives it this key, unless it is the first */
    struct keying *previous; /* NULL for the first */
};

/* What is known of a collection while the scenario loads. */
struct collection_reading {
    struct collection_spec *spec; /* as the scenario starts it */
    struct keying *keying;        /* after the phases that have been loaded */
    json_t *json;
    const char *place;               /* the path of its JSON */
    struct collection_traits traits; /* with the indexes of earlier keys */
    struct exported_chunks exported;
    const char *source_path;
    const struct source *source;
    const json_t *trace_phase; /* the replay whose trace is the source; may be NULL */
    struct source_keys traced;
    json_t *filtered_fields; /* from each field in a filter or sort to its first phase */
};

struct loader {
    const struct draft *draft;
    struct inputs *inputs;
    struct loaded_scenario *loaded;
    struct scenario *scenario;
    struct arena *arena;
    struct error *error;
    const char *folder;

    /* The scenario's lists, while they may still change. */
    struct collection_reading *readings;
    struct database_spec *databases;
    struct shard_spec *shards;
    struct phase_spec *phases;
    const char **zone_names;
    int64_t shards_exported; /* that files of chunks name */

    /* The collection that is being loaded or that a phase is about, under its key at that point. */
    struct collection_reading *reading;
    struct collection_spec *collection;

    json_t *collection_numbers, *database_numbers, *shard_numbers; /* by name */
    json_t **phase_jsons;                                          /* by the phases' numbers */
    size_t *phase_order; /* those numbers, as the phases start */
    const struct param *balancer_params;
};

/* The target of a phase's keys, and of those of an entry of a mix. */
struct phase_reading {
    struct phase_spec phase;
    struct operation_spec operation;
    const char *namespace;
    int64_t initial_chunks;
    double growth_rate;
    bool paced;
};

extern const struct section scenario_section, cluster_section, shard_section, hardware_section,
    collection_section, field_section, zone_section, chunk_section, balancer_section, phase_section,
    range_section, pick_section, cycle_section, sample_section, trace_section, mixed_section,
    failure_section, database_section;

/* In the order in which they run. */
bool cluster_load(struct loader *loader, json_t *cluster);
bool collections_list(struct loader *loader, json_t *root);
void traces_lend_keys(struct loader *loader, const json_t *phases);
bool collection_load(struct loader *loader, json_t *collection);
bool layout_import(struct loader *loader, json_t *collection);
void exported_shards_number(struct loader *loader);
bool shards_load(struct loader *loader, json_t *cluster, size_t phase_count);
bool databases_load(struct loader *loader, json_t *databases);
bool census_load(struct loader *loader, json_t *collection);
bool layout_load(struct loader *loader, json_t *collection);
bool balancer_load(struct loader *loader, json_t *balancer);
bool phases_load(struct loader *loader, json_t *phases);
bool source_load(struct loader *loader);
bool timeline_check(struct loader *loader);
void idle_settings_note(struct loader *loader);
void source_attach(struct loader *loader);

/* Their parts. */
bool shard_load(struct loader *loader, json_t *shard);
bool fields_load(struct loader *loader, json_t *fields);
bool redrawn_fields_load(struct loader *loader, json_t *fields, struct operation_spec *insert);
bool pattern_load(struct loader *loader, json_t *json, bool may_descend,
                  struct key_pattern *pattern);
bool indexes_load(struct loader *loader, json_t *collection);
bool zone_find(struct loader *loader, const char *name, int32_t *zone);
bool zones_load(struct loader *loader, const json_t *list);
size_t phases_count(const json_t *phases);                 /* with the members of togethers */
bool phase_does(const json_t *json, enum phase_kind kind); /* even before it is checked */
bool traffic_load(struct loader *loader, json_t *json, struct phase_reading *reading, size_t index);
bool replay_load(struct loader *loader, json_t *json, struct phase_reading *reading);
const struct replay *trace_load(struct loader *loader, json_t *phase, size_t *collection);
bool grow_load(struct loader *loader, json_t *json, struct phase_reading *reading);
bool rekeying_load(struct loader *loader, json_t *json, struct phase_reading *reading,
                   size_t index);
bool statement_load(struct loader *loader, json_t *json, struct phase_spec *phase, size_t index);
bool failures_load(struct loader *loader, json_t *failures, struct phase_spec *phase);
bool key_load(struct loader *loader, json_t *json, struct key_literal *key);
int key_compare(const struct loader *loader, struct key_literal a, struct key_literal b);
bool key_is_all(const struct loader *loader, struct key_literal key, enum value_type type);

/* Makes this the loader's collection. */
void collection_select(struct loader *loader, size_t number);

/* The same for the one that `object.collection` names, or else for the only one. */
bool collection_find(struct loader *loader, const json_t *object, size_t *number);

/* The database that `object.database` names, or else the only one. */
bool database_find(struct loader *loader, const json_t *object, size_t *number);

/* Whether MongoDB accepts the loader's collection's shard key beside these traits. */
bool key_check(struct loader *loader, const struct collection_traits *traits);

/* Whether the release has the feature. The error says that it cannot do `what`, and which can. */
bool feature_check(struct loader *loader, enum feature feature, const char *what);

/* Notes that a phase filters or sorts by the field, and checks it if it is a generated one. */
bool field_want(struct loader *loader, const char *name, size_t phase);

/* Whether the value could be one of the field's; any could, if that is not generated. */
bool field_type_check(struct loader *loader, const char *name, const struct value *value);

/* Adds a sentence on the loader's collection to the findings. */
void collection_note(struct loader *loader, const char *sentence);

/* A stand-in for the generator of a field that the collection's census gives; otherwise NULL. */
const struct field_spec *census_field(struct loader *loader, const char *name);

/* NULL, with an error, if the generated documents have no such field. */
const struct field_spec *field_find(struct loader *loader, const char *name);

/* The shard that `object[key]` names, among those that exist so far. */
bool shard_find(struct loader *loader, json_t *object, const char *key, int64_t *shard);
bool shard_find_named(struct loader *loader, const char *name, int64_t *shard);

/* Makes the path in `object[key]` absolute, and returns it; NULL if there is no such file. */
const char *loader_file(struct loader *loader, json_t *object, const char *key);

/* A mistake at a key of the object that is being loaded. */
PRINTF_LIKE(3) bool loader_fail(struct loader *loader, const char *key, const char *format, ...);

/* For `return step() || loader_within(loader, "key");`, and the same within a list. */
bool loader_within(struct loader *loader, const char *key);
bool loader_within_list(struct loader *loader, const char *key, size_t index);
bool loader_within_phase(struct loader *loader, size_t number);
bool loader_within_collection(struct loader *loader, const char *key); /* `key` may be NULL */

/* The keys that `balancer` takes under this policy, with its presets. */
struct param *policy_params(const struct shardsim_policy *policy, struct arena *arena);
