/* Turns a log of real operations into the workload's operations, for one shard key. */
#pragma once

#include "models/workload/operation.h"

struct replay_player *replay_player_create(const struct replay *replay,
                                           const struct scenario *scenario,
                                           const struct collection_spec *collection,
                                           const struct documents *documents,
                                           const struct shard_key *shard_key);
void replay_player_destroy(struct replay_player *player);

/* Plans all operations anew, for another shard key. Those under way must be described again. */
void replay_player_rekey(struct replay_player *player, const struct collection_spec *collection,
                         const struct shard_key *shard_key);

/* The first `number` under which the player describes this operation of its own. */
int64_t replay_player_number(const struct replay_player *player, const struct operation *operation);

/* Describes operation `number` of the phase, going round the log as often as it takes. `stored`
 * documents have been numbered so far. `due_ns` is the log's own time, or negative; a phase's rate
 * overrides it. For an insert it sets only `spec`, `count` and `due_ns`: the workload numbers the
 * documents. */
void replay_player_operation(struct replay_player *player, int64_t number, int64_t stored,
                             struct operation *operation);
