#include "base/format.h"
#include "base/numbers.h"
#include "study/hardware.h"
#include "study/load/loader.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { SHARD_NAME_BYTES_MAX = 255 };

/* clang-format off */
const struct section hardware_section = {
    "hardware",
    "A hardware profile. Absent keys come from its `base`, or else from the profile `default`.",
    hardware_params,
};

static const struct section growth_section = {
    "chunk_size",
    "A limit that doubles whenever the collection outgrows `chunks_per_shard` full chunks on every "
    "shard.",
    (const struct param[]){
        {"start", BYTES_AT(struct cluster_spec, chunk_size_bytes), .preset = "64MiB", .min = "1KiB",
         .max = "1TiB",
         .help = "The first limit."},
        {"max", BYTES_AT(struct cluster_spec, chunk_size_max_bytes), .preset = "2GiB",
         .min = "1KiB", .max = "1TiB",
         .help = "The last limit."},
        {"chunks_per_shard", COUNT_AT(struct cluster_spec, chunks_per_shard), .preset = "8",
         .min = "1", .max = "1e6",
         .help = "Full chunks on every shard at which it doubles."},
        {0},
    },
};

const struct section shard_section = {
    "shard",
    "An entry of `cluster.shards`.",
    (const struct param[]){
        {"name", FORMS(FORM_TEXT),
         .help = "By default shard01, shard02 and so on, by its place in the list."},
        {"zones", FORMS(FORM_NAMES), .help = "The zones that it belongs to."},
        {"draining", FLAG_AT(struct shard_spec, draining),
         .help = "Whether it is being removed already."},
        {"hardware", FORMS(FORM_TEXT | FORM_OBJECT), .section = &hardware_section,
         .help = "How its host differs from the cluster's, such as {\"disk\": \"500GiB\"}."},
        {0},
    },
};

const struct section cluster_section = {
    "cluster",
    "The servers, and the release whose rules they follow.",
    (const struct param[]){
        {"mongodb", FORMS(FORM_NUMBER | FORM_TEXT), .preset = "\"8.0\"",
         .help = "The release, which sets the rules and the defaults."},
        {"shards", FORMS(FORM_NUMBER | FORM_LIST), .section = &shard_section,
         .help = "How many, or a list of them: 3 by default, or as many as a file of `chunks` has."},
        {"routers", COUNT_AT(struct cluster_spec, routers), .preset = "1", .min = "1",
         .max = "1024",
         .help = "mongos processes, each with its own cached routing table."},
        {"config_servers", COUNT_AT(struct cluster_spec, config_servers), .preset = "3", .min = "1",
         .max = "50",
         .help = "Members of the config servers' replica set."},
        {"replicas", COUNT_AT(struct cluster_spec, replicas), .preset = "1", .min = "1",
         .max = "50",
         .help = "Members of each shard's replica set."},
        {"write_concern", CHOICE_AT(struct cluster_spec, write_concern, "1", "majority"),
         .help = "Members that must have a write. By default the release's."},
        {"storage", CHOICE_AT(struct cluster_spec, storage, "wiredtiger", "mmapv1"),
         .preset = "wiredtiger",
         .help = "The storage engine. MMAPv1's files double from 64 MiB to 2 GiB."},
        {"chunk_size", FORMS(FORM_TEXT | FORM_OBJECT), .section = &growth_section,
         .help = "A size, or a limit that grows. By default the release's."},
        {"orphan_cleanup_delay", DURATION_AT(struct cluster_spec, orphan_cleanup_delay_ns),
         .help = "How long a donor keeps what it gave away. By default the release's."},
        {"resharding_minimum", DURATION_AT(struct cluster_spec, resharding_minimum_ns),
         .help = "The least time that `reshard_collection` and `move_collection` take; 5min by "
                 "default."},
        {"migration_speed", BYTES_AT(struct cluster_spec, migration_bytes_per_second), .min = "1KiB",
         .help = "The most that one migration copies in a second, as measured on a real cluster. By "
                 "default the hardware alone decides."},
        {"balancer_stopped", FLAG_AT(struct cluster_spec, balancer_stopped),
         .help = "Whether the balancer is off until a `start_balancer` phase."},
        {"auto_split_stopped", FLAG_AT(struct cluster_spec, auto_split_stopped),
         .help = "The same for auto-splitting, where the release has it."},
        {"first_round", DURATION_AT(struct cluster_spec, first_round_ns),
         .help = "When the balancer first wakes. By default drawn from the seed, 5 to 7 s after "
                 "the start."},
        {"hardware", FORMS(FORM_TEXT | FORM_OBJECT), .section = &hardware_section,
         .preset = "default",
         .help = "A shipped profile's name, a file, or an object."},
        {0},
    },
};
/* clang-format on */

static bool release_load(struct loader *loader, json_t *cluster)
{
    if (!param_read(params_find(cluster_section.params, "mongodb"), cluster, NULL, loader->error)) {
        return false;
    }
    /* `--set cluster.mongodb=4.2` gives a number. */
    const json_t *given = json_object_get(cluster, "mongodb");
    char *rest = "";
    double number =
        json_is_string(given) ? strtod(json_string_value(given), &rest) : json_number_value(given);
    const char *known = "";
    for (const struct release *release = releases; release->name; release++) {
        if (number == strtod(release->name, NULL) && !*rest) {
            loader->scenario->cluster.release = release;
            json_object_set_new(cluster, "mongodb", json_string(release->name));
            params_preset(cluster, "chunk_size", json_string(release->chunk_size));
            params_preset(cluster, "orphan_cleanup_delay",
                          json_string(release->orphan_cleanup_delay));
            params_preset(cluster, "write_concern", json_string(release->write_concern));
            return true;
        }
        known =
            arena_format(loader->arena, "%s%s\"%s\"", known, known[0] ? ", " : "", release->name);
    }
    return loader_fail(loader, "mongodb", "unknown release; use one of: %s", known);
}

bool feature_check(struct loader *loader, enum feature feature, const char *what)
{
    const struct release *own = loader->scenario->cluster.release, *first = own;
    while (!(first->features & feature)) {
        first++;
    }
    return first == own ||
           error_input(loader->error,
                       "MongoDB %s cannot %s; set cluster.mongodb to \"%s\" or later", own->name,
                       what, first->name);
}

static bool chunk_size_load(struct loader *loader, json_t *cluster)
{
    struct cluster_spec *spec = &loader->scenario->cluster;
    json_t *growth = json_object_get(cluster, "chunk_size");
    if (!json_is_object(growth)) {
        struct param fixed = *params_find(growth_section.params, "start");
        fixed.key = "chunk_size";
        bool valid = param_read(&fixed, cluster, spec, loader->error);
        spec->chunk_size_max_bytes = spec->chunk_size_bytes;
        spec->chunks_per_shard = 1;
        return valid;
    }
    if (!params_read(growth_section.params, growth, spec, loader->error)) {
        return loader_within(loader, "chunk_size");
    }
    return spec->chunk_size_bytes <= spec->chunk_size_max_bytes ||
           loader_fail(loader, "chunk_size.max", "it is below \"start\"; use at least %s",
                       format_bytes((double)spec->chunk_size_bytes).text);
}

/* Only what differs is spelled out, which keeps a cluster of many shards readable. */
static json_t *hardware_difference(const struct hardware *own, const struct hardware *common)
{
    json_t *difference = json_object();
    for (const struct param *param = hardware_params; param->key; param++) {
        if (hardware_differs(param, own, common)) {
            json_object_set_new(difference, param->key, param_json(param, own));
        }
    }
    return difference;
}

/* Names the last shard. One that the scenario leaves unnamed gets the first free usual name. */
static bool name_load(struct loader *loader, const json_t *shard, struct shard_spec *spec)
{
    int64_t number = spec - loader->shards;
    spec->name = json_string_value(json_object_get(shard, "name"));
    for (int64_t usual = number; !spec->name; usual++) {
        if (!json_object_get(loader->shard_numbers, format_shard(usual).text)) {
            spec->name = arena_format(loader->arena, "%s", format_shard(usual).text);
        }
    }
    bool printable = spec->name[0] && strlen(spec->name) <= SHARD_NAME_BYTES_MAX;
    for (const char *next = spec->name; *next; next++) {
        printable &= !iscntrl((unsigned char)*next);
    }
    if (!printable) {
        return loader_fail(loader, "name", "use from 1 to %d bytes, and no control characters",
                           SHARD_NAME_BYTES_MAX);
    }
    if (json_object_get(loader->shard_numbers, spec->name)) {
        return loader_fail(loader, "name", "an earlier shard has this name; choose another");
    }
    json_object_set_new(loader->shard_numbers, spec->name, json_integer(number));
    return true;
}

bool shard_load(struct loader *loader, json_t *shard)
{
    struct cluster_spec *cluster = &loader->scenario->cluster;
    if (cluster->shard_total == SHARDS_MAX) {
        return error_input(loader->error, "too many shards; use at most %d in all", SHARDS_MAX);
    }
    struct shard_spec *spec = &loader->shards[cluster->shard_total++];
    if (!name_load(loader, shard, spec)) {
        return false;
    }
    spec->hardware = &cluster->hardware;
    const json_t *hardware = json_object_get(shard, "hardware");
    if (hardware) {
        struct hardware *own = arena_allocate(loader->arena, 1, sizeof *own);
        *own = cluster->hardware;
        spec->hardware = own;
        if (!hardware_change(hardware, loader->folder, own, loader->error)) {
            return loader_within(loader, "hardware");
        }
        json_object_set_new(shard, "hardware", hardware_difference(own, &cluster->hardware));
    }
    const json_t *zones = json_object_get(shard, "zones");
    for (size_t i = 0; i < json_array_size(zones); i++) {
        int32_t zone;
        if (!zone_find(loader, json_string_value(json_array_get(zones, i)), &zone)) {
            return loader_within_list(loader, "zones", i);
        }
        spec->zones |= UINT64_C(1) << zone;
    }
    return true;
}

bool shards_load(struct loader *loader, json_t *cluster, size_t phase_count)
{
    static const struct param count = {"shards", COUNT_AT(struct cluster_spec, shard_count),
                                       .min = "1", .max = "4096"};
    struct cluster_spec *spec = &loader->scenario->cluster;
    params_preset(cluster, "shards",
                  json_integer(loader->shards_exported ? loader->shards_exported : 3));
    json_t *list = json_is_array(json_object_get(cluster, "shards"))
                       ? json_object_get(cluster, "shards")
                       : NULL;
    spec->shard_count = (int64_t)json_array_size(list);
    if (!list && !param_read(&count, cluster, spec, loader->error)) {
        return false;
    }
    if (spec->shard_count < loader->shards_exported) {
        return loader_fail(loader, "shards",
                           "the exported chunks name %d shards; use at least that many",
                           (int)loader->shards_exported);
    }
    if (spec->shard_count == 0) {
        return loader_fail(loader, "shards", "the list is empty; give at least one shard");
    }
    /* Any phase may add one. */
    size_t room = (size_t)min64(SHARDS_MAX, spec->shard_count + (int64_t)phase_count);
    spec->shards = loader->shards = arena_allocate(loader->arena, room, sizeof *spec->shards);
    for (size_t i = 0; i < (size_t)spec->shard_count; i++) {
        json_t *shard = json_array_get(list, i);
        if ((shard &&
             !params_read(shard_section.params, shard, &loader->shards[i], loader->error)) ||
            !shard_load(loader, shard)) {
            return loader_within_list(loader, "shards", i);
        }
    }
    return true;
}

/* Negative if there is none. The usual names may be written loosely, as in "Shard2". */
static int64_t shard_number(const struct loader *loader, const char *name)
{
    const json_t *found = json_object_get(loader->shard_numbers, name);
    char *end = NULL;
    int64_t number = strncasecmp(name, "shard", 5) == 0 ? strtol(name + 5, &end, 10) : 0;
    if (!found && number >= 1 && !*end) {
        found = json_object_get(loader->shard_numbers, format_shard(number - 1).text);
    }
    return found ? json_integer_value(found) : -1;
}

bool shard_find_named(struct loader *loader, const char *name, int64_t *shard)
{
    const struct cluster_spec *cluster = &loader->scenario->cluster;
    *shard = name ? shard_number(loader, name) : -1;
    return *shard >= 0 ||
           error_input(loader->error,
                       "there is no shard \"%.40s\" at this point; name one from \"%s\" to \"%s\"",
                       name, shard_name(cluster, 0), shard_name(cluster, cluster->shard_total - 1));
}

bool shard_find(struct loader *loader, json_t *object, const char *key, int64_t *shard)
{
    if (!shard_find_named(loader, json_string_value(json_object_get(object, key)), shard)) {
        return loader_within(loader, key);
    }
    json_object_set_new(object, key, json_string(shard_name(&loader->scenario->cluster, *shard)));
    return true;
}

bool cluster_load(struct loader *loader, json_t *cluster)
{
    struct cluster_spec *spec = &loader->scenario->cluster;
    spec->first_round_ns = -1;
    spec->resharding_minimum_ns = 5 * MINUTE_NS;
    if (!release_load(loader, cluster) || !chunk_size_load(loader, cluster) ||
        !params_read(cluster_section.params, cluster, spec, loader->error)) {
        return false;
    }
    if (!hardware_load(json_object_get(cluster, "hardware"), loader->folder, &spec->hardware,
                       loader->error)) {
        return loader_within(loader, "hardware");
    }
    json_object_set_new(cluster, "hardware", hardware_json(&spec->hardware));
    return true;
}
