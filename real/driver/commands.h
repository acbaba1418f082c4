/* The phases that are one long command on a collection or a database. Each runs on a thread and a
 * connection of its own, so that other phases can go on beside it. */
#pragma once

#include "models/result.h"
#include "real/driver/placement.h"

/* `spec` is the collection as it is now, and `filter` the phase's, as Extended JSON. */
struct real_command *real_command_start(const struct local_cluster *cluster, struct target *target,
                                        const struct phase_spec *phase,
                                        const struct collection_spec *spec, const char *filter);

bool real_command_has_ended(const struct real_command *command);

/* Waits for it, and frees it. If MongoDB refuses a command that changes a collection's key, home or
 * documents, that is a result and no error: `figures` says so, and `error` has the server's words.
 */
bool real_command_finish(struct real_command *command, struct result_command *figures,
                         struct error *error);
