/* A real cluster's twin: a scenario that starts where the cluster stands. */
#pragma once

#include "base/output.h"
#include "data/snapshot/snapshot.h"
#include "models/replay_log.h"

#include <jansson.h>

#define TWIN_SCENARIO "scenario.json"
#define TWIN_CENSUS "census.json"

/* The snapshot is complete. It gains notes on what the twin leaves out. */
json_t *twin_json(struct snapshot *snapshot);

/* Adds the scenario and the files that it names, and retires those of an earlier twin. The output
 * borrows the snapshot. */
void twin_add_files(struct snapshot *snapshot, const json_t *twin, struct output *output);

/* A copy with only the collections that are keys of `wanted`, and with no phases. */
json_t *twin_part(const json_t *twin, json_t *wanted);

/* As a person would lay it out. */
void twin_write_scenario(const json_t *scenario, FILE *out);

/* A dump shows no indexes, and without them every logged query would scan its shards. So a twin's
 * collection that lists none is given those that the log needs. Returns whether it got any. */
bool twin_assume_indexes(json_t *collection, const struct replay *log);
