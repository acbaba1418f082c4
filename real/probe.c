#include "real/probe.h"

#include "base/embedded.h"
#include "base/numbers.h"
#include "real/driver/run.h"
#include "study/hardware.h"
#include "study/json/file.h"
#include "study/result_json.h"

#include <string.h>

extern const struct embedded_file probe_files[];

static const struct part {
    const char *file;
    bool local_only; /* it needs servers of its own design */
} parts[] = {
    {"requests.json", false}, {"documents.json", false}, {"indexes.json", false},
    {"bytes.json", false},    {"majority.json", false},  {"paced.json", false},
    {"moves.json", true},     {"eviction.json", true},   {"replicas.json", true},
    {"cache.json", true},     {"copies.json", true},
};

static bool open_site(const struct probe_target *target, struct site *site,
                      struct cluster_facts *facts, struct error *error)
{
    if (site->bin ? !local_version(site->bin, facts->version, error)
                  : !remote_open(&site->remote, target->uri, target->database, facts, error)) {
        return false;
    }
    return release_of_version(facts->version) ||
           error_input(error, "the simulator does not know MongoDB %s", facts->version);
}

/* What to change in each scenario: paths and their values. */
static json_t *settings_for(const struct site *site, const struct cluster_facts *facts,
                            struct hardware machines)
{
    json_t *settings =
        json_pack("{ss}", "cluster.mongodb", release_of_version(facts->version)->name);
    if (site->remote) {
        machines.shared_cores = machines.shared_cores > 0 ? machines.shared_cores : facts->cores;
        json_object_update_new(settings,
                               json_pack("{sI sI so}", "cluster.shards", (json_int_t)facts->shards,
                                         "cluster.replicas", (json_int_t)facts->replicas,
                                         "cluster.hardware", hardware_json(&machines)));
    }
    return settings;
}

static bool adapt(struct draft *draft, json_t *settings, struct error *error)
{
    const char *path;
    json_t *value;
    json_object_foreach(settings, path, value)
    {
        if (!draft_set(draft, path, json_deep_copy(value), error)) {
            return false;
        }
    }
    return true;
}

static bool measure_part(const struct part *part, const struct site *site, json_t *settings,
                         json_t *runs, struct error *error)
{
    const struct embedded_file *file = embedded_find(probe_files, part->file);
    struct draft draft = {.json = json_text_read(file->text, file->size, error)};
    json_t *result =
        draft.json && adapt(&draft, settings, error) ? measure(&draft, NULL, site, error) : NULL;
    draft_finish(&draft);
    if (!result) {
        return false;
    }
    result_json_trim(result);
    json_object_set_new(result, "probe", json_stringn(part->file, strcspn(part->file, ".")));
    json_array_append_new(runs, result);
    return true;
}

json_t *probe(const struct probe_target *target, const struct hardware *machines, int64_t repeats,
              void (*announce)(const char *name), struct error *error)
{
    struct site site = {.bin = target->bin};
    struct cluster_facts facts = {0};
    json_t *runs = json_array();
    bool ok = open_site(target, &site, &facts, error);
    json_t *settings = ok ? settings_for(&site, &facts, *machines) : NULL;
    for (size_t i = 0; ok && i < (size_t)repeats * COUNT_OF(parts); i++) {
        const struct part *part = &parts[i % COUNT_OF(parts)];
        if (site.bin || !part->local_only) {
            announce(part->file);
            ok = measure_part(part, &site, settings, runs, error);
        }
    }
    ok = remote_close(site.remote, ok, error);
    json_t *result = ok ? json_pack("{si ss sO}", "format", RESULT_FORMAT, "version",
                                    SHARDSIM_VERSION, "runs", runs)
                        : NULL;
    json_decref(settings);
    json_decref(runs);
    return result;
}
