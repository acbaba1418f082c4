/* The parts of a what-if. */
#pragma once

#include "study/what_if/what_if.h"

/* Phases while they are being written, and the shards that they leave. */
struct script {
    const struct what_if *what_if;
    json_t *phases;
    bool *leaving; /* for each shard of the start */
    int64_t serving;
};

/* It begins with the opening phases. */
struct script script_start(const struct what_if *what_if);
/* Returns the phases. */
json_t *script_end(struct script *script);
void script_add(struct script *script, json_t *phase);

void script_start_balancer(struct script *script);
void script_add_shards(struct script *script, int64_t count);
/* Drains those that are most easily spared. */
void script_drain_some(struct script *script, int64_t count);
/* Lets the balancer finish, and then moves what it never takes off a draining shard. */
void script_settle(struct script *script);
bool script_add_changes(struct script *script, struct error *error);

/* Sets `load`, at the rate that the questions ask for, from a log or else from `own`, which is the
 * scenario's last phase or NULL, or else from what a snapshot measured. */
bool traffic_choose(struct what_if *what_if, const json_t *own, struct error *error);
/* A copy of that load. It lasts for so many operations, but within the two bounds. */
json_t *traffic_phase(const struct what_if *what_if, double operations, double least_seconds,
                      double most_seconds);

/* Gives the draft the phases and expectations of its present number of shards. */
bool sizing_prepare(const struct what_if *what_if, struct draft *draft, struct error *error);
